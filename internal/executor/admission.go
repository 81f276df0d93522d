package executor

import (
	"context"
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
)

// admissionController allocates all that a run may have to wait for: capacity under MaxConcurrent, a permit of
// its pool, and its mutex. A run acquires them in that order, and releases what it has as soon as Redis refuses
// the next. So a full replica blocks no pool and no mutex, and a busy mutex blocks no unrelated task.
//
//	pool's queue ──► requesting a permit ──► selected ──► locks its mutex and runs
//	   ▲  │  ▲                │                  │
//	   │  ▼  └─── refused ────┘                  │ another replica has the mutex
//	mutex's queue ◄──────────────────────────────┘
//
// The runs without a pool share a pool that has no limit and makes no call to Redis.
type admissionController struct {
	config       Config
	onPoolSynced func() // called when a draining replica has stored its state in a pool
	poolCalls    sync.WaitGroup

	mu           sync.Mutex
	usedCapacity int // by the waiters that request a permit or are selected
	arrivalCount uint64
	defaultPool  *pool
	pools        []*pool                // the default pool, then those that the config has ever named
	poolsByName  map[string]*pool       // by normalized name
	mutexes      map[string]*localMutex // by name, while any run holds the mutex or waits for it
	generation   int64                  // of the latest view
	epoch        int64
	closed       bool
}

type waiterState int

const (
	queued     waiterState = iota // in the queue of its pool or of its mutex
	requesting                    // it has capacity, and its pool asks Redis for a permit
	selected                      // it has capacity and a permit, and no other local run may take its mutex
	released
)

// A waiter is a run's request for admission. The controller's mutex guards the fields that change.
type waiter struct {
	pool       *pool
	mutex      *localMutex // nil for none
	priority   int
	scheduled  record.Time
	arrival    uint64
	grace      time.Duration
	onSelected wait.Signal
	confirmed  chan *record.Job // receives the second claim

	state                   waiterState
	queue                   *waitQueue // nil unless it is queued
	priorityIndex, ageIndex int        // in that queue
}

func newAdmissionController(config Config, onPoolSynced func()) *admissionController {
	a := &admissionController{
		config: config, onPoolSynced: onPoolSynced, defaultPool: &pool{queue: newWaitQueue(compareByPriority)},
		poolsByName: map[string]*pool{}, mutexes: map[string]*localMutex{},
	}
	a.pools = []*pool{a.defaultPool}
	config.Session.OnPermitFree(func(name string) { a.updateState(func() { a.retryPool(name) }) })
	return a
}

// updateState runs change under the lock, and then admits the waiters that can proceed.
func (a *admissionController) updateState(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
	if !a.closed {
		a.assignCapacity()
		for _, p := range a.pools[1:] {
			a.syncPool(p)
		}
	}
}

// addWaiter queues a run. It must be called within updateState.
func (a *admissionController) addWaiter(settings *config.Settings, job *record.Job) *waiter {
	a.arrivalCount++
	w := &waiter{
		pool: a.getPool(settings), priority: settings.Priority, scheduled: job.Tick, arrival: a.arrivalCount,
		grace: job.Grace, onSelected: wait.NewSignal(), confirmed: make(chan *record.Job, 1),
	}
	if settings.Mutex != "" {
		w.mutex = a.joinMutex(settings.Mutex)
	}
	a.delayLowPriority(w)
	w.pool.addWaiter(w)
	return w
}

// waitForAdmission returns a function that releases what w has acquired. It fails when ctx ends, and when the
// replica starts draining, so that another replica can run the job. onMutexLost is called if the mutex is lost
// before the release.
func (a *admissionController) waitForAdmission(ctx context.Context, w *waiter, onMutexLost func()) (release func(), ok bool) {
	release = func() { a.updateState(func() { a.removeWaiter(w) }) }
	for {
		select {
		case <-w.onSelected:
		case <-ctx.Done():
		case <-a.config.Draining:
		}
		if ctx.Err() != nil || wait.IsClosed(a.config.Draining) {
			release()
			return nil, false
		}
		if w.mutex == nil {
			return release, true
		}
		if unlock := a.tryLockMutex(ctx, w, onMutexLost); unlock != nil {
			remove := release
			return func() { unlock(); remove() }, true
		}
	}
}

// assignCapacity takes waiters from the queues in order, for as long as the replica has capacity.
func (a *admissionController) assignCapacity() {
	limit := a.config.MaxConcurrent
	for (limit == 0 || a.usedCapacity < limit) && !wait.IsClosed(a.config.Draining) {
		var next *pool
		for _, p := range a.pools {
			// Under MaxConcurrent a later waiter must not take the capacity of one whose pool is about to answer.
			if p.mayAdmit() && (limit > 0 || p.canExtendRequest()) && (next == nil || compareByPriority(p.queue.peekFirst(), next.queue.peekFirst()) < 0) {
				next = p
			}
		}
		if next == nil || !next.canExtendRequest() {
			return
		}
		w := next.queue.removeWaiter(next.queue.peekFirst())
		if w.parkIfMutexBusy() {
			continue
		}
		if a.usedCapacity++; next == a.defaultPool {
			a.selectWaiter(w)
		} else {
			w.state, next.nextRequest = requesting, append(next.nextRequest, w)
		}
	}
}

// selectWaiter wakes a waiter that has capacity and a permit, and whose mutex no local run has.
func (a *admissionController) selectWaiter(w *waiter) {
	w.state = selected
	w.onSelected.Notify()
	now := a.config.Views.Clock().Now()
	for _, p := range a.pools {
		if p == w.pool || a.config.MaxConcurrent > 0 && p.mayAdmit() {
			p.queue.recordAdmission(w, now)
		}
	}
	if w.mutex != nil {
		w.mutex.markSelected(w, now)
	}
}

// releaseResources releases the capacity and the permit of a waiter, or removes it from its queue.
func (a *admissionController) releaseResources(w *waiter) {
	switch w.state {
	case queued:
		w.queue.removeWaiter(w)
		w.pool.invalidateRequest()
	case requesting:
		a.usedCapacity--
		w.pool.isStale = true
	case selected:
		a.usedCapacity--
		w.pool.releasePermit(w)
	case released:
	}
	w.state = released
}

func (a *admissionController) removeWaiter(w *waiter) {
	wasSelected := w.state == selected
	a.releaseResources(w)
	if w.mutex != nil {
		a.leaveMutex(w.mutex, wasSelected)
	}
}

// close ends the controller's calls and timers. The session must be closed too, to interrupt the calls.
func (a *admissionController) close() {
	a.updateState(func() {
		a.closed = true
		for _, p := range a.pools {
			p.stopRetryTimer()
		}
	})
	a.poolCalls.Wait()
}
