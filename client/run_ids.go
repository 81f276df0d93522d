package client

import (
	"strings"

	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// formatTickID returns the ID of a whole tick, which is the Run.ID if the tick has one run.
func formatTickID(task string, ref record.TickRef) string {
	return record.FormatRunID(task, ref.Tick, ref.TriggerID, "", 0, 1)
}

// formatJobID returns the Run.ID of a job that is one run, and otherwise the ID of its tick.
func formatJobID(task string, job *record.Job) string {
	if job.Shards.Len() == 1 {
		return record.FormatRunID(task, job.Tick, job.TriggerID, job.TargetReplica, job.Shards.Indexes()[0], job.ShardCount)
	}
	return record.FormatRunID(task, job.Tick, job.TriggerID, job.TargetReplica, 0, 1)
}

// formatRunID returns the Run.ID of an entry's attempt.
func formatRunID(task string, e *record.Entry) string {
	var targetReplica string
	if e.Broadcast {
		targetReplica = e.Replica
	}
	return record.FormatRunID(task, e.Tick, e.TriggerID, targetReplica, e.ShardIndex, e.ShardCount)
}

// findRun returns the selector of the runs with the given ID. It compares formatted IDs, because one cannot
// be parsed: a trigger's ID may itself be a run ID.
func findRun(row fleetstore.Row, runID string) (plan.RunSelector, bool) {
	name := row.Task.Name
	for i := range row.Record.Jobs {
		job := &row.Record.Jobs[i]
		for _, tick := range append([]record.Time{job.Tick}, job.RemainingTicks...) {
			selector := plan.RunSelector{TickRef: record.TickRef{Tick: tick, TriggerID: job.TriggerID}, ShardIndex: plan.EveryShard}
			tickID := formatTickID(name, selector.TickRef)
			if runID == tickID {
				return selector, true
			}
			if !strings.HasPrefix(runID, tickID) {
				continue
			}
			selector.TargetReplica = job.TargetReplica
			if runID == record.FormatRunID(name, tick, job.TriggerID, job.TargetReplica, 0, 1) {
				return selector, true
			}
			for selector.ShardIndex = range job.Shards.All() {
				if runID == record.FormatRunID(name, tick, job.TriggerID, job.TargetReplica, selector.ShardIndex, job.ShardCount) {
					return selector, true
				}
			}
		}
	}
	for _, tick := range row.Record.PendingTicks() {
		if runID == formatTickID(name, tick.TickRef) {
			return plan.RunSelector{TickRef: tick.TickRef, ShardIndex: plan.EveryShard}, true
		}
	}
	return plan.RunSelector{}, false
}
