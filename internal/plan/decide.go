package plan

import (
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/record"
)

// Fleet is what a replica knows about its fleet.
type Fleet struct {
	Format             int // the storage format that may be written
	ReplicaID          string
	Lease              time.Duration
	Generation         int64
	GenerationStart    record.Time // Redis may have lost any change made before this time
	HasLostData        bool        // the generation began with data loss, and not with a new fleet
	ReconnectedAt      record.Time // when this replica last regained contact with Redis
	RestoringState     bool        // replicas are still restoring their records after data loss
	Pause              *record.Pause
	MinHistoryCapacity int
	HistoryShareBytes  int  // one share of the history budget; zero for no limit
	OutOfMemory        bool // Redis accepts only the steps that free memory

	// LeaseExpiredAt returns when a replica's lease expired, and false if the replica is live.
	LeaseExpiredAt func(replica string) (record.Time, bool)
	// FindFormerSchedule returns a schedule that the fleet had before this replica started, or nil. It may be nil.
	FindFormerSchedule func(fingerprint uint64) cronexpr.Schedule
}

// Task is what a replica knows about one task.
type Task struct {
	Name             string
	Settings         *config.Settings  // nil if the task has no valid settings or was removed
	ScheduleVersions []ScheduleVersion // oldest first; at least one

	IsOwner          bool
	LastNotOwnerAt   record.Time     // when this replica last saw that it was not the owner
	EligibleReplicas func() []string // the active replicas that have the task and its labels, the owner first

	Graph *Graph // nil unless it has upstreams or dependants

	NeedsAdmission bool // its runs must acquire a mutex or a permit
	LacksLabels    bool // this replica must not run the task; see [Candidates.FindOwner]
	NeedsHandover  bool // an edit of the labels has taken the task from this replica

	Runs            []Run         // this replica's runs, in progress or ended
	UnstartedTokens []record.Time // fencing tokens of claims that this replica may have stored and did not start
}

func (t *Task) isEnabled() bool { return t.Settings != nil && t.Settings.Enabled }

// planner holds the state of one call to [Decide].
type planner struct {
	draft
	fleet         *Fleet
	task          *Task
	versionIndex  int         // the index in task.ScheduleVersions of the version that the cursor is in
	dataLossUntil record.Time // ticks up to this time may have run without being recorded
}

// Decide returns what this replica should do about a task at the given time.
func Decide(fleet *Fleet, task *Task, rec *record.Record, now record.Time) *Step {
	return new(Buffers).Decide(fleet, task, rec, now)
}

// Decide is like the function of the same name.
func (b *Buffers) Decide(fleet *Fleet, task *Task, rec *record.Record, now record.Time) *Step {
	req := Request{Format: fleet.Format, MinHistoryCapacity: fleet.MinHistoryCapacity, FleetPause: fleet.Pause, Now: now}
	p := planner{draft: b.newDraft(req, rec), fleet: fleet, task: task}
	p.historyByteLimit = computeHistoryByteLimit(fleet, task.Settings)
	p.extendHistoryByteLimit(computeResultAllowance(rec.RunData))
	p.applyRunResults()
	p.registerRuns()
	if task.IsOwner {
		p.ensureHistoryCapacity(fleet.MinHistoryCapacity)
		p.trimHistory(fleet.OutOfMemory)
		p.OrphanedAt = 0
		p.followClockRollback()
		p.selectScheduleVersion()
		p.applyDataLoss()
		p.reclaimJobs()
		p.dropExpiredJobs()
	}
	p.closeFinishedTicks()
	p.readUpstreams()
	for changed := p.Generation == fleet.Generation; changed; {
		if task.IsOwner {
			p.advanceCursor()
			p.resolvePendingTicks()
		}
		changed = task.isEnabled() && !task.LacksLabels && (p.decideRequestedJob() || p.promoteQueuedJob() || p.claimJobs())
	}
	if task.IsOwner && task.LacksLabels {
		p.dropUnmatchedTicks()
	}
	if !task.IsOwner && p.HasFixedDelay() {
		p.publishDelayedTick()
	}
	p.step.PublishChange = p.isAwaitedByOthers()
	if task.NeedsHandover {
		p.publishHandover()
	}
	p.finishGraphStep()
	return p.buildStep()
}

// isAwaitedByOthers reports whether another replica may be waiting for this step. Replicas learn of all other
// changes when a swap of their own fails, which saves a large fleet a round of reads for each shard.
func (p *planner) isAwaitedByOthers() bool {
	self, hasActiveJob := p.fleet.ReplicaID, false
	for i := range p.Jobs {
		j := &p.Jobs[i]
		hasActiveJob = hasActiveJob || p.isActive(j)
		if j.State == record.Claimed {
			if j.Holder != self && j.CancelReason != "" {
				return true
			}
			continue
		}
		isForOthers := j.TargetReplica != self && (j.TargetReplica != "" || j.ShardCount > 1 || !p.task.IsOwner)
		if isForOthers && (j.FencingToken > p.original.Revision || p.isNewlyUnblocked(j)) {
			return true
		}
	}
	return !p.task.IsOwner && !hasActiveJob
}
