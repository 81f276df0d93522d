package client

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/record"
)

// Outcome says how a tick, or an attempt at one, ended.
type Outcome string

// The outcomes.
const (
	Succeeded   Outcome = "succeeded"
	Failed      Outcome = "failed"
	TimedOut    Outcome = "timed-out"
	Cancelled   Outcome = "cancelled"
	Skipped     Outcome = "skipped"     // It was omitted deliberately, because of an overlap, a pause or an edit.
	Missed      Outcome = "missed"      // It was found too late to run, or lost with Redis's data.
	Interrupted Outcome = "interrupted" // Its replica's lease expired, so the result is unknown.
)

var outcomes = map[record.Outcome]Outcome{
	record.Succeeded: Succeeded, record.Failed: Failed, record.TimedOut: TimedOut, record.Cancelled: Cancelled,
	record.Skipped: Skipped, record.Missed: Missed, record.Interrupted: Interrupted,
}

// Result describes an attempt, a range of ticks that did not run, or a whole tick.
type Result struct {
	Task      string        `json:"task"`
	ID        string        `json:"id"`
	Scheduled time.Time     `json:"scheduled"` // For a tick range, its first tick.
	Outcome   Outcome       `json:"outcome"`
	Reason    string        `json:"reason,omitempty"` // Why it has this outcome.
	Error     string        `json:"error,omitempty"`  // What the function returned, or its panic and stack.
	Count     int           `json:"count"`            // The number of ticks that the entry covers.
	Through   time.Time     `json:"through,omitzero"` // For a tick range, its last tick.
	Replica   string        `json:"replica,omitempty"`
	Started   time.Time     `json:"started,omitzero"`
	Lateness  time.Duration `json:"lateness"`
	Duration  time.Duration `json:"duration"`
	Attempt   int           `json:"attempt,omitempty"`
	Again     bool          `json:"again,omitempty"` // Another attempt follows.
	Fence     int64         `json:"fence,omitempty"`
	Shard     int           `json:"shard"`
	Shards    int           `json:"shards,omitempty"`
	Trigger   string        `json:"trigger,omitempty"` // The trigger's ID, if it was triggered.

	// Value is what the attempt passed to Run.SetResult, or nil. It is a pointer so that Result stays comparable.
	Value *json.RawMessage `json:"result,omitempty"`
	// HasLog says that the attempt wrote to Run.Logger. See [Client.Logs].
	HasLog bool `json:"hasLog,omitempty"`

	// A whole tick that was triggered has these. Params of more than 4 KiB are not kept.
	Params        config.Params `json:"params,omitzero"`
	ParamsOmitted bool          `json:"paramsOmitted,omitempty"`
	TriggeredBy   string        `json:"triggeredBy,omitempty"`

	// Counts is set for a whole tick of several runs.
	Counts *RunCounts `json:"counts,omitempty"`
	// PreviousOutcome is set if a retry, an operator or a late result has revised the outcome of a whole tick.
	PreviousOutcome Outcome `json:"previousOutcome,omitempty"`
	// Marked says that the outcome is an operator's decision, and Reason that operator's.
	Marked   bool   `json:"marked,omitempty"`
	MarkedBy string `json:"markedBy,omitempty"`
}

// RunCounts counts the shards of a tick, or the target replicas of a broadcast, by their final outcomes.
type RunCounts struct {
	Total          int      `json:"total"`
	Succeeded      int      `json:"succeeded"`
	Failed         int      `json:"failed"` // Those with any other outcome.
	FailedShards   []int    `json:"failedShards,omitempty"`
	FailedReplicas []string `json:"failedReplicas,omitempty"`
}

// NewResult is internal to this module, like the types of its parameters. It converts a history entry.
func NewResult(task *resolve.Task, entry *record.Entry) Result {
	zone := task.Location()
	result := Result{
		Task: task.DisplayName(), ID: formatRunID(task.Name, entry),
		Scheduled: entry.Tick.In(zone), Outcome: outcomes[entry.Outcome], Reason: entry.Reason, Error: entry.Error, Count: entry.TickCount,
		Replica: entry.Replica, Started: entry.Started.In(zone), Duration: entry.Duration, Attempt: entry.Attempt, Again: entry.WillRetry,
		Fence: int64(entry.FencingToken), Shard: entry.ShardIndex, Shards: entry.ShardCount, Trigger: entry.TriggerID,
		ParamsOmitted: entry.ParamsOmitted, TriggeredBy: entry.Author, PreviousOutcome: outcomes[entry.PreviousOutcome],
		Marked: entry.Marked, MarkedBy: entry.MarkedBy,
	}
	if output := entry.Output; output != nil {
		result.HasLog = output.LogBytes > 0 || output.Final.Log.Text != ""
		if output.Result != "" {
			result.Value = new(json.RawMessage(output.Result))
		}
	}
	if entry.Params != "" {
		result.ParamsOmitted = result.Params.UnmarshalJSON([]byte(entry.Params)) != nil
	}
	if entry.Summary && (entry.RunCount > 1 || len(entry.FailedReplicas) > 0) {
		result.Counts = &RunCounts{
			Total: entry.RunCount, Succeeded: entry.SucceededCount, Failed: entry.RunCount - entry.SucceededCount,
			FailedShards: entry.FailedShards.Indexes(), FailedReplicas: slices.Clone(entry.FailedReplicas),
		}
	}
	if entry.LastTick > entry.Tick {
		result.Through = entry.LastTick.In(zone)
	}
	if entry.Started != 0 {
		result.Lateness = max(0, entry.Started.Sub(entry.Due))
	}
	return result
}
