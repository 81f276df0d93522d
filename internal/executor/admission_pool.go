package executor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	// maxRequestWaiters is how many of its waiters a replica shows to the others.
	maxRequestWaiters = 8
	// lowPriorityDelay is how long a run leaves free permits to runs of a higher priority, which other replicas
	// may be claiming for the same tick.
	lowPriorityDelay = 20 * time.Millisecond
)

// pool is this replica's share of a fleet-wide pool. The waiters stay in the replica's queue, and each request
// gives Redis its whole state: its permits and its first few waiters. One request is in flight at a time, and
// the next repairs whatever a failure or data loss has left in Redis.
type pool struct {
	name            string // normalized; empty for the default pool
	limit           int
	highestPriority int // of its tasks
	queue           *waitQueue
	held            map[time.Duration]int // the number of permits, by grace

	nextRequest  []*waiter
	call         *poolCall // nil if none is in flight
	requestCount int64
	isRefused    bool // Redis has the first waiters, and sends a notification when one of them is next
	isStale      bool // the latest request or its reply is out of date
	hasFailed    bool // no request is sent before the next view
	delayUntil   time.Time
	retryTimer   *time.Timer
}

type poolCall struct {
	request lock.PoolRequest
	waiters []*waiter
	sent    time.Time
}

// getPool returns the pool that settings name, which it creates at the first use.
func (a *admissionController) getPool(settings *config.Settings) *pool {
	if settings.Pool == "" {
		return a.defaultPool
	}
	name := document.NormalizeName(settings.Pool)
	p := a.poolsByName[name]
	if p == nil {
		p = &pool{name: name, limit: settings.PoolLimit, highestPriority: settings.Priority, queue: newWaitQueue(compareByPriority), held: map[time.Duration]int{}}
		a.poolsByName[name], a.pools = p, append(a.pools, p)
	}
	return p
}

// configurePool applies the settings of one of a pool's tasks.
func (a *admissionController) configurePool(settings *config.Settings) {
	p := a.getPool(settings)
	if p.highestPriority = max(p.highestPriority, settings.Priority); p.limit != settings.PoolLimit {
		p.limit, p.isStale = settings.PoolLimit, p.requestCount > 0
	}
}

func (a *admissionController) delayLowPriority(w *waiter) {
	if p := w.pool; p.name != "" && w.priority < p.highestPriority && p.queue.isEmpty() && p.call == nil && len(a.config.Views.View().Members) > 1 {
		p.delayUntil = time.Now().Add(lowPriorityDelay)
	}
}

func (p *pool) addWaiter(w *waiter) {
	w.state = queued
	p.queue.addWaiter(w)
	p.invalidateRequest()
}

// invalidateRequest asks for a new request if Redis has, or is about to get, waiters of this replica.
func (p *pool) invalidateRequest() { p.isStale = p.isStale || p.isRefused || p.call != nil }

func (p *pool) releasePermit(w *waiter) {
	if p.name == "" {
		return
	}
	if p.held[w.grace]--; p.held[w.grace] == 0 {
		delete(p.held, w.grace)
	}
	p.isStale = true
}

// mayAdmit reports whether p has a waiter for which a permit may be free.
func (p *pool) mayAdmit() bool {
	return !p.queue.isEmpty() && !p.hasFailed && (p.isStale || !p.isRefused)
}

func (p *pool) canExtendRequest() bool {
	return p.call == nil && len(p.nextRequest) < maxRequestWaiters
}

func (p *pool) stopRetryTimer() {
	if p.retryTimer != nil {
		p.retryTimer.Stop()
	}
}

// syncPool sends a request if p has anything new for Redis. The reply is handled on a goroutine of its own.
func (a *admissionController) syncPool(p *pool) {
	if p.call != nil || p.hasFailed || !p.isStale && len(p.nextRequest) == 0 {
		return
	}
	p.requestCount++
	call := &poolCall{waiters: p.nextRequest, sent: time.Now(), request: lock.PoolRequest{
		Pool: p.name, Number: p.requestCount, Limit: p.limit, Held: maps.Clone(p.held),
		HasMoreWaiters: len(p.nextRequest) == maxRequestWaiters && !p.queue.isEmpty(), QueueOnly: time.Now().Before(p.delayUntil),
	}}
	for _, w := range call.waiters {
		call.request.Waiters = append(call.request.Waiters, lock.PoolWaiter{Priority: w.priority, Scheduled: w.scheduled.In(time.UTC), Grace: w.grace})
	}
	p.call, p.nextRequest, p.isStale, p.isRefused = call, nil, false, false
	p.stopRetryTimer()
	view := a.config.Views.View()
	a.poolCalls.Go(func() {
		reply, err := a.config.Session.SyncPool(context.Background(), view, &call.request)
		a.updateState(func() {
			if p.call == call && !a.closed {
				a.handlePoolReply(p, reply, err)
			}
		})
	})
}

func (a *admissionController) handlePoolReply(p *pool, reply lock.PoolReply, err error) {
	call := p.call
	a.finishCall(p, reply.Granted)
	a.config.PoolOutage.RecordResult(call.sent, err)
	switch {
	case err != nil:
		p.isStale, p.hasFailed = true, true
		if errors.Is(err, lock.ErrStaleView) {
			a.config.HeartbeatRequests.Notify()
		}
		return
	case len(reply.Granted) == len(call.waiters):
		p.isStale = p.isStale || call.request.HasMoreWaiters // other replicas wait to see who follows
	default:
		// Other pools get the capacity first, or one that is always stale would keep it from them.
		wasStale := p.isStale
		p.isRefused, p.isStale = true, false
		a.assignCapacity()
		p.isStale = wasStale
		if call.request.QueueOnly {
			reply.RetryAfter = max(time.Until(p.delayUntil), time.Microsecond)
		}
		if reply.RetryAfter > 0 {
			p.retryTimer = time.AfterFunc(reply.RetryAfter, func() { a.updateState(p.invalidateRequest) })
		}
	}
	if wait.IsClosed(a.config.Draining) {
		a.onPoolSynced()
	}
}

// finishCall selects the waiters of the call in flight that got a permit, and queues the others again.
func (a *admissionController) finishCall(p *pool, granted []int) {
	waiters := p.call.waiters
	p.call = nil
	for i, w := range waiters { // these go first, so that the selected ones count as overtaking them
		if w.state == requesting && !slices.Contains(granted, i) {
			a.usedCapacity--
			w.state = queued
			p.queue.addWaiter(w)
		}
	}
	for _, w := range waiters {
		switch {
		case w.state != requesting:
		case w.parkIfMutexBusy():
			a.usedCapacity--
			p.isStale = true // to return the permit
		default:
			p.held[w.grace]++
			a.selectWaiter(w)
		}
	}
}

// applyView asks Redis again wherever a view shows that a permit may be free, or that Redis lacks this replica's state.
func (a *admissionController) applyView(view *lock.View) {
	hasLostData, hasChanged := view.Generation != a.generation, view.Epoch != a.epoch || view.FeedOverflow
	a.generation, a.epoch = view.Generation, view.Epoch
	for _, p := range a.pools[1:] {
		if hasLostData && p.call != nil {
			a.finishCall(p, nil) // its reply may take longer than the fleet waits for restores
		}
		p.hasFailed, p.isStale = false, p.isStale || (hasLostData || hasChanged) && p.requestCount > 0
	}
	for _, name := range view.ChangedTasks {
		if poolName, ok := lock.ParsePoolChange(name); ok {
			a.retryPool(poolName)
		}
	}
}

func (a *admissionController) retryPool(name string) {
	if p := a.poolsByName[name]; p != nil {
		p.invalidateRequest()
	}
}

// ConfigurePools applies the limits in the settings of added or changed tasks, which must all name a pool.
func (x *Executor[H]) ConfigurePools(settings []*config.Settings) {
	x.admission.updateState(func() {
		for _, s := range settings {
			x.admission.configurePool(s)
		}
	})
}

// ApplyView takes each new view of the fleet, in order.
func (x *Executor[H]) ApplyView(view *lock.View) {
	x.admission.updateState(func() { x.admission.applyView(view) })
}

// HasUnstoredPermits reports whether Redis may count permits that this replica has released. While the replica
// drains, [Executor.HasEvents] signals a change.
func (x *Executor[H]) HasUnstoredPermits() bool {
	x.admission.mu.Lock()
	defer x.admission.mu.Unlock()
	return slices.ContainsFunc(x.admission.pools[1:], func(p *pool) bool { return p.isStale || p.call != nil })
}
