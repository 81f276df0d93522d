package sim

import (
	"errors"
	"slices"

	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// This file checks when a run gets another attempt: retries after a failure, and recover after a crash or a stop.

// maxRecoveries is the number of times that recover reruns a tick after a crash. Graceful stops have no limit.
const maxRecoveries = 3

func (c *call) wasStopped() bool { return errors.Is(c.cause, scheduler.ErrStopped) }

// computeAttemptLimit returns the highest attempt number that the settings allow for c.
func (ch *checker) computeAttemptLimit(c *call) int {
	since := span{ch.computeDueTime(c.Scheduled, c.trigger), c.from}
	limit := 1
	for _, s := range ch.listEffectiveSpecs(c.Task, since) {
		if s != nil {
			limit = max(limit, 1+s.retries)
		}
	}
	if ch.anySpec(c.Task, since, func(s *taskSpec) bool { return s.recovers }) {
		limit += maxRecoveries
		for _, earlier := range ch.calls {
			if earlier.ID == c.ID && earlier.Attempt < c.Attempt && earlier.wasStopped() {
				limit++
			}
		}
	}
	limit += ch.countCheckpointAttempts(c)
	// Each Retry continues from the tick's highest attempt, and has retries and recoveries of its own.
	if retryCount := len(ch.listOperatorRetries(c)); retryCount > 0 {
		return (retryCount + 1) * (limit + ch.countStoppedCalls(c))
	}
	return limit
}

// countStoppedCalls returns how many calls of any shard of the tick of c were cancelled by a graceful stop.
func (ch *checker) countStoppedCalls(c *call) (count int) {
	for _, other := range ch.calls {
		if other.Task == c.Task && other.belongsTo(c.getTickRef()) && other.wasStopped() {
			count++
		}
	}
	return count
}

// mayBeUnreported reports whether c may have been recorded as interrupted, because its replica could not store the result.
func (ch *checker) mayBeUnreported(c *call) bool {
	since := span{ch.computeDueTime(c.Scheduled, c.trigger), c.until + ch.lease}
	// No result is stored for half a lease after a clock jump, so several jumps in a row can outlast the timeout of
	// Stop, which then returns an error, or last until a crash.
	flushTimedOut := c.replica.stopErr != nil && ch.clockJumped(span{c.until, c.replica.lifetime.until}) && ch.clockJumped(span{c.until - ch.lease, c.until})
	crashedBeforeStoring := c.replica.crashed && c.replica.lifetime.until <= ch.listClockJumpDelays().extendSpan(span{c.until, c.until}).until
	return flushTimedOut || crashedBeforeStoring || ch.wasDisconnected(c.replica, since) ||
		c.replica.lifetime.until <= since.until && (c.replica.crashed || c.replica.lifetime.until <= c.until+ch.lease/2 && c.cause != nil)
}

func (ch *checker) mayRetry(a, b *call) bool {
	return a.err != nil && !registry.IsPermanent(a.err) && (a.cause == nil || errors.Is(a.cause, scheduler.ErrTimeout)) &&
		ch.anySpec(a.Task, span{a.from, b.from}, func(s *taskSpec) bool {
			return s.retries > 0 && (b.from >= a.until+s.backoff-2*normalDelay || ch.clockJumped(span{0, b.from}) || ch.disruptions.overlaps(a.addMargins(ch.lease, 0)))
		})
}

func (ch *checker) mayRecover(a, b *call) bool {
	since := span{ch.computeDueTime(a.Scheduled, a.trigger), b.from}
	unreported := a.replica.serving.until <= b.from || wasUnreachable(a.replica, since) || ch.outages.overlaps(since)
	return (a.spec.recovers || ch.mayHaveCheckpoint(a)) && (unreported || errors.Is(a.cause, scheduler.ErrMutexLost) || errors.Is(a.cause, scheduler.ErrLostContact))
}

// checkNextAttempt checks that e, the entry of c, announces another attempt whenever retries or recover requires one.
func (tc *taskChecker) checkNextAttempt(c *call, e *scheduler.Result) {
	due := tc.computeDueTime(c.Scheduled, c.trigger)
	assert := func(invariant string, required bool, description string) {
		if required {
			tc.assert(invariant, e.Again, tc.task, c.until+tc.recoveryTime(), func() string { return tc.formatResult(e) + " " + description })
		}
	}
	if e.Outcome == scheduler.Failed || e.Outcome == scheduler.TimedOut {
		assert("retries", tc.hadRetryLeft(c), "was not retried")
	}
	if !c.spec.recovers || c.isBroadcast() || tc.isLateResult(c, e) || !tc.isHistoryIntact(due) || tc.mayBeCancelled(span{due, tc.historyReadAt}) {
		return
	}
	stops, crashes := tc.countRecoveries(c)
	switch {
	case e.Outcome == scheduler.Cancelled && c.wasStopped():
		assert("recover-stops", true, "was not recovered after a graceful stop")
	case e.Outcome == scheduler.Interrupted && stops > 0:
		assert("recover-stops", crashes < maxRecoveries, "was not recovered, because graceful stops counted as crashes")
	case e.Outcome == scheduler.Interrupted:
		assert("recover", crashes < maxRecoveries, "was not recovered")
	}
}

// isLateResult reports whether e arrived after c was recorded as interrupted, and so does not decide the next attempt.
func (tc *taskChecker) isLateResult(c *call, e *scheduler.Result) bool {
	return e.Outcome != scheduler.Interrupted && slices.ContainsFunc(tc.entries, func(o scheduler.Result) bool {
		return c.matchesEntry(&o) && o.Outcome == scheduler.Interrupted
	})
}

// countRecoveries returns how many of the attempts before c were recovered after a graceful stop, and how many after
// a crash or lost contact.
func (tc *taskChecker) countRecoveries(c *call) (stops, crashes int) {
	for _, e := range tc.entries {
		if e.ID != c.ID || e.Attempt >= c.Attempt || !e.Again {
			continue
		}
		stopped := slices.ContainsFunc(tc.calls, func(o *call) bool { return o.matchesEntry(&e) && o.wasStopped() })
		if e.Outcome == scheduler.Cancelled && stopped {
			stops++
		} else if e.Outcome == scheduler.Cancelled || e.Outcome == scheduler.Interrupted {
			crashes++
		}
	}
	return stops, crashes
}

// hadRetryLeft reports whether a call that failed or timed out had a retry left. Recoveries do not consume retries.
// A function that returned nil after its timeout may have finished its work, so it has none.
func (tc *taskChecker) hadRetryLeft(c *call) bool {
	reported := c.addMargins(0, tc.lease)
	if c.err == nil || registry.IsPermanent(c.err) || tc.faultOrCrashSpans.overlaps(reported) ||
		tc.mayBeCancelled(span{tc.computeDueTime(c.Scheduled, c.trigger), reported.until}) {
		return false
	}
	stops, crashes := tc.countRecoveries(c)
	return tc.allSpecs(tc.task, reported, func(s *taskSpec) bool { return s.isEnabled() && s.retries >= c.Attempt-stops-crashes })
}
