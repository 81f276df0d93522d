package main

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	warmUpDuration = 5 * time.Second

	// lateTickAllowance is how long after the window a tick may start and not be counted as lost.
	lateTickAllowance = 2 * time.Second

	// samplingLead is how long before a tick the CPU times are read, when the replicas are least busy.
	samplingLead = 50 * time.Millisecond
)

// A measurement describes the ticks in a window, as the task functions recorded them.
type measurement struct {
	runs                     []runStart // the first run of each tick, sorted by lateness
	repeatedCount, lostCount int
	replicaCPU, redisCPU     time.Duration
}

// warmUp waits until just before a whole second, at which it is time to measure, and returns that second.
// The simulated failures end one tick earlier.
func (f *fleet) warmUp() (windowStart time.Time) {
	time.Sleep(warmUpDuration - time.Second)
	f.broadcastCommand(endWarmUp)
	windowStart = time.Now().Add(2 * time.Second).Truncate(time.Second)
	time.Sleep(time.Until(windowStart.Add(-samplingLead)))
	return windowStart
}

// measureWindow measures a window in which ticksPerSecond ticks are due each second, and then stops the
// replicas. It calls action, unless that is nil, just before the window starts.
func (f *fleet) measureWindow(ticksPerSecond int, action func(windowStart time.Time)) measurement {
	windowStart := f.warmUp()
	windowEnd := windowStart.Add(f.window)
	f.broadcastCommand(startCPUProfile)
	replicaCPUBefore, redisCPUBefore := f.readCPUTimes()
	if action != nil {
		action(windowStart)
	}
	time.Sleep(time.Until(windowEnd.Add(-samplingLead)))
	replicaCPU, redisCPU := f.readCPUTimes()
	f.broadcastCommand(stopCPUProfile)
	time.Sleep(lateTickAllowance)

	m := countTicks(f.stopAndReadRuns(), windowStart, windowEnd, ticksPerSecond)
	m.replicaCPU, m.redisCPU = replicaCPU-replicaCPUBefore, redisCPU-redisCPUBefore
	return m
}

// countTicks measures the runs whose tick is in [windowStart, windowEnd).
func countTicks(runs []runStart, windowStart, windowEnd time.Time, ticksPerSecond int) measurement {
	type tickKey struct{ taskIndex, unixNanoseconds int64 }
	var m measurement
	started := map[tickKey]bool{}
	for _, run := range runs {
		if !run.tick.Before(windowStart) && run.tick.Before(windowEnd) {
			m.runs = append(m.runs, run)
		}
	}
	slices.SortFunc(m.runs, func(a, b runStart) int { return cmp.Compare(a.lateness, b.lateness) })
	runCount := len(m.runs)
	m.runs = slices.DeleteFunc(m.runs, func(run runStart) bool {
		key := tickKey{int64(run.taskIndex), run.tick.UnixNano()}
		isRepeat := started[key]
		started[key] = true
		return isRepeat
	})
	m.repeatedCount = runCount - len(m.runs)
	m.lostCount = ticksPerSecond*int(windowEnd.Sub(windowStart)/time.Second) - len(m.runs)
	return m
}

// computeLateness returns a quantile of the start lateness in milliseconds, or +Inf if nothing started.
func (m measurement) computeLateness(quantile float64) float64 {
	if len(m.runs) == 0 {
		return math.Inf(1)
	}
	return toMilliseconds(m.runs[min(int(quantile*float64(len(m.runs))), len(m.runs)-1)].lateness)
}

// normalizeCPU returns cpuTime in milliseconds per 10,000 runs.
func (m measurement) normalizeCPU(cpuTime time.Duration) float64 {
	return toMilliseconds(cpuTime) * 10_000 / float64(len(m.runs))
}

func (m measurement) computeTotalCPU() float64 { return m.normalizeCPU(m.replicaCPU + m.redisCPU) }

// countMovedTasks returns the number of tasks that ran on more than one replica.
func (m measurement) countMovedTasks() int {
	firstReplicas, moved := map[int]int{}, map[int]bool{}
	for _, run := range m.runs {
		if replicaIndex, ok := firstReplicas[run.taskIndex]; !ok {
			firstReplicas[run.taskIndex] = run.replicaIndex
		} else if replicaIndex != run.replicaIndex {
			moved[run.taskIndex] = true
		}
	}
	return len(moved)
}

var (
	p99Column      = column{header: "p99 lateness", format: formatMilliseconds}
	totalCPUColumn = column{header: "CPU per 10,000 runs", format: formatMilliseconds}
	lostColumn     = column{header: "Lost", format: formatCount[float64], useMax: true}
	repeatedColumn = column{header: "Repeated", format: formatCount[float64], useMax: true}
	movedColumn    = column{header: "Tasks moved", format: formatCount[float64]}
)

// newMeasurementTable returns a table whose first columns are those of [measurement.listValues].
func newMeasurementTable(title, labelHeader string, extraColumns ...column) *table {
	return newTable(title, labelHeader, append([]column{
		{header: "p50 lateness", format: formatMilliseconds},
		p99Column,
		totalCPUColumn,
		{header: "Replicas' CPU", format: formatMilliseconds},
		{header: "Redis's CPU", format: formatMilliseconds},
		lostColumn,
		repeatedColumn,
	}, extraColumns...)...)
}

func (m measurement) listValues(extraValues ...float64) []float64 {
	return append([]float64{
		m.computeLateness(0.5), m.computeLateness(0.99),
		m.computeTotalCPU(), m.normalizeCPU(m.replicaCPU), m.normalizeCPU(m.redisCPU),
		float64(m.lostCount), float64(m.repeatedCount),
	}, extraValues...)
}
