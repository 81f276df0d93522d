package engine

import (
	"cmp"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/registry"
)

// taskPhase is a task's position in the claim loop. Only the three functions below change it.
//
//	phase          enqueueTask     beginRequest   endRequest
//	idle           queued          inFlight
//	queued                         inFlight
//	inFlight       inFlightDirty                  idle
//	inFlightDirty                                 idle, and the caller is told to queue it
type taskPhase uint8

const (
	idle          taskPhase = iota // nothing to do until its timer expires or an input concerns it
	queued                         // in Engine.queue, waiting for capacity to call Redis
	inFlight                       // a read or a swap of its record has been sent
	inFlightDirty                  // in flight, and an input has arrived since, which needs another decision
)

// enqueueTask schedules a decision about the task.
func (e *Engine) enqueueTask(t *taskState) {
	e.indexer.markDirty(t)
	switch t.phase {
	case idle:
		t.phase, e.queue = queued, append(e.queue, t)
	case inFlight:
		t.phase = inFlightDirty
	case queued, inFlightDirty:
	}
}

// beginRequest marks the task as taken from the queue. Every call is followed by one of endRequest.
func (t *taskState) beginRequest() { t.phase = inFlight }

// endRequest marks the task's request as answered, and reports whether input arrived in the meantime.
func (t *taskState) endRequest() (dirty bool) {
	dirty, t.phase = t.phase == inFlightDirty, idle
	return dirty
}

// cacheState says how far a task's cached record can be trusted.
type cacheState uint8

const (
	cacheCurrent  cacheState = iota // good enough to decide on: if it is out of date, the swap is refused
	cacheStale                      // known to be out of date, so it is read before the next decision
	cacheExpiring                   // of a task that this replica has no work for; see evictCachedRecords
)

// enqueueRead schedules a read of the task's record, and a decision after it.
func (e *Engine) enqueueRead(t *taskState) {
	t.cache = cacheStale
	e.enqueueTask(t)
}

// taskState is all that the engine knows about one task.
type taskState struct {
	name             string
	config           *resolve.Task // the latest, which is kept after the task is removed
	function         registry.Func
	scheduleVersions *[]plan.ScheduleVersion // shared by tasks with the same sequence of schedules
	lastNotOwnerAt   record.Time             // when this replica last saw another as the owner

	record      *record.Record      // as last read or written; nil if it never was
	retained    *plan.RetainedState // what to restore after Redis lost data
	unconfirmed *unconfirmedWrite
	runs        []*runState // in progress, or finished with a result that is not yet stored

	timer         *timer
	timerIndex    int32 // in timer.tasks
	creationIndex int32 // tasks lie in memory in about this order

	phase   taskPhase
	cache   cacheState
	removed bool // it has left the config, and stays only until its runs and jobs are accounted for
	isOwner bool
	index   indexStatus

	hasLabelHistory bool // it has or had labels, so a replica with other settings may have owned it too
	needsHandover   bool // see plan.Task.NeedsHandover
}

// settings returns the settings in force, or nil if the task has none.
func (t *taskState) settings() *config.Settings {
	if t.removed {
		return nil
	}
	return t.config.Settings
}

// isDistributed reports whether replicas other than the owner run the task.
func (t *taskState) isDistributed() bool {
	settings := t.settings()
	return settings != nil && (settings.Shards > 1 || settings.Broadcast)
}

// hasLocalWork reports whether this replica may have anything to do for the task.
func (t *taskState) hasLocalWork() bool {
	return t.isOwner || len(t.runs) > 0 || t.unconfirmed != nil || t.retained != nil || t.isDistributed() || t.needsHandover || t.hasDependants()
}

// unconfirmedWrite describes swaps that started no run although Redis may have stored them: the reply was
// lost, came too late, or was a refusal, which a resent call also gets from its own first attempt.
type unconfirmedWrite struct {
	step          *plan.Step    // the latest
	fencingTokens []record.Time // of the claims in those swaps; the planner makes them claimable again
}

// maxUnconfirmedTokens bounds fencingTokens. Only claims that a long-delayed call could still store matter.
const maxUnconfirmedTokens = 4 * plan.MaxJobs

// markUnconfirmed records that none of the step's runs started, whether or not Redis stored the step.
func (t *taskState) markUnconfirmed(step *plan.Step) {
	write := cmp.Or(t.unconfirmed, &unconfirmedWrite{})
	tokens := write.fencingTokens
	for i := range step.Start {
		tokens = append(tokens, step.Start[i].FencingToken)
	}
	for i := range step.Admissions {
		tokens = append(tokens, step.Admissions[i].Job.FencingToken)
	}
	write.step, write.fencingTokens = step, tokens[max(0, len(tokens)-maxUnconfirmedTokens):]
	t.unconfirmed = write
}
