package plan

import (
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// processFixedDelay sets NextTick for the current version, a @delay, and turns that tick into a job once it is due.
// There is no tick during a run or a pause, so none is skipped, and a late one is moved to the present, so none is missed.
func (p *planner) processFixedDelay() {
	if p.HasFixedDelay() && p.fleet.HasLostData && p.NextTick != 0 && p.NextTick <= p.dataLossUntil {
		p.OpenTickRange = nil
		p.recordTickRange(record.Entry{Outcome: record.Missed, Reason: reasonDataLoss, Tick: p.NextTick, LastTick: p.NextTick, TickCount: 1})
		p.Cursor = max(p.Cursor, p.dataLossUntil)
	}
	state := p.GetScheduleState()
	if !state.HasFixedDelay || p.isInFuture(state.LastRunEnded) { // or the clock has been set back
		state.HasFixedDelay, state.LastRunEnded = true, min(state.LastRunEnded, p.now)
		p.SetScheduleState(state)
	}
	if p.updateDelayedTick(); p.task.LacksLabels {
		return // the tick is overdue until a replica has the labels
	}
	if p.NextTick != 0 && p.now.Sub(p.computeDueTime(p.NextTick)) > misfireThreshold {
		p.Cursor = p.now.Add(-time.Millisecond)
		p.updateDelayedTick()
	}
	if p.NextTick == 0 {
		return
	}
	tick, due := p.NextTick, p.computeDueTime(p.NextTick)
	if due > p.now {
		p.requestWake(due)
		return
	}
	p.addConsumedSpans(record.Span{From: tick - 1, Until: tick})
	p.Cursor, p.NextTick, p.OpenTickRange = tick, 0, nil
	p.makeClaimable(record.Job{Tick: tick, Due: due, Attempt: 1})
}

// updateDelayedTick sets NextTick to the first time that the delay, the cursor and the latest resume allow.
func (p *planner) updateDelayedTick() {
	if p.NextTick = 0; len(p.Jobs) > 0 || p.Pause.Active() || p.fleetPause.Active() {
		return
	}
	version := p.currentVersion()
	findTick := func(notBefore record.Time) record.Time {
		return version.nextTick(max(p.GetScheduleState().LastRunEnded, notBefore.Add(-version.Delay)))
	}
	p.NextTick = findTick(p.excludePauses(p.Cursor + 1))
	for _, consumed := range p.ConsumedSpans {
		if consumed.Contains(p.NextTick) { // it may have run before a clock rollback
			p.NextTick = findTick(consumed.Until + 1)
		}
	}
}

// publishDelayedTick sets NextTick on a replica that ends a run without being the owner. The task may have no owner,
// and must then show as overdue.
func (p *planner) publishDelayedTick() {
	last := len(p.task.ScheduleVersions) - 1
	if version := &p.task.ScheduleVersions[last]; version.Delay > 0 && version.Fingerprint == p.ScheduleFingerprint && len(p.original.Jobs) > 0 {
		p.versionIndex = last
		p.updateDelayedTick()
	}
}

// restartFixedDelay makes the delay count from the end of the run in e. A run without a result ends now.
func (d *draft) restartFixedDelay(e *record.Entry) {
	ended := d.now
	if e.RunNumber > 0 && e.Started != 0 {
		ended = e.Started.Add(e.Duration)
	}
	state := d.GetScheduleState()
	state.LastRunEnded = max(state.LastRunEnded, ended)
	d.SetScheduleState(state)
}

// clearFixedDelay drops the state of a @delay once the task follows another schedule.
func (p *planner) clearFixedDelay() {
	if version := p.currentVersion(); p.HasFixedDelay() && version.Schedule != nil && version.Delay == 0 {
		state := p.GetScheduleState()
		state.HasFixedDelay, state.LastRunEnded = false, 0
		p.SetScheduleState(state)
	}
}
