package alerting

import (
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/record"
)

// minRetainedTicks is the number of unsuccessful ticks from which a record may have evicted one.
// It is the lowest of the planner's limits on UnsuccessfulTicks.
const minRetainedTicks = 10

func (f *Fleet) checkDeadline(task *Task) Condition {
	if !task.isEnabled() || task.Settings.Deadline == 0 {
		return Condition{}
	}
	deadline, tick := task.Settings.Deadline, f.findFirstUnsucceededTick(task)
	if tick == record.NoTick || f.Now.Sub(tick) < deadline {
		return Condition{}
	}
	cause := fmt.Sprintf("the tick has not succeeded within its deadline, which is %v", deadline)
	return Condition{Kind: alert.DeadlineExceeded, Tick: tick, Since: tick.Add(deadline), Cause: cause}
}

// findFirstUnsucceededTick returns the oldest scheduled tick that is unfinished, or that did not succeed and has no
// successful successor. That may be a future tick. It returns [record.NoTick] if there is none.
func (f *Fleet) findFirstUnsucceededTick(task *Task) record.Time {
	rec, first := task.Record, record.NoTick
	addTick := func(ref record.TickRef, isFinished bool) {
		if ref.Tick != 0 && ref.TriggerID == "" && (!isFinished || ref.Tick > rec.LastSuccessfulTick) {
			first = min(first, ref.Tick)
		}
	}
	addTick(record.TickRef{Tick: getUnclaimedTick(task.Settings, task.Record)}, false)
	for i := range rec.Jobs {
		addTick(rec.Jobs[i].Ref(), rec.Jobs[i].Backfill) // a scheduled tick's backfill is an operator's retry
	}
	for _, tick := range rec.PendingTicks() {
		addTick(tick.TickRef, tick.IsRecorded)
	}
	for i := range rec.UnsuccessfulTicks {
		tick := &rec.UnsuccessfulTicks[i]
		ref := tick.TickRef
		if tick.LastTick != 0 && task.Settings.Delay == 0 { // a range that an operator has split begins between two ticks
			ref.Tick = min(max(ref.Tick, f.findTickAfter(task, ref.Tick-1)), tick.LastTick)
		}
		addTick(ref, true)
	}
	// A dependant without a cron has no record of a tick that its upstreams have not finished.
	if state := rec.Dependencies(); state != nil && state.NextTick != 0 && task.FollowsUpstreams() {
		addTick(record.TickRef{Tick: f.findTickAfter(task, max(state.NextTick-1, state.ChangedAt))}, true)
	}
	if len(rec.OutcomesSinceSuccess()) >= minRetainedTicks && len(rec.UnsuccessfulTicks) >= minRetainedTicks {
		addTick(record.TickRef{Tick: f.findTickAfter(task, findStartOfFailures(task))}, true)
	}
	return first
}

// findStartOfFailures returns a time that precedes the first tick after the task's latest success, or zero.
func findStartOfFailures(task *Task) record.Time {
	switch rec := task.Record; {
	case rec.LastSuccess != 0 && task.Settings.Delay > 0:
		return rec.LastSuccess
	case task.FollowsUpstreams() && rec.Dependencies() != nil:
		return max(rec.LastSuccessfulTick, rec.Dependencies().ChangedAt)
	case len(rec.ConsumedSpans) > 0 && task.Settings.Delay > 0:
		return rec.ConsumedSpans[0].From
	case len(rec.ConsumedSpans) > 0: // the last span begins after any time in which the task was disabled
		return max(rec.LastSuccessfulTick, rec.ConsumedSpans[len(rec.ConsumedSpans)-1].From)
	}
	return 0
}

// findTickAfter returns the task's first tick after the given time, or zero if either is unknown.
func (f *Fleet) findTickAfter(task *Task, after record.Time) record.Time {
	switch {
	case after == 0:
	case task.FollowsUpstreams():
		return record.FromTime(f.Schedules.FindNextTick(task.Task, after.In(time.UTC)))
	case task.Settings.Schedule != nil:
		return record.FromTime(task.Settings.Schedule.Next(after.In(time.UTC)))
	}
	return 0
}
