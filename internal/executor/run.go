package executor

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/registry"
)

// stallThreshold is how long a function may outlast its context before its run counts as stalled.
const stallThreshold = time.Second

// Run is one call of a task's function: one attempt at one shard of a job. The caller sets the first group
// of fields before [Executor.StartRuns], and reads the second after the [Finished] event.
type Run[H any] struct {
	Handle        H
	Task          *resolve.Task // as it was when the job was claimed; a later edit does not affect the run
	Func          registry.Func
	Job           *record.Job // belongs to the executor once the run has started
	ShardIndex    int
	HasCheckpoint bool // by the record in which it was claimed
	// LastSuccessfulTick is that of the record in which the job was claimed.
	LastSuccessfulTick record.Time

	Result plan.RunResult
	Err    error // what the function returned

	executor  *Executor[H]
	ctx       context.Context
	cancel    context.CancelCauseFunc
	cancelled atomic.Bool
	returned  atomic.Bool             // set when the function has returned
	data      atomic.Pointer[runData] // nil until the function needs it
	waiter    *waiter                 // nil unless the job was claimed as awaiting admission
}

func (r *Run[H]) initialize(executor *Executor[H]) {
	r.executor = executor
	r.ctx, r.cancel = context.WithCancelCause(executor.baseContext)
	if r.Job.AwaitingAdmission {
		r.waiter = executor.admission.addWaiter(r.Task.Settings, r.Job)
	}
}

// ConfirmAdmission lets a [Ready] run call its function, as the job that the engine has claimed anew.
func (r *Run[H]) ConfirmAdmission(job *record.Job, lastSuccessfulTick record.Time) {
	r.LastSuccessfulTick = lastSuccessfulTick // the run reads it only after it has received job
	r.waiter.confirmed <- job
}

// Cancel ends the run's context with a cause. Only the first call has an effect.
func (r *Run[H]) Cancel(cause error) {
	if !r.cancelled.Swap(true) {
		r.cancel(cause)
		time.AfterFunc(stallThreshold, r.reportStall)
	}
}

func (r *Run[H]) reportStall() { r.executor.queueEvent(Stalled, r) }

// callFunction calls the function under its timeout, and sets Result and Err.
func (r *Run[H]) callFunction() {
	if timeout := r.Task.Settings.Timeout; timeout > 0 {
		timeoutContext, cancel := context.WithTimeoutCause(r.ctx, timeout, ErrTimeout)
		defer cancel()
		defer time.AfterFunc(timeout+stallThreshold, r.reportStall).Stop()
		r.ctx = timeoutContext // so that the timeout also ends the retries of the run's calls to Redis
	}

	started, hasReturned, permanent := time.Now(), false, false
	defer func() {
		if value := recover(); value != nil {
			r.Err = fmt.Errorf("panic: %v\n\n%s", value, debug.Stack())
		} else if !hasReturned {
			r.Err = r.getGoexitCause()
		}
		duration := time.Since(started)
		r.Result = classifyResult(r.Err, context.Cause(r.ctx), permanent)
		r.Result.Started, r.Result.Duration = r.executor.views.Clock().ToRedisTime(started), duration
		r.Result.Ended, r.Result.Output = r.Result.Started.Add(duration), r.takeOutput()
	}()
	r.Err, hasReturned = r.Func(r.ctx, r.buildArgument()), true
	// This stays under the recover above, because Unwrap on a typed nil pointer panics.
	permanent = r.Err != nil && registry.IsPermanent(r.Err)
}

func (r *Run[H]) formatID() string {
	return record.FormatRunID(r.Task.Name, r.Job.Tick, r.Job.TriggerID, r.Job.TargetReplica, r.ShardIndex, r.Job.ShardCount)
}

func (r *Run[H]) buildArgument() registry.Run {
	job, params := r.Job, r.Task.Settings.Params
	if job.Params != "" {
		var overrides config.Params
		if err := json.Unmarshal([]byte(job.Params), &overrides); err != nil {
			panic(fmt.Errorf("decode the params of trigger %q: %w", job.TriggerID, err)) // recorded as a failed run
		}
		params = params.With(overrides)
	}
	run := registry.Run{
		Task: r.Task.DisplayName(), Child: r.Task.Child, Params: params,
		ID: r.formatID(), Scheduled: job.Tick.In(r.Task.Location()), Attempt: job.Attempt, Fence: int64(job.FencingToken),
		Shard: r.ShardIndex, Shards: job.ShardCount, LastSuccessfulTick: r.LastSuccessfulTick.In(r.Task.Location()),
	}
	registry.SetProvider(&run, r)
	return run
}
