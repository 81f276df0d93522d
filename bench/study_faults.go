package main

import (
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/fleetcron/fleetcron/scheduler"
)

// measureFailover kills or suspends one of three replicas 30 ms before a tick. The first two columns are
// for that tick, and the others are for the whole window.
func measureFailover(o *options) []*table {
	const faultLead, suspendDuration = 30 * time.Millisecond, 3 * time.Second
	t := newTable("Failover", "Every-second tasks",
		column{header: "Latest start of the next tick", format: formatMilliseconds},
		column{header: "Not started for that tick", format: formatCount[float64], useMax: true},
		lostColumn, repeatedColumn, movedColumn,
	)
	faults := []struct {
		name   string
		inject func(*replicaProcess)
	}{
		{"SIGKILL", (*replicaProcess).killProcess},
		{"SIGSTOP", func(p *replicaProcess) {
			panicOnError(p.cmd.Process.Signal(syscall.SIGSTOP))
			time.Sleep(suspendDuration)
			panicOnError(p.cmd.Process.Signal(syscall.SIGCONT))
		}},
	}
	for _, taskCount := range o.selectTaskCounts(1000, 10_000) {
		for _, fault := range faults {
			o.runScenario(newScenario(formatCount(taskCount)+", "+fault.name, taskCount), func(f *fleet) {
				var tick time.Time
				m := f.measureWindow(taskCount, func(windowStart time.Time) {
					tick = windowStart.Add((o.window / 2).Truncate(time.Second))
					time.Sleep(time.Until(tick.Add(-faultLead)))
					fault.inject(f.processes[1])
				})
				nextTick := countTicks(m.runs, tick, tick.Add(time.Second), taskCount)
				t.addRow(f.label, nextTick.computeLateness(1), float64(nextTick.lostCount),
					float64(m.lostCount), float64(m.repeatedCount), float64(m.countMovedTasks()))
			})
		}
	}
	return []*table{t}
}

// measureOverload starts with a light load, edits all tasks to run every 100 ms, which can exceed the machine's
// capacity, and then reverts the edit. One more task is daily, with its tick in the middle of the window.
func measureOverload(o *options) []*table {
	t := newTable("Overload", "Tasks, every 100 ms",
		column{header: "Ticks due per second", format: formatCount[float64]},
		column{header: "Runs started per second", format: formatCount[float64]},
		column{header: "Missed, in 20 histories", format: formatPercentage},
		column{header: "Health checks that report overload", format: formatPercentage},
		column{header: "Lateness of the daily task", format: formatMilliseconds, useMax: true},
		column{header: "Recovery time", format: formatMilliseconds},
		column{header: "Replicas that report overload afterwards", format: formatCount[float64], useMax: true},
		repeatedColumn,
	)
	for _, taskCount := range o.selectTaskCounts(10_000, 30_000, 100_000) {
		s := newScenario(formatCount(taskCount), taskCount+1)
		lightTaskCount, w := min(taskCount, 5000), o.newWorkload()
		s.formatTask = func(taskIndex int) string {
			if taskIndex >= lightTaskCount {
				return w.formatSettings(taskIndex, "-")
			}
			return w.formatDefaultTask(taskIndex)
		}
		o.runScenario(s, func(f *fleet) { t.addRow(s.label, runOverload(f, lightTaskCount)...) })
	}
	return []*table{t}
}

// runOverload returns one row. Under the light load, the first lightTaskCount tasks run every second.
func runOverload(f *fleet, lightTaskCount int) []float64 {
	const interval = 100 * time.Millisecond // the shortest that @every allows
	const rampUpDuration = 5 * time.Second  // for the edit to be applied and a backlog to form
	w, dailyTaskIndex := f.newWorkload(), f.TaskCount-1
	windowStart := f.warmUp().Add(rampUpDuration)
	windowEnd, dailyTick := windowStart.Add(f.window), windowStart.Add((f.window / 2).Truncate(time.Second))
	publishSchedules := func(formatTask func(taskIndex int) string) time.Time {
		return f.publishConfig(func(taskIndex int) string {
			if taskIndex == dailyTaskIndex {
				return w.formatSettings(taskIndex, w.formatDaily(taskIndex, dailyTick))
			}
			return formatTask(taskIndex)
		})
	}

	publishSchedules(func(taskIndex int) string { return w.formatSettings(taskIndex, fmt.Sprint("@every ", interval)) })
	time.Sleep(time.Until(windowStart))
	f.broadcastCommand(startCPUProfile)
	checkCount, overloadedCount := 0, 0
	for ; checkCount == 0 || time.Now().Before(windowEnd); time.Sleep(time.Second) {
		checkCount, overloadedCount = checkCount+len(f.processes), overloadedCount+f.countOverloadedReplicas()
	}
	f.broadcastCommand(stopCPUProfile)
	outcomeCounts, historyTickCount := f.processes[0].sendCommand(sampleHistories).OutcomeCounts, 0
	for _, count := range outcomeCounts {
		historyTickCount += count
	}

	revertedAt := publishSchedules(f.formatTask)
	time.Sleep(2*f.window + lateTickAllowance)
	stillOverloadedCount, observedUntil := f.countOverloadedReplicas(), time.Now()
	runs := f.stopAndReadRuns()

	startedCount, dailyLateness := 0, math.Inf(1)
	for _, run := range runs {
		if startTime := run.tick.Add(run.lateness); !startTime.Before(windowStart) && startTime.Before(windowEnd) {
			startedCount++
		}
		if run.taskIndex == dailyTaskIndex && run.tick.Equal(dailyTick) {
			dailyLateness = toMilliseconds(run.lateness)
		}
	}
	return []float64{
		float64(dailyTaskIndex) / interval.Seconds(),
		float64(startedCount) / f.window.Seconds(),
		float64(outcomeCounts[scheduler.Missed]) / float64(historyTickCount),
		float64(overloadedCount) / float64(checkCount),
		dailyLateness,
		computeRecoveryTime(runs, lightTaskCount, revertedAt, observedUntil),
		float64(stillOverloadedCount),
		float64(countTicks(runs, time.Time{}, observedUntil, 0).repeatedCount),
	}
}

func (f *fleet) countOverloadedReplicas() int {
	return len(slices.DeleteFunc(f.broadcastCommand(getStatus), func(s replicaStatus) bool { return !s.Overloaded }))
}

// computeRecoveryTime returns the milliseconds from revertedAt to the first whole second in which at least
// taskCount ticks ran, with a p99 lateness under 500 ms. It returns +Inf if there is none.
func computeRecoveryTime(runs []runStart, taskCount int, revertedAt, observedUntil time.Time) float64 {
	for second := revertedAt.Truncate(time.Second).Add(time.Second); second.Before(observedUntil); second = second.Add(time.Second) {
		if m := countTicks(runs, second, second.Add(time.Second), taskCount); m.lostCount == 0 && m.computeLateness(0.99) < 500 {
			return toMilliseconds(second.Sub(revertedAt))
		}
	}
	return math.Inf(1)
}
