package resolve_test

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/registry"
)

func TestInvalidValueKeepsLastGoodSettingsWhileOtherTasksChange(t *testing.T) {
	for _, bad := range []string{
		"TZ=0", "CRON_TZ=UTC", "15/0 * * * * *", "0 0 9 ? * 2", "", "[a, b]", "${missing}",
		"{cron: '@daily', timout: 1m}", "{cron: '@daily', timeout: 30}", "{cron: '@daily', calendar: nowhere}",
	} {
		t.Run(bad, func(t *testing.T) {
			r := newFleet(t).startReplica(newRegistry("a=jobs.a", "b=jobs.b", "c=jobs.c"), formatJobs("a: "+hourly, "b: "+hourly))
			valid := r.getTask("a").Settings

			assertChanges(t, r.deliver(0, formatJobs("a: "+bad, "b: "+nightly, "c: "+bad)), "a b c")
			r.assertTasks("a="+hourly+"!", "b="+nightly, "c=invalid!")
			assertErrorContains(t, r.getTask("a").Err, "jobs.yaml: line 2: jobs.a")
			if r.getTask("a").Settings != valid {
				t.Error("the last good settings lost their pointer")
			}

			assertChanges(t, r.deliver(0, formatJobs("a: "+bad, "b: "+weekly, "c: "+bad)), "b")
			assertChanges(t, r.deliver(0, formatJobs("a: "+hourly, "b: "+weekly, "c: "+bad)), "a")
			if r.getTask("a").Settings != valid || r.getTask("a").Err != nil {
				t.Errorf("after the edit was undone the task is %+v", r.getTask("a"))
			}
		})
	}
}

func TestUnreadableDocumentChangesNothing(t *testing.T) {
	valid := formatJobs("a: {cron: '@daily', enabled: false}")
	for name, breakSource := range map[string]func(*replica) []resolve.Change{
		"deleted":  func(r *replica) []resolve.Change { return r.deliverError(0, config.ErrAbsent) },
		"down":     func(r *replica) []resolve.Change { return r.deliverError(0, errDown) },
		"empty":    func(r *replica) []resolve.Change { return r.deliver(0, "") },
		"comments": func(r *replica) []resolve.Change { return r.deliver(0, "# soon\n---\n") },
		"broken":   func(r *replica) []resolve.Change { return r.deliver(0, "jobs:\n  a: \"0 0") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newFleet(t).startReplica(newRegistry("a=${jobs.a:@hourly}"), valid)
			assertChanges(t, breakSource(r), "")
			since := r.now
			assertChanges(t, breakSource(r), "")
			r.assertTasks("a=off")
			if f := r.SourceErrors(); len(f) != 1 || f[0].Source != "jobs.yaml" || !f[0].Since.Equal(since) || f[0].Partial {
				t.Fatalf("source errors are %v", f)
			}
			assertChanges(t, r.deliver(0, valid), "")
			if f := r.SourceErrors(); f != nil {
				t.Fatalf("source errors are still %v", f)
			}
		})
	}
}

func TestRemovedKeyFallsBackToLowerLayerOrStopsTask(t *testing.T) {
	r := newFleet(t).newReplica(newRegistry("a=jobs.a", "b=${jobs.b:@daily}", "c=jobs.c", "d=jobs.d"), "base.properties", "jobs.yaml")
	r.deliver(0, "jobs.a="+weekly)
	r.deliver(1, formatJobs("a: "+hourly, "b: "+hourly, "c: "+hourly, "d: "+hourly))
	r.resolveInitial()
	assertChanges(t, r.deliver(1, formatJobs("d: "+hourly)), "a b c")
	r.assertTasks("a="+weekly, "b=@daily", "c=unconfigured", "d="+hourly)

	// What was stopped is not brought back by a bad value, nor by the older snapshot.
	r.deliver(1, formatJobs("c: nonsense", "d: "+hourly))
	r.syncSnapshots()
	r.assertTasks("a="+weekly, "b=@daily", "c=invalid!", "d="+hourly)
}

func TestReportsOnlyChangedTasks(t *testing.T) {
	r := newFleet(t).startReplica(newRegistry("a=jobs.a", "b=jobs.b"), formatJobs("a: "+hourly, "b: {cron: "+hourly+", timeout: 10m}"))
	tasks, a, b := r.Tasks(), r.getTask("a"), r.getTask("b")
	if a.Settings.Schedule != b.Settings.Schedule {
		t.Error("equal schedules are not shared")
	}
	for range 100 {
		assertChanges(t, r.deliver(0, formatJobs("a: "+hourly, "b: {cron: "+hourly+", timeout: 10m}")), "")
	}
	assertChanges(t, r.deliver(0, "db: {password: new}\n"+formatJobs("B: {timeout: 600s, cron: '"+hourly+"'}", "a.cron: "+hourly)), "")
	if &r.Tasks()[0] != &tasks[0] {
		t.Error("Tasks was rebuilt although nothing changed")
	}

	assertChanges(t, r.deliver(0, formatJobs("a: "+hourly, "b: {cron: "+hourly+", retries: 2}")), "b")
	if now := r.getTask("b").Settings; now.Schedule != b.Settings.Schedule || now.Fingerprint != b.Settings.Fingerprint {
		t.Error("an edit to retries changed the schedule")
	}
	r.deliver(0, formatJobs("a: "+hourly, "b: "+hourly))
	if r.getTask("a") != a || r.getTask("b").Settings != a.Settings {
		t.Error("equal settings are not shared")
	}
	if !slices.Equal(tasks, []*resolve.Task{a, b}) {
		t.Error("a slice that was returned has been changed")
	}
}

func TestChildrenAreAddedAndRemoved(t *testing.T) {
	r := newFleet(t).startReplica(newRegistry("bill=jobs.*", "bill-all=all"), formatJobs("Acme-Corp: "+hourly, "'[example.com]': "+hourly, "zeta: "+hourly))
	r.assertTasks("bill-all=unconfigured", "bill:Acme-Corp="+hourly, "bill:example.com="+hourly, "bill:zeta="+hourly)
	if c := r.getTask("bill:example.com"); c.Parent != "bill" || c.Child != "example.com" || c.Key != "jobs[example.com]" {
		t.Errorf("the child is %+v", c)
	}
	assertChanges(t, r.deliver(0, formatJobs("Acme-Corp: "+nightly, "new: "+hourly, "zeta: "+hourly)), "bill:Acme-Corp -bill:example.com bill:new")
	assertChanges(t, r.deliver(0, "jobs: {}"), "-bill:Acme-Corp -bill:new -bill:zeta")
}

func TestScalarInPlaceOfChildrenRemovesNone(t *testing.T) {
	f, tasks := newFleet(t), newRegistry("bill=jobs.*")
	r := f.startReplica(tasks, formatJobs("a: "+hourly))
	broken := formatJobs("a:" + hourly)
	early := f.startReplica(tasks, broken) // from the snapshot that was stored before the edit
	r.deliver(0, broken)
	r.syncSnapshots()
	for _, r := range []*replica{r, early, f.startReplica(tasks, broken)} {
		r.assertTasks("bill=invalid!", "bill:a="+hourly+"!")
		assertChanges(t, r.deliver(0, formatJobs("a: "+hourly)), "-bill bill:a")
	}
}

func TestResolveInitialNamesSourceWithoutDocument(t *testing.T) {
	r := newFleet(t).newReplica(newRegistry("a=${jobs.a:@daily}"), "local.yaml?", "jobs.yaml")
	r.deliverError(0, config.ErrAbsent)
	r.deliverError(1, errDown)
	r.applySnapshots()
	_, err := r.ResolveInitial()
	assertErrorContains(t, err, "jobs.yaml", "connection refused", "no config snapshot")
	if !errors.Is(err, errDown) || strings.Contains(err.Error(), "local.yaml") {
		t.Errorf("error is %v", err)
	}

	assertChanges(t, r.deliver(1, "other: 1"), "")
	changes, err := r.ResolveInitial()
	assertChanges(t, changes, "a")
	if err != nil || r.SourceErrors() != nil {
		t.Errorf("error %v and source errors %v, for an optional source that is absent", err, r.SourceErrors())
	}
}

func TestNewRejectsDuplicateAndNilSources(t *testing.T) {
	_, err := resolve.New(resolve.Config{Sources: []config.Source{stubSource("x"), config.Optional(stubSource("x"))}})
	assertErrorContains(t, err, `two config sources are named "x"`)
	_, err = resolve.New(resolve.Config{Sources: []config.Source{nil}})
	assertErrorContains(t, err, "nil")
}

type namespacedSource struct{ stubSource }

func (namespacedSource) Namespace() string { return "prod" }

func TestNamespace(t *testing.T) {
	sources := []config.Source{config.Optional(stubSource("a")), config.WithVariables(config.Optional(namespacedSource{"b"}))}
	if actual := resolve.JoinNamespaces(sources); actual != "prod" {
		t.Errorf("namespace is %q", actual)
	}
}

func TestHosts(t *testing.T) {
	f, tasks := newFleet(t), newRegistry("a=jobs.a")
	r := f.startReplica(tasks, "x: 1")
	assertAllowed := func(r *replica, expected string) {
		t.Helper()
		actual := slices.DeleteFunc([]string{"Orders-1", "batch", "laptop"}, func(host string) bool { return !r.AllowsHost(host) })
		if strings.Join(actual, " ") != expected {
			t.Errorf("allowed are %v, expected %s", actual, expected)
		}
	}
	assertAllowed(r, "Orders-1 batch laptop")
	r.deliver(0, "fleetcron.hosts: [orders-*, batch]")
	r.syncSnapshots()
	assertAllowed(r, "Orders-1 batch")

	for _, bad := range []string{"fleetcron.hosts: 'orders-['", "fleetcron.host: orders-*", "fleetcron.hosts: {a: b}"} {
		r.deliver(0, bad)
		r.syncSnapshots()
		assertAllowed(r, "Orders-1 batch")
		if errs := r.SourceErrors(); len(errs) != 1 || !errs[0].Partial {
			t.Errorf("%s: source errors are %v", bad, errs)
		}
		assertAllowed(f.startReplica(tasks, bad), "Orders-1 batch")
		assertAllowed(newFleet(t).startReplica(tasks, bad), "")
	}
}

func TestExplain(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("a", "jobs.a", doNothing, registry.Default("@daily"), registry.Setting("retries", "2"))
	r := newFleet(t).newReplica(tasks, "jobs.yaml", "env")
	r.deliver(0, "secret: hunter2\nfleetcron.defaults.retries: 1\n"+formatJobs("a: {cron: '@hourly', params: {key: '${secret}', batch-size: 1}}"))
	r.deliver(1, "JOBS_A=@weekly\nJOBS_A_PARAMS_BATCH_SIZE=2")
	r.resolveInitial()
	assertOrigins := func(expected ...resolve.Origin) {
		t.Helper()
		actual := r.ExplainSettings("a")
		for _, w := range expected {
			if !slices.ContainsFunc(actual, func(o resolve.Origin) bool { return reflect.DeepEqual(o, w) }) {
				t.Errorf("no %v in %v", w, actual)
			}
		}
	}
	newOrigin := func(name, value, source string, hides ...resolve.Origin) resolve.Origin {
		return resolve.Origin{Name: name, Value: value, Source: source, Hides: hides}
	}
	assertOrigins(
		newOrigin("cron", "@weekly", "env", newOrigin("cron", "@hourly", "jobs.yaml"), newOrigin("cron", "@daily", "code")),
		newOrigin("retries", "2", "code", newOrigin("retries", "1", "jobs.yaml (fleetcron.defaults)")),
		newOrigin("overlap", "skip", "default"),
		newOrigin("timezone", "UTC", "default"),
		newOrigin("params.key", "${secret}", "jobs.yaml"),
		newOrigin("params.batch-size", "2", "env", newOrigin("params.batch-size", "1", "jobs.yaml")),
	)
	r.deliver(0, formatJobs("a: {retries: many}"))
	assertOrigins(newOrigin("retries", "2", "last good", newOrigin("retries", "many", "jobs.yaml"), newOrigin("retries", "2", "code")))
	if r.ExplainSettings("b") != nil {
		t.Error("an unknown task is explained")
	}
}

func TestReloadsDoNotLeakMemory(t *testing.T) {
	r := newFleet(t).startReplica(newRegistry("a=jobs.a"), formatJobs("a: "+hourly))
	measureHeapAfter := func(reloads int) int64 {
		for i := range reloads {
			r.deliver(0, formatJobs(fmt.Sprintf("a: {cron: '@every %v', retries: %d}", time.Duration(i+reloads)*time.Second, -i%2)))
		}
		return measureLiveHeap()
	}
	if before, after := measureHeapAfter(100), measureHeapAfter(10_000); after-before > 100<<10 {
		t.Errorf("the heap grew by %d bytes", after-before)
	}
	runtime.KeepAlive(r)
}

func measureLiveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestWrittenSettingsAreUnexpandedAndImmutable(t *testing.T) {
	t.Setenv("LOCK_NAME", "ledger")
	t.Setenv("API_KEY", "secret-1")
	f, tasks := newFleet(t), newRegistry("a=jobs.a", "b=jobs.b")
	r := f.startReplica(tasks, formatJobs("a: {cron: '@daily', mutex: '${LOCK_NAME}', params: {key: '${API_KEY}'}}"))
	first := r.getTask("a")
	r.deliver(0, formatJobs("a: invalid"))
	r.syncSnapshots()
	loaded, err := resolve.LoadSnapshot(f.snapshots[tasks])
	if err != nil {
		t.Fatal(err)
	}
	for _, task := range []*resolve.Task{first, r.getTask("a"), findTask(t, loaded, "a")} {
		if actual := fmt.Sprint(maps.Collect(task.WrittenSettings())); actual != "map[cron:@daily mutex:${LOCK_NAME} params.key:${API_KEY}]" {
			t.Errorf("written settings are %s", actual)
		}
	}
	if actual := maps.Collect(r.getTask("b").WrittenSettings()); len(actual) != 0 {
		t.Errorf("an unconfigured task has %v", actual)
	}
}
