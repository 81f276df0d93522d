package plan

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// The bounds of grace: auto.
	minAutoGrace = 3 * time.Second
	maxAutoGrace = 5 * time.Minute

	// admissionWindow is how many shards of a large tick a replica keeps awaiting admission. Each admission
	// is a step whose cost depends on the replica's runs, so claiming all shards at once would be quadratic.
	admissionWindow = 32
)

// claimJobs claims the due shards that are assigned to this replica, and reports whether there were any.
func (p *planner) claimJobs() bool {
	startCount := len(p.step.Start)
	p.filterJobs(func(j *record.Job) bool {
		if j.State != record.Claimable || p.isHeld(j) {
			return true
		}
		if j.Attempt > 1 && j.Due > p.now {
			p.requestWake(j.Due)
			return true
		}
		if p.isBlocked(j, p.Jobs) {
			return true
		}
		claim := *j
		if claim.Shards = p.selectShards(j); len(claim.Shards) > 0 {
			j.Shards = j.Shards.Subtract(claim.Shards)
			claim.Holder, claim.Grace, claim.AwaitingAdmission = p.fleet.ReplicaID, p.computeGrace(j), p.task.NeedsAdmission
			claim.Recover = p.task.Settings.Recover && j.TargetReplica == ""
			claim.Admission = p.getAdmissionSettings()
			p.addJob(claim, record.Claimed)
			p.step.Start = append(p.step.Start, p.Jobs[len(p.Jobs)-1])
		}
		return len(j.Shards) > 0
	})
	return len(p.step.Start) > startCount
}

// isBlocked reports whether a claim in jobs for another tick forbids claiming j. That happens after a resume,
// when a trigger that was made during the pause is still running.
func (p *planner) isBlocked(j *record.Job, jobs []record.Job) bool {
	if p.task.Settings == nil || p.task.Settings.Overlap == config.OverlapAllow {
		return false
	}
	for i := range jobs {
		if other := &jobs[i]; other.State == record.Claimed && other.Ref() != j.Ref() && sharesTarget(other, j) {
			return true
		}
	}
	return false
}

func (p *planner) isNewlyUnblocked(j *record.Job) bool {
	return j.State == record.Claimable && p.isBlocked(j, p.original.Jobs) && !p.isBlocked(j, p.Jobs)
}

// selectShards returns the shards of a claimable job that this replica should claim now.
func (p *planner) selectShards(j *record.Job) record.ShardSet {
	if j.ShardCount == 1 {
		if p.isAssignedHere(j) {
			return j.Shards
		}
		return nil
	}
	replicas := p.task.EligibleReplicas()
	rank := slices.Index(replicas, p.fleet.ReplicaID)
	if rank < 0 {
		return nil
	}
	if p.task.NeedsAdmission && j.ShardCount > admissionWindow*len(replicas) {
		// Every replica takes the lowest shards, which keeps the unclaimed ones in one range.
		if awaiting := p.countAwaitingShards(j.Ref()); awaiting <= admissionWindow/2 {
			return j.Shards.TakeLowest(admissionWindow - awaiting)
		}
		return nil
	}
	// The owner takes shards that stay unclaimed: their replica may not have the task's settings yet.
	takeoverAt := p.excludePauses(max(j.StateSince, j.Due)).Add(2 * p.fleet.Lease)
	if p.task.IsOwner && takeoverAt <= p.now {
		return j.Shards
	}
	var assigned []int
	for shardIndex := range j.Shards.All() {
		if shardIndex%len(replicas) == rank {
			assigned = append(assigned, shardIndex)
		}
	}
	if p.task.IsOwner && len(assigned) < j.Shards.Len() {
		p.requestWake(takeoverAt)
	}
	return record.NewShardSet(assigned...)
}

// countAwaitingShards returns how many shards of a tick await admission on this replica.
func (p *planner) countAwaitingShards(ref record.TickRef) int {
	count := 0
	for i := range p.Jobs {
		if j := &p.Jobs[i]; j.AwaitingAdmission && j.Holder == p.fleet.ReplicaID && j.Ref() == ref {
			count += j.Shards.Len()
		}
	}
	return count
}

// computeGrace returns how long j's runs may continue without contact with Redis.
func (p *planner) computeGrace(j *record.Job) time.Duration {
	grace := p.task.Settings.Grace
	if grace == 0 {
		version, tick := ScheduleVersion{Schedule: p.task.Settings.Schedule}, j.Tick
		if j.TriggerID != "" {
			tick = version.nextTick(p.now)
		}
		next := p.NextTick // saves an ordinary tick a second evaluation of its schedule
		if tick != p.Cursor || p.ScheduleFingerprint != p.task.Settings.Fingerprint || p.ScheduleState != nil {
			next = version.nextTick(tick)
		}
		grace = computeHalfInterval(tick, next, minAutoGrace, maxAutoGrace)
	}
	return max(grace, p.fleet.Lease/2) // a shorter grace would expire between two heartbeats
}

// getAdmissionSettings returns what a claim stores of the task's settings, or nil if they are the defaults.
func (p *planner) getAdmissionSettings() *record.AdmissionSettings {
	if settings := p.task.Settings; settings.Pool != "" || settings.Priority != 0 {
		return &record.AdmissionSettings{Pool: settings.Pool, Priority: settings.Priority}
	}
	return nil
}

// hasOutdatedAdmission reports whether j awaits admission on a replica, in a pool or with a priority that an edit
// has changed. It is then claimed anew.
func (p *planner) hasOutdatedAdmission(j *record.Job) bool {
	if !j.AwaitingAdmission {
		return false
	}
	var claimed record.AdmissionSettings
	if j.Admission != nil {
		claimed = *j.Admission
	}
	settings := p.task.Settings
	return p.task.LacksLabels || p.format >= record.Format2 && (claimed.Pool != settings.Pool || claimed.Priority != settings.Priority)
}
