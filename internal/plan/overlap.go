package plan

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
)

// overlapAction is what the overlap setting does with a job that is due.
type overlapAction int

const (
	startJob         overlapAction = iota
	postponeDecision               // the previous run may be about to end
	skipJob
	queueJob
	replaceJobs
	awaitDependencies // the tick of a dependant is queued once its upstreams have succeeded
)

type overlapDecision struct {
	action     overlapAction
	busyUntil  record.Time // with skipJob: every tick that is due before this time is skipped too
	skipReason string
}

// decideOverlap applies the overlap setting to a job that is due. Only a scheduled tick can be skipped.
func (p *planner) decideOverlap(job *record.Job) overlapDecision {
	settings := p.task.Settings
	switch {
	case job.Backfill:
		return overlapDecision{action: queueJob}
	case settings.Overlap == config.OverlapAllow:
		if job.TriggerID == "" && len(p.Jobs) >= MaxJobs {
			return overlapDecision{skipJob, p.now + 1, reasonJobLimit}
		}
		if p.hasJob(func(j *record.Job) bool { return p.isActive(j) && j.ShardCount != settings.Shards }) {
			return overlapDecision{action: postponeDecision}
		}
		return overlapDecision{action: startJob}
	case job.TriggerID == "" && len(p.task.listUpstreams()) == 0: // a released tick is never skipped
		return p.decideTickOverlap(job)
	case !p.hasJob(func(j *record.Job) bool { return p.isOverlapping(j, job) }):
		return overlapDecision{action: startJob}
	case settings.Overlap == config.OverlapReplace && len(p.task.listUpstreams()) == 0: // released ticks are never replaced
		return overlapDecision{action: replaceJobs}
	}
	return overlapDecision{action: queueJob}
}

// isOverlapping reports whether earlier has passed its overlap decision and would overlap job.
func (p *planner) isOverlapping(earlier, job *record.Job) bool {
	return earlier.State != record.Requested && sharesTarget(earlier, job) && !p.isHeldEverywhere(earlier)
}

// decideTickOverlap decides on a scheduled tick under overlap: skip, queue or replace.
func (p *planner) decideTickOverlap(job *record.Job) overlapDecision {
	settings := p.task.Settings
	var hasEarlierJob, hasQueuedTick, hasBackfill bool
	skip := overlapDecision{action: skipJob, skipReason: reasonPreviousRunning}
	if job.TargetReplica == "" {
		skip.busyUntil = computeOverlapEnd(p.Overrun, job.Due, settings)
	}
	for i := range p.Jobs {
		j := &p.Jobs[i]
		if !p.isOverlapping(j, job) {
			continue
		}
		hasEarlierJob, hasBackfill = true, hasBackfill || j.Backfill
		hasQueuedTick = hasQueuedTick || j.State == record.Queued && isUnstartedTick(j)
		end := computeOverlapEnd(p.getBusyPeriod(j), job.Due, settings)
		if end > skip.busyUntil || end == skip.busyUntil && j.HasStarted() {
			skip.busyUntil, skip.skipReason = end, describeOverlap(j)
		}
		if end != 0 && end <= job.Due {
			p.requestWake(p.now.Add(max((job.Due + 1).Sub(end), time.Millisecond)))
		}
	}
	switch overlapped := job.Due < skip.busyUntil; {
	case !overlapped && hasEarlierJob:
		return overlapDecision{action: postponeDecision}
	case !overlapped:
		return overlapDecision{action: startJob}
	case hasBackfill || settings.Overlap == config.OverlapQueue: // repairing past ticks must not cost a new one
		if !hasQueuedTick {
			return overlapDecision{action: queueJob}
		}
		skip.skipReason = reasonQueueFull
	case settings.Overlap == config.OverlapReplace:
		return overlapDecision{action: replaceJobs}
	}
	return skip
}

// describeOverlap returns the reason for skipping a tick because of j.
func describeOverlap(j *record.Job) string {
	switch {
	case j.State == record.Claimable:
		return reasonPreviousBackoff
	case j.AwaitingAdmission:
		return reasonPreviousAdmission
	}
	return reasonPreviousRunning
}

// getBusyPeriod returns the interval during which j is known to have occupied the task.
func (p *planner) getBusyPeriod(j *record.Job) record.BusyPeriod {
	if j.State == record.Claimable && j.Due > p.now {
		return record.BusyPeriod{Since: j.StateSince, Until: p.now} // between two attempts
	}
	if j.State != record.Claimed {
		return record.BusyPeriod{}
	}
	period := record.BusyPeriod{Since: j.StateSince, StartDelay: max(0, j.StateSince.Sub(j.Due)), Until: p.now}
	if j.Holder == p.fleet.ReplicaID {
		if i := slices.IndexFunc(p.task.Runs, func(r Run) bool { return j.IsSameClaim(r.Job) }); i >= 0 {
			return p.task.Runs[i].getBusyPeriod(p.now)
		}
		return period
	}
	if _, expired := p.fleet.LeaseExpiredAt(j.Holder); expired {
		return record.BusyPeriod{}
	}
	// The holder may have crashed within the last lease, in which case ticks must be delayed and not skipped.
	// Or its run may have ended during a Redis outage, and its result may be about to arrive.
	knownAliveAt := p.now.Add(-p.fleet.Lease * 3 / 2)
	if knownAliveAt < p.fleet.ReconnectedAt {
		p.requestWake(p.now + p.fleet.ReconnectedAt - knownAliveAt)
		return record.BusyPeriod{}
	}
	if p.task.Settings.Overlap != config.OverlapReplace {
		period.Until = knownAliveAt
	}
	return period
}

// computeOverlapEnd returns the time before which a run with the given due time overlaps period.
// The period's start delay is discounted, or every handover between replicas would cause a skipped tick.
func computeOverlapEnd(period record.BusyPeriod, due record.Time, settings *config.Settings) record.Time {
	switch {
	case period.Until == 0:
		return 0
	case due > period.Since:
		return period.Until.Add(-min(period.StartDelay, misfireThreshold))
	case settings != nil && settings.Misfire == config.MisfireAll && period.Since.Sub(due) > misfireThreshold:
		return 0 // every tick of the backlog must run
	}
	return period.Until.Add(-period.StartDelay)
}

func isOverlapped(period record.BusyPeriod, due record.Time, settings *config.Settings) bool {
	return due != 0 && due < computeOverlapEnd(period, due, settings)
}

// applyOverlapDecision adds job, which is not in the record, or records that it is skipped.
func (p *planner) applyOverlapDecision(decision overlapDecision, job record.Job) {
	switch decision.action {
	case startJob:
		p.makeClaimable(job)
	case skipJob:
		p.recordNotRun(&job, record.Skipped, decision.skipReason)
	case queueJob:
		p.enqueueJob(job)
	case replaceJobs:
		p.replaceEarlierJobs(job)
	case awaitDependencies:
		p.awaitUpstreams(&job)
	case postponeDecision:
	}
}
