package plan

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

// Run is one shard of a job that this replica has claimed.
type Run struct {
	Job               *record.Job // as it was claimed
	ShardIndex        int
	Since             record.Time // when the claim or the admission was confirmed
	ReadyForAdmission bool        // it holds its mutex and its permit, and waits for the second claim
	HasStaleSettings  bool        // the task's settings have changed since its first claim
	Stalled           bool
	Registration      *Registration // an unanswered request, or nil
	Result            *RunResult    // nil while it is in progress
	Reported          bool          // its result or its admission was in a step that may have been stored
}

// RunResult is how a run ended.
type RunResult struct {
	Outcome        record.Outcome // zero if the function was never called, which makes the shard claimable again
	Reason, Error  string
	Started, Ended record.Time
	Duration       time.Duration
	Output         *record.Output // nil unless the function logged, reported progress or set a result
	Retryable      bool           // it failed, and another attempt may succeed
	Stopped        bool           // it was cancelled by a graceful Stop or by BaseContext
	LostContact    bool           // it was cancelled because the replica lost contact with Redis, or lost its mutex
}

func (r *Run) getBusyPeriod(until record.Time) record.BusyPeriod {
	return record.BusyPeriod{Since: r.Since, StartDelay: max(0, r.Since.Sub(r.Job.Due)), Until: until}
}

// NewResultEntry returns the history entry for the result of t.Runs[runIndex].
func (t *Task) NewResultEntry(runIndex int) record.Entry {
	run := &t.Runs[runIndex]
	e := newEntry(run.Job, run.ShardIndex, run.Result.Outcome, run.Result.Reason)
	e.RunNumber, e.Error, e.Started, e.Duration = runIndex+1, run.Result.Error, run.Result.Started, run.Result.Duration
	e.Output, e.IsRunAborted = run.Result.Output, run.Result.Stopped || run.Result.LostContact
	return e
}

// runKey identifies one shard of a claim.
type runKey struct {
	fencingToken record.Time
	shardIndex   int
}

func (r *Run) key() runKey { return runKey{r.Job.FencingToken, r.ShardIndex} }

// applyRunResults updates this replica's claims to match its runs.
func (p *planner) applyRunResults() {
	unmatchedRuns := make(map[runKey]int, len(p.task.Runs))
	for i := range p.task.Runs {
		unmatchedRuns[p.task.Runs[i].key()] = i
	}
	p.filterJobs(func(j *record.Job) bool {
		if j.State != record.Claimed || j.Holder != p.fleet.ReplicaID {
			return true
		}
		if j.AwaitingAdmission && p.dropIfExpired(j) {
			return false
		}
		if p.isHeld(j) || p.hasOutdatedAdmission(j) {
			p.releaseUnstarted(*j, j.Shards) // so that its runs do not occupy a mutex or a permit that they cannot use
			return false
		}
		j.Shards = p.updateClaim(j, unmatchedRuns)
		return len(j.Shards) > 0
	})
	var lateRuns []int
	for i := range p.task.Runs {
		run := &p.task.Runs[i]
		if _, unmatched := unmatchedRuns[run.key()]; unmatched && run.Result != nil && run.Result.Outcome != 0 {
			lateRuns = append(lateRuns, i)
		}
	}
	if len(lateRuns) > 0 {
		p.recordLateResults(lateRuns)
	}
	p.markNextQueuedJobDue()
}

// nextAttempts collects the shards of a claim that get another attempt, by cause.
type nextAttempts struct {
	afterFailure, afterStop, afterLostContact []int
	// These have saved a new checkpoint, which resets their count of crashes.
	advancedAndFailed, advancedAndInterrupted []int
}

// updateClaim handles the shards of j that have ended or are ready for admission, and returns the others.
// It removes j's runs from unmatchedRuns.
func (p *planner) updateClaim(j *record.Job, unmatchedRuns map[runKey]int) record.ShardSet {
	var inProgress, unstarted, readyRuns []int
	var next nextAttempts
	hasNextAttempt := false
	for shardIndex := range j.Shards.All() {
		key := runKey{j.FencingToken, shardIndex}
		runIndex, found := unmatchedRuns[key]
		delete(unmatchedRuns, key)
		if !found {
			if slices.Contains(p.task.UnstartedTokens, j.FencingToken) {
				unstarted = append(unstarted, shardIndex)
			} else {
				p.recordAttempt(j, newEntry(j, shardIndex, record.Interrupted, reasonResultLost))
			}
			continue
		}
		switch run := &p.task.Runs[runIndex]; {
		case run.Result == nil && j.AwaitingAdmission && run.HasStaleSettings && j.Ref() != run.Job.Ref():
			unstarted = append(unstarted, shardIndex) // a later tick has replaced it, and must not inherit its settings
		case run.Result == nil && run.ReadyForAdmission && j.CancelReasonFor(shardIndex) == "":
			readyRuns = append(readyRuns, runIndex)
		case run.Result == nil:
			inProgress, j.Stalled = append(inProgress, shardIndex), j.Stalled || run.Stalled
		case run.Result.Outcome == 0:
			unstarted = append(unstarted, shardIndex)
		default:
			e := p.task.NewResultEntry(runIndex)
			e.WillRetry = p.addNextAttempt(&next, j, run)
			hasNextAttempt = hasNextAttempt || e.WillRetry
			p.recordAttempt(j, e)
			p.recordOverrun(run)
		}
	}
	if len(readyRuns)+len(unstarted) > 0 {
		p.admitRuns(*j, readyRuns)
		p.releaseUnstarted(*j, record.NewShardSet(unstarted...))
	}
	if hasNextAttempt {
		p.scheduleNextAttempts(j, &next)
	}
	return record.NewShardSet(inProgress...)
}

func (p *planner) scheduleNextAttempts(j *record.Job, next *nextAttempts) {
	p.scheduleRetry(*j, record.NewShardSet(next.afterFailure...))
	p.scheduleRecovery(*j, record.NewShardSet(next.afterStop...), false)
	p.scheduleRecovery(*j, record.NewShardSet(next.afterLostContact...), true)
	p.scheduleRetry(withoutCrashes(*j), record.NewShardSet(next.advancedAndFailed...))
	p.scheduleResumption(*j, record.NewShardSet(next.advancedAndInterrupted...))
}

// addNextAttempt adds an ended run of j to next if it gets another attempt, and reports whether it does.
func (p *planner) addNextAttempt(next *nextAttempts, j *record.Job, run *Run) bool {
	switch result := run.Result; {
	case j.CancelReasonFor(run.ShardIndex) != "":
		return false
	case result.Retryable && p.canRetry(j) && p.hasNewCheckpoint(j, run.ShardIndex):
		next.advancedAndFailed = append(next.advancedAndFailed, run.ShardIndex)
	case result.Retryable && p.canRetry(j):
		next.afterFailure = append(next.afterFailure, run.ShardIndex)
	case (result.Stopped || result.LostContact) && p.hasNewCheckpoint(j, run.ShardIndex):
		next.advancedAndInterrupted = append(next.advancedAndInterrupted, run.ShardIndex)
	case result.Stopped && p.canResume(j, run.ShardIndex):
		next.afterStop = append(next.afterStop, run.ShardIndex)
	case result.LostContact && p.canRecoverFromCrash(j, run.ShardIndex):
		next.afterLostContact = append(next.afterLostContact, run.ShardIndex)
	default:
		return false
	}
	return true
}

// admitRuns makes the second claim for the runs of j that have acquired their mutex and permit.
func (p *planner) admitRuns(j record.Job, runIndexes []int) {
	if len(runIndexes) == 0 {
		return
	}
	shardIndexes := make([]int, len(runIndexes))
	for i, runIndex := range runIndexes {
		shardIndexes[i] = p.task.Runs[runIndex].ShardIndex
	}
	j.AwaitingAdmission, j.Shards = false, record.NewShardSet(shardIndexes...)
	p.addJob(j, record.Claimed)
	p.step.Admissions = append(p.step.Admissions, Admission{p.Jobs[len(p.Jobs)-1], runIndexes})
}

// recordOverrun keeps the busy period of an ended run if it overlapped the next tick.
func (p *planner) recordOverrun(run *Run) {
	period := run.getBusyPeriod(run.Result.Ended)
	if run.Job.TargetReplica == "" && !run.Job.Backfill && isOverlapped(period, p.NextTick, p.task.Settings) && period.Until > p.Overrun.Until {
		p.Overrun = period
	}
}
