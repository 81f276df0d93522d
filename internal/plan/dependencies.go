package plan

import (
	"cmp"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// dependencyStateLifetime is how long a task that has lost its upstreams remembers the ticks that they released,
// in case a replica with the earlier config becomes its owner.
const dependencyStateLifetime = 24 * time.Hour

// Graph is a task's position among the dependencies, with what this replica has read of its upstreams.
type Graph struct {
	HasDependants bool
	Upstreams     []Upstream  // none if the task is not enabled
	Since         record.Time // from when this replica has seen these Upstreams in force

	// AllowsTick applies start, end and the calendar to a scheduled tick of an upstream.
	AllowsTick func(tick time.Time) bool
	// IsReachedBy reports whether a trigger of the task origin flows to the task named upstream.
	IsReachedBy func(upstream, origin string) bool
}

// Upstream is a task that another depends on.
type Upstream struct {
	Name   string
	Record *record.Record // may be out of date; nil if it has not been read
}

func (t *Task) listUpstreams() []Upstream {
	if t.Graph == nil {
		return nil
	}
	return t.Graph.Upstreams
}

// getUpstreamRecord returns the record of the upstream at index, or nil if nothing can be concluded from it yet.
func (p *planner) getUpstreamRecord(index int) *record.Record {
	if rec := p.task.Graph.Upstreams[index].Record; rec.OutcomeLog() != nil && rec.Generation == p.fleet.Generation {
		return rec
	}
	return nil
}

// canFollowGraph reports whether the task has a part in any dependency, and that part can be stored now.
func (p *planner) canFollowGraph() bool {
	return (p.Graph != nil || p.task.Graph != nil) && p.format >= record.Format2 && p.Generation == p.fleet.Generation
}

// readUpstreams brings the record in line with depends-on, and turns the upstreams' new outcomes into pending ticks.
func (p *planner) readUpstreams() {
	if !p.task.IsOwner || !p.canFollowGraph() {
		return
	}
	p.clampOutcomeLog()
	if p.Dependencies() == nil && len(p.task.listUpstreams()) == 0 {
		return
	}
	state := &p.editGraph().Dependencies
	p.clampDependencies(state)
	p.applyUpstreamEdits(state)
	if p.dataLossUntil != 0 {
		state.UncertainUntil, state.UncertainGeneration = max(state.UncertainUntil, p.dataLossUntil), p.fleet.Generation
	}
	if len(state.Upstreams) == 0 && p.now.Sub(state.ChangedAt) > dependencyStateLifetime {
		*state = record.Dependencies{}
	}
	if state.HasSchedule || len(state.Upstreams) == 0 {
		return
	}
	nextTick := record.Time(1)
	for i := range state.Upstreams {
		if state.Generation != p.fleet.Generation { // a log that was restored may continue below the position in it
			state.Upstreams[i].ReadUntil = min(state.Upstreams[i].ReadUntil, max(state.Upstreams[i].Since, p.fleet.GenerationStart))
		}
		if rec := p.getUpstreamRecord(i); rec != nil {
			p.readOutcomeLog(state, &state.Upstreams[i], rec.OutcomeLog())
			// A tick that the task has yet to learn of has no outcome in any of its upstreams.
			nextTick = max(nextTick, rec.FindFirstUnfinishedTick())
		} else {
			nextTick = max(nextTick, min(cmp.Or(state.NextTick, 1), p.now))
		}
	}
	if state.Generation, state.NextTick = p.fleet.Generation, nextTick; nextTick == record.NoTick {
		state.NextTick = 0
	}
}

// finishGraphStep keeps the outcome log in order, and publishes the step if dependants may act on it.
func (p *planner) finishGraphStep() {
	if p.Graph == nil && p.task.Graph == nil || p.format < record.Format2 {
		return
	}
	p.closeFinishedTicks()
	p.maintainOutcomeLog()
	p.step.PublishChange = p.step.PublishChange || p.ComputeUpstreamVersion() != p.original.ComputeUpstreamVersion()
	if p.Graph != nil && p.OutcomeLog() == nil && p.Dependencies() == nil {
		p.Graph = nil
	}
}

// applyUpstreamEdits makes state follow the upstreams in force. An edit releases nothing, and a new dependency
// applies only to later ticks.
func (p *planner) applyUpstreamEdits(state *record.Dependencies) {
	upstreams := p.task.listUpstreams()
	hasSchedule := len(upstreams) > 0 && p.task.Settings.HasSchedule()
	isSame := func(stored record.Upstream, upstream Upstream) bool { return stored.Task == upstream.Name }
	if hasSchedule == state.HasSchedule && slices.EqualFunc(state.Upstreams, upstreams, isSame) {
		return
	}
	previous := state.Upstreams
	isRemoved := func(stored record.Upstream) bool {
		return !slices.ContainsFunc(upstreams, func(upstream Upstream) bool { return isSame(stored, upstream) })
	}
	if hasSchedule != state.HasSchedule || slices.ContainsFunc(previous, isRemoved) {
		p.dropPendingTicks(state)
	}
	since := state.ChangedAt
	if hasSchedule != state.HasSchedule || len(upstreams) == 0 {
		// The task changes between its own ticks and those of its upstreams, and must not run a tick as both.
		if latest := findLatestDecidedTick(state); latest != 0 && len(previous) > 0 && !state.HasSchedule {
			p.addConsumedSpans(record.Span{From: min(state.ChangedAt, latest-1), Until: latest})
		}
		previous = nil
	}
	if count := len(p.ConsumedSpans); count > 0 {
		since = max(since, min(p.ConsumedSpans[count-1].Until, p.now))
	}
	state.ChangedAt, state.HasSchedule, state.Upstreams, state.NextTick = p.now, hasSchedule, make([]record.Upstream, len(upstreams)), 1
	for i, upstream := range upstreams {
		if k := slices.IndexFunc(previous, func(stored record.Upstream) bool { return isSame(stored, upstream) }); k >= 0 {
			state.Upstreams[i] = previous[k]
			continue
		}
		// Outcomes from before this replica became the owner were for the previous owner to act on.
		since = max(since, p.task.Graph.Since)
		state.Upstreams[i] = record.Upstream{Task: upstream.Name, Since: since, ReadUntil: max(since, p.task.LastNotOwnerAt.Add(-misfireThreshold))}
	}
}

// clampDependencies moves the times in state back after a clock rollback.
func (p *planner) clampDependencies(state *record.Dependencies) {
	clamp := func(at *record.Time) {
		if p.isInFuture(*at) {
			*at = p.now
		}
	}
	clamp(&state.ChangedAt)
	clamp(&state.ForgottenUntil)
	clamp(&state.UncertainUntil)
	for i := range state.Upstreams {
		if upstream := &state.Upstreams[i]; p.isInFuture(upstream.Since) {
			upstream.Since, upstream.ReadUntil = p.now, p.now
		}
	}
	kept := state.PendingTicks[:0]
	for _, tick := range state.PendingTicks {
		if p.isInFuture(tick.Since) {
			if tick.Deadline != 0 {
				tick.Deadline -= tick.Since - p.now
			}
			tick.Since = p.now
		}
		if !tick.IsRecorded || !p.isFutureTick(tick.TickRange) || p.clampTickRange(&tick.TickRange) {
			kept = append(kept, tick)
		}
	}
	state.PendingTicks = kept
}

// readOutcomeLog adds a pending tick for each outcome in log that is new to the task.
func (p *planner) readOutcomeLog(state *record.Dependencies, upstream *record.Upstream, log *record.OutcomeLog) {
	if log.CreatedAt < upstream.LogCreatedAt {
		return // this replica's copy is older than the one that the previous owner read
	}
	// Ticks may have finished before the log existed: in format 1, or in a record that Redis has lost.
	isNewLog := upstream.LogCreatedAt != log.CreatedAt && (upstream.LogCreatedAt != 0 || upstream.ReadUntil == upstream.Since)
	if log.EvictedRevision > upstream.ReadUntil || isNewLog {
		p.recordUnreadOutcomes(state, upstream, log)
	}
	upstream.LogCreatedAt, upstream.ReadUntil = log.CreatedAt, max(upstream.ReadUntil, log.EvictedRevision)
	readUntil := upstream.ReadUntil
	for _, logged := range log.Ticks {
		if logged.Revision <= readUntil {
			continue
		}
		upstream.ReadUntil = logged.Revision
		isOwnTick := logged.Trigger.Origin != ""
		if logged.TriggerID == "" {
			isOwnTick = logged.End() > upstream.Since && (logged.LastTick != 0 || p.task.Graph.AllowsTick(logged.Tick.In(time.UTC)))
		}
		if isOwnTick {
			p.addUpstreamTick(state, &logged)
		}
	}
}

// recordUnreadOutcomes accounts for the outcomes that left log before the task had read them.
func (p *planner) recordUnreadOutcomes(state *record.Dependencies, upstream *record.Upstream, log *record.OutcomeLog) {
	tick := record.PendingTick{Since: p.now}
	if first := max(state.NextTick, upstream.Since+1); state.NextTick != 0 && first <= log.EvictedTick {
		tick.Tick = first
		if first < log.EvictedTick {
			tick.LastTick = log.EvictedTick
		}
	} else if log.EvictedRevision > upstream.ReadUntil { // they were triggers or retries, whose times are unknown
		tick.TickRef = TickRef{Tick: p.now, TriggerID: "unknown"}
	} else {
		return
	}
	p.expirePendingTick(&tick, formatUnreadOutcomesReason(upstream.Task))
	state.PendingTicks = append(state.PendingTicks, tick)
}

// mergeDependencies adds to the draft the releases that other, a version of its record, knows of.
func (d *draft) mergeDependencies(other *record.Record) {
	known := other.Dependencies()
	if known == nil {
		return
	}
	state := &d.editGraph().Dependencies
	state.ChangedAt = cmp.Or(state.ChangedAt, known.ChangedAt)
	state.ForgottenUntil = max(state.ForgottenUntil, known.ForgottenUntil)
	state.UncertainUntil, state.UncertainGeneration = max(state.UncertainUntil, known.UncertainUntil), max(state.UncertainGeneration, known.UncertainGeneration)
	for _, decided := range known.DecidedTicks {
		if decided.TriggerDigest != 0 || decided.Tick > state.ForgottenUntil {
			addDecidedTick(state, decided)
		}
	}
	state.PendingTicks = slices.DeleteFunc(state.PendingTicks, func(tick record.PendingTick) bool { return isDecided(state, tick.TickRange) })
}
