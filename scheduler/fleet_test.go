package scheduler_test

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/memredis"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	ms         = time.Millisecond
	sec        = time.Second
	day        = 24 * time.Hour
	halfSecond = 500 * ms
)

// defaultOrigin is a Monday. It is the origin of a test that does not set fleet.origin.
var defaultOrigin = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)

// fleet is a set of replicas on a simulated clock. Unlike schedulertest, it gives a test access to Redis, the network
// and the source. Times are offsets from origin.
type fleet struct {
	*testing.T
	origin   time.Time
	redis    *memredis.Server
	tasks    *registry.Registry
	source   *testSource
	options  []configOption // applied to every replica
	replicas []*replica     // including stopped and crashed replicas
	log      logBuffer

	mu     sync.Mutex
	calls  []*taskCall
	events []observedEvent
}

type configOption = func(*scheduler.Config)

// replica is a scheduler and its link to Redis.
type replica struct {
	*scheduler.Scheduler
	host   string
	link   *memredis.Link
	isDown bool // it has crashed or is stopping
}

// observedEvent is an event and the host that reported it.
type observedEvent struct {
	scheduler.Event
	host string
}

// runFleetTest runs test on a simulated clock, in parallel with other tests.
func runFleetTest(t *testing.T, test func(f *fleet)) {
	t.Helper()
	t.Parallel()
	runInBubble(t, test)
}

// runInBubble runs test in a synctest bubble, which fails if any goroutine outlives the replicas.
func runInBubble(t *testing.T, test func(f *fleet)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := &fleet{T: t, origin: defaultOrigin, redis: memredis.New(), tasks: registry.New(), source: &testSource{name: "jobs.yaml"}}
		t.Cleanup(f.close)
		test(f)
	})
}

// runFleetTestCases calls runFleetTest for each of cases.
func runFleetTestCases[C any](t *testing.T, cases map[string]C, test func(f *fleet, c C)) {
	t.Helper()
	runTestCases(t, cases, func(t *testing.T, c C) { runFleetTest(t, func(f *fleet) { test(f, c) }) })
}

// runTestCases runs a subtest for each of cases, in parallel with other tests.
func runTestCases[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	t.Helper()
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}

func (f *fleet) close() {
	if f.Failed() {
		f.Logf("replica logs:\n%.6000s", f.log.String())
	}
	cancelledCtx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, r := range f.replicas {
		r.link.Disconnect() // avoids the cost of a handover that the test does not check
	}
	for _, r := range f.replicas {
		_ = r.Stop(cancelledCtx)
	}
	f.redis.Close()
}

// withLease sets Config.Lease. A long lease makes heartbeats rare, and they are most of the cost of a test.
func withLease(d time.Duration) configOption { return func(c *scheduler.Config) { c.Lease = d } }

func withTasks(tasks *registry.Registry) configOption {
	return func(c *scheduler.Config) { c.Registry = tasks }
}

func withSources(sources ...config.Source) configOption {
	return func(c *scheduler.Config) { c.Sources = sources }
}

// startReplicas publishes yaml and starts n replicas, 100 ms after the origin.
func (f *fleet) startReplicas(n int, yaml string, options ...configOption) []*replica {
	f.Helper()
	f.source.publish(yaml)
	f.options = options
	// The first replica of an empty Redis waits half a lease for other members. A heartbeat from an earlier member with a
	// 1 ms lease removes that wait.
	f.advanceTo(99 * ms)
	earlierMember := lock.Open(f.redis.NewLink().Client(), lock.Config{App: "orders", ID: "visitor", Lease: ms})
	must(earlierMember.SendHeartbeat(f.Context(), func() lock.HeartbeatRequest { return lock.HeartbeatRequest{} }))
	earlierMember.Close()
	f.advanceTo(100 * ms)
	for range n {
		f.addReplica()
	}
	return slices.Clone(f.replicas)
}

// startWithLongLease is startReplicas with a one-hour lease, for tests in which no lease expires.
func (f *fleet) startWithLongLease(n int, yaml string, options ...configOption) []*replica {
	f.Helper()
	return f.startReplicas(n, yaml, append([]configOption{withLease(time.Hour)}, options...)...)
}

// newReplica creates a replica without starting it.
func (f *fleet) newReplica(options ...configOption) *replica {
	f.Helper()
	r := &replica{link: f.redis.NewLink()}
	cfg := scheduler.Config{
		App: "orders", Redis: r.link.Client(), Registry: f.tasks, Sources: []config.Source{f.source}, Location: time.UTC,
		Host: fmt.Sprint("pod-", len(f.replicas)), Logger: slog.New(slog.NewTextHandler(&f.log, nil)),
	}
	for _, option := range slices.Concat(f.options, options) {
		option(&cfg)
	}
	r.host = cfg.Host
	cfg.Middleware = append([]scheduler.Middleware{f.recordCalls(r.host)}, cfg.Middleware...)
	r.Scheduler = must(scheduler.New(cfg))
	r.Observe(func(e scheduler.Event) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.events = append(f.events, observedEvent{e, r.host})
	})
	f.replicas = append(f.replicas, r)
	return r
}

// addReplica starts one more replica.
func (f *fleet) addReplica(options ...configOption) *replica {
	f.Helper()
	r := f.newReplica(options...)
	f.requireNoError(r.Start(f.Context()))
	synctest.Wait()
	return r
}

func (f *fleet) stopReplicas(replicas ...*replica) {
	f.Helper()
	for _, r := range replicas {
		f.requireNoError(r.Stop(f.Context()))
	}
	synctest.Wait()
}

// beginStop calls Stop on replicas in the background, so that they drain while the test continues.
func (f *fleet) beginStop(replicas ...*replica) {
	for _, r := range replicas {
		r.isDown = true
		go func() { _ = r.Stop(f.Context()) }()
	}
	synctest.Wait()
}

// disconnectReplicas permanently cuts the links of replicas. To the fleet they have crashed, but their goroutines
// continue, so a test can observe how their runs are cancelled.
func (f *fleet) disconnectReplicas(replicas ...*replica) {
	for _, r := range replicas {
		r.link.Disconnect()
		r.isDown = true
	}
}

// crashReplicas disconnects replicas and also ends their goroutines, so that a long sleep afterwards costs no CPU.
func (f *fleet) crashReplicas(replicas ...*replica) {
	f.disconnectReplicas(replicas...)
	cancelledCtx, cancel := context.WithCancel(context.Background())
	cancel()
	var stops sync.WaitGroup
	for _, r := range replicas {
		stops.Go(func() { _ = r.Stop(cancelledCtx) })
	}
	stops.Wait()
}

// liveReplicas returns the replicas that run and have not crashed.
func (f *fleet) liveReplicas() []*replica {
	return slices.DeleteFunc(slices.Clone(f.replicas), func(r *replica) bool { return r.isDown || r.ID() == "" })
}

// anyReplica returns a live replica. Every replica answers queries for the whole fleet.
func (f *fleet) anyReplica() *replica { return f.liveReplicas()[0] }

// otherReplica returns a live replica that is not the given one.
func (f *fleet) otherReplica(than *replica) *replica {
	return slices.DeleteFunc(f.liveReplicas(), func(r *replica) bool { return r == than })[0]
}

func (f *fleet) getOwner(task string) *replica {
	f.Helper()
	id := f.getTask(task).Owner
	for _, r := range f.replicas {
		if id != "" && r.ID() == id {
			return r
		}
	}
	f.Fatalf("%s is owned by %q, which is not a known replica ID", task, id)
	return nil
}

// publishConfig replaces the document, and waits until the replicas have applied it.
func (f *fleet) publishConfig(yaml string) {
	f.source.publish(yaml)
	synctest.Wait()
}

// advanceTo sleeps until offset from the origin, and waits for all work that is due by then.
func (f *fleet) advanceTo(offset time.Duration) {
	f.Helper()
	if f.elapsed() > offset {
		f.Fatalf("elapsed time is %v, already past the offset %v", f.elapsed(), offset)
	}
	time.Sleep(time.Until(f.timeAt(offset)))
	synctest.Wait()
}

func (f *fleet) elapsed() time.Duration { return time.Since(f.origin) }

func (f *fleet) timeAt(offset time.Duration) time.Time { return f.origin.Add(offset) }

func (f *fleet) getTask(name string) scheduler.TaskDetail {
	f.Helper()
	task, err := f.anyReplica().Task(f.Context(), name)
	f.requireNoError(err)
	return task
}

func (f *fleet) listTasks(r *replica, q scheduler.Query) scheduler.TaskPage {
	f.Helper()
	page, err := r.Tasks(f.Context(), q)
	f.requireNoError(err)
	return page
}

func (f *fleet) listInstances(r *replica) []scheduler.Replica {
	f.Helper()
	replicas, err := r.Instances(f.Context())
	f.requireNoError(err)
	return replicas
}

// getHistory returns a task's entries, oldest first.
func (f *fleet) getHistory(task string) []scheduler.Result {
	f.Helper()
	runs, err := f.anyReplica().Runs(f.Context(), task)
	f.requireNoError(err)
	slices.Reverse(runs)
	return runs
}

func (f *fleet) triggerTask(task string, t scheduler.Trigger) scheduler.Triggered {
	f.Helper()
	receipt, err := f.anyReplica().Trigger(f.Context(), task, t)
	f.requireNoError(err)
	synctest.Wait()
	return receipt
}

// eventsOfKind returns the events of one kind so far.
func (f *fleet) eventsOfKind(kind scheduler.EventKind) []observedEvent {
	synctest.Wait()
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.events), func(e observedEvent) bool { return e.Kind != kind })
}

// skewRedisClock sets Redis's clock ahead of the replicas' clocks, and returns a function that changes the offset.
func (f *fleet) skewRedisClock(ahead time.Duration) func(time.Duration) {
	changes := make(chan time.Duration)
	go func() {
		for {
			f.redis.SetTime(time.Now().Add(ahead))
			select {
			case <-f.Context().Done():
				return
			case ahead = <-changes:
			case <-time.After(10 * ms):
			}
		}
	}()
	return func(d time.Duration) { changes <- d }
}
