package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

var errBankOffline = errors.New("the bank is offline")

func fail(context.Context, registry.Run) error { return errBankOffline }

func failShardTwoOnce(_ context.Context, run registry.Run) error {
	if run.Shard == 2 && run.Attempt == 1 {
		return errBankOffline
	}
	return nil
}

func parseParams(text string) (params config.Params) {
	if err := json.Unmarshal([]byte(text), &params); err != nil {
		panic(err)
	}
	return params
}

func newTickRef(result client.Result) client.TickRef {
	return client.TickRef{Scheduled: result.Scheduled, Trigger: result.Trigger}
}

func (f *fleet) waitForLastOutcome(name string, expected client.Outcome) client.TaskDetail {
	f.Helper()
	var task client.TaskDetail
	f.waitUntil("the last tick of "+name+" is "+string(expected), func() bool {
		task = f.readTask(name)
		return task.Last != nil && task.Last.Outcome == expected
	})
	return task
}

// formatTicks returns the trigger, the outcome and the number of entries of each tick in page.
func formatTicks(page client.TickPage) string {
	return joinFormatted(page.Ticks, func(tick client.TickResult) string {
		return fmt.Sprint(tick.Trigger, " ", tick.Outcome, " ", len(tick.Runs))
	})
}

func TestOneFailedShardFailsWholeTick(t *testing.T) {
	f := newFleet(t, "jobs: {report: '-', settle: {shards: 4}}")
	funcs := taskFuncs{"report": succeed, "settle": failShardTwoOnce}
	f.startReplica(funcs)
	f.startReplica(funcs)
	last := f.runTrigger("settle", client.Trigger{})
	for range 3 {
		f.runTrigger("report", client.Trigger{})
	}

	assertEqual(f, "last tick", fmt.Sprint(last.Outcome, " ", last.Error, " ", *last.Counts), "failed the bank is offline {4 3 1 [2] []}")
	task := f.readTask("settle")
	assertEqual(f, "task", fmt.Sprint(task.Recent, task.Failing, task.ConsecutiveFailures, task.LastSuccess.IsZero()), "[failed] true 1 true")
	assertEqual(f, "failing tasks", f.formatTasks(client.Query{Failing: true, Limit: 1}), "settle manual")
	assertEqual(f, "failing count", must(f.client.Summary(t.Context())).Failing, 1)
	assertEqual(f, "history entries", len(must(f.client.Runs(t.Context(), "settle"))), 4)

	f.waitUntil("the tick's event is delivered", func() bool { return len(f.listEvents(scheduler.TickEnded, "settle")) > 0 })
	assertEqual(f, "tick events", joinFormatted(f.listEvents(scheduler.TickEnded, "settle"), func(event scheduler.Event) string {
		return fmt.Sprint(event.Tick.Outcome, event.Tick.Counts.FailedShards)
	}), "failed[2]")
}

func TestRetryRunsOnlyFailedShardWithSameIDAndParams(t *testing.T) {
	f := newFleet(t, "jobs.settle: {shards: 4}")
	f.startReplica(taskFuncs{"settle": failShardTwoOnce})
	params := parseParams(`{"bank": "north"}`)
	must(f.client.Trigger(client.WithOperator(t.Context(), client.Operator{User: "on-call"}), "settle", client.Trigger{ID: "t1", Params: params}))
	failed := *f.waitForLastOutcome("settle", client.Failed).Last
	assertEqual(f, "retryable", must(f.client.ListTicks(t.Context(), "settle", client.HistoryQuery{})).Ticks[0].Retryable, true)

	assertEqual(f, "retried runs", must(f.client.Retry(t.Context(), "settle", client.TickRef{Scheduled: failed.Scheduled})), 1)
	task := f.waitForLastOutcome("settle", client.Succeeded)
	assertEqual(f, "task", fmt.Sprint(task.Recent, task.Failing, task.LastSuccess.IsZero()), "[succeeded] false false")

	runs := f.listRuns("settle")
	assertEqual(f, "calls", len(runs), 5)
	for _, first := range runs[:4] {
		if retry := runs[4]; first.Shard == 2 {
			assertEqual(f, "ID", retry.ID, first.ID)
			assertEqual(f, "params", retry.Params, params)
			assertEqual(f, "attempt and fence are higher", retry.Attempt > first.Attempt && retry.Fence > first.Fence, true)
		}
	}
	page := must(f.client.ListTicks(t.Context(), "settle", client.HistoryQuery{}))
	tick := page.Ticks[0]
	assertEqual(f, "ticks", formatTicks(page), "t1 succeeded 5")
	assertEqual(f, "tick", fmt.Sprint(tick.TriggeredBy, " ", tick.Params, " ", tick.PreviousOutcome, " ", tick.Retryable), `on-call {"bank":"north"} failed false`)
	f.assertError(extractError(f.client.Retry(t.Context(), "settle", newTickRef(failed))), client.ErrUnknownRun, "settle")
}

func TestRetryRunsSkippedTick(t *testing.T) {
	f := newFleet(t, "jobs.report: '* * * * * *'")
	f.startReplica(taskFuncs{"report": succeed})
	f.requireNoError(f.client.Pause(t.Context(), "report", client.Pause{}))
	skipped := *f.waitForLastOutcome("report", client.Skipped).Last
	runsBefore := len(f.listRuns("report"))

	must(f.client.Retry(t.Context(), "report", newTickRef(skipped)))
	f.waitUntil("the tick has succeeded", func() bool {
		query := client.HistoryQuery{Outcome: client.Succeeded, From: skipped.Scheduled, To: skipped.Scheduled}
		return len(must(f.client.ListTicks(t.Context(), "report", query)).Ticks) == 1
	})
	assertEqual(f, "retried run", joinFormatted(f.listRuns("report")[runsBefore:], func(run registry.Run) string { return run.ID }), skipped.ID)
}

func TestRetryRejectsAmbiguousOrUnfinishedTick(t *testing.T) {
	f := newFleet(t, "jobs: {settle: '-', sync: '-'}")
	f.startReplica(taskFuncs{"settle": fail, "sync": blockUntilCancelled})
	tick := client.TickRef{Scheduled: time.Now().Add(-time.Hour).Truncate(time.Second)}
	f.runTrigger("settle", client.Trigger{ID: "t1", Scheduled: tick.Scheduled})
	f.runTrigger("settle", client.Trigger{ID: "t2", Scheduled: tick.Scheduled})
	must(f.client.Trigger(t.Context(), "sync", client.Trigger{Scheduled: tick.Scheduled}))

	f.assertError(extractError(f.client.Retry(t.Context(), "settle", tick)), client.ErrConflict, "t1", "t2")
	f.assertError(extractError(f.client.Retry(t.Context(), "sync", tick)), client.ErrConflict, "running")
	f.assertError(extractError(f.client.Retry(t.Context(), "settle", client.TickRef{})), client.ErrBadRequest, "scheduled")
}

func TestMarkSucceededShowsAsOperatorDecision(t *testing.T) {
	f := newFleet(t, "jobs.settle: '-'")
	f.startReplica(taskFuncs{"settle": fail})
	tick := newTickRef(f.runTrigger("settle", client.Trigger{}))
	ctx := client.WithOperator(t.Context(), client.Operator{User: "on-call"})
	f.assertError(f.client.MarkSucceeded(ctx, "settle", tick, " "), client.ErrBadRequest, "reason")

	f.requireNoError(f.client.MarkSucceeded(ctx, "settle", tick, "settled by hand"))
	task := f.readTask("settle")
	assertEqual(f, "last tick", fmt.Sprintln(task.Last.Outcome, task.Last.Marked, task.Last.MarkedBy, task.Last.Reason, task.Failing), "succeeded true on-call settled by hand false\n")
	assertEqual(f, "history", joinFormatted(must(f.client.Runs(ctx, "settle")), func(run client.Result) string {
		return fmt.Sprint(run.Outcome, " ", run.Marked)
	}), "succeeded true, failed false")
	assertEqual(f, "calls", len(f.listRuns("settle")), 1)
}

// startAlternatingTask runs the triggers t0 to t5 of a task with two shards. One shard of each odd trigger fails.
// Their scheduled times are the returned origin plus that many minutes.
func (f *fleet) startAlternatingTask() (origin time.Time) {
	origin = time.Now().Add(-time.Hour).Truncate(time.Hour)
	f.startReplica(taskFuncs{"settle": func(_ context.Context, run registry.Run) error {
		if run.Shard == 1 && run.Attempt == 1 && run.Scheduled.Sub(origin)/time.Minute%2 == 1 {
			return errBankOffline
		}
		return nil
	}})
	for i := range 6 {
		f.runTrigger("settle", client.Trigger{ID: fmt.Sprint("t", i), Scheduled: origin.Add(time.Duration(i) * time.Minute)})
	}
	return origin
}

func TestListTicksPagesAndFiltersWholeTicks(t *testing.T) {
	f := newFleet(t, "jobs.settle: {shards: 2}")
	origin := f.startAlternatingTask()
	must(f.client.Retry(t.Context(), "settle", client.TickRef{Scheduled: origin.Add(time.Minute)}))
	f.waitUntil("the retry has ended", func() bool { return f.readTask("settle").Recent[1] == client.Succeeded })
	assertEqual(f, "the last tick after the retry of an earlier one", f.readTask("settle").Last.Trigger, "t5")

	for _, c := range []struct {
		query    client.HistoryQuery
		expected string
	}{
		{client.HistoryQuery{Limit: 4}, "[t1 succeeded 3, t5 failed 2, t4 succeeded 2, t3 failed 2 t2 succeeded 2, t0 succeeded 2]"},
		{client.HistoryQuery{Limit: 1, Outcome: client.Failed}, "[t5 failed 2 t3 failed 2]"},
		{client.HistoryQuery{From: origin.Add(2 * time.Minute), To: origin.Add(3 * time.Minute)}, "[t3 failed 2, t2 succeeded 2]"},
		{client.HistoryQuery{Outcome: client.Missed}, "[]"},
	} {
		var pages []string
		for query := c.query; len(pages) == 0 || query.After != ""; {
			page := must(f.client.ListTicks(t.Context(), "settle", query))
			pages, query.After = append(pages, formatTicks(page)), page.Next
		}
		assertEqual(f, fmt.Sprintf("pages of %+v", c.query), fmt.Sprint(pages), c.expected)
	}
}

func TestListRunsPagesCoverHistoryOnce(t *testing.T) {
	f := newFleet(t, "jobs.settle: {shards: 2}")
	origin := f.startAlternatingTask()
	getID := func(run client.Result) string { return run.ID }
	var runs []client.Result
	var pageSizes []int
	for query := (client.HistoryQuery{Limit: 5}); len(pageSizes) == 0 || query.After != ""; {
		page := must(f.client.ListRuns(t.Context(), "settle", query))
		runs, pageSizes, query.After = append(runs, page.Runs...), append(pageSizes, len(page.Runs)), page.Next
	}
	assertEqual(f, "page sizes", fmt.Sprint(pageSizes), "[5 5 2]")
	assertEqual(f, "entries", joinFormatted(runs, getID), joinFormatted(must(f.client.Runs(t.Context(), "settle")), getID))

	failed := must(f.client.ListRuns(t.Context(), "settle", client.HistoryQuery{Outcome: client.Failed, To: origin.Add(3 * time.Minute)}))
	assertEqual(f, "failed entries", joinFormatted(failed.Runs, func(run client.Result) string { return fmt.Sprint(run.Trigger, "#", run.Shard) }), "t3#1, t1#1")

	for substring, query := range map[string]client.HistoryQuery{
		"outcome": {Outcome: "lost"}, "after": {After: "x"}, "limit": {Limit: 1001}, "before from": {From: origin, To: origin.Add(-time.Second)},
	} {
		f.assertError(extractError(f.client.ListRuns(t.Context(), "settle", query)), client.ErrBadRequest, substring)
	}
}

func TestStatisticsCountWholeTicks(t *testing.T) {
	f := newFleet(t, "jobs.settle: {shards: 2}")
	origin := f.startAlternatingTask()
	formatStatistics := func() string {
		statistics, totals := must(f.client.Statistics(t.Context(), "settle")), map[client.Outcome]int{}
		for _, day := range statistics.Days { // The test may run across midnight.
			for outcome, count := range day.Outcomes {
				totals[outcome] += count
			}
		}
		return fmt.Sprintf("%v %.2f", totals, *statistics.SuccessRate)
	}
	assertEqual(f, "statistics", formatStatistics(), "map[failed:3 succeeded:3] 0.50")
	f.requireNoError(f.client.MarkSucceeded(t.Context(), "settle", client.TickRef{Scheduled: origin.Add(time.Minute)}, "settled by hand"))
	assertEqual(f, "statistics after a mark", formatStatistics(), "map[failed:2 succeeded:4] 0.67")
}

func TestCancelRunAffectsOnlyNamedRun(t *testing.T) {
	f := newFleet(t, "jobs.sync: {shards: 3}")
	var cancelledCount atomic.Int32
	f.startReplica(taskFuncs{"sync": func(ctx context.Context, run registry.Run) error {
		defer cancelledCount.Add(1)
		return blockUntilCancelled(ctx, run)
	}})
	for _, id := range []string{"t1", "t2", "t3"} {
		must(f.client.Trigger(t.Context(), "sync", client.Trigger{ID: id}))
	}
	f.waitUntil("t1 runs, and the others are queued", func() bool {
		waiting := joinFormatted(f.readTask("sync").WaitingRuns, func(run client.WaitingRun) string { return run.Trigger + " " + run.Cause })
		return len(f.listRuns("sync")) == 3 && waiting == "t2 overlap, t3 overlap"
	})
	task := f.readTask("sync")
	tickID := task.Active[0].ID

	must(f.client.CancelRun(t.Context(), "sync", task.WaitingRuns[0].ID))
	assertEqual(f, "cancelled shards", must(f.client.CancelRun(t.Context(), "sync", tickID+"#1")), 1)
	f.waitUntil("shard 1 has ended", func() bool { return fmt.Sprint(f.readTask("sync").Active[0].Shards) == "[0 2]" })
	assertEqual(f, "cancelled shards of the tick", must(f.client.CancelRun(t.Context(), "sync", tickID)), 2)
	f.waitUntil("t3 runs", func() bool { return len(f.listRuns("sync")) == 6 })

	f.assertError(extractError(f.client.CancelRun(t.Context(), "sync", tickID)), client.ErrUnknownRun, tickID)
	assertEqual(f, "running trigger", f.readTask("sync").Active[0].Trigger, "t3")
	assertEqual(f, "cancelled calls", cancelledCount.Load(), 3)
}

func TestRetiredTaskStaysListedUntilItIsRemoved(t *testing.T) {
	f := newFleet(t, "jobs: {report: '-', settle: '* * * * * *'}")
	oldReplica := f.startReplica(taskFuncs{"report": succeed, "settle": succeed})
	f.waitForLastOutcome("settle", client.Succeeded)
	f.assertError(f.client.RemoveTask(t.Context(), "settle"), client.ErrConflict, "settle")
	f.requireNoError(oldReplica.Stop(t.Context()))
	f.assertError(f.client.RemoveTask(t.Context(), "settle"), client.ErrConflict, "no active replica")

	replica := f.startReplica(taskFuncs{"report": succeed})
	assertEqual(f, "tasks", f.formatTasks(client.Query{}), "report manual, settle unassigned")
	assertEqual(f, "it has a history", len(must(replica.Runs(t.Context(), "settle"))) > 0, true)
	f.waitUntil("it is overdue", func() bool { return must(replica.Task(t.Context(), "settle")).Overdue > 0 })
	f.assertError(extractError(f.client.Trigger(t.Context(), "settle", client.Trigger{})), client.ErrConflict, "unassigned")

	f.requireNoError(f.client.RemoveTask(t.Context(), "settle"))
	assertEqual(f, "tasks after the removal", f.formatTasks(client.Query{}), "report manual")
	f.assertError(extractError(replica.Task(t.Context(), "settle")), client.ErrUnknownTask)
	fields, _, err := f.rdb.HScan(t.Context(), keyPrefix+"history", 0, "* settle", 1000).Result()
	assertEqual(f, "remaining history fields", len(must(fields, err)), 0)
	assertEqual(f, "audit log", f.formatAuditLog(client.AuditQuery{Task: "settle"}), "remove settle")
}
