package sim

import (
	"flag"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
)

// A scenario biases a seed towards the conditions of some invariants. Uniformly random settings and steps rarely
// produce, for example, four deploys during one tick.
type scenario struct {
	name           string
	steps          []func()        // the kinds of step that the fault phase always uses
	maxOtherKinds  int             // how many random kinds it may add
	adjustSpec     func(*taskSpec) // applied to the first revision of each task; may be nil
	failurePercent int             // of calls
	longRunPercent int             // of calls
	minLongRun     time.Duration
	renamesTasks   bool // some replicas register the tasks under new names
}

var (
	// randomScenarios are drawn at random. The other scenarios are selected by the seed's number.
	randomScenarios = []string{"pauses", "triggers", "outcomes", "partitions", "data-loss", "deploys"}
	allScenarios    = append([]string{"unbiased", "staging", "schedules", "downtime", "pools", "dependencies"}, randomScenarios...)

	onlyScenario = flag.String("scenario", "", "use this scenario for every seed: "+strings.Join(allScenarios, ", "))
)

// usesScenario reports whether -scenario selects name or, without that flag, returns isDefault.
func usesScenario(name string, isDefault bool) bool {
	return *onlyScenario == name || *onlyScenario == "" && isDefault
}

// pickScenario returns the unbiased scenario for 40% of the seeds.
func (sim *simulation) pickScenario() scenario {
	rng := sim.rng
	s := scenario{name: "unbiased", maxOtherKinds: 7, failurePercent: 20, longRunPercent: pickOne(rng, 0, 10, 30, 60), minLongRun: time.Second}
	if usesScenario("staging", sim.seed%stagingSeedInterval == 0) {
		return sim.newStagingScenario(s)
	}
	if usesScenario("schedules", sim.seed%scheduleKindsSeedInterval == 0) {
		return sim.newScheduleKindsScenario(s)
	}
	if usesScenario("downtime", sim.seed%downtimeSeedInterval == 0) {
		return sim.newDowntimeScenario(s)
	}
	if usesScenario("unbiased", rng.IntN(5) < 2) {
		return s
	}
	s.maxOtherKinds = 2
	if s.name = pickOne(rng, randomScenarios...); slices.Contains(randomScenarios, *onlyScenario) {
		s.name = *onlyScenario
	}
	switch s.name {
	case "pauses":
		s.failurePercent, s.longRunPercent = 60, pickOne(rng, 0, 10, 30)
		s.steps = []func(){sim.pauseTask, sim.pauseTask, sim.pauseTask, sim.triggerTask, sim.retryTick, sim.replaceBusyReplica}
		s.adjustSpec = func(spec *taskSpec) {
			spec.retries, spec.backoff, spec.recovers = 2, pickOne(rng, 400*time.Millisecond, time.Second), rng.IntN(2) == 0
		}
	case "triggers":
		s.longRunPercent = pickOne(rng, 10, 30)
		s.steps = []func(){sim.triggerRepeatedly, sim.triggerTask}
	case "outcomes":
		s.failurePercent, s.longRunPercent = 30, pickOne(rng, 0, 10)
		s.steps = []func(){sim.retryTick, sim.retryTick, sim.retryTick, sim.markTick, sim.triggerTask}
		s.adjustSpec = func(spec *taskSpec) {
			spec.shards = pickOne(rng, 1, 1, 2, 3, 5)
			spec.broadcast = spec.shards == 1 && rng.IntN(3) > 0
		}
	case "partitions":
		s.longRunPercent, s.minLongRun = 60, maxGrace
		s.steps = []func(){sim.partitionNetwork, sim.partitionNetwork, sim.addReplica}
	case "data-loss":
		s.steps = []func(){sim.injectDataLoss, sim.injectDataLoss, sim.triggerTask}
	case "deploys":
		s.longRunPercent, s.minLongRun = 100, maxRunDuration
		s.steps = []func(){sim.replaceBusyReplica, sim.replaceBusyReplica, sim.replaceBusyReplica, sim.replaceBusyReplica}
		s.adjustSpec = func(spec *taskSpec) {
			spec.recovers, spec.broadcast, spec.timeout = true, false, 0
			spec.overlap = pickOne(rng, config.OverlapSkip, config.OverlapQueue)
		}
		sim.drain = 300 * time.Millisecond
	}
	return s
}
