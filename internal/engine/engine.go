package engine

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/executor"
	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
)

// Config describes an [Engine].
type Config struct {
	ReplicaID string
	Labels    string // the replica's, as canonical text
	Lease     time.Duration
	Logger    *slog.Logger
	Session   *lock.Session
	Executor  executor.Config
	Funcs     map[string]registry.Func // by registered name
	Reporter  Reporter
	Outage    *outage.Tracker // of reads and swaps

	// HistoryCapacity returns how many history entries each task keeps when there are taskCount of them.
	HistoryCapacity func(taskCount int) int
	// HistoryBytes returns the budget for the history of all those tasks together.
	HistoryBytes func(taskCount int) int
	// FindFormerSchedule is passed to the planner; see [plan.Fleet].
	FindFormerSchedule func(fingerprint uint64) cronexpr.Schedule
	// HeartbeatRequests is notified when the engine needs a new view.
	HeartbeatRequests wait.Signal
	// Draining is closed when the replica is to give up its tasks.
	Draining <-chan struct{}
}

// Engine schedules a replica's tasks. Its exported methods are safe for concurrent use; the others run
// on the goroutine of [Engine.Run].
type Engine struct {
	config   Config
	executor *executor.Executor[*runState]
	inbox    inbox

	fleet         fleetState
	historyBudget historyBudget
	tasks         map[string]*taskState
	fleetRecord   *taskState // holds the record with the fleet's pause, which the engine only ever restores
	graph         dependencyGraph

	timers   timerQueue
	queue    []*taskState // tasks to dispatch; an entry whose task has left the queued phase is skipped
	decision decisionInput
	prepared preparedClaims
	requests requestState

	runs      runTracker
	successes successBuffer
	reports   []Report

	lifecycle    lifecycle
	draining     drainingTasks
	unreadable   unreadableRecords
	overload     overloadDetector
	indexer      indexer
	nextDeadline atomic.Int64 // of the earliest timer, for other goroutines
	senders      sync.WaitGroup
}

// New returns an engine with no tasks. It does nothing until [Engine.Run].
func New(config Config) *Engine {
	e := &Engine{
		config: config, executor: executor.New[*runState](config.Executor), inbox: inbox{notEmpty: wait.NewSignal()},
		fleetRecord: &taskState{name: lock.FleetRecordName, config: &resolve.Task{}, removed: true},
		timers:      newTimerQueue(),
		requests:    requestState{inFlight: map[*batch]bool{}},
		runs:        runTracker{minGrace: wait.Forever},
		lifecycle:   newLifecycle(),
		unreadable:  unreadableRecords{byTask: map[string]error{}},
	}
	e.decision.EligibleReplicas = e.listEligibleReplicas
	e.fleet.planInput.FindFormerSchedule = config.FindFormerSchedule
	return e
}

// Run is the engine's loop. It returns when ctx has ended and its calls to Redis have returned.
func (e *Engine) Run(ctx context.Context) {
	timer := time.NewTimer(wait.Forever)
	defer timer.Stop()
	drainRequested := e.config.Draining
	for {
		select {
		case <-ctx.Done():
			e.reportUnstoredResults()
			e.executor.Close()
			e.senders.Wait()
			return
		case <-drainRequested:
			drainRequested = nil
		case <-e.fleet.evictionTimer:
			e.evictCachedRecords()
		case <-e.indexer.timer:
			e.indexer.beginUpdate()
		case <-e.inbox.notEmpty:
		case <-e.executor.HasEvents():
		case <-timer.C:
		}
		e.handleInputs()
		e.timers.expireTimers(e.fleet.clock.Now(), e.enqueueTask)
		e.releaseSuccesses()
		e.dispatchQueue(ctx)
		e.prepareClaims(ctx)
		e.publishStatus()
		e.maintainIndex(ctx)
		if timeout := e.computeIdleTimeout(); timeout > 0 {
			timer.Reset(timeout)
		} else {
			e.inbox.notEmpty.Notify() // see wait.ForChannel for why no timer may be due when it is set
		}
	}
}

func (e *Engine) handleInputs() {
	messages := e.inbox.takeMessages()
	// This precedes the messages: after the process was frozen, a new heartbeat would hide that a grace ran out.
	e.enforceGrace()
	if e.lifecycle.phase == active && wait.IsClosed(e.config.Draining) {
		e.beginDrain()
	}
	for _, event := range e.executor.TakeEvents() {
		e.handleRunEvent(event)
	}
	for _, message := range messages {
		e.handleMessage(message)
	}
}

// computeIdleTimeout returns how long the loop may sleep if no input arrives.
func (e *Engine) computeIdleTimeout() time.Duration {
	timeout := min(e.computeSuccessDelay(), e.computePreparationDelay())
	if next := e.timers.peekEarliest(); next != nil {
		timeout = min(timeout, next.deadline.Sub(e.fleet.clock.Now()))
	}
	if e.runs.minGrace != wait.Forever {
		timeout = min(timeout, e.runs.minGrace-time.Since(e.fleet.lastContact))
	}
	return timeout
}

// NextDeadline returns when the engine next has work to do, or zero if it has none planned.
func (e *Engine) NextDeadline() record.Time { return record.Time(e.nextDeadline.Load()) }

// isIdle reports whether no call to Redis is in flight or waiting to be sent.
func (e *Engine) isIdle() bool { return len(e.queue) == 0 && len(e.requests.inFlight) == 0 }
