package executor

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// mutexPollInterval is the mean time between two attempts at a mutex that another replica holds.
	mutexPollInterval = 50 * time.Millisecond
	// mutexYieldInterval is how long a replica's runs may hold a mutex consecutively before it yields to other replicas.
	mutexYieldInterval = time.Second
)

// localMutex orders one replica's runs for one mutex, so that only the first of them polls Redis.
type localMutex struct {
	name      string
	userCount int
	isBusy    bool // a selected run has the mutex or tries for it, or the next attempt is delayed
	lastYield time.Time
	delay     *time.Timer
	// parked has the waiters that found it busy. Each pool has its own queue, so that a full pool does not
	// keep the mutex from other runs.
	parked map[*pool]*waitQueue
}

// compareForMutex orders the runs of one priority by arrival, so that the queued ticks of one task do not starve other tasks.
func compareForMutex(a, b *waiter) int {
	return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.arrival, b.arrival))
}

func (a *admissionController) joinMutex(name string) *localMutex {
	m := a.mutexes[name]
	if m == nil {
		m = &localMutex{name: name, parked: map[*pool]*waitQueue{}}
		a.mutexes[name] = m
	}
	m.userCount++
	return m
}

// leaveMutex ends a run's use of m, and makes m available to the next waiter.
func (a *admissionController) leaveMutex(m *localMutex, wasSelected bool) {
	switch m.userCount--; {
	case m.userCount == 0:
		delete(a.mutexes, m.name)
		if m.delay != nil {
			m.delay.Stop()
		}
	case wasSelected && time.Since(m.lastYield) > mutexYieldInterval && len(a.config.Views.View().Members) > 1:
		a.delayMutex(m, 2*mutexPollInterval)
	case wasSelected || !m.isBusy:
		m.unparkWaiters()
	}
}

// delayMutex keeps m busy for a while, in which other replicas can take it.
func (a *admissionController) delayMutex(m *localMutex, delay time.Duration) {
	m.delay = time.AfterFunc(delay, func() {
		a.updateState(func() {
			m.lastYield = time.Time{}
			m.unparkWaiters()
		})
	})
}

// unparkWaiters makes m available, and returns the first waiter of each pool to that pool's queue.
func (m *localMutex) unparkWaiters() {
	m.isBusy = false
	for p, queue := range m.parked {
		if !queue.isEmpty() {
			p.addWaiter(queue.removeWaiter(queue.peekFirst()))
		}
	}
}

// parkIfMutexBusy moves w, which is in no queue, to that of its mutex if that is busy. It reports whether it did.
func (w *waiter) parkIfMutexBusy() bool {
	m := w.mutex
	if m == nil || !m.isBusy {
		return false
	}
	if m.parked[w.pool] == nil {
		m.parked[w.pool] = newWaitQueue(compareForMutex)
	}
	w.state = queued
	m.parked[w.pool].addWaiter(w)
	return true
}

func (m *localMutex) markSelected(w *waiter, now record.Time) {
	if m.isBusy = true; m.lastYield.IsZero() {
		m.lastYield = time.Now()
	}
	for _, queue := range m.parked {
		queue.recordAdmission(w, now)
	}
}

// tryLockMutex makes one attempt at the mutex of a selected waiter, and returns the function that unlocks it.
// After a failure it returns nil, and w is parked without its capacity and its permit.
func (a *admissionController) tryLockMutex(ctx context.Context, w *waiter, onLost func()) (unlock func()) {
	if mutex, ok := a.config.Session.TryLock(ctx, "mutex:"+w.mutex.name, w.grace, onLost); ok {
		if mutex.VerifyOwnership(ctx, a.config.Views.View()) {
			return mutex.Unlock
		}
		mutex.Unlock()
	}
	a.updateState(func() {
		a.releaseResources(w)
		w.parkIfMutexBusy()
		a.delayMutex(w.mutex, mutexPollInterval/2+rand.N(mutexPollInterval))
	})
	return nil
}
