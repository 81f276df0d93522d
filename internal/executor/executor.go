// Package executor calls the functions of tasks. For each [Run] that the engine has claimed, it waits for
// admission (capacity under MaxConcurrent, a permit of its pool, and its mutex), calls the function under its
// timeout, and determines the result, also after a panic.
//
// It never calls the engine. It queues an [Event] for each change in a run's state, and the engine
// collects them with [Executor.TakeEvents].
package executor

import (
	"context"
	"log/slog"
	"sync"

	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// Config describes an [Executor].
type Config struct {
	Session       *lock.Session // for pools, mutexes and the data of runs
	Logger        *slog.Logger  // the parent of every run's logger
	Views         *membership.ViewStore
	BaseContext   context.Context // the parent of every run's context
	Draining      <-chan struct{} // once it is closed, runs stop waiting for admission
	MaxConcurrent int             // zero means no limit

	PoolOutage        *outage.Tracker
	HeartbeatRequests wait.Signal // notified when a pool needs a new view
}

// EventKind says what has happened to a run.
type EventKind int

// The kinds of event.
const (
	// Ready means that the run holds its permit and its mutex, and waits for [Run.ConfirmAdmission].
	Ready EventKind = iota
	// Stalled means that the function has not returned although its context has ended.
	Stalled
	// RegistrationRequested means that [Run.PendingRegistration] has changed, and waits for [Run.ConfirmRegistration].
	RegistrationRequested
	// Finished means that [Run.Result] and [Run.Err] are set. It is the last event that matters for a run.
	Finished
)

// Event reports a change in the state of the run with the given handle.
type Event[H any] struct {
	Kind   EventKind
	Handle H
}

// Executor runs functions concurrently. H is the type of the handles by which its caller identifies runs.
// It is safe for concurrent use.
//
// A worker goroutine that finishes a run takes the next queued one, which costs much less than a goroutine
// per run. While runs are queued, one more worker is always starting, so a function that blocks delays no other.
type Executor[H any] struct {
	baseContext context.Context
	views       *membership.ViewStore
	admission   *admissionController
	flusher     *flusher
	hasEvents   wait.Signal

	mu             sync.Mutex
	queue          []*Run[H]
	workerStarting bool
	events         []Event[H]
}

// New returns an idle executor. It has goroutines only while it has runs.
func New[H any](config Config) *Executor[H] {
	x := &Executor[H]{baseContext: config.BaseContext, views: config.Views, hasEvents: wait.NewSignal(), flusher: newFlusher(config)}
	x.admission = newAdmissionController(config, x.hasEvents.Notify)
	return x
}

// Close ends the executor's calls to Redis and waits for its own goroutines, but not for the functions of tasks.
func (x *Executor[H]) Close() {
	x.admission.close()
	x.flusher.close()
}

// StartRuns starts runs in order. It takes ownership of the slice.
func (x *Executor[H]) StartRuns(runs []*Run[H]) {
	x.admission.updateState(func() { // all at once, so that they are admitted by priority
		for _, run := range runs {
			run.initialize(x)
		}
	})
	x.mu.Lock()
	defer x.mu.Unlock()
	if len(x.queue) > 0 {
		runs = append(x.queue, runs...)
	}
	x.queue = runs
	x.startWorkerOrNotify()
}

// HasEvents receives a value when there are events to take.
func (x *Executor[H]) HasEvents() <-chan struct{} { return x.hasEvents }

// TakeEvents returns the events since the previous call, in order.
func (x *Executor[H]) TakeEvents() []Event[H] {
	x.mu.Lock()
	defer x.mu.Unlock()
	events := x.events
	x.events = nil
	return events
}

func (x *Executor[H]) queueEvent(kind EventKind, run *Run[H]) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.events = append(x.events, Event[H]{kind, run.Handle})
	x.startWorkerOrNotify()
}

// startWorkerOrNotify starts a worker for queued runs or, if there are none, signals the events. Holding events
// back keeps the engine from competing for CPU with a burst of starts. The caller holds mu.
func (x *Executor[H]) startWorkerOrNotify() {
	switch {
	case len(x.queue) > 0 && !x.workerStarting:
		x.workerStarting = true
		go x.runWorker()
	case len(x.queue) == 0 && len(x.events) > 0:
		x.hasEvents.Notify()
	}
}

func (x *Executor[H]) runWorker() {
	x.mu.Lock()
	for x.workerStarting = false; len(x.queue) > 0; x.mu.Lock() {
		run := x.queue[0]
		x.queue[0], x.queue = nil, x.queue[1:]
		x.startWorkerOrNotify()
		x.mu.Unlock()
		x.executeRun(run)
	}
	x.mu.Unlock()
}

// executeRun takes a run from admission to its result. A run that ends before its function is called
// has no outcome, which makes the planner return its job to the claimable state.
func (x *Executor[H]) executeRun(run *Run[H]) {
	defer func() {
		run.cancel(nil)
		x.queueEvent(Finished, run)
	}()
	if run.waiter != nil {
		release, ok := x.admission.waitForAdmission(run.ctx, run.waiter, func() { run.Cancel(ErrMutexLost) })
		if !ok {
			return
		}
		defer release()
		// The wait may have taken hours, in which the task was paused or this replica's lease expired,
		// so the engine claims the job once more.
		x.queueEvent(Ready, run)
		select {
		case run.Job = <-run.waiter.confirmed:
		case <-run.ctx.Done():
		}
		if run.ctx.Err() != nil {
			return
		}
	}
	if x.baseContext.Err() == nil {
		run.callFunction()
	}
}
