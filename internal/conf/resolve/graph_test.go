package resolve_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
)

// graphFixture is a resolver whose tasks have their names as keys. A name that ends in ".*" is a wildcard task.
type graphFixture struct {
	*testing.T
	resolver *resolve.Resolver
}

func newGraphFixture(t *testing.T, keys []string, yaml string) graphFixture {
	t.Helper()
	var bindings []resolve.Binding
	for _, key := range keys {
		bindings = append(bindings, resolve.Binding{Name: strings.TrimSuffix(key, ".*"), Key: key})
	}
	resolver, err := resolve.New(resolve.Config{Bindings: bindings, Sources: []config.Source{config.File("jobs.yaml")}, Location: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	f := graphFixture{t, resolver}
	f.publishDocument(yaml)
	if _, err := resolver.ResolveInitial(); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f graphFixture) publishDocument(yaml string) []resolve.Change {
	return f.resolver.UpdateSource(0, config.Document{Content: []byte(yaml), Format: config.YAML}, nil, time.Now())
}

// assertTask checks a task's upstreams in force, and that its error contains expectedError or, for "", is nil.
func (f graphFixture) assertTask(name, expectedUpstreams, expectedError string) {
	f.Helper()
	for _, task := range f.resolver.Tasks() {
		if task.Name != name {
			continue
		}
		if actual := strings.Join(task.Upstreams(), " "); actual != expectedUpstreams {
			f.Errorf("upstreams of %s: actual %q, expected %q", name, actual, expectedUpstreams)
		}
		if (task.Err == nil) != (expectedError == "") || !strings.Contains(fmt.Sprint(task.Err), expectedError) {
			f.Errorf("error of %s: actual %v, expected %q", name, task.Err, expectedError)
		}
		return
	}
	f.Errorf("there is no task %s", name)
}

func TestInvalidDependenciesAreRejected(t *testing.T) {
	for name, c := range map[string]struct{ yaml, expectedError string }{
		"self":         {`c.depends-on: c`, "cycle: c -> c"},
		"cycle":        {`{a.depends-on: c, b.depends-on: a, c.depends-on: b}`, "cycle: c -> b -> a -> c"},
		"unknown":      {`c.depends-on: downloda`, `c.depends-on: c -> "downloda": no such task; the nearest is "download"`},
		"wildcard":     {`{c.depends-on: shop, shop.x: "-"}`, `only a child can depend on a ".*" task`},
		"disjoint":     {`{a: "0 0 1 * * ?", b: "0 0 2 * * ?", c.depends-on: [a, b]}`, "schedules of a, b never coincide; give this task a cron"},
		"manual":       {`{a: "0 0 1 * * ?", b: "-", c.depends-on: [a, b]}`, "never coincide"},
		"two delays":   {`{a: "@delay 1s", b: "@delay 1s", c.depends-on: [a, b]}`, "never coincide"},
		"own delay":    {`{a: "-", c: {cron: "@delay 1s", depends-on: a}}`, "cron is @delay"},
		"101 upstream": {`c.depends-on: "` + strings.Join(listNumberedNames(101), ",") + `"`, "it has 101 upstreams, expected at most 100"},
	} {
		t.Run(name, func(t *testing.T) {
			newGraphFixture(t, []string{"a", "b", "c", "download", "shop.*"}, c.yaml).assertTask("c", "", c.expectedError)
		})
	}
}

func listNumberedNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("t", i+1)
	}
	return names
}

func TestChainHasAtMost100Levels(t *testing.T) {
	lines := []string{"t1: '@daily'\n"}
	for i := 2; i <= 101; i++ {
		lines = append(lines, fmt.Sprintf("t%d.depends-on: t%d\n", i, i-1))
	}
	f := newGraphFixture(t, listNumberedNames(101), strings.Join(lines, ""))
	f.assertTask("t100", "t99", "")
	f.assertTask("t101", "", `task "t101" is on level 101`)
}

func TestEditThatClosesCycleKeepsLastGoodSettings(t *testing.T) {
	f := newGraphFixture(t, []string{"a", "b", "c"}, `{a: "@daily", b.depends-on: a, c.depends-on: [b, a]}`)
	const cycle = `{a.depends-on: c, b.depends-on: a, c.depends-on: [b, a]}`
	f.publishDocument(cycle)
	f.assertTask("a", "", "cycle: a -> c -> ")
	f.assertTask("c", "a b", "")
	if changes := f.publishDocument(cycle + " # a comment"); len(changes) != 0 {
		t.Errorf("changes after the same error: actual %v, expected none", changes)
	}
}

func TestCycleThroughLastGoodSettingsIsRejected(t *testing.T) {
	f := newGraphFixture(t, []string{"a", "b"}, `{a: "@daily", b.depends-on: a}`)
	f.publishDocument(`{a.depends-on: b, b: "not an expression"}`)
	f.assertTask("a", "", "cycle: a -> b -> a")
	f.publishDocument(`{a.depends-on: b, b: "@daily"}`)
	f.assertTask("a", "b", "")
	f.assertTask("b", "", "")
}

func TestChildNamesItsSiblingOrOneChild(t *testing.T) {
	f := newGraphFixture(t, []string{"meter.*", "bill.*", "audit"},
		`{meter.Acme: "@daily", bill: {acme.depends-on: meter, zed.depends-on: meter}, audit.depends-on: "bill:acme"}`)
	f.assertTask("bill:acme", "meter:Acme", "")
	f.assertTask("bill:zed", "", `bill:zed -> "meter:zed": no such task`)
	f.assertTask("audit", "bill:acme", "")
}

func TestCalendarEditReachesDependantWithoutCron(t *testing.T) {
	const yaml = `{a: "@daily", b: {depends-on: a, calendar: bank}, fleetcron.calendars.bank.exclude: [%s]}`
	f := newGraphFixture(t, []string{"a", "b"}, fmt.Sprintf(yaml, "2027-01-01"))
	assertChanges(t, f.publishDocument(fmt.Sprintf(yaml, "2027-05-03")), "b")
	for date, expected := range map[string]bool{"2027-01-01": true, "2027-05-03": false} {
		tick, _ := time.Parse(time.DateOnly, date)
		if actual := findTask(t, f.resolver, "b").AllowsTick(tick); actual != expected {
			t.Errorf("AllowsTick(%s): actual %t, expected %t", date, actual, expected)
		}
	}
}
