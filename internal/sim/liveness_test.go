package sim

import (
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/scheduler"
)

// This file checks the liveness invariants: every tick has an outcome, and runs unless there is a reason not to.

const (
	// misfireThreshold is the lateness above which a tick may be recorded as missed.
	misfireThreshold = 5 * time.Second
	// maxOutcomeDelay bounds the time from a tick to its history entry in the observation phase.
	maxOutcomeDelay = maxJitter + 1500*time.Millisecond
)

// taskChecker checks the calls, events and history of one task.
type taskChecker struct {
	*checker
	task              string
	calls             []*call
	entries           []scheduler.Result // the history
	events            []event
	hasHistory        bool
	faultSpans        spans // no replica had the task, or the fleet was recovering from a fault other than a crash
	faultOrCrashSpans spans // faultSpans, and the recovery from crashes
}

func (ch *checker) checkTaskHistory(task string) {
	tc := taskChecker{checker: ch, task: task, faultSpans: ch.computeFaultSpans(task)}
	tc.faultOrCrashSpans = slices.Clone(tc.faultSpans)
	for _, r := range ch.replicas {
		if r.crashed {
			tc.faultOrCrashSpans = append(tc.faultOrCrashSpans, span{r.lifetime.until, r.lifetime.until + ch.recoveryTime()})
		}
	}
	tc.faultOrCrashSpans = tc.faultOrCrashSpans.mergeOverlapping()
	tc.entries, tc.hasHistory = ch.history[task]
	tc.calls = slices.DeleteFunc(slices.Clone(ch.calls), func(c *call) bool { return c.Task != task })
	tc.events = slices.DeleteFunc(slices.Clone(ch.events), func(e event) bool { return e.Task != task })
	for tick := ch.epoch.Add(time.Second); ch.sinceEpoch(tick) < ch.historyReadAt+ch.redis.offset-maxOutcomeDelay; tick = tick.Add(time.Second) {
		tc.checkTick(tick)
	}
	for _, e := range tc.events {
		tc.checkReason(e)
		tc.checkFormerTicks(e)
		tc.checkDroppedAttempt(e)
	}
	tc.checkTriggers()
	tc.checkTickOutcomes()
	tc.checkScheduleKinds()
	tc.checkWindows()
	if !tc.hasHistory {
		return
	}
	for _, c := range tc.calls {
		tc.checkRecorded(c)
	}
	for i := range tc.entries {
		tc.checkEntry(i)
	}
	for _, o := range ch.actions {
		if o.kind == actionTrigger && o.task == task && o.acknowledged && tc.isHistoryIntact(ch.computeDueTime(time.Time{}, o.trigger)) {
			found := slices.ContainsFunc(tc.entries, func(e scheduler.Result) bool { return e.Trigger == o.trigger })
			ch.assert("accounted", found, task, ch.historyReadAt, func() string { return "the history lacks the trigger " + o.trigger })
		}
	}
}

func (ch *checker) computeFaultSpans(task string) spans {
	faults := slices.Clone(ch.outages)
	for _, loss := range ch.dataLosses {
		faults = append(faults, span{loss.until, loss.until})
	}
	for _, c := range ch.clockPeriods[1:] {
		if faults = append(faults, span{c.from, c.from}); c.temporary {
			faults = append(faults, c.span)
		}
	}
	var served, affected spans
	for _, r := range ch.replicas {
		faults = append(faults, r.linkFaults...)
		if r.canRun(task) && r.serving.from != never {
			served = append(served, r.serving)
		}
	}
	for _, s := range faults {
		affected = append(affected, s.addMargins(0, ch.recoveryTime()))
	}
	var since instant
	for _, s := range served.mergeOverlapping() {
		affected, since = append(affected, span{since, s.from + ch.lease/2}), s.until
	}
	return append(affected, ch.listUnplacedSpans(task)...).mergeOverlapping()
}

// isHistoryIntact reports whether the history has all that was written from an instant on.
func (tc *taskChecker) isHistoryIntact(since instant) bool {
	return !tc.lostData(span{since - tc.recoveryTime(), tc.historyReadAt})
}

func coversTick(e *scheduler.Result, tick time.Time) bool {
	return e.Trigger == "" && (e.Scheduled.Equal(tick) || !tick.Before(e.Scheduled) && !tick.After(e.Through))
}

// checkTick checks a time that was a tick on every replica. It must be in the history or, if Redis lost the history
// while all replicas were reachable, in a call or an event.
func (tc *taskChecker) checkTick(tick time.Time) {
	tickSpan := tc.computeTickSpan(tick)
	if at := tc.sinceEpoch(tick) - tc.redis.offset; at > faultPhase+tc.recoveryTime()+tc.computeClockRewind() {
		tickSpan = span{at, at + 2*normalDelay} // ignores times shown under a temporary offset
	}
	decided := tickSpan.addMargins(normalDelay, maxJitter+tc.lease)
	affected := tc.faultOrCrashSpans.extendSpan(decided)
	if affected.from <= 0 || !tc.hasStableSchedule(tc.task, affected, tick) || tc.wasOvertaken(tick, tickSpan) {
		return
	}
	describeMissing := func() string { return "the history lacks " + tc.formatRun(tc.task, tick, "", 0, 0, 0) }
	found := slices.ContainsFunc(tc.entries, func(e scheduler.Result) bool { return coversTick(&e, tick) })
	switch near := affected.addMargins(tc.recoveryTime(), maxRunDuration); {
	case !tc.hasHistory:
	case tc.isHistoryIntact(affected.from):
		tc.assert("accounted", found, tc.task, affected.until+misfireThreshold, describeMissing)
	case !tc.anyUnreachable(near) && !tc.clockJumped(near) && !tc.outages.overlaps(span{affected.until, near.until}):
		found = found || slices.ContainsFunc(tc.events, func(e event) bool { return coversTick(&e.Result, tick) }) ||
			slices.ContainsFunc(tc.calls, func(c *call) bool { return c.Scheduled.Equal(tick) })
		tc.assert("restored", found, tc.task, affected.until+misfireThreshold, describeMissing)
	}
	if !tc.faultSpans.overlaps(decided) && !tc.mayBePaused(tc.task, decided) && !tc.mayHaveApplied(actionCancel, tc.task, decided) {
		tc.checkOnTime(tick, tickSpan)
	}
}

// wasOvertaken reports whether a slightly later tick had already run because the clock was ahead. A task returns to
// the ticks that such a clock skipped only if it would otherwise be idle for over 30 s.
func (tc *taskChecker) wasOvertaken(tick time.Time, tickSpan span) bool {
	return slices.ContainsFunc(tc.calls, func(c *call) bool {
		ahead := c.Scheduled.Sub(tick)
		return c.trigger == "" && c.from < tickSpan.from && 0 <= ahead && ahead < 30*time.Second
	})
}

// checkOnTime checks that an unblocked tick starts on time or, after a crash, within 1.5 leases.
func (tc *taskChecker) checkOnTime(tick time.Time, tickSpan span) {
	invariant, wait := "on-time", tickSpan.addMargins(normalDelay, maxJitter+tc.lease/4+250*time.Millisecond)
	if tickSpan.from > faultPhase {
		invariant = "resumed"
	}
	deadline, needsAdmission := tickSpan.until, tc.maxConcurrent > 0
	for _, s := range tc.listEffectiveSpecs(tc.task, wait) {
		deadline, needsAdmission = max(deadline, tickSpan.until+s.jitter), needsAdmission || s.needsAdmission()
	}
	deadline += tc.lease/4 + 250*time.Millisecond
	for range tc.replicas {
		for _, r := range tc.replicas {
			if moved := r.lifetime.until + tc.lease*3/2; r.crashed && r.lifetime.until <= deadline && moved > deadline {
				invariant, deadline = "takeover", moved
			}
		}
	}
	if needsAdmission {
		deadline += time.Second
	}
	wait.until = max(wait.until, deadline)
	if needsAdmission && tickSpan.from < tc.observedFrom || deadline > tickSpan.from+misfireThreshold || tc.faultSpans.overlaps(wait) ||
		tc.hasBlockingRun(tick, wait) || tc.hasCrashedClaim(tick, wait) || !tc.hasStableSchedule(tc.task, wait, tick) {
		return
	}
	// No permit is granted in format 1, which a new fleet keeps for ten leases if it loses data before its upgrade.
	if tc.format1Calls.overlaps(wait) && tc.anySpec(tc.task, wait, func(s *taskSpec) bool { return s.pool != "" }) {
		return
	}

	started := slices.DeleteFunc(slices.Clone(tc.calls), func(c *call) bool {
		limit := deadline
		if c.Shards > 1 {
			limit += 2 * tc.lease // the owner claims shards that another replica has not claimed
		}
		return c.trigger != "" || c.Attempt > 1 || !c.Scheduled.Equal(tick) || c.from > limit
	})
	holds := len(started) > 0 && len(started) >= started[0].Shards
	if broadcast := func(s *taskSpec) bool { return s.broadcast }; tc.anySpec(tc.task, wait, broadcast) {
		holds = !tc.allSpecs(tc.task, wait, broadcast) || !slices.ContainsFunc(tc.replicas, func(r *replica) bool {
			return r.canRun(tc.task) && r.serving.from+tc.lease < tickSpan.from && r.serving.until > deadline &&
				tc.allSpecs(tc.task, wait, r.matchesLabels) &&
				!slices.ContainsFunc(started, func(c *call) bool { return c.replica == r })
		})
	}
	// A claim that was in transit when its replica crashed has no recorded call.
	holds = holds || slices.ContainsFunc(tc.replicas, func(r *replica) bool {
		return r.crashed && wait.addMargins(0, 2*tc.lease).overlaps(span{r.lifetime.until, r.lifetime.until}) && tc.mayBeInterrupted(tick)
	})
	holds = holds || (needsAdmission || invariant == "takeover") && tc.wasReplacedWhileWaiting(tick, wait)
	tc.assert(invariant, holds, tc.task, deadline+2*tc.lease, func() string {
		return tc.formatRun(tc.task, tick, "", 0, 0, 0) + " did not start in time, though nothing blocked it"
	})
}

// wasReplacedWhileWaiting reports whether, during s, the next tick replaced tick while it waited for a mutex, a permit
// or the lease of a crashed replica.
func (tc *taskChecker) wasReplacedWhileWaiting(tick time.Time, s span) bool {
	return tc.allSpecs(tc.task, s, func(s *taskSpec) bool { return s.overlap == config.OverlapReplace }) &&
		slices.ContainsFunc(tc.calls, func(c *call) bool { return c.Scheduled.After(tick) && c.from <= s.until }) &&
		slices.ContainsFunc(tc.events, func(e event) bool {
			return coversTick(&e.Result, tick) && e.Outcome == scheduler.Cancelled && e.Fence == 0 && e.at <= s.until
		})
}

func (tc *taskChecker) mayBeInterrupted(tick time.Time) bool {
	return !tc.hasHistory || !tc.isHistoryIntact(tc.computeTickSpan(tick).from) ||
		slices.ContainsFunc(tc.entries, func(e scheduler.Result) bool { return coversTick(&e, tick) && e.Outcome == scheduler.Interrupted })
}

// mayBlock reports whether a run that lasted until ended could keep tick from starting during s.
func (tc *taskChecker) mayBlock(scheduled time.Time, trigger string, ended instant, tick time.Time, s span) bool {
	return ended >= s.from && (trigger != "" || scheduled.Before(tick)) && tc.computeDueTime(scheduled, trigger) <= s.until
}

// hasBlockingRun reports whether an earlier tick or a trigger was running or waiting during s. In the observation
// phase, a run that waits and never starts does not count.
func (tc *taskChecker) hasBlockingRun(tick time.Time, s span) bool {
	return slices.ContainsFunc(tc.calls, func(c *call) bool { return tc.mayBlock(c.Scheduled, c.trigger, c.until, tick, s) }) ||
		s.from < tc.observedFrom && slices.ContainsFunc(tc.events, func(e event) bool {
			return e.Attempt > 0 && e.Fence == 0 && tc.mayBlock(e.Scheduled, e.Trigger, e.at, tick, s)
		})
}

// hasCrashedClaim reports whether the claim of a run that a crash interrupted may have existed during s.
func (tc *taskChecker) hasCrashedClaim(tick time.Time, s span) bool {
	return slices.ContainsFunc(tc.calls, func(c *call) bool {
		unreported := c.replica.crashed && c.replica.lifetime.until <= c.until+tc.lease/4
		return unreported && tc.mayBlock(c.Scheduled, c.trigger, c.until+tc.recoveryTime(), tick, s)
	}) || slices.ContainsFunc(tc.events, func(e event) bool {
		return e.Outcome == scheduler.Interrupted && tc.mayBlock(e.Scheduled, e.Trigger, e.at, tick, s)
	})
}

// checkReason checks that a tick reported as skipped or missed had a cause.
func (tc *taskChecker) checkReason(e event) {
	if e.Trigger != "" || e.Attempt > 1 || e.Outcome != scheduler.Skipped && e.Outcome != scheduler.Missed {
		return
	}
	last := e.Scheduled
	if e.Count > 1 {
		last = e.Through
	}
	since := span{tc.computeTickSpan(last).from, e.at}
	affected := tc.faultOrCrashSpans.extendSpan(since.addMargins(tc.lease, 0))
	edited := !tc.hasStableSchedule(tc.task, affected, last) || e.Replica != "" && !tc.allSpecs(tc.task, since, func(s *taskSpec) bool { return s.broadcast })
	explained := tc.mayMiss(e, since, affected) || tc.mayMissOneTimeTick(e)
	if e.Outcome == scheduler.Skipped {
		// An entry with an attempt number is of a tick that had become a job. A pause must hold it, not skip it.
		explained = e.Attempt == 0 && tc.mayBePaused(tc.task, since) || tc.mayOverlap(last, since)
	}
	tc.assert("reason", edited || explained || tc.clockJumped(affected), tc.task, e.at, func() string { return "nothing explains " + tc.formatResult(&e.Result) })
}

// mayOverlap reports whether a tick that was decided during s was due while its task was running. The claim of a
// crashed replica does not count: it delays ticks, and must not skip them.
func (tc *taskChecker) mayOverlap(tick time.Time, s span) bool {
	overlap := func(values ...config.Overlap) bool {
		return tc.anySpec(tc.task, s, func(s *taskSpec) bool { return slices.Contains(values, s.overlap) })
	}
	// A run that waited for admission or for its retry, and never started, has no recorded call.
	needsAdmission := tc.maxConcurrent > 0 || tc.anySpec(tc.task, s, (*taskSpec).needsAdmission)
	retrying := slices.ContainsFunc(tc.events, func(e event) bool { return e.Again && tc.mayBlock(e.Scheduled, e.Trigger, e.at+maxBackoff, tick, s) })
	unobserved := needsAdmission && tc.anyLeft(s.addMargins(0, tc.recoveryTime())) || (needsAdmission || retrying) && !tc.isHistoryIntact(s.from)
	// Nor has one that waited on a live replica, and was interrupted when the reply to its second claim was lost.
	unobserved = unobserved || needsAdmission && slices.ContainsFunc(tc.events, func(e event) bool {
		return e.Outcome == scheduler.Interrupted && tc.mayBlock(e.Scheduled, e.Trigger, e.at, tick, s) &&
			slices.ContainsFunc(tc.replicas, func(r *replica) bool { return strings.HasPrefix(e.Replica, r.host+"-") && r.lifetime.until > s.until })
	})
	// A live replica with a link fault may be unable to report that its run has ended or never started.
	unreported := slices.ContainsFunc(tc.replicas, func(r *replica) bool { return r.linkFaults.overlaps(s.addMargins(tc.lease, 0)) })
	// Of the ticks that wait for such a claim, overlap: replace keeps only the latest.
	replaced := overlap(config.OverlapReplace) && tc.hasCrashedClaim(tick, s)
	return replaced || overlap(config.OverlapSkip, config.OverlapQueue, config.OverlapReplace) && (tc.hasBlockingRun(tick, s) || unobserved || unreported)
}

// mayMiss reports whether a tick was decided too late, may have run before a data loss, or targeted a replica that is
// absent or lacks its labels.
func (tc *taskChecker) mayMiss(e event, since, affected span) bool {
	late := tc.anySpec(tc.task, since, func(s *taskSpec) bool {
		if s.misfire == config.MisfireAll && !s.broadcast {
			return since.until-since.from > max(misfireThreshold, s.getMisfireWindow())
		}
		return since.until-since.from > misfireThreshold
	})
	mayHaveRun := tc.lostData(affected) && (tc.anyUnreachable(affected) || tc.anyJoined(affected))
	return late || mayHaveRun || tc.targetLackedLabels(e, since) ||
		e.Replica != "" && (tc.disruptions.overlaps(affected) || tc.lostData(affected) || tc.anyLeft(affected))
}

// targetLackedLabels reports whether the replica that e names lacked the task's labels at some time during s.
func (tc *taskChecker) targetLackedLabels(e event, s span) bool {
	return slices.ContainsFunc(tc.replicas, func(r *replica) bool {
		return strings.HasPrefix(e.Replica, r.host+"-") && tc.anySpec(tc.task, s, func(spec *taskSpec) bool { return !r.matchesLabels(spec) })
	})
}

func (tc *taskChecker) anyJoined(s span) bool {
	return slices.ContainsFunc(tc.replicas, func(r *replica) bool { return s.overlaps(span{r.lifetime.from, min(r.serving.from, r.lifetime.until)}) })
}

func (tc *taskChecker) anyLeft(s span) bool {
	return slices.ContainsFunc(tc.replicas, func(r *replica) bool {
		return s.overlaps(span{min(r.serving.until, r.lifetime.until), r.lifetime.until})
	})
}
