package alerting

import (
	"fmt"
	"slices"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/record"
)

// isRunning is false for the job of a crashed replica that no owner removes.
func (f *Fleet) isRunning(task *Task, job *record.Job) bool {
	return job.HasStarted() && (task.IsAssigned || f.IsLive(job.Holder))
}

func (f *Fleet) checkStalledRuns(task *Task) Condition {
	for i := range task.Record.Jobs {
		if job := &task.Record.Jobs[i]; job.Stalled && f.isRunning(task, job) {
			return Condition{Kind: alert.Stalled, Tick: job.Tick, Cause: causeStalled}
		}
	}
	return Condition{}
}

func (f *Fleet) checkRunDurations(task *Task) Condition {
	var oldest *record.Job
	for i := range task.Record.Jobs {
		if job := &task.Record.Jobs[i]; f.isRunning(task, job) && (oldest == nil || job.StateSince < oldest.StateSince) {
			oldest = job
		}
	}
	if oldest == nil || task.Settings == nil {
		return Condition{}
	}
	condition := Condition{Kind: alert.LongRunning, Tick: oldest.Tick, Since: oldest.StateSince}
	switch settings, age := task.Settings, f.Now.Sub(oldest.StateSince); {
	case settings.WarnAfter > 0 && age >= settings.WarnAfter:
		condition.Cause = fmt.Sprintf("a run has lasted longer than warn-after, which is %v", settings.WarnAfter)
	case settings.WarnAfter == 0 && settings.Deadline == 0 && age >= defaultWarnAfter && f.hasSkippedOrQueuedTick(task, oldest):
		condition.Cause = causeTicksSkipped
	default:
		return Condition{}
	}
	return condition
}

// hasSkippedOrQueuedTick reports whether a later tick has been skipped or is waiting because of the running job.
func (f *Fleet) hasSkippedOrQueuedTick(task *Task, running *record.Job) bool {
	rec, delay := task.Record, task.Settings.Delay
	isWaiting := func(job record.Job) bool { return job.State == record.Queued && job.TriggerID == "" && !job.Backfill }
	isSkipped := func(tick record.TickState) bool {
		return tick.Outcome == record.Skipped && tick.Ended > running.StateSince
	}
	// ConsecutiveSkips omits the skips of a broadcast and of a dependant, and format 1 has no UnsuccessfulTicks.
	hasOverlapSkips := rec.ConsecutiveSkips > 0 || task.Settings.Broadcast || rec.Dependencies() != nil
	return hasOverlapSkips && slices.ContainsFunc(rec.UnsuccessfulTicks, isSkipped) || rec.ConsecutiveSkips > 0 && rec.Format() < record.Format2 ||
		slices.ContainsFunc(rec.Jobs, isWaiting) || delay > 0 && f.Now.Sub(running.StateSince) > delay
}
