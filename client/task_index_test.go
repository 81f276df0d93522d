package client_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/taskindex"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

var indexSeed = flag.Uint64("index-seed", 1, "the seed of the actions and queries in TestIndexedFilterEqualsFullRead")

// indexedFleet is a fleet that is just large enough to have a task index.
type indexedFleet struct {
	*fleet
	random      *rand.Rand
	rows        []config.Row
	actedOn     []string // The tasks among which actions choose.
	recordReads atomic.Int64
	hidesFeed   atomic.Bool
}

func newIndexedFleet(t *testing.T) *indexedFleet {
	f := &indexedFleet{fleet: newSerialFleet(t, `jobs: {solo: "-", extract: "-", load: {depends-on: extract}}`), random: rand.New(rand.NewPCG(*indexSeed, 0))}
	f.client = f.newHookedClient(func(cmd redis.Cmder, send func() error) error {
		if args := cmd.Args(); cmd.Name() == "hmget" && args[1] == keyPrefix+"records" {
			f.recordReads.Add(int64(len(args) - 2))
		}
		if cmd.Name() == "zrangebyscore" && f.hidesFeed.Load() {
			return nil
		}
		return send()
	})
	f.rows = make([]config.Row, taskindex.MinTaskCount)
	for i := range f.rows {
		f.rows[i] = config.Row{ID: fmt.Sprintf("%05d", i), Cron: "-"}
	}
	variants := []config.Row{
		{Cron: "-"}, {Cron: "0 0 0 1 1 ? 2090"}, {Cron: "0 0 0 1 1 ? 2001"}, {Cron: "invalid"},
		{Cron: "-", Settings: map[string]string{"enabled": "false"}},
		{Cron: "-", Settings: map[string]string{"shards": "4"}},
		{Cron: "-", Settings: map[string]string{"retries": "1", "backoff": "1h"}},
		{Cron: "-", Settings: map[string]string{"labels": "zone=none"}},
	}
	f.actedOn = []string{"solo", "extract"}
	for i, position := range f.random.Perm(len(f.rows))[:3*len(variants)] {
		row, variant := &f.rows[position], variants[i%len(variants)]
		row.Cron, row.Settings = variant.Cron, variant.Settings
		f.actedOn = append(f.actedOn, "bill:"+row.ID)
	}
	return f
}

// startIndexedReplica starts a replica on which the ID of a trigger says how its run ends.
func (f *indexedFleet) startIndexedReplica(extraTasks ...string) *scheduler.Scheduler {
	funcs := taskFuncs{}
	for _, name := range append(extraTasks, "bill", "extract", "load") {
		funcs[name] = func(ctx context.Context, run registry.Run) error {
			switch {
			case strings.Contains(run.ID, "block"):
				return blockUntilCancelled(ctx, run)
			case strings.Contains(run.ID, "fail"):
				return errors.New("failed")
			}
			return nil
		}
	}
	return f.startReplica(funcs, func(cfg *scheduler.Config) {
		cfg.Lease, cfg.Logger = 5*time.Second, slog.New(slog.DiscardHandler)
		readRows := func(context.Context) ([]config.Row, error) { return f.rows, nil }
		cfg.Sources = append(cfg.Sources, config.NewRowSource("tenants", time.Hour, readRows, config.WithRowSettings("enabled", "shards", "retries", "backoff", "labels")))
	})
}

func (f *indexedFleet) performRandomActions() {
	for range 40 {
		var err error
		switch name, action := pickOne(f.random, f.actedOn), pickOne(f.random, strings.Fields("pause resume cancel block fail fail succeed")); action {
		case "pause":
			err = f.client.Pause(f.Context(), name, client.Pause{})
		case "resume":
			err = f.client.Resume(f.Context(), name)
		case "cancel":
			_, err = f.client.Cancel(f.Context(), name)
		default:
			_, err = f.client.Trigger(f.Context(), name, client.Trigger{ID: fmt.Sprint(action, f.random.Uint32())})
		}
		if !errors.Is(err, client.ErrConflict) && !errors.Is(err, client.ErrUnknownTask) {
			f.requireNoError(err)
		}
	}
}

func pickOne[T any](random *rand.Rand, values []T) T { return values[random.IntN(len(values))] }

// listQueries returns each filter alone, and random combinations with random pages.
func (f *indexedFleet) listQueries() []client.Query {
	states := []client.State{
		client.Scheduled, client.Running, client.Paused, client.Disabled, client.Manual, client.Unconfigured, client.Invalid, client.Finished,
		client.Stalled, client.Unassigned, client.Blocked, "", "", "", "",
	}
	queries := []client.Query{{Failing: true, Limit: 50}, {Errors: true, Limit: 50}, {Waiting: true, Limit: 50}}
	for _, state := range states {
		queries = append(queries, client.Query{State: state, Limit: 50}, client.Query{
			State: state, Failing: f.random.IntN(3) == 0, Waiting: f.random.IntN(4) == 0, Errors: f.random.IntN(8) == 0, Limit: 1 + f.random.IntN(3),
			Search: pickOne(f.random, []string{"", "", "7", "TENANTS.0"}), Parent: pickOne(f.random, []string{"", "bill"}), After: pickOne(f.random, f.actedOn),
		})
	}
	return queries
}

// matchesQuery is the definition of a [client.Query], on a task from an unfiltered page.
func matchesQuery(query client.Query, task *client.Task, hasOwnPause bool) bool {
	isPaused := hasOwnPause || task.Pause != nil && slices.Contains([]client.State{client.Running, client.Stalled, client.Unassigned}, task.State)
	return task.Name > query.After && (query.State == "" || query.State == task.State || query.State == client.Paused && isPaused) &&
		(!query.Failing || task.Failing) && (!query.Errors || task.Error != "") && (!query.Waiting || task.Waiting > 0) &&
		(query.Parent == "" || query.Parent == task.Parent) && strings.Contains(task.Name+" "+task.Key, strings.ToLower(query.Search))
}

// findDifference describes the first query whose page differs from the result of filtering all tasks, or returns "".
func (f *indexedFleet) findDifference(queries []client.Query) string {
	page := must(f.client.Tasks(f.Context(), client.Query{Limit: 10_000}))
	tasks := slices.Concat(page.Tasks, must(f.client.Tasks(f.Context(), client.Query{After: page.Next})).Tasks)
	for _, query := range queries {
		var expected []string
		for i := 0; i < len(tasks) && len(expected) <= query.Limit; i++ {
			if task := &tasks[i]; matchesQuery(query, task, task.Pause != nil && task.Pause.Reason != "fleet") {
				expected = append(expected, task.Name)
			}
		}
		var expectedNext string
		if len(expected) > query.Limit {
			expected, expectedNext = expected[:query.Limit], expected[query.Limit-1]
		}
		page := must(f.client.Tasks(f.Context(), query))
		actual := joinFormatted(page.Tasks, func(task client.Task) string { return task.Name })
		if actual != strings.Join(expected, ", ") || page.Next != expectedNext || page.Total != len(tasks) {
			return fmt.Sprintf("%+v selected %q and next %q, expected %q and %q", query, actual, page.Next, expected, expectedNext)
		}
	}
	return ""
}

// isIndexInUse reports whether a filter without a match reads few records.
func (f *indexedFleet) isIndexInUse() bool {
	f.recordReads.Store(0)
	page := must(f.client.Tasks(f.Context(), client.Query{State: client.Stalled}))
	return page.Total >= taskindex.MinTaskCount && f.recordReads.Load() < 100
}

// waitForEqualPages waits until every query gives the result of a full read, with or without the index as expected.
func (f *indexedFleet) waitForEqualPages(description string, expectsIndex bool) {
	f.Helper()
	queries, difference := f.listQueries(), ""
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		if difference = fmt.Sprint("the use of the index is ", !expectsIndex); f.isIndexInUse() == expectsIndex {
			if difference = f.findDifference(queries); difference == "" {
				return
			}
		}
	}
	f.Fatalf("seed %d, %s: %s", *indexSeed, description, difference)
}

// waitForIndexedChanges is waitForEqualPages with the change feed hidden, so that the index alone must be complete.
func (f *indexedFleet) waitForIndexedChanges(description string) {
	f.Helper()
	f.hidesFeed.Store(true)
	defer f.hidesFeed.Store(false)
	f.waitForEqualPages(description, true)
}

func (f *indexedFleet) listIndexFields() []string {
	return slices.DeleteFunc(must(f.rdb.HKeys(f.Context(), keyPrefix+"replicas").Result()), func(field string) bool { return !strings.HasPrefix(field, "index ") })
}

func TestIndexedFilterEqualsFullRead(t *testing.T) {
	f := newIndexedFleet(t)
	first := f.startIndexedReplica("solo")
	f.waitForEqualPages("at the start", true)
	assertEqual(f.fleet, "the number of invalid tasks", must(f.client.Summary(t.Context())).Errors, 3)

	t.Log("An action is visible at once, before the owner has updated its index.")
	f.requireNoError(f.client.Pause(t.Context(), "solo", client.Pause{}))
	assertEqual(f.fleet, "the paused tasks", f.formatTasks(client.Query{State: client.Paused}), "solo paused")

	must(f.client.Trigger(t.Context(), "extract", client.Trigger{ID: "fail"})) // It blocks "load".
	f.performRandomActions()
	second := f.startIndexedReplica()
	f.performRandomActions()
	f.waitForIndexedChanges("with runs on a previous owner")

	f.requireNoError(f.client.PauseAll(t.Context(), client.Pause{Reason: "fleet"}))
	f.performRandomActions()
	f.waitForIndexedChanges("while the fleet is paused")
	f.requireNoError(f.client.ResumeAll(t.Context()))

	_ = first.Stop(t.Context()) // It may report that its cancelled runs were slow to end.
	f.waitForIndexedChanges("after a replica has left, with a task that only it had")
	assertEqual(f.fleet, "the number of indexes", len(f.listIndexFields()), 1)

	t.Log("A replica's index is ignored once it is older than its heartbeat says.")
	field := f.listIndexFields()[0]
	outdated, _ := taskindex.Decode(must(f.rdb.HGet(t.Context(), keyPrefix+"replicas", field).Bytes()))
	outdated.Version, outdated.Entries = 0, nil
	f.waitUntil("the index is ignored", func() bool {
		f.requireNoError(f.rdb.HSet(t.Context(), keyPrefix+"replicas", field, outdated.Encode()).Err())
		return !f.isIndexInUse()
	})

	f.requireNoError(f.rdb.Del(t.Context(), keyPrefix+"records").Err())
	f.performRandomActions()
	f.waitForIndexedChanges("after data loss")

	_ = second.Stop(t.Context())
	f.waitForEqualPages("while the fleet is down", false)
	assertEqual(f.fleet, "the number of indexes", len(f.listIndexFields()), 0)
}
