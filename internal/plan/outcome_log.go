package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// An outcome log keeps at most maxLoggedTicks outcomes. Those beyond the newest minLoggedTicks stay for loggedTickLifetime.
const (
	minLoggedTicks     = 16
	maxLoggedTicks     = 200
	loggedTickLifetime = time.Hour
)

// editGraph returns the draft's own copy of the record's graph state.
func (d *draft) editGraph() *record.GraphState {
	switch d.Graph {
	case nil:
		d.Graph = new(record.GraphState)
	case d.original.Graph:
		d.Graph = new(*d.Graph)
		state := &d.Graph.Dependencies
		state.Upstreams, state.PendingTicks = slices.Clone(state.Upstreams), slices.Clone(state.PendingTicks)
	}
	return d.Graph
}

// maintainOutcomeLog creates the log of a task that has dependants, and deletes one that nothing reads any more.
// Every replica that has a dependant does this, because the task's owner may be a version that lacks it.
func (p *planner) maintainOutcomeLog() {
	log, hasDependants := p.OutcomeLog(), p.task.Graph != nil && p.task.Graph.HasDependants
	switch {
	case !hasDependants:
		if log != nil && log.UnconfirmedCount > maxLoggedTicks {
			p.editGraph().Log = record.OutcomeLog{}
		}
	case log == nil:
		if p.task.LacksLabels || p.isEligible(p.fleet.ReplicaID) { // the replicas with the labels may all lack the dependant
			p.createOutcomeLog()
		}
	case log.UnconfirmedCount > 0 && (p.Graph != p.original.Graph || log.UnconfirmedCount > maxLoggedTicks/2):
		p.editGraph().Log.UnconfirmedCount = 0
	}
}

// createOutcomeLog starts the log with what the record says of earlier ticks, so that a new dependant with a
// schedule of its own finds the outcome of the latest one.
func (p *planner) createOutcomeLog() {
	log := &p.editGraph().Log
	log.CreatedAt = p.nextRevision()
	// The revisions are the times of the outcomes, so that a dependency which is newer than those does not read them.
	for _, tick := range p.UnsuccessfulTicks {
		if tick.TriggerID == "" {
			log.Ticks = append(log.Ticks, record.LoggedTick{
				TickRange: record.TickRange{TickRef: tick.TickRef, LastTick: tick.LastTick}, Outcome: tick.Outcome, Revision: tick.Ended,
			})
		}
	}
	previous, latest := p.findLatestStartedTicks()
	switch ref := (TickRef{Tick: latest}); {
	case p.hasJobForTick(ref) || p.findUnsuccessfulTick(ref) >= 0:
		log.EvictedTick = previous
	case latest != 0 && p.LastSuccess >= latest && !p.isLatestOutcomeUnsuccessful():
		log.EvictedTick = previous
		log.Ticks = append(log.Ticks, record.LoggedTick{TickRange: record.TickRange{TickRef: ref}, Outcome: record.Succeeded, Revision: p.LastSuccess})
	default:
		log.EvictedTick = latest
	}
	slices.SortStableFunc(log.Ticks, func(a, b record.LoggedTick) int { return cmp.Compare(a.Revision, b.Revision) })
}

// findLatestStartedTicks returns the last two scheduled ticks that may have run, or zero for one that is unknown.
func (p *planner) findLatestStartedTicks() (previous, latest record.Time) {
	if count := len(p.ConsumedSpans); count > 0 {
		span, version := p.ConsumedSpans[count-1], &p.task.ScheduleVersions[len(p.task.ScheduleVersions)-1]
		if latest = span.Until; version.Schedule != nil {
			_, previous = version.countTicks(span.From-1, latest-1)
		}
	}
	if state := p.Dependencies(); state != nil {
		for _, decided := range state.DecidedTicks {
			if decided.TriggerDigest == 0 && decided.Tick != latest {
				previous, latest = max(previous, min(latest, decided.Tick)), max(latest, decided.Tick)
			}
		}
	}
	return previous, latest
}

// logOutcome adds the outcome of the ticks that e ends to the log, if the task has one.
func (d *draft) logOutcome(e *record.Entry, lineage *record.Lineage) {
	if d.OutcomeLog() == nil {
		return
	}
	logged := record.LoggedTick{TickRange: record.TickRange{TickRef: TickRef{Tick: e.Tick, TriggerID: e.TriggerID}}, Outcome: e.Outcome, Revision: d.Revision}
	if e.LastTick > e.Tick {
		logged.LastTick, logged.TickCount = e.LastTick, e.TickCount
	}
	if lineage != nil {
		logged.Trigger = lineage.Trigger
	}
	log := &d.editGraph().Log
	earlier := withoutItems(log.Ticks, func(t record.LoggedTick) bool { return t.TickRange == logged.TickRange })
	log.Ticks = append(slices.Clip(earlier), logged)
	log.UnconfirmedCount++
	for len(log.Ticks) > maxLoggedTicks || len(log.Ticks) > minLoggedTicks && d.now.Sub(log.Ticks[0].Revision) > loggedTickLifetime {
		evictOldestOutcome(log)
	}
}

func evictOldestOutcome(log *record.OutcomeLog) {
	oldest := log.Ticks[0]
	log.Ticks, log.EvictedRevision = log.Ticks[1:], oldest.Revision
	switch {
	case oldest.TriggerID != "":
		return
	case oldest.Outcome != record.Succeeded:
		log.SucceededFrom = 0
	case log.SucceededFrom == 0 && oldest.Tick >= log.EvictedTick:
		log.SucceededFrom = oldest.Tick
	}
	log.EvictedTick = max(log.EvictedTick, oldest.End())
}

// clampOutcomeLog removes the failures of ticks that the cursor will pass again after a clock rollback.
func (p *planner) clampOutcomeLog() {
	isFuture := func(t record.LoggedTick) bool { return t.Outcome != record.Succeeded && p.isFutureTick(t.TickRange) }
	if log := p.OutcomeLog(); log == nil || !p.isInFuture(log.EvictedTick) && !slices.ContainsFunc(log.Ticks, isFuture) {
		return
	}
	log := &p.editGraph().Log
	var kept []record.LoggedTick
	for _, tick := range log.Ticks {
		if !isFuture(tick) || p.clampTickRange(&tick.TickRange) {
			kept = append(kept, tick)
		}
	}
	log.Ticks, log.EvictedTick = kept, min(log.EvictedTick, p.now)
}

// isFutureTick reports whether ticks were scheduled by a clock that has been set back since.
func (d *draft) isFutureTick(ticks record.TickRange) bool {
	return ticks.TriggerID == "" && ticks.End().Sub(d.now) > misfireThreshold
}

// clampTickRange ends ticks at the present, and reports whether any are left.
func (d *draft) clampTickRange(ticks *record.TickRange) bool {
	ticks.LastTick = d.now
	return ticks.Tick < d.now
}
