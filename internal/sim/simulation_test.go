package sim

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	faultPhase       = 20 * time.Second
	observationPhase = 8 * time.Second // starts when the fleet must have recovered
	maxMessageDelay  = faultPhase
	historyLimit     = 1000 // more entries than one task can produce
)

// simulation is the fleet, Redis and config document of one seed. Only the driver, which is the goroutine that calls
// run, modifies it.
type simulation struct {
	*recorder
	t        *testing.T
	seed     uint64
	rng      *rand.Rand // used only by the driver
	idSource *seededReader

	lease, drain, retention time.Duration
	maxConcurrent           int
	scenario                scenario
	poolLimit, editCount    int
	hasLabels               bool
	mixedTaskSets           bool
	usesCheckpoints         bool
	taskSet, tasks          []string
	graph                   map[string]dependencySpec // by dependant; nil outside the scenario of dependencies
	receiver                *alertReceiver            // nil unless the replicas have a notifier

	redis           *database
	redisLoading    atomic.Bool
	redisDownUntil  instant
	temporaryOffset time.Duration

	document        document
	published       sourceUpdate
	sourceDownUntil instant

	triggerCount int
	pendingSteps []scheduledStep
	goroutines   sync.WaitGroup
	violations   []violation // found by the driver while the simulation runs
}

type scheduledStep struct {
	at  instant
	run func()
}

func newSimulation(t *testing.T, seed uint64, traceRedis bool) *simulation {
	rng := rand.New(rand.NewPCG(seed, 0))
	epoch := midnight.Add(-randomDuration(rng, 3*time.Second, faultPhase).Truncate(time.Second))
	skew := pickRarely(rng, 3, time.Hour, -time.Hour, 700*time.Millisecond, -3*time.Second)
	time.Sleep(time.Until(epoch.Add(skew)))
	sim := &simulation{
		t: t, seed: seed, rng: rng, idSource: installSeededReader(t),
		recorder: &recorder{
			startTime: time.Now(), epoch: epoch, traceRedis: traceRedis, clockPeriods: []clockPeriod{{span: span{0, never}}},
			specs: map[string][]*taskSpec{}, mutexExpiries: map[string][]instant{},
			history: map[string][]scheduler.Result{}, tickHistory: map[string][]scheduler.TickResult{},
		},
		lease:         pickOne(rng, time.Second, time.Second, 2*time.Second),
		drain:         pickOne(rng, 300*time.Millisecond, 2*time.Second, 0),
		retention:     pickRarely(rng, 8, scheduler.NoRetention),
		maxConcurrent: pickRarely(rng, 6, 1, 2),
		mixedTaskSets: pickRarely(rng, 4, true),
		taskSet:       []string{"a", "b", "c"}[:1+rng.IntN(3)],
		document:      document{},
	}
	if sim.tasks = slices.Clone(sim.taskSet); rng.IntN(3) == 0 {
		sim.taskSet, sim.tasks = append(sim.taskSet, wildcardTask), append(sim.tasks, wildcardTask+":x", wildcardTask+":y")
	}
	sim.scenario = sim.pickScenario()
	if sim.maybeUseDependencies(); sim.graph == nil {
		sim.applyPoolScenario()
		sim.enableCheckpoints()
	}
	sim.enableAlerts()
	sim.redis = newDatabase(sim.recorder, sim.lease, sim.retention == scheduler.NoRetention)
	sim.tracef("", "scenario %s, lease %v, drain %v, retention %v, MaxConcurrent %d; the replicas' clocks are %v ahead",
		sim.scenario.name, sim.lease, sim.drain, sim.retention, sim.maxConcurrent, skew)
	return sim
}

// run starts the fleet, runs the fault phase and the recovery phase, and shuts the fleet down.
func (sim *simulation) run() {
	identicalSpecs := sim.rng.IntN(4) == 0 // tasks with equal settings share cached decisions
	for i, task := range sim.tasks {
		s := newRandomSpec(task, sim.rng, sim.epoch)
		if sim.scenario.adjustSpec != nil {
			sim.scenario.adjustSpec(s)
		}
		if identicalSpecs && i > 0 {
			*s = *sim.document[sim.tasks[0]]
			s.task = task
		}
		sim.reviseSpec(s)
	}
	sim.publishDocument()
	for range pickOne(sim.rng, 1, 2, 2, 3, 3) {
		sim.scheduleStep(randomDuration(sim.rng, 0, time.Second), sim.addReplica)
	}
	sim.runFaultPhase()
	sim.runRecoveryPhase()
	sim.shutDown()
}

// scheduleStep schedules step for the driver, at the end of the fault phase at the latest.
func (sim *simulation) scheduleStep(when instant, step func()) {
	sim.pendingSteps = append(sim.pendingSteps, scheduledStep{min(when, faultPhase), step})
	slices.SortStableFunc(sim.pendingSteps, func(a, b scheduledStep) int { return cmp.Compare(a.at, b.at) })
}

// reviseSpec makes s its task's latest spec.
func (sim *simulation) reviseSpec(s *taskSpec) {
	sim.applyGraph(s)
	if s.mutex != "" {
		s.shards = min(s.shards, 2) // otherwise the demand for the mutex exceeds its throughput
	}
	sim.editCount++
	s.editNumber, s.poolLimit = sim.editCount, sim.poolLimit
	s.resolveContradictions()
	s.revision, s.published = len(sim.specs[s.task]), sim.now()
	sim.withLock(func() { sim.specs[s.task] = append(sim.specs[s.task], s) })
	sim.document[s.task] = s
	sim.tracef(s.task, "EDIT %s: %v", s.task, s)
}

func (sim *simulation) publishDocument() {
	sim.publishUpdate(sourceUpdate{document: maps.Clone(sim.document), text: sim.document.formatYAML(sim.tasks)})
}

func (sim *simulation) publishUpdate(r sourceUpdate) {
	sim.published = r
	for _, r := range sim.replicas {
		r.source.sendLatest()
	}
}

// filterReplicas returns the replicas that satisfy predicate.
func (sim *simulation) filterReplicas(predicate func(*replica) bool) (replicas []*replica) {
	sim.withLock(func() {
		replicas = slices.DeleteFunc(slices.Clone(sim.replicas), func(r *replica) bool { return !predicate(r) })
	})
	return replicas
}

func (r *replica) isAlive() bool { return r.lifetime.until == never }
func (r *replica) isServing() bool {
	return r.serving.from != never && r.serving.until == never && r.isAlive()
}

// runRecoveryPhase corrects invalid settings, resumes paused tasks, waits for the fleet to recover, observes it, and
// reads the history.
func (sim *simulation) runRecoveryPhase() {
	sim.tracef("", "THE FAULT PHASE ENDS")
	for _, task := range sim.tasks {
		if s := *sim.document[task]; s.invalidSetting != "" {
			s.invalidSetting = ""
			sim.reviseSpec(&s)
		}
	}
	sim.publishDocument()
	probe := sim.startReplica("pod", sim.taskSet)
	time.Sleep(requestTimeout + 2*sim.lease)
	paused := map[string]bool{}
	sim.withLock(func() {
		for _, o := range sim.actions {
			paused[o.task] = paused[o.task] || o.kind == actionPause
		}
	})
	for _, task := range slices.Sorted(maps.Keys(paused)) {
		if paused[task] {
			sim.performAction(probe, &action{kind: actionResume, task: task})
		}
	}
	time.Sleep(faultPhase + sim.recoveryTime() + sim.computeClockRewind() - sim.now())
	for limit := sim.now() + faultPhase; sim.isCatchingUp() && sim.now() < limit; {
		time.Sleep(time.Second)
	}
	sim.observedFrom = sim.now()
	time.Sleep(observationPhase)

	sim.checkFleetStatus(probe)
	sim.historyReadAt = sim.now()
	for _, task := range sim.tasks {
		if !sim.document[task].absent || getRegisteredName(task) == task {
			sim.readHistory(probe, task)
		}
	}
	sim.checkRunFields()
}

// readHistory reads all attempts and all whole ticks of task.
func (sim *simulation) readHistory(probe *replica, task string) {
	runs, runsErr := probe.scheduler.Runs(context.Background(), task)
	page, ticksErr := probe.scheduler.ListTicks(context.Background(), task, scheduler.HistoryQuery{Limit: historyLimit})
	if err := errors.Join(runsErr, ticksErr); err != nil || len(runs) == historyLimit || page.Next != "" {
		sim.violations = append(sim.violations, violation{"recovery", task, sim.now(), "the whole history cannot be read: " + formatError(err)})
	}
	sim.history[task] = slices.DeleteFunc(runs, func(r scheduler.Result) bool { return r.Marked }) // a mark is not an attempt
	sim.tickHistory[task] = page.Ticks
}

// isCatchingUp reports whether a delayed run, such as one that waited for a mutex, started in the last second.
func (sim *simulation) isCatchingUp() (late bool) {
	sim.withLock(func() {
		late = slices.ContainsFunc(sim.calls, func(c *call) bool {
			return c.from > sim.now()-time.Second && c.from+sim.redis.offset-sim.sinceEpoch(c.Scheduled) > maxJitter+time.Second/2
		})
	})
	return late
}

// recoveryTime bounds the effects of a fault: a Redis call times out, a lease expires, and then the grace of a run or
// its mutex passes.
func (sim *simulation) recoveryTime() time.Duration { return 3*sim.lease + maxGrace }

// requestTimeout is the timeout of an operator's action.
const requestTimeout = 2 * time.Second

// computeClockRewind returns how far Redis's clock is behind the latest time that it has shown, ignoring temporary
// offsets.
func (sim *simulation) computeClockRewind() (rewind time.Duration) {
	sim.withLock(func() {
		for _, c := range sim.clockPeriods {
			if !c.temporary {
				rewind = max(rewind, min(c.until, faultPhase)+c.offset-faultPhase-sim.redis.offset)
			}
		}
	})
	return rewind
}

// shutDown stops or crashes every replica, and checks the keys that remain in Redis.
func (sim *simulation) shutDown() {
	crash := sim.rng.IntN(5) == 0
	for _, r := range sim.filterReplicas((*replica).isAlive) {
		if time.Sleep(pickRarely(sim.rng, 2, randomDuration(sim.rng, 0, 10*time.Millisecond))); crash {
			sim.crashReplica(r)
		} else {
			sim.stopReplica(r)
		}
	}
	sim.goroutines.Wait()
	sim.checkRemainingKeys(!crash)
	sim.awaitAlerts()
	time.Sleep(2 * maxMessageDelay) // lets messages in transit arrive
	sim.redis.data.Close()
}

func formatError(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}
