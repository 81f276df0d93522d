package plan

import "fmt"

// The reasons that history entries give for a tick or a run that did not succeed.
const (
	reasonTaskPaused  = "the task was paused"
	reasonFleetPaused = "the fleet was paused"
	reasonDisabled    = "the task was disabled before it could start"
	reasonRemoved     = "the task was removed, or had no valid settings, before it could start"

	reasonPreviousRunning   = "the previous run was still in progress"
	reasonPreviousAdmission = "the previous run was still waiting for its pool, its mutex or MaxConcurrent"
	reasonPreviousBackoff   = "the previous run was waiting for its next attempt"
	reasonQueueFull         = "an earlier tick was already queued, and only one tick may wait"
	reasonJobLimit          = "overlap is allow, and the task was at its limit of 1,000 running or waiting runs"
	reasonReplaced          = "replaced by a later run"
	reasonCancelled         = "cancelled by an operator before it started"

	reasonMisfireWindow    = "older than misfire-window when found"
	reasonMisfireSkip      = "found late, and misfire is skip"
	reasonMisfireOnce      = "found late, and misfire is once: only the latest runs"
	reasonMisfireBroadcast = "found late, and a broadcast does not catch up"
	reasonScheduleChanged  = "the schedule changed before any replica processed this tick or the later ticks of this range"
	reasonUnknownSchedule  = "the schedule changed before any replica processed the ticks of this range; the count is a lower bound, because the former schedule is unknown"
	reasonEarlierSchedule  = "found after its time, when the task had an earlier schedule that may have run the same tick"

	reasonTargetLeft   = "its replica left, or no longer had the task's labels, before it could start"
	reasonTargetLate   = "its replica did not start it in time"
	reasonNotBroadcast = "the task is no longer a broadcast"

	reasonDataLoss   = "Redis lost data, and the replica that may have run it did not report"
	reasonResultLost = "Redis lost its outcome"

	reasonDependenciesEdited  = "depends-on or cron was edited before its upstreams had succeeded"
	reasonDependenciesFormat1 = "depends-on needs Redis format 2; finish the upgrade of all replicas first"
	reasonDependencyQueueFull = "the task was at its limit of 1,000 ticks or 1 MiB waiting"
	reasonTickForgotten       = "an upstream finished it after 100 later ticks, so it is unknown whether it has run"
)

func formatBlockedReason(upstream string) string {
	return fmt.Sprintf("blocked by upstream %q, whose tick did not succeed", upstream)
}

func formatDependencyTimeoutReason(upstream string) string {
	return fmt.Sprintf("upstream %q had not succeeded within dependency-timeout", upstream)
}

func formatUnreadOutcomesReason(upstream string) string {
	return fmt.Sprintf("the outcome of upstream %q is no longer stored", upstream)
}

func formatUnmatchedLabelsReason(labels string) string {
	return "no active replica has the labels " + labels
}

func formatLeaseExpiredReason(replica string) string {
	return fmt.Sprintf("replica %q stopped sending heartbeats", replica)
}

// getDisabledReason explains why a task that is not enabled starts nothing.
func (t *Task) getDisabledReason() string {
	if t.Settings == nil {
		return reasonRemoved
	}
	return reasonDisabled
}
