package plan

import (
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// maxSeparateSkips is how many consecutive overlapped ticks get an entry each. Further ones share an entry,
// so that one long run does not fill the history.
const maxSeparateSkips = 10

func (p *planner) setCursor(to record.Time) {
	p.Cursor, p.NextTick = to, p.currentVersion().nextTick(to)
}

// advanceCursor processes the ticks that are due, until one has to wait.
func (p *planner) advanceCursor() {
	for {
		versionEnd := p.getVersionEnd(p.versionIndex)
		isStateful := p.currentVersion().isStateful()
		if isStateful && !p.processStatefulVersion(versionEnd) {
			break
		}
		if isStateful || p.NextTick == 0 || p.NextTick > versionEnd {
			if versionEnd == maxTime {
				break
			}
			p.switchVersion(p.versionIndex+1, versionEnd)
		} else if !p.processNextTick(min(versionEnd, p.now)) {
			break
		}
	}
	if !isOverlapped(p.Overrun, p.NextTick, p.task.Settings) {
		p.Overrun = record.BusyPeriod{}
	}
}

// processNextTick turns NextTick into a job, or passes over it and the ticks up to limit that have the same
// outcome. It reports whether the cursor moved.
func (p *planner) processNextTick(limit record.Time) bool {
	tick, due := p.NextTick, p.computeDueTime(p.NextTick)
	if due > p.now && tick > p.dataLossUntil {
		p.requestWake(due)
		return false
	}
	for _, consumed := range p.ConsumedSpans {
		if consumed.Contains(tick) { // it was processed before a clock rollback
			p.OpenTickRange = nil
			p.setCursor(max(tick, min(limit, consumed.Until)))
			return true
		}
		if tick <= consumed.From {
			limit = min(limit, consumed.From)
		}
	}
	if tick <= p.dataLossUntil {
		return p.recordUnexecutedTicks(min(limit, p.dataLossUntil), record.Missed, reasonDataLoss)
	}
	if !p.task.isEnabled() {
		return p.recordUnexecutedTicks(limit, record.Skipped, p.task.getDisabledReason())
	}
	if until, reason := p.findPause(tick); reason != "" {
		return p.recordUnexecutedTicks(min(limit, until), record.Skipped, reason)
	}

	job := record.Job{Tick: tick, Due: due, Attempt: 1}
	decision := overlapDecision{action: startJob}
	if len(p.task.listUpstreams()) > 0 {
		decision.action = awaitDependencies
	} else if !p.task.Settings.Broadcast {
		decision = p.decideOverlap(&job)
	}
	if decision.action == skipJob {
		p.ConsecutiveSkips++
		if p.ConsecutiveSkips <= maxSeparateSkips {
			p.OpenTickRange, limit = nil, tick
		}
		return p.recordUnexecutedTicks(p.excludeJitteredTick(min(limit, decision.busyUntil-1)), record.Skipped, decision.skipReason)
	}
	if until, reason := p.findMisfires(due, limit); reason != "" {
		if p.task.LacksLabels {
			reason = formatUnmatchedLabelsReason(p.task.Settings.Labels)
		}
		return p.recordUnexecutedTicks(until, record.Missed, reason)
	}
	if p.task.LacksLabels {
		p.waitForMatch()
		return false
	}
	if decision.action == postponeDecision {
		return false
	}
	p.OpenTickRange, p.ConsecutiveSkips = nil, 0
	p.addConsumedSpans(record.Span{From: p.Cursor, Until: tick})
	p.setCursor(tick)
	p.applyOverlapDecision(decision, job)
	return true
}

// recordUnexecutedTicks records that NextTick and the later ticks up to until do not run. It returns true: the cursor moved.
func (p *planner) recordUnexecutedTicks(until record.Time, outcome record.Outcome, reason string) bool {
	until = max(until, p.NextTick)
	count, last := p.currentVersion().countTicks(p.Cursor, until)
	p.recordTickRange(record.Entry{Outcome: outcome, Reason: reason, Tick: p.NextTick, LastTick: last, TickCount: count})
	p.setCursor(until)
	return true
}

// computeDueTime returns tick plus its jitter, which is the same on every replica. The end of the schedule
// version ends the delay, so that the tick does not delay the ticks of the next version.
func (p *planner) computeDueTime(tick record.Time) record.Time {
	version := p.currentVersion()
	if version.Jitter <= 0 {
		return tick
	}
	maxDelay := version.Jitter
	if next := version.nextTick(tick); next != 0 {
		maxDelay = min(maxDelay, next.Sub(tick))
	}
	delay := p.computeJitter(tick, maxDelay).Truncate(time.Millisecond)
	return min(tick.Add(delay), max(tick, p.getVersionEnd(p.versionIndex)))
}

// excludeJitteredTick lowers bound to exclude a tick that is before bound but due after it.
func (p *planner) excludeJitteredTick(bound record.Time) record.Time {
	if version := p.currentVersion(); version.Jitter > 0 && bound > p.Cursor {
		if count, last := version.countTicks(p.Cursor, bound); count > 0 && p.computeDueTime(last) > bound {
			return last - 1
		}
	}
	return bound
}

// computeJitter returns a duration in [0, limit) that depends only on the task's name and seed.
func (p *planner) computeJitter(seed record.Time, limit time.Duration) time.Duration {
	return time.Duration(mixHashes(HashName(p.task.Name), uint64(seed)) % uint64(max(limit, 1)))
}
