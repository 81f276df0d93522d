package scheduler_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

func TestCountsTicksOfScheduleEditedDuringOutage(t *testing.T) {
	const oldDocument, newDocument = `jobs.settle: "0 0 * * * *"`, `jobs.settle: "0 45 * * * *"`
	withSecondTask := func() configOption {
		tasks := registry.New()
		tasks.MustAdd("settle", "jobs.settle", succeedImmediately)
		tasks.MustAdd("report", "jobs.report", succeedImmediately)
		return withTasks(tasks)
	}
	runFleetTestCases(t, map[string]func(*fleet){
		"same task set": func(f *fleet) { f.addReplica() },
		"new task set":  func(f *fleet) { f.addReplica(withSecondTask()) },
		"the replica that replaced the snapshot crashes before its first swap": func(f *fleet) {
			first := f.newReplica()
			startCtx, cancelStart := context.WithCancel(f.Context())
			var start sync.WaitGroup
			start.Go(func() { _ = first.Start(startCtx) })
			f.advanceTo(f.elapsed() + 100*ms) // after an outage, no swap is sent for half a lease
			f.disconnectReplicas(first)
			cancelStart()
			start.Wait()
			f.addReplica()
		},
	}, func(f *fleet, restart func(*fleet)) {
		f.tasks.MustAdd("settle", "jobs.settle", succeedImmediately)
		f.stopReplicas(f.startReplicas(1, oldDocument)...)
		f.source.publish(newDocument)
		f.advanceTo(5*time.Hour + 30*time.Minute)
		restart(f)
		f.advanceTo(f.elapsed() + 3*sec)

		history := f.getHistory("settle")
		if len(history) != 1 {
			f.Fatalf("history is %+v, expected one entry", history)
		}
		if e := history[0]; e.Outcome != scheduler.Missed || e.Count != 5 || strings.Contains(e.Reason, "lower bound") ||
			!e.Scheduled.Equal(f.timeAt(time.Hour)) || !e.Through.Equal(f.timeAt(5*time.Hour)) {
			f.Errorf("entry is %+v, expected 5 missed ticks from 01:00 through 05:00", e)
		}
	})
}
