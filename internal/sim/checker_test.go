package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// A violation is a failed check of an invariant.
type violation struct {
	invariant string
	task      string
	at        instant
	message   string
}

// checker checks the invariants of a finished simulation. This file has the queries that the checks share: when a tick
// was due, which settings were effective, and which replicas were unreachable.
type checker struct {
	*simulation
	disruptions spans // some replica may have had a stale view
	downtime    spans // Redis was down, or within a lease of it
	found       []violation
	checkCounts map[string]int // by invariant
}

func checkSimulation(sim *simulation) *checker {
	ch := &checker{simulation: sim, found: sim.violations, checkCounts: map[string]int{}}
	for _, r := range sim.replicas {
		r.linkFaults = r.linkFaults.mergeOverlapping()
		for _, s := range slices.Concat(r.linkFaults, sim.outages) {
			ch.disruptions = append(ch.disruptions, s.addMargins(0, sim.lease))
		}
	}
	for _, s := range sim.outages {
		ch.downtime = append(ch.downtime, s.addMargins(sim.lease, sim.lease))
	}
	ch.disruptions, ch.downtime = ch.disruptions.mergeOverlapping(), ch.downtime.mergeOverlapping()
	// A snapshot taken before the fleet restored an earlier data loss also lacks the data of that loss.
	for i := range sim.dataLosses {
		for _, earlier := range sim.dataLosses[:i] {
			taken := sim.dataLosses[i].from
			if ch.disruptions.extendSpan(span{earlier.until, earlier.until + sim.lease}).overlaps(span{taken, taken}) {
				sim.dataLosses[i].from = min(taken, earlier.from)
			}
		}
	}
	ch.checkStarts()
	ch.checkPairs()
	for _, c := range sim.calls {
		if ch.isDependant(c.Task) {
			ch.checkDependencyOrder(c)
		} else {
			ch.checkCall(c)
		}
		ch.checkPlacement(c)
		ch.checkPoolLimit(c)
		ch.checkCheckpoints(c)
	}
	for _, task := range sim.tasks {
		if ch.isDependant(task) {
			ch.checkDependantHistory(task)
		} else {
			ch.checkTaskHistory(task)
		}
	}
	ch.checkAlerts()
	slices.SortStableFunc(ch.found, func(a, b violation) int { return cmp.Compare(a.at, b.at) })
	return ch
}

// assert counts one check of invariant, and records a violation unless it holds.
func (ch *checker) assert(invariant string, holds bool, task string, at instant, describe func() string) {
	if ch.checkCounts[invariant]++; !holds {
		ch.found = append(ch.found, violation{invariant, task, at, describe()})
	}
}

// computeTickSpan returns the span in which a replica could consider a tick due. The span is short unless Redis's
// clock jumped, because a replica uses the old offset until its next heartbeat.
func (ch *checker) computeTickSpan(scheduled time.Time) span {
	tick, tickSpan := ch.sinceEpoch(scheduled), span{never, -never}
	for _, c := range ch.clockPeriods {
		usedUntil := ch.disruptions.extendSpan(span{c.until, c.until + ch.lease}).until
		at := tick - c.offset
		if at <= usedUntil {
			tickSpan.from = min(tickSpan.from, max(at, c.from))
		}
		if at >= c.from {
			tickSpan.until = max(tickSpan.until, min(at, usedUntil))
		}
	}
	// A replica's clock lags by the time that replies take.
	if tickSpan.until = max(tickSpan.from, tickSpan.until) + 2*normalDelay; ch.disruptions.overlaps(tickSpan.addMargins(2*ch.lease, 0)) {
		tickSpan.until += ch.lease
	}
	return tickSpan
}

// computeDueTime returns when a tick was due, or when a trigger was first requested.
func (ch *checker) computeDueTime(scheduled time.Time, trigger string) instant {
	if trigger == "" {
		return ch.computeTickSpan(scheduled).from
	}
	return ch.findTriggerAction(trigger).from
}

// findTriggerAction returns the first request with the given trigger ID.
func (ch *checker) findTriggerAction(trigger string) *action {
	return ch.actions[slices.IndexFunc(ch.actions, func(o *action) bool { return o.kind == actionTrigger && o.trigger == trigger })]
}

// clockJumped reports whether Redis's clock jumped during s.
func (ch *checker) clockJumped(s span) bool {
	return slices.ContainsFunc(ch.clockPeriods[1:], func(c clockPeriod) bool { return s.overlaps(span{c.from, c.from}) })
}

// listClockJumpDelays returns the spans in which a clock jump may keep the fleet from storing anything: until the next
// heartbeat detects it, and for half a lease after that.
func (ch *checker) listClockJumpDelays() (delays spans) {
	for _, c := range ch.clockPeriods[1:] {
		delays = append(delays, span{c.from, c.from + ch.lease*3/4 + 4*normalDelay})
	}
	return delays.mergeOverlapping()
}

// lostData reports whether Redis lost data during s.
func (ch *checker) lostData(s span) bool {
	return slices.ContainsFunc(ch.dataLosses, func(loss span) bool { return s.overlaps(span{loss.until, loss.until}) })
}

// wasDisconnected reports whether r had a link fault, or Redis an outage, during s.
func (ch *checker) wasDisconnected(r *replica, s span) bool {
	return r.linkFaults.overlaps(s) || ch.outages.overlaps(s)
}

// wasUnreachable reports whether r had ended or had a link fault at some time in s.
func wasUnreachable(r *replica, s span) bool {
	return r.lifetime.until <= s.until || r.linkFaults.overlaps(s)
}

// claimWasLost reports the only exception to the at-most-once guarantee: Redis lost the claim of earlier before later
// started, and the holder was unreachable while the fleet restored its state.
func (ch *checker) claimWasLost(earlier, later *call) bool {
	return slices.ContainsFunc(ch.dataLosses, func(loss span) bool {
		claimed := span{ch.computeDueTime(earlier.Scheduled, earlier.trigger), earlier.from}
		restoring := span{loss.until, min(later.from, ch.downtime.extendSpan(span{loss.until, loss.until}).until+ch.lease)}
		return loss.overlaps(claimed) && loss.until <= later.from && wasUnreachable(earlier.replica, restoring)
	})
}

// listReplicaSpecs returns the specs of task that may have been effective on r during s; nil stands for no spec. A
// replica whose source is unusable keeps its last valid spec, or follows the fleet's config snapshot.
func (ch *checker) listReplicaSpecs(r *replica, task string, s span) []*taskSpec {
	var possible []*taskSpec
	var lastValid *taskSpec
	for i, d := range r.deliveries {
		usable := d.document != nil && d.document[task].invalidSetting == ""
		if usable {
			lastValid = d.document[task]
		}
		held := span{d.at, never}
		if i == 0 {
			held.from = 0
		}
		if i+1 < len(r.deliveries) {
			held.until = r.deliveries[i+1].at
		}
		if !held.overlaps(s) {
			continue
		}
		possible = append(possible, lastValid)
		for _, other := range ch.specs[task] {
			if !usable && other.invalidSetting == "" && other.published <= max(d.at, min(s.until, held.until)) && (lastValid == nil || other.revision > lastValid.revision) {
				possible = append(possible, other)
			}
		}
	}
	return possible
}

// listEffectiveSpecs returns the specs of task that may have been effective on any replica during s.
func (ch *checker) listEffectiveSpecs(task string, s span) (possible []*taskSpec) {
	for _, r := range ch.replicas {
		if r.canRun(task) && r.lifetime.overlaps(s) {
			possible = append(possible, ch.listReplicaSpecs(r, task, s)...)
		}
	}
	return possible
}

// anySpec reports whether any spec that may have been effective during s satisfies predicate.
func (ch *checker) anySpec(task string, s span, predicate func(*taskSpec) bool) bool {
	return slices.ContainsFunc(ch.listEffectiveSpecs(task, s), func(s *taskSpec) bool { return s != nil && predicate(s) })
}

// allSpecs reports whether all specs that may have been effective during s satisfy predicate.
func (ch *checker) allSpecs(task string, s span, predicate func(*taskSpec) bool) bool {
	specs := ch.listEffectiveSpecs(task, s)
	return len(specs) > 0 && !slices.ContainsFunc(specs, func(s *taskSpec) bool { return s == nil || !predicate(s) })
}

// hasStableSchedule reports whether all replicas had the same schedule throughout s, and that schedule has tick. A
// replica cannot record the ticks of a schedule that it never received.
func (ch *checker) hasStableSchedule(task string, s span, tick time.Time) bool {
	var first *taskSpec
	return ch.allSpecs(task, s, func(s *taskSpec) bool {
		first = cmp.Or(first, s)
		return s.hasTick(tick) && s.schedule == first.schedule
	})
}

// mayHaveApplied reports whether an action of the given kind on task may have taken effect during s. An unacknowledged
// action may take effect for as long as its request can be in transit.
func (ch *checker) mayHaveApplied(kind actionKind, task string, s span) bool {
	return slices.ContainsFunc(ch.actions, func(o *action) bool { return o.kind == kind && o.task == task && ch.computeEffectSpan(o).overlaps(s) })
}

func (ch *checker) computeEffectSpan(o *action) span {
	if o.acknowledged {
		return o.span
	}
	return ch.disruptions.extendSpan(o.addMargins(0, normalDelay))
}

func (ch *checker) describePair(a, b *call, description string) func() string {
	return func() string {
		return fmt.Sprintf("%s (at %s) and %s (at %s) %s", ch.formatCall(a), formatSeconds(a.from), ch.formatCall(b), formatSeconds(b.from), description)
	}
}

func (ch *checker) describeCall(c *call, format string, args ...any) func() string {
	return func() string { return ch.formatCall(c) + " " + fmt.Sprintf(format, args...) }
}
