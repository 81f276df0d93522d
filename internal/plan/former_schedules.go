package plan

import "github.com/fleetcron/fleetcron/internal/record"

// recordFormerTicks accounts for the ticks up to until of the schedule that the record follows, which this replica
// did not see in force at that time. None of them runs, because it is unknown when the schedule was replaced.
func (p *planner) recordFormerTicks(until record.Time) {
	if p.NextTick == 0 || p.NextTick > until || p.isNextTickStateful() {
		return
	}
	p.OpenTickRange = nil
	former := p.findFormerVersion()
	// After data loss the record may be from before the change, so its schedule need not have lasted until now.
	if former.nextTick(p.NextTick-1) != p.NextTick || p.Generation != p.fleet.Generation {
		p.recordTickRange(record.Entry{Outcome: record.Missed, Reason: reasonUnknownSchedule, Tick: p.NextTick, LastTick: until, TickCount: 1})
		return
	}
	for tick := p.NextTick; tick != 0 && tick <= until; {
		e, end := record.Entry{Outcome: record.Missed, Reason: reasonScheduleChanged, Tick: tick}, until
		if pausedUntil, reason := p.findPause(tick); reason != "" {
			e.Outcome, e.Reason, end = record.Skipped, reason, min(until, pausedUntil)
		}
		e.TickCount, e.LastTick = former.countTicks(tick-1, end)
		p.recordTickRange(e)
		tick = former.nextTick(end)
	}
}

// findFormerVersion returns the schedule that the record follows, or a version with no ticks if that is unknown.
func (p *planner) findFormerVersion() ScheduleVersion {
	for _, version := range p.task.ScheduleVersions {
		if version.Fingerprint == p.ScheduleFingerprint && version.Delay == 0 {
			return version
		}
	}
	if p.fleet.FindFormerSchedule == nil {
		return ScheduleVersion{}
	}
	return ScheduleVersion{Schedule: p.fleet.FindFormerSchedule(p.ScheduleFingerprint)}
}
