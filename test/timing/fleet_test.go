package timing_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	app   = "timing"
	token = "the-token-of-the-timing-benchmark"
)

var errGenerated = errors.New("the generated failure")

// fleet is three live replicas with a history, and the ways to reach them.
type fleet struct {
	b     *testing.B
	scale int

	rdb                            *redis.Client
	client                         *client.Client
	replica                        *scheduler.Scheduler
	adminURL, consoleURL, redisURL string
	documentPath                   string
}

type discardingNotifier struct{}

func (discardingNotifier) Notify(context.Context, []alert.Alert) error { return nil }

// runGenerated fails in one run of 20, and stores a log, a checkpoint and a result in one of 10.
func runGenerated(_ context.Context, run registry.Run) error {
	switch crc32.ChecksumIEEE([]byte(run.ID)) % 20 {
	case 0:
		return errGenerated
	case 1, 2:
		return storeRunData(&run, 5)
	}
	return nil
}

func storeRunData(run *registry.Run, lineCount int) error {
	for i := range lineCount {
		run.Logger().Info("processed a batch", "index", i)
		run.ReportProgress(int64(i), int64(lineCount))
	}
	return errors.Join(run.SaveCheckpoint(lineCount), run.SetResult(lineCount))
}

func (f *fleet) newRegistry() *registry.Registry {
	runUntilCancelled := func(ctx context.Context, run registry.Run) error {
		err := storeRunData(&run, 100*f.scale)
		<-ctx.Done()
		return err
	}
	succeed := func(context.Context, registry.Run) error { return nil }
	tasks := registry.New()
	for i := range jobCount * f.scale {
		tasks.MustAdd(fmt.Sprint("job-", i), fmt.Sprint("jobs.n", i), runGenerated, registry.Description(fmt.Sprint("Settles account ", i)))
	}
	tasks.MustAdd("tenant", "tenants.*", runGenerated)
	tasks.MustAdd("step", "steps.*", succeed)
	tasks.MustAdd("export", "exports.*", runUntilCancelled)
	tasks.MustAdd("download", "main.download", succeed)
	tasks.MustAdd("extract", "main.extract", succeed)
	tasks.MustAdd("ledger", "main.ledger", runGenerated)
	tasks.MustAdd("reindex", "main.reindex", runGenerated)
	tasks.MustAdd("blocking", "main.blocking", runUntilCancelled)
	tasks.MustAdd("failing", "main.failing", func(context.Context, registry.Run) error { return errGenerated })
	return tasks
}

func startReplica(b *testing.B, cfg scheduler.Config) *scheduler.Scheduler {
	cfg.App, cfg.Location, cfg.DrainTimeout = app, time.UTC, time.Millisecond
	replica, err := scheduler.New(cfg)
	requireNoError(b, err)
	requireNoError(b, replica.Start(b.Context()))
	b.Cleanup(func() { _ = replica.Stop(context.Background()) })
	return replica
}

func startFleet(b *testing.B, scale int) *fleet {
	server, ctx := redistest.Start(b), b.Context()
	f := &fleet{b: b, scale: scale, rdb: server.Client(), redisURL: "redis://" + server.Addr, documentPath: filepath.Join(b.TempDir(), "jobs.yaml")}
	f.client = client.New(f.rdb, app)
	start := func(tasks *registry.Registry) *scheduler.Scheduler {
		return startReplica(b, scheduler.Config{
			Redis: server.Client(), Registry: tasks, Sources: []config.Source{config.File(f.documentPath)}, Labels: map[string]string{"zone": "east"},
			History: historySize * scale, HistoryBytes: 1 << 30, Notifiers: map[string]alert.Notifier{"default": discardingNotifier{}},
		})
	}

	// A previous version of the service writes the history, and leaves its config snapshot and some retired tasks.
	writeFile(b, f.documentPath, generateDocument(scale, true))
	previousTasks := f.newRegistry()
	previousTasks.MustAdd("retired", "retired.*", runGenerated)
	previous := start(previousTasks)
	f.waitForTask("job-0", func(task client.TaskDetail) bool { return len(task.Recent) >= 3 })
	writeFile(b, f.documentPath, generateDocument(scale, false))
	f.waitForTask("job-0", func(task client.TaskDetail) bool { return task.Cron != "* * * * * *" })
	for range 3 {
		f.replica = start(f.newRegistry())
	}
	requireNoError(b, previous.Stop(ctx))

	for i := range silenceCount * scale {
		_, err := f.client.Silence(ctx, fmt.Sprint("job-", i), time.Hour)
		requireNoError(b, err)
	}
	for _, name := range []string{"download", "extract", "reindex"} {
		f.triggerTask(name, client.Trigger{})
	}
	f.triggerTask("ledger", f.newBackfill())
	f.waitForTask("reindex", isIdle)
	f.waitForTask("ledger", isIdle)

	console, err := admin.NewConsole([]admin.RedisServer{{Name: "main", Client: server.Client()}}, admin.Config{Token: token})
	requireNoError(b, err)
	adminServer, consoleServer := httptest.NewServer(admin.New(f.replica, admin.Config{Token: token})), httptest.NewServer(console)
	b.Cleanup(adminServer.Close)
	b.Cleanup(consoleServer.Close)
	f.adminURL, f.consoleURL = adminServer.URL, consoleServer.URL
	return f
}

// newBackfill returns a backfill of a daily task.
func (f *fleet) newBackfill() client.Trigger {
	from := time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)
	return client.Trigger{From: from, To: from.AddDate(0, 0, backfillTicks*f.scale-1)}
}

func (f *fleet) triggerTask(name string, trigger client.Trigger) {
	_, err := f.replica.Trigger(f.b.Context(), name, trigger)
	requireNoError(f.b, err)
}

func isIdle(task client.TaskDetail) bool { return len(task.Active) == 0 && task.Waiting == 0 }

func (f *fleet) waitForTask(name string, condition func(client.TaskDetail) bool) client.TaskDetail {
	ctx, cancel := context.WithTimeout(f.b.Context(), 2*time.Minute)
	defer cancel()
	for ; ; time.Sleep(5 * time.Millisecond) {
		task, err := f.client.Task(ctx, name)
		requireNoError(f.b, err)
		if condition(task) {
			return task
		}
	}
}

// writeFile moves the file into place, so that a replica reads it at once.
func writeFile(b *testing.B, path, content string) {
	requireNoError(b, errors.Join(os.WriteFile(path+".new", []byte(content), 0o600), os.Rename(path+".new", path)))
}

func requireNoError(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
