package client

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	maxWaitingRuns = 20
	causeAdmission = "admission"
)

// WaitingRun is a tick, a trigger or a retry that has not started.
type WaitingRun struct {
	ID        string    `json:"id"` // For [Client.CancelRun]. For a backfill, it is that of the next tick.
	Scheduled time.Time `json:"scheduled"`
	Trigger   string    `json:"trigger,omitempty"`
	Attempt   int       `json:"attempt"`
	Runs      int       `json:"runs"`               // The number of shards, or of ticks left in a backfill.
	NotBefore time.Time `json:"notBefore,omitzero"` // The end of its backoff.
	// Cause is "upstream", "paused", "backoff", "overlap" (it is queued behind another run), "admission" (it waits for
	// a pool, a mutex or MaxConcurrent) or "unclaimed" (no replica has taken it yet).
	Cause string `json:"cause"`
	// WaitsFor lists what an admission needs at the same time: "pool NAME", "mutex NAME" and "MaxConcurrent".
	WaitsFor []string `json:"waitsFor,omitempty"`
}

func listWaitingRuns(state *fleetstore.State, row fleetstore.Row) []WaitingRun {
	var runs []WaitingRun
	zone := row.Task.Location()
	for i := 0; i < len(row.Record.Jobs) && len(runs) < maxWaitingRuns; i++ {
		job := &row.Record.Jobs[i]
		if job.HasStarted() {
			continue
		}
		run := WaitingRun{
			ID: formatJobID(row.Task.Name, job), Scheduled: job.Tick.In(zone), Trigger: job.TriggerID,
			Attempt: job.Attempt, Runs: job.RunCount(), Cause: describeWaitCause(state, row, job),
		}
		if job.Due > state.Now {
			run.NotBefore = job.Due.In(zone)
		}
		if run.Cause == causeAdmission {
			run.WaitsFor = listAdmissionNeeds(state, row, job)
		}
		runs = append(runs, run)
	}
	return appendPendingRuns(runs, row)
}

func describeWaitCause(state *fleetstore.State, row fleetstore.Row, job *record.Job) string {
	switch {
	case job.IsHeldBy(row.Record.Pause, state.FleetPause):
		return "paused"
	case job.State == record.Claimed:
		return causeAdmission
	case job.State == record.Queued:
		return "overlap"
	case job.Due > state.Now:
		return "backoff"
	case job.ShardCount > 1 && slices.ContainsFunc(row.Record.Jobs, func(j record.Job) bool { return j.AwaitingAdmission && j.Ref() == job.Ref() }):
		return causeAdmission // Replicas claim the shards of a large tick a few at a time.
	}
	return "unclaimed"
}

// appendPendingRuns appends the ticks that wait for upstreams to runs.
func appendPendingRuns(runs []WaitingRun, row fleetstore.Row) []WaitingRun {
	for _, tick := range row.Record.PendingTicks() {
		if !tick.IsRecorded && len(runs) < maxWaitingRuns {
			runs = append(runs, WaitingRun{
				ID: formatTickID(row.Task.Name, tick.TickRef), Scheduled: tick.Tick.In(row.Task.Location()), Trigger: tick.TriggerID,
				Attempt: 1, Runs: 1, Cause: "upstream",
			})
		}
	}
	return runs
}

// countPendingTicks returns the number of ticks that wait for upstreams and have no outcome.
func countPendingTicks(rec *record.Record) (count int) {
	for _, tick := range rec.PendingTicks() {
		if !tick.IsRecorded {
			count++
		}
	}
	return count
}
