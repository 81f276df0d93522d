package plan

import "github.com/fleetcron/fleetcron/internal/record"

// newEntry returns the history entry for one shard of j.
func newEntry(j *record.Job, shardIndex int, outcome record.Outcome, reason string) record.Entry {
	e := record.Entry{
		Outcome: outcome, Reason: reason, Tick: j.Tick, TickCount: 1, TriggerID: j.TriggerID, Replica: j.TargetReplica,
		Attempt: j.Attempt, ShardIndex: shardIndex, ShardCount: j.ShardCount, Broadcast: j.TargetReplica != "",
	}
	if j.HasStarted() {
		e.Replica, e.Due, e.Started, e.FencingToken = j.Holder, j.Due, j.StateSince, j.FencingToken
	}
	return e
}

// addEntry gives e a revision, reports it and appends it to the history. It returns the history index.
func (d *draft) addEntry(e *record.Entry) int {
	e.Revision, d.OpenTickRange = d.nextRevision(), nil
	d.step.Reports = append(d.step.Reports, *e)
	if d.HasFixedDelay() && !e.Summary {
		d.restartFixedDelay(e)
	}
	if e.Summary && d.format < record.Format2 {
		return 0 // a reader of format 1 would show it as an attempt
	}
	return d.appendHistory(&d.step.Reports[len(d.step.Reports)-1])
}

// recordAttempt adds the entry of one shard of j. Unless another attempt follows, it counts towards the tick's outcome.
func (d *draft) recordAttempt(j *record.Job, e record.Entry) {
	if e.WillRetry {
		d.addEntry(&e)
		return
	}
	if isSingleRun(j) && d.findOpenTick(j.Ref()) == nil {
		tick := newTickState(j)
		tick.LastTick, tick.RunCount, tick.UnsucceededShards = e.LastTick, j.ShardCount, j.Shards
		tick.IsAborted = e.IsRunAborted
		d.finishTick(tick, &e)
		return
	}
	d.addEntry(&e)
	d.addRunResult(d.openTick(j, j.Tick), j, &e)
	for _, tick := range j.RemainingTicks { // one replica's part of a broadcast backfill
		d.addRunResult(d.openTick(j, tick), j, &e)
	}
}

// recordNotRun records that j will not start. The caller removes j.
func (d *draft) recordNotRun(j *record.Job, outcome record.Outcome, reason string) {
	d.recordShardsNotRun(j, j.Shards, outcome, reason)
	if len(j.Shards) == 0 {
		e := newEntry(j, 0, outcome, reason)
		if count := len(j.RemainingTicks); count > 0 {
			e.TickCount, e.LastTick = count+1, j.RemainingTicks[count-1]
		}
		d.recordAttempt(j, e)
	}
}

func (d *draft) recordShardsNotRun(j *record.Job, shards record.ShardSet, outcome record.Outcome, reason string) {
	for shardIndex := range shards.All() {
		d.recordAttempt(j, newEntry(j, shardIndex, outcome, reason))
	}
}

// recordTickRange records scheduled ticks that did not run. It extends the newest entry if that has the same
// outcome and reason and covers the preceding ticks.
func (d *draft) recordTickRange(e record.Entry) {
	open := d.OpenTickRange
	if open == nil || open.Outcome != e.Outcome || open.Reason != e.Reason {
		tick := record.TickState{TickRef: record.TickRef{Tick: e.Tick}}
		if e.TickCount > 1 {
			tick.LastTick = e.LastTick
		}
		d.finishTick(tick, &e)
		d.OpenTickRange = &e
		return
	}
	e.EndsTick = true
	d.step.Reports = append(d.step.Reports, e)
	d.updateTickStatistics(&e, 0)
	extended := *open
	extended.Revision, extended.LastTick, extended.TickCount = d.nextRevision(), e.LastTick, open.TickCount+e.TickCount
	d.LastTickIndex, d.LastTickRevision = d.rewriteNewestHistory(&extended), extended.Revision
	d.OpenTickRange = &extended
	d.logOutcome(&e, nil)
	d.retainUnsuccessfulTick(record.TickState{
		TickRef: record.TickRef{Tick: open.Tick}, LastTick: e.LastTick, Outcome: e.Outcome, Sequence: d.TickSequence,
	})
}
