package sim

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/scheduler"
)

// This file checks the safety invariants, which need only the calls.

func (c *call) isBroadcast() bool { return strings.Contains(c.ID, "~") }

// checkStarts checks that every failed Start has a cause.
func (ch *checker) checkStarts() {
	for _, r := range ch.replicas {
		unread := slices.ContainsFunc(r.deliveries, func(d delivery) bool { return d.document == nil }) &&
			!slices.ContainsFunc(ch.replicas, func(o *replica) bool { return ch.savedConfigSnapshot(o, r.lifetime.from) })
		ch.assert("start", r.startErr == nil || unread || ch.wasDisconnected(r, r.lifetime) || ch.lostData(r.lifetime), "", r.lifetime.until,
			func() string { return fmt.Sprintf("%s did not start: %v", r.host, r.startErr) })
	}
}

// savedConfigSnapshot reports whether r had time to save its config snapshot before by, and Redis still has it.
func (ch *checker) savedConfigSnapshot(r *replica, by instant) bool {
	storing := span{r.lifetime.from, r.serving.from + ch.lease}
	return !r.isObserver() && storing.until < min(by, r.serving.until) && !ch.wasDisconnected(r, storing) && !ch.lostData(span{storing.from, by})
}

// checkPairs checks each call against every call that started before it.
func (ch *checker) checkPairs() {
	for i, b := range ch.calls {
		running := 1
		for _, a := range ch.calls[:i] {
			if a.Task == b.Task {
				ch.checkOnce(a, b)
				ch.checkOverlapAndFence(a, b)
			}
			if a.spec.mutex != "" && a.spec.mutex == b.spec.mutex {
				exclusive := !ch.isActive(a, b.from) || ch.claimWasLost(a, b) || ch.mutexExpiredEarly(a, b)
				ch.assert("mutex", exclusive, b.Task, b.from, ch.describePair(a, b, "held the same mutex concurrently"))
			}
			if a.replica == b.replica && a.until > b.from {
				running++
			}
		}
		if limit := b.replica.maxConcurrent; limit > 0 {
			ch.assert("max-concurrent", running <= limit, b.Task, b.from, ch.describeCall(b, "raised the concurrent run count to %d", running))
		}
	}
}

// isActive reports whether c excludes other runs at the given instant: its context is not cancelled, or it ignores the
// cancellation on a replica that still holds its claim.
func (ch *checker) isActive(c *call, at instant) bool {
	if at >= min(c.until, c.replica.lifetime.until) {
		return false
	}
	since := span{ch.computeDueTime(c.Scheduled, c.trigger), at}
	return at < c.cancelled || !ch.wasDisconnected(c.replica, since) && !ch.lostData(since) && !errors.Is(c.cause, scheduler.ErrMutexLost) &&
		!errors.Is(c.cause, scheduler.ErrStopped)
}

// mutexExpiredEarly reports the documented limit of a mutex, which is a key with a TTL: an eviction or a clock jump
// past the expiry releases it. A connected holder is cancelled at its next renewal. A disconnected holder assumes that
// the key outlives its grace by one lease, so a jump of more than a lease is enough.
func (ch *checker) mutexExpiredEarly(holder, successor *call) bool {
	var ahead time.Duration
	for i, c := range ch.clockPeriods[1:] {
		if holder.from-ch.lease <= c.from && c.from <= successor.from {
			ahead += max(0, c.offset-ch.clockPeriods[i].offset)
		}
	}
	if ahead > ch.lease && ch.wasDisconnected(holder.replica, span{successor.from - ch.lease, successor.from}) {
		return true
	}
	return slices.ContainsFunc(ch.mutexExpiries[holder.spec.mutex], func(at instant) bool {
		noticed := span{at, at + ch.lease/2}
		return holder.from-ch.lease <= at && at <= successor.from &&
			(min(holder.until, holder.cancelled, holder.replica.lifetime.until) <= noticed.until || ch.wasDisconnected(holder.replica, noticed))
	})
}

// checkOnce checks that two calls for the same tick or trigger are distinct shards, broadcast targets or permitted
// attempts.
func (ch *checker) checkOnce(a, b *call) {
	if a.trigger != b.trigger || !a.Scheduled.Equal(b.Scheduled) && (a.trigger == "" || ch.findTriggerAction(a.trigger).backfill) {
		return
	}
	// If a lost claim made a tick start twice, each of the two runs may be retried.
	duplicated := func(c *call) bool { return c.ID == a.ID && c.from <= b.from && c != b && ch.claimWasLost(c, b) }
	assert := func(invariant string, holds bool, description string) {
		ch.assert(invariant, holds || slices.ContainsFunc(ch.calls, duplicated), b.Task, b.from, ch.describePair(a, b, description))
	}
	assert("shards", a.Shards == b.Shards && a.isBroadcast() == b.isBroadcast(), "partition one tick differently")
	if a.Shard != b.Shard || a.Shards != b.Shards || a.isBroadcast() && a.replica != b.replica {
		return
	}
	assert("once", b.Attempt > a.Attempt, "are the same tick twice")
	assert("once", a.ID == b.ID, "are the same tick under two IDs")
	// Retry may also find a success that data loss removed, or that was recorded as interrupted.
	retried := slices.ContainsFunc(ch.listOperatorRetries(b), func(retry *action) bool { return ch.computeEffectSpan(retry).until >= a.from })
	if retried {
		assert("retry-scope", !a.hasSucceeded() || ch.mayBeUnreported(a) || ch.lostData(span{a.from, b.from}), "are a success and its retry")
	} else if b.Attempt == a.Attempt+1 {
		assert("once", ch.mayRetry(a, b) || ch.mayRecover(a, b), "are a second attempt that neither retries nor recover allows")
	}
}

// checkOverlapAndFence checks that two calls of one task do not overlap, and that the later has the higher fencing
// token.
func (ch *checker) checkOverlapAndFence(a, b *call) {
	if a.isBroadcast() && b.isBroadcast() && a.replica != b.replica {
		return
	}
	active, sameShard := ch.isActive(a, b.from), a.Shard == b.Shard
	if !active && (!sameShard || a.Fence < b.Fence) {
		ch.checkCounts["overlap"]++
		ch.checkCounts["fence"]++
		return
	}
	admitted := span{max(ch.computeDueTime(a.Scheduled, a.trigger), ch.computeDueTime(b.Scheduled, b.trigger)), b.from}
	allowed := a.ID != b.ID && ch.anySpec(b.Task, admitted, func(s *taskSpec) bool { return s.overlap == config.OverlapAllow })
	siblings := a.Scheduled.Equal(b.Scheduled) && a.trigger == b.trigger && !sameShard
	if active {
		ch.assert("overlap", allowed || siblings || ch.claimWasLost(a, b), b.Task, b.from, ch.describePair(a, b, "overlap"))
		ch.assert("shards", a.Shards == b.Shards || ch.claimWasLost(a, b), b.Task, b.from, ch.describePair(a, b, "run with two shard counts at once"))
	}
	if sameShard && a.Fence >= b.Fence {
		// Runs that may overlap may also start out of order. After a lost claim, only the clock orders fencing tokens.
		excused := allowed && a.Fence != b.Fence || ch.claimWasLost(a, b) && ch.clockJumped(span{0, b.from})
		ch.assert("fence", excused, b.Task, b.from, ch.describePair(a, b, "have fencing tokens that do not increase"))
	}
}

// checkCall checks that c had a cause to start and, if it was cancelled, a cause for that.
func (ch *checker) checkCall(c *call) {
	assert := func(invariant string, holds bool, format string, args ...any) {
		ch.assert(invariant, holds, c.Task, c.from, ch.describeCall(c, format, args...))
	}
	due := ch.computeDueTime(c.Scheduled, c.trigger)
	assert("hosts", c.replica.canRun(c.Task), "ran on a host that only observes")
	assert("stopped", c.replica.crashed || min(c.until, c.cancelled) <= c.replica.lifetime.until, "outlived its replica's Stop with a live context")
	assert("early", due <= c.from, "started before it was due")
	assert("settings", !c.spec.disabled && slices.Contains(ch.listReplicaSpecs(c.replica, c.Task, span{min(due, c.from), c.from}), c.spec),
		"ran with revision %d, which was not effective", c.spec.revision)
	assert("once", c.Attempt <= ch.computeAttemptLimit(c), "is an attempt that no setting allows")
	assert("pause-holds", !ch.startedWhileHeld(c), "started during a pause, and was requested before it")
	if c.trigger == "" {
		assert("schedule", ch.wasScheduled(c) || ch.wasOneTimeOrDelayed(c), "is not a tick of a schedule that was effective at its time")
	}
	if c.trigger == "" && (c.Attempt == 1 || len(ch.listOperatorRetries(c)) == 0) {
		assert("misfire", !ch.exceedsMisfireLimit(c, span{due, c.from}), "ran later than misfire allows")
		assert("pause", !ch.wasDueInPause(c), "is a tick that was due during a pause")
	}

	ended := min(c.until, c.cancelled, c.replica.lifetime.until)
	if c.spec.timeout > 0 {
		assert("timeout", ended <= c.from+c.spec.timeout, "outlived its timeout")
	}
	for _, o := range ch.actions {
		if deliveryWindow := (span{due, o.until + ch.lease}); o.kind == actionCancel && o.task == c.Task && o.acknowledged && c.from < o.from && ended > o.from {
			assert("cancel", ended <= deliveryWindow.until || ch.wasDisconnected(c.replica, deliveryWindow) || ch.lostData(deliveryWindow), "was not cancelled")
		}
	}
	if c.cause != nil {
		assert("cause", ch.hasCancellationCause(c, span{due, c.cancelled}), "was cancelled for no reason: %v", c.cause)
	}
}

// exceedsMisfireLimit reports whether c started later than misfire allows. The start time shows this only if the run
// had nothing to wait for after its claim.
func (ch *checker) exceedsMisfireLimit(c *call, late span) bool {
	// Under every overlap policy, a tick may queue behind a backfill or a Retry.
	mayBeQueued := slices.ContainsFunc(ch.actions, func(o *action) bool {
		return (o.backfill || o.kind == actionRetry) && o.task == c.Task && o.from < c.from
	})
	if mayBeQueued || c.Attempt > 1 || c.replica.maxConcurrent > 0 || ch.disruptions.overlaps(late) || ch.clockJumped(span{0, c.from}) || ch.lostData(late) {
		return false
	}
	return ch.allSpecs(c.Task, late, func(s *taskSpec) bool {
		limit := max(misfireThreshold, s.getMisfireWindow())
		if s.misfire == config.MisfireSkip {
			limit = misfireThreshold
		}
		waits := s.needsAdmission() || s.label != "" || s.shards > 1 || s.broadcast || s.overlap == config.OverlapQueue || s.overlap == config.OverlapReplace
		return !waits && late.until-late.from > limit+s.jitter+10*normalDelay
	})
}

// wasScheduled reports whether the tick of c belongs to a schedule that was published by then, and that some replica
// had at that time or, if the replica started later, at its start.
func (ch *checker) wasScheduled(c *call) bool {
	tickSpan := ch.computeTickSpan(c.Scheduled)
	published := slices.ContainsFunc(ch.specs[c.Task], func(s *taskSpec) bool { return s.hasTick(c.Scheduled) && s.published <= tickSpan.until })
	// An operator may retry a missed tick of a schedule that was replaced while no replica was up.
	isRetriedMiss := len(ch.listOperatorRetries(c)) > 0 && slices.ContainsFunc(ch.events, func(e event) bool {
		return e.Task == c.Task && e.Outcome == scheduler.Missed && !c.Scheduled.Before(e.Scheduled) && (c.Scheduled.Equal(e.Scheduled) || !c.Scheduled.After(e.Through))
	})
	if isRetriedMiss {
		return published
	}
	return published && slices.ContainsFunc(ch.replicas, func(r *replica) bool {
		known := tickSpan
		if r.serving.from > tickSpan.from {
			known.until = max(known.until, min(r.serving.from, c.from))
		}
		return r.canRun(c.Task) && r.lifetime.overlaps(span{tickSpan.from, c.from}) &&
			slices.ContainsFunc(ch.listReplicaSpecs(r, c.Task, known), func(s *taskSpec) bool { return s != nil && s.hasTick(c.Scheduled) })
	})
}

// anyUnreachable reports whether any replica ended or had a link fault during s.
func (ch *checker) anyUnreachable(s span) bool {
	return slices.ContainsFunc(ch.replicas, func(r *replica) bool { return r.lifetime.overlaps(s) && wasUnreachable(r, s) })
}

// hasCancellationCause reports whether what happened during s explains why a call's context ended.
func (ch *checker) hasCancellationCause(c *call, s span) bool {
	switch {
	case errors.Is(c.cause, scheduler.ErrTimeout):
		return c.cancelled == c.from+c.spec.timeout
	case errors.Is(c.cause, scheduler.ErrStopped):
		return c.replica.serving.until <= c.cancelled || c.replica.serving.from == never
	case errors.Is(c.cause, scheduler.ErrCancelled):
		return ch.mayHaveApplied(actionCancel, c.Task, s)
	case errors.Is(c.cause, scheduler.ErrReplaced):
		return ch.anySpec(c.Task, s, func(s *taskSpec) bool { return s.overlap == config.OverlapReplace })
	case errors.Is(c.cause, scheduler.ErrLostContact):
		return ch.wasDisconnected(c.replica, s.addMargins(maxGrace, 0))
	case errors.Is(c.cause, scheduler.ErrMutexLost):
		return ch.wasDisconnected(c.replica, s) || ch.lostData(s) || ch.clockJumped(s)
	}
	return false
}
