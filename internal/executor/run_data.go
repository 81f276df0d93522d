package executor

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/rundata"
)

var (
	errFunctionReturned = errors.New("its function has already returned")
	errFormat1          = errors.New("the fleet still uses Redis format 1; finish the upgrade of all replicas first")
)

// runData is the [rundata.Store] of one run. It exists only if the function has called a method that needs it.
type runData struct {
	flusher            *flusher
	task               string // the name under which the task is stored
	displayName, runID string
	job                *record.Job
	shardIndex         int
	config             *resolve.Task
	cancelRun          func(cause error)
	runContext         context.Context
	notifyEngine       func() // that registration.pending has changed
	logger             func() *slog.Logger

	checkpoint checkpointState

	mu           sync.Mutex
	ended        bool
	result       string
	goexitCause  error // why ReadDependencyResults ended a goroutine of the function
	live         liveState
	registration registrationState
}

// OpenStore implements [rundata.Provider].
func (r *Run[H]) OpenStore() rundata.Store {
	if data := r.data.Load(); data != nil {
		return data
	}
	data := &runData{
		flusher: r.executor.flusher, task: r.Task.Name, displayName: r.Task.DisplayName(), job: r.Job, shardIndex: r.ShardIndex, runContext: r.ctx,
		runID: r.formatID(), config: r.Task, cancelRun: r.Cancel,
		notifyEngine: func() { r.executor.queueEvent(RegistrationRequested, r) },
	}
	// A later tick that replaces a run while it awaits admission starts at attempt 1, and does not inherit its checkpoint.
	data.checkpoint.wasListed = r.HasCheckpoint && r.Job.Attempt > 1
	data.logger = sync.OnceValue(data.newLogger)
	if r.data.CompareAndSwap(nil, data) && r.returned.Load() {
		data.collectOutput() // a goroutine of the function has outlived it
	}
	return r.data.Load()
}

// takeOutput ends the run's use of its store, and returns what the function produced, or nil.
func (r *Run[H]) takeOutput() *record.Output {
	r.returned.Store(true)
	if data := r.data.Load(); data != nil {
		return data.collectOutput()
	}
	return nil
}

// PendingRegistration returns the request behind the latest [RegistrationRequested] event, or nil if it has been answered.
func (r *Run[H]) PendingRegistration() *plan.Registration {
	data := r.data.Load()
	data.mu.Lock()
	defer data.mu.Unlock()
	return data.registration.pending
}

// ConfirmRegistration delivers the answer to a registration, which was decided in the given generation of the fleet.
func (r *Run[H]) ConfirmRegistration(result plan.RegistrationResult, generation int64) {
	r.data.Load().confirmRegistration(result, generation)
}

// SetResult succeeds in format 1 too, which stores no result. An error there would make a function that
// returns it repeat its completed work.
func (d *runData) SetResult(value []byte) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended {
		return errFunctionReturned
	}
	d.result = string(value)
	return nil
}

// checkWritable returns why nothing more can be stored for the run, or nil. The caller holds mu.
func (d *runData) checkWritable() error {
	switch {
	case d.ended:
		return errFunctionReturned
	case d.flusher.views.View().Format < record.Format2:
		return errFormat1
	}
	return nil
}

// collectOutput makes later writes fail, and returns what the function produced, or nil.
func (d *runData) collectOutput() *record.Output {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ended = true
	d.flusher.removeRun(d)
	final := record.FinalState{Log: d.copyTail(), Completed: d.live.completed, Total: d.live.total}
	if d.result == "" && final.Log.Text == "" && !d.live.hasProgress() {
		return nil
	}
	return &record.Output{Result: d.result, Final: final}
}
