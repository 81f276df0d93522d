package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	app       = "orders"
	keyPrefix = "fleetcron:{" + app + "}:"
)

// fleet is a real Redis, the replicas on it, and a client that is not one of them.
type fleet struct {
	*testing.T
	server     *redistest.Server
	rdb        *redis.Client
	client     *client.Client
	configPath string

	mu     sync.Mutex
	runs   []registry.Run
	events []scheduler.Event
}

func newFleet(t *testing.T, yaml string) *fleet {
	t.Helper()
	t.Parallel()
	return newSerialFleet(t, yaml)
}

// newSerialFleet is newFleet for a test whose CPU use would make the leases of parallel tests expire.
func newSerialFleet(t *testing.T, yaml string) *fleet {
	t.Helper()
	server := redistest.Start(t)
	f := &fleet{T: t, server: server, rdb: server.Client(), configPath: filepath.Join(t.TempDir(), "jobs.yaml")}
	f.client = client.New(f.rdb, app)
	f.writeConfig(yaml)
	return f
}

func (f *fleet) writeConfig(yaml string) {
	f.Helper()
	f.requireNoError(os.WriteFile(f.configPath+".new", []byte(yaml), 0o600))
	f.requireNoError(os.Rename(f.configPath+".new", f.configPath))
}

// taskFuncs maps a task's name to its function. Its key is jobs.NAME, and the wildcard key tenants.* for "bill".
type taskFuncs map[string]registry.Func

func succeed(context.Context, registry.Run) error { return nil }

func blockUntilCancelled(ctx context.Context, _ registry.Run) error {
	<-ctx.Done()
	return context.Cause(ctx)
}

func (f *fleet) startReplica(funcs taskFuncs, options ...func(*scheduler.Config)) *scheduler.Scheduler {
	f.Helper()
	tasks := registry.New()
	for name, fn := range funcs {
		key := "jobs." + name
		if name == "bill" {
			key = "tenants.*"
		}
		tasks.MustAdd(name, key, func(ctx context.Context, run registry.Run) error {
			f.mu.Lock()
			f.runs = append(f.runs, run)
			f.mu.Unlock()
			return fn(ctx, run)
		})
	}
	cfg := scheduler.Config{
		App: app, Redis: f.rdb, Registry: tasks, Sources: []config.Source{config.File(f.configPath)}, Location: time.UTC,
		Lease: 2 * time.Second, DrainTimeout: time.Millisecond,
		OnEvent: func(event scheduler.Event) {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.events = append(f.events, event)
		},
	}
	for _, option := range options {
		option(&cfg)
	}
	replica := must(scheduler.New(cfg))
	f.requireNoError(replica.Start(f.Context()))
	f.Cleanup(func() { _ = replica.Stop(context.Background()) })
	return replica
}

// listRuns returns the calls of the named task's function so far.
func (f *fleet) listRuns(name string) []registry.Run {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.runs), func(run registry.Run) bool { return run.Task != name })
}

// listEvents returns the events of one kind for the named task, from all replicas.
func (f *fleet) listEvents(kind scheduler.EventKind, name string) []scheduler.Event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.events), func(event scheduler.Event) bool { return event.Kind != kind || event.Task != name })
}

func (f *fleet) readTask(name string) client.TaskDetail {
	f.Helper()
	task, err := f.client.Task(f.Context(), name)
	f.requireNoError(err)
	return task
}

// formatTasks returns the name and the state of each task that query selects.
func (f *fleet) formatTasks(query client.Query) string {
	f.Helper()
	page, err := f.client.Tasks(f.Context(), query)
	f.requireNoError(err)
	return joinFormatted(page.Tasks, func(task client.Task) string { return task.Name + " " + string(task.State) })
}

// runTrigger triggers a task, and waits until all runs of the trigger have ended.
func (f *fleet) runTrigger(name string, trigger client.Trigger) client.Result {
	f.Helper()
	triggered, err := f.client.Trigger(f.Context(), name, trigger)
	f.requireNoError(err)
	var task client.TaskDetail
	f.waitUntil("trigger "+triggered.ID+" has ended", func() bool {
		task = f.readTask(name)
		return task.Last != nil && task.Last.Trigger == triggered.ID && len(task.Active)+task.Waiting == 0
	})
	return *task.Last
}

func (f *fleet) listKeys() []string {
	return slices.Sorted(slices.Values(must(f.rdb.Keys(f.Context(), "*").Result())))
}

func (f *fleet) waitUntil(description string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("timed out after 30s waiting until %s", description)
		}
	}
}

func (f *fleet) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// assertError checks that err wraps expected, and that its message contains each of substrings.
func (f *fleet) assertError(err, expected error, substrings ...string) {
	f.Helper()
	if !errors.Is(err, expected) || slices.ContainsFunc(substrings, func(s string) bool { return !strings.Contains(err.Error(), s) }) {
		f.Errorf("actual error %v, expected %q with %q", err, expected, substrings)
	}
}

func assertEqual[T comparable](f *fleet, description string, actual, expected T) {
	f.Helper()
	if actual != expected {
		f.Errorf("%s: actual %v, expected %v", description, actual, expected)
	}
}

func joinFormatted[T any](items []T, format func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return strings.Join(texts, ", ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("unexpected error: %w", err))
	}
	return value
}

func extractError[T any](_ T, err error) error { return err }

// commandHook calls a function around each command of a go-redis client.
type commandHook func(cmd redis.Cmder, send func() error) error

func (commandHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (commandHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h commandHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		return h(cmd, func() error { return next(ctx, cmd) })
	}
}

// newHookedClient returns a second client, whose Redis commands pass through hook.
func (f *fleet) newHookedClient(hook commandHook) *client.Client {
	rdb := f.server.Client()
	rdb.AddHook(hook)
	return client.New(rdb, app)
}
