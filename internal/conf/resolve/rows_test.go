package resolve_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/registry"
)

const emptyDocument = "unrelated: 1"

// startRowReplica returns a running replica that read yaml and rows or, if rows is nil, could not read the rows.
func (f *fleet) startRowReplica(tasks *registry.Registry, yaml string, rows []config.Row, options ...config.RowOption) *replica {
	f.t.Helper()
	r := &replica{fleet: f, tasks: tasks, sources: []config.Source{
		config.WithVariables(stubSource("jobs.yaml")), config.WithVariables(config.NewRowSource("jobs", time.Second, nil, options...)),
	}}
	cfg := resolve.Config{Sources: r.sources, Location: time.UTC}
	for _, task := range tasks.Tasks() {
		cfg.Bindings = append(cfg.Bindings, resolve.Binding{Name: task.Name, Key: task.Key, Defaults: task.Defaults})
	}
	var err error
	if r.Resolver, err = resolve.New(cfg); err != nil {
		f.t.Fatal(err)
	}
	if r.deliver(0, yaml); rows == nil {
		r.failRows()
	} else {
		r.deliverRows(rows...)
	}
	return r.resolveInitial()
}

func (r *replica) deliverRows(rows ...config.Row) []resolve.Change {
	r.now = r.now.Add(time.Second)
	changes, _ := r.ApplyDelivery(1, resolve.Delivery{Rows: rows}, r.now)
	return changes
}

func (r *replica) failRows() []resolve.Change {
	changes, _ := r.ApplyDelivery(1, resolve.Delivery{Err: errDown}, r.now)
	return changes
}

// newRows takes pairs of an ID and an expression.
func newRows(pairs ...string) (rows []config.Row) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		rows = append(rows, config.Row{ID: pairs[0], Cron: pairs[1]})
	}
	return rows
}

func TestRowsAreAddedEditedAndRemoved(t *testing.T) {
	rows := newRows("aB3x", "@daily", "Ab3X", "@hourly", "S1", "@daily", "S1.enabled", "@weekly")
	r := newFleet(t).startRowReplica(newRegistry("a=jobs.*"), emptyDocument, rows, config.WithMaxRows(4))
	r.assertTasks("a:Ab3X=@hourly", "a:S1=@daily", "a:S1.enabled=@weekly", "a:aB3x=@daily")
	assertChanges(t, r.deliverRows(rows[3], rows[2], rows[1], rows[0]), "")
	assertChanges(t, r.failRows(), "")
	assertChanges(t, r.deliverRows(append(rows, config.Row{ID: "fifth"})...), "")
	assertErrorContains(t, r.SourceErrors()[0].Err, "rows of jobs", "5 rows", "the limit is 4")
	assertChanges(t, r.deliverRows(newRows("aB3x", "@yearly", "S1", "@daily", "..", "@daily")...), "a:.. -a:Ab3X -a:S1.enabled a:aB3x")
	assertChanges(t, r.deliverRows(), "-a:.. -a:S1 -a:aB3x")
	if errs := r.SourceErrors(); errs != nil {
		t.Errorf("the errors after an empty read are %v, expected none", errs)
	}
}

func TestDocumentGivesRowsDefaultsAndOverrides(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("a", "jobs.*", doNothing, registry.Default("@monthly"), registry.Setting("timeout", "1m"))
	yaml := formatJobs(`"*": {timeout: 2m, timezone: Asia/Tokyo}`, `"[shop.com]": "@every 100ms"`, "aB: {enabled: false}", "gone: {retries: 1}", `own: "@weekly"`)
	rows := newRows("shop.com", "@daily", "aB", "@daily", "Ab", "", "*", "@hourly")
	rows[2].Settings = map[string]string{"timezone": "UTC", "end": ""}
	r := newFleet(t).startRowReplica(tasks, yaml, rows)
	r.assertTasks("a:*=@hourly", "a:Ab=@monthly", "a:aB=off", "a:own=@weekly", "a:shop.com=@every 100ms")
	assertErrorContains(t, fmt.Errorf("%v", r.ExplainSettings("a:Ab")), "{timezone UTC rows of jobs [{timezone Asia/Tokyo jobs.yaml", "{timeout 2m jobs.yaml [{timeout 1m code")

	// An override applies to the last good row too.
	assertChanges(t, r.deliverRows(newRows("aB", "typo")...), "-a:* -a:Ab a:aB")
	r.assertTasks("a:aB=off!", "a:own=@weekly", "a:shop.com=@every 100ms")
	r.deliver(0, emptyDocument)
	r.assertTasks("a:aB=@daily!")
}

func TestInvalidDocumentIsNotTheErrorOfRows(t *testing.T) {
	for _, invalid := range []string{formatJobs(`"*": {timeout: soon}`), "jobs: oops", "fleetcron: {defaults: {dialect: quartz}}"} {
		f, tasks, rows := newFleet(t), newRegistry("a=jobs.*"), newRows("x", "0 2 * * *")
		first := f.startRowReplica(tasks, emptyDocument, rows)
		first.deliver(0, invalid)
		first.syncSnapshots()
		for _, r := range []*replica{first, f.startRowReplica(tasks, invalid, rows)} {
			if task := r.getTask("a:x"); task.Err == nil || task.HasInvalidRow() || task.Settings == nil {
				t.Errorf("under %q the task is %+v, expected its last good settings and an error of the document", invalid, task)
			}
		}
	}
}

func TestReplicasAgreeOnTheLastGoodRow(t *testing.T) {
	f, tasks := newFleet(t), newRegistry("a=jobs.*", "b=jobs.*")
	ahead, behind := f.startRowReplica(tasks, emptyDocument, newRows("x", "@daily")), f.startRowReplica(tasks, emptyDocument, newRows("x", "@daily"))
	ahead.deliverRows(newRows("x", "@weekly")...)
	duplicates := newRows("x", "@hourly", "x", "@yearly")
	for _, r := range []*replica{ahead, behind} {
		r.deliverRows(duplicates...)
	}
	for _, r := range []*replica{behind, ahead, behind} {
		r.syncSnapshots()
	}
	loaded, err := resolve.LoadSnapshot(f.snapshots[tasks])
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range []*replica{ahead, behind, f.startRowReplica(tasks, emptyDocument, duplicates), f.startRowReplica(tasks, emptyDocument, nil)} {
		r.assertTasks("a:x=@weekly!", "b:x=@weekly!")
		assertErrorContains(t, r.getTask("a:x").Err, "more than one row has this ID")
		if r.syncSnapshots() || r.Digest() != loaded.Digest() {
			t.Errorf("a replica saves again, or its digest %s differs from the snapshot's %s", r.Digest(), loaded.Digest())
		}
	}
}

func TestReplicaWithoutTheDatabaseFollowsSnapshots(t *testing.T) {
	f, tasks := newFleet(t), newRegistry("a=jobs.*")
	reader := f.startRowReplica(tasks, emptyDocument, newRows("x", "@daily", "y", "@daily"))
	follower := f.startRowReplica(newRegistry("a=jobs.*", "b=other"), emptyDocument, nil)
	reader.deliverRows(newRows("y", "@weekly", "z", "@daily")...)
	reader.syncSnapshots()
	changes, _ := follower.applySnapshots()
	assertChanges(t, changes, "-a:x a:y a:z")
	assertChanges(t, follower.deliverRows(newRows("y", "@weekly")...), "-a:z")
	follower.failRows()
	follower.applySnapshots()
	follower.assertTasks("a:y=@weekly", "b=unconfigured")
}

func TestStricterPolicyStopsRowsThatViolateIt(t *testing.T) {
	f, tasks, rows := newFleet(t), newRegistry("a=jobs.*"), newRows("x", "@every 2s")
	f.startRowReplica(tasks, emptyDocument, rows)
	f.startRowReplica(tasks, emptyDocument, rows, config.WithMinInterval(time.Minute)).assertTasks("a:x=invalid!")
}

func TestRowEditIsMarkedInFleetWithDependencies(t *testing.T) {
	tasks := newRegistry("a=jobs.*", "download=download", "post=post")
	r := newFleet(t).startRowReplica(tasks, `{download: "@daily", post.depends-on: download}`, newRows("x", "@daily", "y", "@daily"))
	changes := r.deliverRows(newRows("x", "@weekly", "z", "@daily")...)
	assertChanges(t, changes, "a:x -a:y a:z")
	for _, change := range changes {
		if !change.IsRowEdit {
			t.Errorf("IsRowEdit of %s: actual false, expected true", change.Name)
		}
	}
}
