package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// reassignTasks recomputes which tasks this replica owns. The previous assignment was last confirmed
// at confirmedAt. readAll invalidates every cached record.
func (e *Engine) reassignTasks(confirmedAt record.Time, readAll bool) {
	f := &e.fleet
	f.candidates = slices.DeleteFunc(membership.ListCandidates(f.view), func(candidate plan.Candidate) bool {
		return candidate.ID == e.config.ReplicaID && e.lifecycle.phase != active
	})
	for _, t := range e.tasks {
		e.updateOwnership(t, confirmedAt)
		switch {
		case !t.hasLocalWork():
			if t.cache != cacheStale { // otherwise the timer repeats the read of an unreadable record
				e.timers.setTimer(t, 0)
			}
		case readAll || t.isDistributed() || t.hasLabelHistory:
			e.enqueueRead(t)
		case t.record != nil && len(t.record.Jobs) > 0:
			e.enqueueTask(t) // the lease of a job's holder may have expired
		case t.record != nil && t.record.HasFixedDelay():
			e.enqueueTask(t) // it has no timer during a pause of the fleet
		}
	}
	// Tasks keep this order from tick to tick, and a burst is much faster when it reads memory sequentially.
	slices.SortFunc(e.queue, func(a, b *taskState) int { return cmp.Compare(a.creationIndex, b.creationIndex) })
	e.scheduleEviction()
}

func (e *Engine) updateOwnership(t *taskState, confirmedAt record.Time) {
	isOwner := e.fleet.candidates.FindOwner(plan.HashName(t.name), t.config.RegisteredName(), t.getRequiredLabels()) == e.config.ReplicaID
	if rename := t.config.Rename; isOwner && rename != nil {
		// A replica that does not know of the rename runs the same ticks from a record under the new name.
		isOwner = !slices.ContainsFunc(e.fleet.candidates, func(c plan.Candidate) bool { return c.TaskSet[rename.DisplayName] })
	}
	if isOwner && !t.isOwner {
		t.lastNotOwnerAt = confirmedAt
		e.enqueueRead(t)
	}
	if t.isOwner && !isOwner {
		e.indexer.markDirty(t)
	}
	t.isOwner = isOwner
}

// scheduleEviction makes sure that a call of evictCachedRecords is pending.
func (e *Engine) scheduleEviction() {
	if e.fleet.evictionTimer == nil {
		e.fleet.evictionTimer = time.After(2 * e.config.Lease)
	}
}

// evictCachedRecords drops the records of tasks that this replica has no work for. It takes two passes, so
// that the new owner has read a record before the previous one drops it, and can restore it after data loss.
// Pauses and trigger IDs stay cached, in case the owner is lost together with Redis's data.
func (e *Engine) evictCachedRecords() {
	e.fleet.evictionTimer = nil
	connected := !e.fleet.planInput.RestoringState && time.Since(e.fleet.lastContact) < e.config.Lease
	for _, t := range e.tasks {
		switch {
		case t.record == nil || t.hasLocalWork():
			if t.cache == cacheExpiring {
				t.cache = cacheCurrent
			}
		case t.cache == cacheExpiring && connected && t.phase == idle:
			t.record = t.record.OperatorState()
		default:
			if t.cache == cacheCurrent {
				t.cache = cacheExpiring
			}
			e.scheduleEviction()
		}
	}
}
