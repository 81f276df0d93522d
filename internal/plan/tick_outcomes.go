package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	maxRecentOutcomes = 20
	// The limits of Record.UnsuccessfulTicks. Skips have a limit of their own, so that they never evict a failure.
	maxRetainedFailures    = 20
	maxRetainedSkips       = 10
	maxRetainedParamsBytes = 256 << 10
	maxRetainedAge         = 30 * 24 * time.Hour

	maxEntryParamsBytes  = 4 << 10
	maxSummaryErrorBytes = 512
)

// outcomesBySeverity orders the outcomes of runs. The most severe one is the outcome of their tick.
var outcomesBySeverity = [...]record.Outcome{
	record.Skipped, record.Cancelled, record.Missed, record.Interrupted, record.TimedOut, record.Failed,
}

func getSeverity(outcome record.Outcome) int { return slices.Index(outcomesBySeverity[:], outcome) }

func isSingleRun(j *record.Job) bool { return j.ShardCount <= 1 && j.TargetReplica == "" }

func newTickState(j *record.Job) record.TickState {
	return record.TickState{TickRef: j.Ref(), Params: j.Params, Author: j.Author, Attempt: j.Attempt, Lineage: j.Lineage}
}

func (d *draft) findOpenTick(ref record.TickRef) *record.TickState {
	for i := range d.OpenTicks {
		if d.OpenTicks[i].TickRef == ref {
			return &d.OpenTicks[i]
		}
	}
	return nil
}

// openTick returns the state of one of j's ticks. It creates the state when the first run of the tick ends,
// at which point j and the other jobs still include every run.
func (d *draft) openTick(j *record.Job, scheduled record.Time) *record.TickState {
	ref := record.TickRef{Tick: scheduled, TriggerID: j.TriggerID}
	tick := d.findOpenTick(ref)
	if tick == nil {
		d.OpenTicks = append(d.OpenTicks, newTickState(j))
		tick = &d.OpenTicks[len(d.OpenTicks)-1]
		tick.TickRef = ref
	}
	if tick.RunCount == 0 {
		addPendingRuns(tick, j)
		for i := range d.Jobs {
			if d.Jobs[i].IncludesTick(ref) {
				addPendingRuns(tick, &d.Jobs[i])
			}
		}
		tick.HasUnknownRuns = d.mayHaveEndedRuns(tick, j)
	}
	return tick
}

func addPendingRuns(tick *record.TickState, j *record.Job) {
	if j.TargetReplica == "" {
		tick.UnsucceededShards, tick.RunCount = tick.UnsucceededShards.Union(j.Shards), j.ShardCount
	} else if !slices.Contains(tick.UnsucceededReplicas, j.TargetReplica) {
		tick.UnsucceededReplicas = append(tick.UnsucceededReplicas, j.TargetReplica)
		tick.RunCount++
	}
}

// addRunResult applies e, the final entry of one of j's runs, to an open tick.
func (d *draft) addRunResult(tick *record.TickState, j *record.Job, e *record.Entry) {
	tick.Attempt, tick.IsAborted = max(tick.Attempt, e.Attempt), tick.IsAborted || e.IsRunAborted
	if e.Started != 0 {
		tick.Started = min(cmp.Or(tick.Started, e.Started), e.Started)
		tick.Ended = max(tick.Ended, e.Started.Add(e.Duration))
	}
	switch {
	case e.Outcome != record.Succeeded:
		if getSeverity(e.Outcome) > getSeverity(tick.Outcome) {
			tick.Outcome, tick.Reason, tick.Error = e.Outcome, e.Reason, record.Truncate(e.Error, maxSummaryErrorBytes)
		}
	case j.TargetReplica != "":
		tick.UnsucceededReplicas = withoutItems(tick.UnsucceededReplicas, func(id string) bool { return id == j.TargetReplica })
	default:
		if d.succeededShards == nil {
			d.succeededShards = map[record.TickRef][]int{}
		}
		d.succeededShards[tick.TickRef] = append(d.succeededShards[tick.TickRef], e.ShardIndex)
	}
}

// closeFinishedTicks finishes the open ticks that have no job left. Format 1 cannot store an open tick, so there
// a tick also finishes as soon as one of its runs fails.
func (d *draft) closeFinishedTicks() {
	stillOpen := d.OpenTicks[:0]
	for _, tick := range d.OpenTicks {
		tick.UnsucceededShards = tick.UnsucceededShards.Subtract(record.NewShardSet(d.succeededShards[tick.TickRef]...))
		if d.hasJobForTick(tick.TickRef) && (d.format >= record.Format2 || tick.Outcome == 0) {
			d.separateFromEarlierFailure(&tick)
			stillOpen = append(stillOpen, tick)
			continue
		}
		if summary := newSummary(&tick); summary.Outcome == record.Succeeded && tick.HasUnknownRuns {
			d.finishUnverifiedTick()
		} else {
			d.finishTick(tick, &summary)
		}
	}
	d.OpenTicks, d.succeededShards = stillOpen, nil
}

func (d *draft) hasJobForTick(ref record.TickRef) bool {
	return d.hasJob(func(j *record.Job) bool { return j.IncludesTick(ref) })
}

func newSummary(tick *record.TickState) record.Entry {
	failedCount := tick.UnsucceededShards.Len() + len(tick.UnsucceededReplicas)
	e := record.Entry{
		Summary: true, Outcome: tick.Outcome, Reason: tick.Reason, Error: tick.Error,
		Tick: tick.Tick, TickCount: 1, TriggerID: tick.TriggerID, Attempt: tick.Attempt,
		RunCount: tick.RunCount, SucceededCount: tick.RunCount - failedCount,
		FailedShards: tick.UnsucceededShards, FailedReplicas: tick.UnsucceededReplicas,
	}
	if tick.Started != 0 {
		e.Due, e.Started, e.Duration = tick.Started, tick.Started, tick.Ended.Sub(tick.Started)
	}
	switch {
	case tick.RunCount > 0 && failedCount == 0:
		e.Outcome, e.Reason, e.Error = record.Succeeded, "", ""
	case tick.Outcome == 0:
		e.Outcome, e.Reason = record.Interrupted, reasonResultLost
	case tick.PreviousOutcome.IsFailure() && !tick.Outcome.IsFailure():
		// A retry that was cancelled or skipped must not hide the failure.
		e.Outcome, e.Reason = tick.PreviousOutcome, "its retry did not complete: "+tick.Reason
	case tick.RunCount > 1:
		e.Reason = fmt.Sprintf("%d of %d runs did not succeed: %s", failedCount, tick.RunCount, tick.Reason)
	}
	return e
}

// finishTick adds e as the entry that ends tick, and makes e's outcome the tick's.
func (d *draft) finishTick(tick record.TickState, e *record.Entry) {
	markAsTickEnd(e, &tick)
	historyIndex := d.addEntry(e)
	d.logOutcome(e, tick.Lineage)
	d.updateTickStatistics(e, tick.FirstFinishedDay)
	if tick.Sequence == 0 {
		d.appendRecentOutcome(e.Outcome)
		tick.Sequence = d.TickSequence
	} else if i := len(d.RecentOutcomes) - 1 - (d.TickSequence - tick.Sequence); tick.Sequence > 0 && i >= 0 && i < len(d.RecentOutcomes) {
		d.RecentOutcomes = d.RecentOutcomes[:i] + string(rune(e.Outcome)) + d.RecentOutcomes[i+1:]
	}
	if tick.Sequence == d.TickSequence {
		d.LastTickIndex, d.LastTickRevision = historyIndex, e.Revision
	}
	if e.Outcome != record.Succeeded {
		tick.Outcome = e.Outcome
		d.retainUnsuccessfulTick(tick)
	} else if len(d.UnsuccessfulTicks) > 0 && d.now.Sub(d.UnsuccessfulTicks[0].Ended) > maxRetainedAge {
		d.UnsuccessfulTicks = d.UnsuccessfulTicks[1:]
	}
}

func (d *draft) appendRecentOutcome(outcome record.Outcome) {
	d.TickSequence++
	d.RecentOutcomes = d.RecentOutcomes[max(0, len(d.RecentOutcomes)+1-maxRecentOutcomes):] + string(rune(outcome))
}

func markAsTickEnd(e *record.Entry, tick *record.TickState) {
	e.EndsTick, e.PreviousOutcome, e.Author = true, tick.PreviousOutcome, tick.Author
	if e.ParamsOmitted = len(tick.Params) > maxEntryParamsBytes; !e.ParamsOmitted {
		e.Params = tick.Params
	}
}

// updateTickStatistics updates the task's statistics. It is called once for each finished tick, each revision of a tick's
// outcome, and each new part of a tick range.
func (d *draft) updateTickStatistics(e *record.Entry, firstFinishedDay int) {
	d.countTick(e, firstFinishedDay)
	if e.Outcome == record.Succeeded {
		d.LastSuccess, d.LastSuccessfulTick = d.now, max(d.LastSuccessfulTick, e.Tick)
	}
}

// retainUnsuccessfulTick makes tick the newest of UnsuccessfulTicks, and evicts the oldest ones beyond the limits.
func (d *draft) retainUnsuccessfulTick(tick record.TickState) {
	tick.PreviousOutcome, tick.Reason, tick.Error, tick.Started, tick.Ended = 0, "", "", 0, d.now
	tick.FirstFinishedDay = cmp.Or(tick.FirstFinishedDay, d.now.Day())
	others := withoutItems(d.UnsuccessfulTicks, func(t record.TickState) bool { return t.TickRef == tick.TickRef })
	ticks := append(slices.Clip(others), tick)
	ticks = evictOldestTicks(ticks, true, maxRetainedFailures)
	d.UnsuccessfulTicks = evictOldestTicks(ticks, false, maxRetainedSkips)
}

// evictOldestTicks applies maxCount and maxRetainedParamsBytes to either the failures or the other ticks.
func evictOldestTicks(ticks []record.TickState, failures bool, maxCount int) []record.TickState {
	var count, paramsBytes int
	var lastParams string
	for i, tick := range slices.Backward(ticks) {
		if tick.Outcome.IsFailure() != failures {
			continue
		}
		if tick.Params != "" && tick.Params != lastParams {
			paramsBytes, lastParams = paramsBytes+len(tick.Params), tick.Params
		}
		if count++; count > maxCount || tick.Params != "" && paramsBytes > maxRetainedParamsBytes {
			ticks = slices.Delete(ticks, i, i+1)
		}
	}
	return ticks
}

// countTick adds the ticks that e ends to today's counts. The first of a day moves the previous day to the step.
// A revision replaces the earlier outcome only if the tick first finished today, because past days are immutable.
func (d *draft) countTick(e *record.Entry, firstFinishedDay int) {
	if d.format < record.Format2 || e.PreviousOutcome != 0 && firstFinishedDay != d.now.Day() {
		return
	}
	if today := d.now.Day(); today > d.Today.Day {
		if d.Today.Day != 0 {
			d.step.EndedDay = new(d.Today)
		}
		d.Today = record.DailyCounts{Day: today}
	}
	if e.PreviousOutcome != 0 {
		d.Today.AddTicks(e.PreviousOutcome, -e.TickCount)
	}
	d.Today.AddTicks(e.Outcome, e.TickCount)
	if e.Started != 0 && !e.Marked {
		d.Today.TimedCount++
		d.Today.TotalDuration, d.Today.MaxDuration = d.Today.TotalDuration+e.Duration, max(d.Today.MaxDuration, e.Duration)
	}
}
