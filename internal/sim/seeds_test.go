package sim

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	seedCount  = flag.Int("seeds", 50, "number of seeds to run")
	firstSeed  = flag.Int("first", 1, "first seed to run")
	onlySeed   = flag.Int("seed", 0, "run only this seed, and show its whole trace")
	traceRedis = flag.Bool("wire", false, "put the calls to Redis in the trace")
	omitTraces = flag.Bool("brief", false, "show no traces")
)

// seedsPerProcess is the number of seeds that one test process runs.
const seedsPerProcess = 25

func TestSimulation(t *testing.T) { //nolint:tparallel // the seeds of one process share crypto/rand.Reader
	if *onlyScenario != "" && !slices.Contains(allScenarios, *onlyScenario) {
		t.Fatalf("-scenario is %q, expected one of %q", *onlyScenario, allScenarios)
	}
	if *onlySeed != 0 {
		*firstSeed, *seedCount = *onlySeed, 1
	}
	if *seedCount <= seedsPerProcess {
		tuneRuntime(t)
		for n := *firstSeed; n < *firstSeed+*seedCount; n++ {
			t.Run(fmt.Sprint("seed=", n), func(t *testing.T) { runSeed(t, n) })
		}
		return
	}
	// A seed replaces the global crypto/rand.Reader, so seeds can run in parallel only in separate processes.
	for n := *firstSeed; n < *firstSeed+*seedCount; n += seedsPerProcess {
		size := min(seedsPerProcess, *firstSeed+*seedCount-n)
		t.Run(fmt.Sprintf("%d-%d", n, n+size-1), func(t *testing.T) {
			t.Parallel()
			runSeedsInSubprocess(t, n, size)
		})
	}
}

// passingOutput matches the output of go test -v for passing seeds. The RUN line of a seed that panics is not matched.
var passingOutput = regexp.MustCompile(`(?m)^(=== RUN .*\n)+(=== RUN )|^\s*--- PASS.*\n`)

func runSeedsInSubprocess(t *testing.T, first, size int) {
	cmd := exec.CommandContext(t.Context(), must(os.Executable()), "-test.run=^TestSimulation$", "-test.v", "-test.timeout=30m",
		"-first", strconv.Itoa(first), "-seeds", strconv.Itoa(size), fmt.Sprint("-brief=", *omitTraces), "-scenario="+*onlyScenario,
		fmt.Sprint("-alerts=", *alwaysAlerts), fmt.Sprint("-checkpoints=", *alwaysCheckpoints))
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, passingOutput.ReplaceAll(output, []byte("$2")))
	}
}

func runSeed(t *testing.T, n int) {
	var c *checker
	synctest.Test(t, func(t *testing.T) {
		sim := newSimulation(t, uint64(n), *traceRedis)
		sim.run()
		c = checkSimulation(sim)
	})
	if *onlySeed != 0 {
		t.Logf("the trace, in seconds:\n%schecks per invariant: %v", c.formatTrace(never, func(string) bool { return true }), c.checkCounts)
	}
	if len(c.found) == 0 {
		return
	}
	var report strings.Builder
	listed := map[string]int{}
	for _, v := range c.found {
		if listed[v.invariant]++; listed[v.invariant] <= 3 {
			fmt.Fprintf(&report, "seed %d violates [%s]: %s\n", n, v.invariant, v.message)
		}
	}
	if v := c.found[0]; *onlySeed == 0 && !*omitTraces {
		fmt.Fprintf(&report, "to reproduce: go test ./internal/sim -seed %d\n", n)
		report.WriteString(c.formatTrace(v.at+time.Second, func(task string) bool {
			return task == v.task || v.invariant == "mutex" || v.invariant == "pool-limit" || c.graph != nil
		}))
	}
	t.Errorf("%d invariant violations\n%s", len(c.found), &report)
}
