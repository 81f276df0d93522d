package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	maxConsumedSpans = 6
	// minConsumedSpanGap is the distance below which two consumed spans are merged.
	minConsumedSpanGap = 30 * time.Second
	// maxTriggerLead exceeds how far in the future the scheduled time of a trigger may be.
	maxTriggerLead = 2 * time.Minute
)

// addConsumedSpans adds intervals in which ticks may have run, so that those ticks do not run again after a rollback.
func (d *draft) addConsumedSpans(spans ...record.Span) {
	all := slices.Concat(d.ConsumedSpans, spans)
	slices.SortFunc(all, func(a, b record.Span) int { return cmp.Compare(a.From, b.From) })
	merged := all[:0]
	for _, span := range all {
		if last := len(merged) - 1; last >= 0 && span.From.Sub(merged[last].Until) < minConsumedSpanGap {
			merged[last].Until = max(merged[last].Until, span.Until)
		} else {
			merged = append(merged, span)
		}
	}
	if excess := len(merged) - maxConsumedSpans; excess > 0 {
		merged[excess].From = merged[0].From
		merged = merged[excess:]
	}
	d.ConsumedSpans = merged
}

// isInFuture reports whether a stored time is so far ahead that the clock must have been set back since.
func (d *draft) isInFuture(at record.Time) bool { return at.Sub(d.now) > misfireThreshold }

// followClockRollback moves the record's times back after Redis's clock jumped ahead and was corrected.
// Otherwise the task would stop for the length of the jump.
func (p *planner) followClockRollback() {
	if p.isInFuture(p.Cursor) {
		p.Cursor = p.now
		p.switchVersion(len(p.task.ScheduleVersions)-1, p.now)
		p.dropFutureUnsuccessfulTicks()
	}
	if p.LastSuccessfulTick.Sub(p.now) > maxTriggerLead { // every window would otherwise be empty until then
		p.LastSuccessfulTick = p.now
	}
	if p.isInFuture(p.LastSuccess) {
		p.rewindLastSuccess()
	}
	if p.isInFuture(p.Overrun.Until) {
		p.Overrun = record.BusyPeriod{}
	}
	for i := range p.Jobs {
		if j := &p.Jobs[i]; p.isInFuture(j.StateSince) {
			if j.Due != 0 {
				j.Due -= j.StateSince - p.now
			}
			j.StateSince = p.now
		}
	}
}

// rewindLastSuccess moves LastSuccess to the present, or it would hide every later failure and blocked tick from the
// alerts. The times that precede it move as far, so that they still do.
func (p *planner) rewindLastSuccess() {
	rewind := func(at *record.Time) {
		if p.now <= *at && *at <= p.LastSuccess {
			*at -= p.LastSuccess - p.now
		}
	}
	p.UnsuccessfulTicks = slices.Clone(p.UnsuccessfulTicks)
	for i := range p.UnsuccessfulTicks {
		rewind(&p.UnsuccessfulTicks[i].Ended)
	}
	for i := range p.PendingTicks() {
		if tick := &p.editGraph().Dependencies.PendingTicks[i]; tick.IsRecorded { // clampDependencies moves the others, with their deadlines
			rewind(&tick.Since)
		}
	}
	p.LastSuccess = p.now
}

// dropFutureUnsuccessfulTicks prevents a retry of the scheduled ticks that the cursor will pass again.
func (p *planner) dropFutureUnsuccessfulTicks() {
	var kept []record.TickState
	for _, tick := range p.UnsuccessfulTicks {
		if tick.TriggerID == "" && tick.RunCount == 0 {
			if tick.Tick > p.now {
				continue
			}
			tick.LastTick = min(tick.LastTick, p.now)
		}
		kept = append(kept, tick)
	}
	p.UnsuccessfulTicks = kept
}
