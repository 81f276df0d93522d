package engine

import (
	"context"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// Claims are prepared this long before their timer expires: a minimum, plus a time for each task.
const minPreparationLead, preparationLeadPerTask = 50 * time.Millisecond, 60 * time.Microsecond

// preparedClaims holds the batches of the next timer, decided and staged in Redis ahead of time, so that at
// the tick they only have to be committed. Nothing takes effect early, and a batch is discarded if any input of its decisions has changed.
type preparedClaims struct {
	deadline record.Time
	view     *lock.View
	batches  []*batch
}

// canPrepareClaim reports whether the task's next step depends only on its record, its config and the time.
func (t *taskState) canPrepareClaim() bool {
	return t.isOwner && !t.removed && t.cache == cacheCurrent && t.retained == nil && t.unconfirmed == nil &&
		len(t.runs) == 0 && t.record != nil && len(t.record.Jobs) == 0 && len(t.config.Upstreams()) == 0
}

// computePreparationDelay returns the time until the next timer's claims should be prepared.
func (e *Engine) computePreparationDelay() time.Duration {
	next := e.timers.peekEarliest()
	if next == nil || next.deadline == e.prepared.deadline || !e.isIdle() {
		return wait.Forever
	}
	return next.deadline.Sub(e.fleet.clock.Now()) - minPreparationLead - 2*e.fleet.roundTrip - time.Duration(len(next.tasks))*preparationLeadPerTask
}

func (e *Engine) prepareClaims(ctx context.Context) {
	if e.computePreparationDelay() > 0 {
		return
	}
	next := e.timers.peekEarliest()
	e.prepared = preparedClaims{deadline: next.deadline, view: e.fleet.view}
	var stageable, unstageable *batch // one step with history entries would prevent the staging of its whole batch
	for i, t := range next.tasks {
		if !t.canPrepareClaim() {
			continue
		}
		p := e.proposeStep(t, next.deadline)
		if p.step.Record == nil {
			continue
		}
		current := &stageable
		if len(p.step.History)+len(p.step.DeletedHistory) > 0 || p.step.PublishChange {
			current = &unstageable
		}
		if *current == nil || (*current).isFull() {
			*current = new(batch)
			e.prepared.batches = append(e.prepared.batches, *current)
		}
		p.runs = p.createRuns()
		(*current).addProposal(p, len(next.tasks)-1-i)
	}
	e.stagePreparedBatches(ctx)
}

// stagePreparedBatches sends the batches to Redis one at a time, in the order in which they will be committed.
func (e *Engine) stagePreparedBatches(ctx context.Context) {
	view, timeLeft := e.fleet.view, e.prepared.deadline.Sub(e.fleet.clock.Now())
	if view.Format < record.Format2 || view.RestoreTimeLeft > 0 || timeLeft <= 2*e.fleet.roundTrip {
		return
	}
	var staged []*lock.StagedBatch
	for _, b := range e.prepared.batches {
		if len(b.changes) < 2 { // a single swap costs no more than a commit
			continue
		}
		if b.staged = lock.NewStagedBatch(b.changes); b.staged != nil {
			staged = append(staged, b.staged)
		}
	}
	if len(staged) == 0 {
		return
	}
	deadline := time.Now().Add(timeLeft)
	e.senders.Go(func() {
		for ; len(staged) > 0 && time.Now().Before(deadline); staged = staged[1:] {
			e.config.Session.StageBatch(ctx, view, staged[0])
		}
	})
}

// takePreparedBatch returns the next prepared batch that is due and still valid, or nil.
func (e *Engine) takePreparedBatch(now record.Time) *batch {
	prepared, view := &e.prepared, e.fleet.view
	for len(prepared.batches) > 0 && prepared.deadline <= now {
		b := prepared.batches[0]
		prepared.batches[0], prepared.batches = nil, prepared.batches[1:]
		sameFleet := prepared.view.Generation == view.Generation && prepared.view.Epoch == view.Epoch && prepared.view.RestoreTimeLeft == 0
		if sameFleet && now.Sub(prepared.deadline) < time.Second && b.hasUnchangedTasks() {
			for _, p := range b.proposals {
				p.task.beginRequest()
			}
			return b
		}
	}
	return nil
}

// hasUnchangedTasks reports whether every task is queued, and is as it was when its step was decided.
func (b *batch) hasUnchangedTasks() bool {
	for _, p := range b.proposals {
		if t := p.task; t.phase != queued || !t.canPrepareClaim() || t.config != p.config || t.record != p.basis {
			return false
		}
	}
	return true
}
