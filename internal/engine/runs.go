package engine

import (
	"sync/atomic"
	"time"

	"github.com/fleetcron/fleetcron/internal/executor"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
)

// execution is the executor's side of a run.
type execution = executor.Run[*runState]

// runState is the engine's side of a run.
type runState struct {
	plan.Run     // the planner's input
	task         *taskState
	execution    execution
	resultInStep bool // the task's latest step includes this run's result
}

// runTracker aggregates the runs of all tasks.
type runTracker struct {
	unfinishedCount atomic.Int64
	minGrace        time.Duration // a lower bound of the grace of every unfinished, uncancelled run
}

// UnfinishedRunCount returns the number of runs whose function has not been seen to return.
func (e *Engine) UnfinishedRunCount() int { return int(e.runs.unfinishedCount.Load()) }

// createRuns returns a run for each shard of each job that the step starts. It has no other effect.
func (p *proposal) createRuns() (runs []*execution) {
	for i := range p.step.Start {
		job := &p.step.Start[i]
		for shardIndex := range job.Shards.All() {
			run := &runState{Run: plan.Run{Job: job, ShardIndex: shardIndex}, task: p.task}
			run.execution = execution{Handle: run, Task: p.config, Func: p.task.function, Job: job, ShardIndex: shardIndex}
			run.execution.LastSuccessfulTick = p.step.Record.LastSuccessfulTick
			run.execution.HasCheckpoint = p.step.Record.RunData.HasCheckpoint(job, shardIndex)
			runs = append(runs, &run.execution)
		}
	}
	return runs
}

// trackRuns adds the runs of a stored step to their task, and appends them to started.
func (e *Engine) trackRuns(started []*execution, p *proposal, now record.Time) []*execution {
	if p.runs == nil {
		p.runs = p.createRuns()
	}
	for _, execution := range p.runs {
		run := execution.Handle
		run.Since, e.runs.minGrace = now, min(e.runs.minGrace, run.Job.Grace)
		p.task.runs = append(p.task.runs, run)
	}
	return append(started, p.runs...)
}

func (e *Engine) startRuns(started []*execution) {
	if len(started) > 0 {
		e.runs.unfinishedCount.Add(int64(len(started)))
		e.successes.countStarts(len(started))
		e.executor.StartRuns(started)
	}
}

// confirmAdmission lets runs that awaited admission call their function, under their new claim.
func (t *taskState) confirmAdmission(admission *plan.Admission, lastSuccessfulTick, now record.Time) {
	for _, i := range admission.RunIndexes {
		run := t.runs[i]
		run.Job, run.Since, run.ReadyForAdmission, run.Reported = &admission.Job, now, false, false
		run.execution.ConfirmAdmission(run.Job, lastSuccessfulTick)
	}
}

func (e *Engine) handleRunEvent(event executor.Event[*runState]) {
	run := event.Handle
	if run.Result != nil {
		return // it finished before it could count as stalled
	}
	switch event.Kind {
	case executor.Ready:
		run.ReadyForAdmission = true
	case executor.Stalled:
		run.Stalled = true
	case executor.RegistrationRequested:
		run.Registration = run.execution.PendingRegistration()
	case executor.Finished:
		run.Result = &run.execution.Result
		if e.runs.unfinishedCount.Add(-1) == 0 {
			e.runs.minGrace = wait.Forever
		}
		if e.bufferSuccess(run) {
			return
		}
	}
	e.enqueueTask(run.task)
}

// selectRuns appends the task's runs for the planner, and marks those whose result goes into the next step.
// Results that would make that step too large for one call are shown as unfinished, and hasMore is set.
func (t *taskState) selectRuns(runs []plan.Run) (selected []plan.Run, hasMore bool) {
	const entryBytes = 100 // an estimate, without the error text
	bytesLeft := maxBatchBytes / 2
	for _, run := range t.runs {
		input := run.Run
		input.HasStaleSettings = run.execution.Task != t.config
		if run.resultInStep = run.Result != nil && bytesLeft > 0; run.resultInStep {
			bytesLeft -= entryBytes + len(run.Result.Error) + run.Result.Output.ByteCount()
		} else if run.Result != nil {
			input.Result, input.ReadyForAdmission, hasMore = nil, false, true
		}
		runs = append(runs, input)
	}
	return runs, hasMore
}

// applyCancellations cancels the runs whose claim the record has cancelled, withdrawn or reclaimed.
func (t *taskState) applyCancellations() {
	for _, run := range t.runs {
		if run.Result != nil {
			continue
		}
		switch job := t.record.FindClaim(run.Job); {
		case run.Job.AwaitingAdmission && !job.HasShard(run.ShardIndex):
			run.execution.Cancel(executor.ErrClaimWithdrawn)
		case job == nil && t.record.IsReclaimed(run.Job.FencingToken):
			run.execution.Cancel(executor.ErrLostContact)
		case job == nil:
		case job.CancelReasonFor(run.ShardIndex) == record.CancelledByOperator:
			run.execution.Cancel(executor.ErrCancelled)
		case job.CancelReasonFor(run.ShardIndex) == record.ReplacedByLaterRun:
			run.execution.Cancel(executor.ErrReplaced)
		}
	}
}

// enforceGrace cancels each run whose grace has passed without contact with Redis. The fleet reclaims
// the run's job one lease later, so the two never overlap.
func (e *Engine) enforceGrace() {
	timeWithoutContact := time.Since(e.fleet.lastContact)
	if e.runs.minGrace == wait.Forever || timeWithoutContact < e.runs.minGrace {
		return
	}
	e.runs.minGrace = wait.Forever
	for run := range e.iterateUnfinishedRuns {
		if run.Job.Grace <= timeWithoutContact {
			run.execution.Cancel(executor.ErrLostContact) // the grace has run out
		} else {
			e.runs.minGrace = min(e.runs.minGrace, run.Job.Grace)
		}
	}
}

func (e *Engine) iterateUnfinishedRuns(yield func(*runState) bool) {
	for _, t := range e.tasks {
		for _, run := range t.runs {
			if run.Result == nil && !yield(run) {
				return
			}
		}
	}
}
