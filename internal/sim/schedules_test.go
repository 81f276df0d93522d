package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/scheduler"
)

// This file draws @delay, @at, @every … from, lists and renames, and checks the rules of the first two.
// The ticks of the other two are known in advance, so the checks of any cron expression apply.

const (
	// scheduleKindsSeedInterval selects the seeds that use this scenario.
	scheduleKindsSeedInterval = 7
	maxFixedDelay             = 2500 * time.Millisecond
	renamedSuffix             = "-renamed"
)

// getFirstName returns the name that task had before any rename.
func getFirstName(task string) string { return strings.Replace(task, renamedSuffix, "", 1) }

// A scheduleKind replaces or extends the expression that a schedule's period gives. At most one field is set.
type scheduleKind struct {
	delay        time.Duration
	at, anchor   time.Time
	secondPeriod int // of the second expression of a list
}

func (s *schedule) formatExpression() string {
	expression := fmt.Sprintf(`"%d/%d * * * * *"`, s.phase, s.period)
	switch {
	case s.delay > 0:
		return fmt.Sprintf(`"@delay %v"`, s.delay)
	case !s.at.IsZero():
		return fmt.Sprintf(`"@at %s"`, s.at.Format(time.RFC3339))
	case !s.anchor.IsZero():
		return fmt.Sprintf(`"@every %ds from %s"`, s.period, s.anchor.Format(time.RFC3339))
	case s.secondPeriod > 0:
		return fmt.Sprintf(`[%s, "*/%d * * * * *"]`, expression, s.secondPeriod)
	}
	return expression
}

// matchesExpression reports whether t is a tick of cron that is known in advance.
func (s *schedule) matchesExpression(t time.Time) bool {
	switch {
	case s.period == 0 || s.delay > 0 || t.Nanosecond() != 0:
		return false
	case !s.at.IsZero():
		return t.Equal(s.at)
	case !s.anchor.IsZero():
		return !t.Before(s.anchor) && t.Sub(s.anchor)%(time.Duration(s.period)*time.Second) == 0
	}
	return t.Second()%s.period == s.phase || s.secondPeriod > 0 && t.Second()%s.secondPeriod == 0
}

// resolveContradictions resets the settings that would be bad edits with the spec's kind of schedule.
func (s *taskSpec) resolveContradictions() {
	switch {
	case s.period == 0:
		s.scheduleKind = scheduleKind{}
	case s.delay > 0:
		s.overlap, s.misfire, s.broadcast = config.OverlapSkip, config.MisfireOnce, false
	case !s.at.IsZero():
		s.start, s.end, s.calendar = time.Time{}, time.Time{}, ""
	}
}

func (sim *simulation) newScheduleKindsScenario(s scenario) scenario {
	s.name, s.maxOtherKinds, s.longRunPercent, s.renamesTasks = "schedules", 4, pickOne(sim.rng, 0, 10, 30), sim.rng.IntN(2) == 0
	s.steps, s.adjustSpec = []func(){sim.editScheduleKind, sim.replaceReplica}, sim.drawScheduleKind
	return s
}

func (sim *simulation) drawScheduleKind(s *taskSpec) {
	nearby := sim.epoch.Add(sim.now() + randomDuration(sim.rng, -6*time.Second, 8*time.Second)).Truncate(time.Second)
	delay := scheduleKind{delay: pickOne(sim.rng, 500*time.Millisecond, 1200*time.Millisecond, maxFixedDelay)}
	s.period, s.scheduleKind = max(s.period, 1), pickOne(sim.rng,
		delay, delay, delay, scheduleKind{at: nearby}, scheduleKind{at: nearby}, scheduleKind{at: nearby},
		scheduleKind{at: nearby.Add(-2 * time.Hour)}, scheduleKind{anchor: nearby}, scheduleKind{secondPeriod: pickOne(sim.rng, 2, 3)})
}

// editScheduleKind draws another schedule for a task, or returns to an earlier one.
func (sim *simulation) editScheduleKind() {
	task := pickOne(sim.rng, sim.tasks...)
	s := *sim.document[task]
	if s.invalidSetting = ""; sim.rng.IntN(3) == 0 {
		earlier := pickOne(sim.rng, sim.specs[task]...)
		s.period, s.phase, s.scheduleKind = earlier.period, earlier.phase, earlier.scheduleKind
	} else {
		sim.drawScheduleKind(&s)
	}
	sim.reviseSpec(&s)
	sim.publishDocument()
}

// wasOneTimeOrDelayed reports whether the tick of c belongs to an @at or a @delay that was effective before c started.
func (ch *checker) wasOneTimeOrDelayed(c *call) bool {
	return ch.anySpec(c.Task, span{min(ch.computeDueTime(c.Scheduled, ""), c.from), c.from}, func(s *taskSpec) bool {
		return s.allowsTick(c.Scheduled) && (s.delay > 0 || s.at.Equal(c.Scheduled))
	})
}

// mayMissOneTimeTick reports whether e is of an @at that was too old when it was first seen, or that may have run before.
func (tc *taskChecker) mayMissOneTimeTick(e event) bool {
	age := e.at - tc.sinceEpoch(e.Scheduled)
	mayHaveRun := tc.lostData(span{0, e.at}) || slices.ContainsFunc(tc.events, func(other event) bool {
		return other.Trigger == "" && other.Attempt > 0 && other.Scheduled.After(e.Scheduled) && tc.computeDueTime(other.Scheduled, "") <= e.at
	})
	return tc.anySpec(tc.task, span{0, e.at}, func(s *taskSpec) bool {
		limit := max(misfireThreshold, cmp.Or(s.misfireWindow, time.Hour))
		if s.misfire == config.MisfireSkip || s.broadcast {
			limit = misfireThreshold
		}
		return s.at.Equal(e.Scheduled) && (age > limit || mayHaveRun)
	})
}

func (tc *taskChecker) checkScheduleKinds() {
	for i, c := range tc.calls {
		tc.checkDelayedRunFollows(c)
		for _, earlier := range tc.calls[:i] {
			tc.checkDelayIsKept(earlier, c)
		}
	}
	switch last := tc.document[tc.task]; {
	case !last.isEnabled() || !tc.hasHistory:
	case last.delay > 0 && tc.format1Calls.overlaps(span{tc.observedFrom, tc.historyReadAt}): // a @delay waits for format 2
	case last.delay > 0 && last.end.IsZero() && last.calendar == "":
		resumed := slices.ContainsFunc(tc.calls, func(c *call) bool { return c.until >= tc.observedFrom })
		tc.assert("delay-resumed", resumed, tc.task, tc.historyReadAt, func() string { return tc.task + " did not run in the observation phase" })
	case !last.at.IsZero() && tc.isHistoryIntact(0) && tc.sinceEpoch(last.at) < tc.historyReadAt+tc.redis.offset-maxOutcomeDelay:
		found := slices.ContainsFunc(tc.entries, func(e scheduler.Result) bool { return coversTick(&e, last.at) })
		tc.assert("one-time", found, tc.task, tc.historyReadAt, func() string { return "the history lacks " + tc.formatRun(tc.task, last.at, "", 0, 0, 0) })
	}
}

// checkDelayIsKept checks that the tick of next is at least the delay after the end of earlier.
func (tc *taskChecker) checkDelayIsKept(earlier, next *call) {
	if next.spec.delay == 0 || next.trigger != "" || earlier.belongsTo(next.getTickRef()) || earlier.until < tc.sinceEpoch(next.Scheduled)-2*maxFixedDelay {
		return
	}
	due := tc.computeTickSpan(next.Scheduled)
	between := span{tc.computeDueTime(earlier.Scheduled, earlier.trigger), next.from}
	if earlier.from >= due.from || tc.mayBeUnreported(earlier) || tc.clockJumped(span{0, next.from}) || tc.lostData(between) ||
		tc.disruptions.overlaps(earlier.addMargins(tc.lease, 0)) {
		return
	}
	shortest := next.spec.delay
	if tc.allSpecs(tc.task, between, func(s *taskSpec) bool { shortest = min(shortest, s.delay); return s.delay > 0 }) {
		tc.assert("delay", due.until >= earlier.until+shortest, tc.task, next.from, tc.describePair(earlier, next, "are less than the delay apart"))
	}
}

// checkDelayedRunFollows checks that, without a fault, another run follows c after the delay, also through a handover.
func (tc *taskChecker) checkDelayedRunFollows(c *call) {
	s := c.spec
	if s.delay == 0 || c.until == never || s.mutex != "" || tc.maxConcurrent > 0 || !s.start.IsZero() || !s.end.IsZero() || s.calendar != "" {
		return
	}
	deadline := c.until + s.delay + s.jitter + 50*time.Millisecond
	if s.retries > 0 {
		deadline += maxBackoff
	}
	if s.shards > 1 {
		deadline += 2 * tc.lease // the owner claims shards that another replica has not claimed
	}
	wait := span{tc.computeDueTime(c.Scheduled, c.trigger), deadline}
	if deadline > tc.historyReadAt || tc.faultOrCrashSpans.overlaps(wait.addMargins(0, tc.lease)) || tc.mayBePaused(tc.task, wait) ||
		tc.clockJumped(span{0, deadline}) || tc.mayBeUnreported(c) || tc.mayHaveApplied(actionCancel, tc.task, wait) ||
		!tc.allSpecs(tc.task, wait, func(other *taskSpec) bool { return other == s }) {
		return
	}
	follows := slices.ContainsFunc(tc.calls, func(other *call) bool {
		return other != c && other.from <= deadline && (other.until > c.until || tc.mayBeUnreported(other) && other.until+tc.recoveryTime() > c.until)
	})
	tc.assert("delay-on-time", follows, tc.task, deadline+tc.lease, tc.describeCall(c, "was not followed by a run by %s", formatSeconds(deadline)))
}
