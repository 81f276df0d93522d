//go:build browser

package browser_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

// openFleet starts one replica, and opens view on it.
func openFleet(t *testing.T, tasks *registry.Registry, yaml, view string, options ...func(*scheduler.Config)) (*schedulertest.Fleet, tab) {
	fleet := schedulertest.Start(t, 1, tasks, yaml, slices.Insert(options, 0, setLongLease)...)
	p := openTab(t, serveAdmin(t, fleet.Replicas[0], admin.Config{Token: token})+"#token="+token)
	p.waitForElement("h1", "Tasks")
	p.openView(view)
	return fleet, p
}

func (p tab) openView(view string) {
	p.MustEval("view => { location.hash = '#/' + view }", view)
}

func triggerTask(t *testing.T, s *scheduler.Scheduler, name string, trigger client.Trigger) {
	t.Helper()
	if _, err := s.Trigger(t.Context(), name, trigger); err != nil {
		t.Fatal(err)
	}
}

func blockUntilCancelled(ctx context.Context, _ registry.Run) error {
	<-ctx.Done()
	return ctx.Err()
}

func returnError(context.Context, registry.Run) error { return errors.New("declined\nsecond line") }

func TestPausesShowWhoWhyAndPendingWork(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("export", "export", blockUntilCancelled)
	tasks.MustAdd("bank", "bank", returnError)
	fleet, p := openFleet(t, tasks, `{export: "-", bank: {cron: "-", retries: 1, backoff: 1h}}`, "tasks")
	triggerTask(t, fleet.Replicas[0], "export", client.Trigger{})
	triggerTask(t, fleet.Replicas[0], "bank", client.Trigger{})
	p.waitForElement("tr:has([aria-label='Run: export']) .badge", "Running")
	p.waitForElement("tr:has([aria-label='Run: bank']) .col-state", "1 waiting")

	p.clickElement(`[aria-label="Pause: export"]`, "")
	p.fillInput("[name=reason]", "warehouse is full")
	p.fillInput("[name=by]", "on-call")
	p.submitDialog("Paused export.")
	p.waitForElement(".stat", "1 running · 1 waiting · 1 paused")
	p.clickElement(".button-group button", "Paused")
	p.waitForCount("table.tasks tbody tr", 1)
	p.waitForElement("table.tasks tr:has(.badge.active)", "warehouse is full · on-call")

	p.clickElement("[data-action=fleet]", "Pause all")
	p.submitDialog("Paused")
	p.waitForElement(".alert", "1 pending run is held")

	p.clickElement(`[aria-label="Resume: export"]`, "")
	p.waitForElement("dialog .notice", "stays paused until the fleet is resumed")
	p.submitDialog("the whole fleet is still paused")

	p.clickElement(".alert > a", "Show")
	p.waitForCount("table.tasks tbody tr", 1)
	p.clickElement("table.tasks a.name", "bank")
	p.waitForElement("table.current tr", "Held by the pause")
}

func TestBackfillIsPreviewedInTheTasksZone(t *testing.T) {
	tasks, runs := registry.New(), make(chan registry.Run, 10)
	tasks.MustAdd("settle", "settle", func(_ context.Context, run registry.Run) error {
		runs <- run
		return nil
	})
	// The browser is in Shanghai, where this tick is on the next day.
	fleet, p := openFleet(t, tasks, `settle: {cron: "0 0 23 * * ? 2015-2020", timezone: America/New_York}`, "tasks/settle")
	p.clickElement(".heading [data-action=trigger]", "Run")
	p.clickElement("dialog button", "Backfill")
	p.waitForElement("dialog .field", "In the task's zone, America/New_York")
	setRange := func(from, to string) {
		p.setValue("dialog [name=from]", from)
		p.setValue("dialog [name=to]", to)
	}

	for _, c := range []struct{ from, to, expected string }{
		{"2020-01-02T00:00", "2020-01-01T00:00", "“Through” is earlier than “From”."},
		{"2020-01-01T00:00", "2020-01-01T01:00", "The schedule has no tick in this range."},
		{"2015-01-01T00:00", "2020-01-01T00:00", "Choose a shorter one."},
		{"2020-01-01T00:00", "2999-01-01T00:00", "Choose a time in the past"},
	} {
		setRange(c.from, c.to)
		p.waitForElement("dialog [role=alert]", c.expected)
		p.waitForCount("dialog [type=submit][aria-disabled=true]", 1)
	}

	setRange("2019-01-01T00:00", "2020-01-02T23:59")
	p.waitForElement("dialog .preview", "367")
	setRange("2020-03-07T00:00", "2020-03-08T23:59")
	p.waitForElement("dialog .preview", "2020-03-07 23:00:00 -05:00")
	p.waitForElement("dialog .preview", "2020-03-08 23:00:00 -04:00")
	p.fillInput("[name=params]", "[1]")
	p.clickElement("dialog [type=submit]", "")
	p.waitForElement("dialog [role=alert]", "“Params” must be a JSON object")
	p.fillInput("[name=params]", "{}")
	p.submitDialog("Queued 2 runs")
	for _, expected := range []string{"2020-03-08T04:00:00Z", "2020-03-09T03:00:00Z"} {
		if actual := receiveValue(t, runs).Scheduled.UTC().Format(time.RFC3339); actual != expected {
			t.Errorf("the run was for %s, expected %s", actual, expected)
		}
	}

	p.clickElement(".heading [data-action=trigger]", "Run")
	fleet.Publish("settle.enabled: false")
	p.waitForElement(".title .badge", "Disabled")
	p.clickElement("dialog [type=submit]", "")
	p.waitUntilf(`findElements('dialog [role=alert]')[0]?.innerText === 'Task "settle" is disabled'`)
}

func TestCancelListsTheRunsThatItCancels(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("export", "export", blockUntilCancelled)
	fleet, p := openFleet(t, tasks, `export: "0 0 0 * * ? 2020"`, "tasks/export")
	s, newYear := fleet.Replicas[0], time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	triggerTask(t, s, "export", client.Trigger{ID: "first"})
	p.waitForElement("table.current .badge", "Running")
	triggerTask(t, s, "export", client.Trigger{ID: "january", From: newYear, To: newYear.AddDate(0, 0, 2)})
	p.waitForCount("table.current tbody tr", 2)

	p.clickElement(".heading [data-action=cancel]", "")
	p.waitForElement("dialog li:has(.badge.active):has([title^=replica-1])", "+first")
	p.waitForElement("dialog li:has(.badge.neutral)", "3 runs")
	triggerTask(t, s, "export", client.Trigger{ID: "late"})
	p.waitForElement("dialog li", "+late")
	p.submitDialog("Cancelled 5 runs.")
}

func TestTimelineMarksWhereTheHistoryEnds(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("frequent", "frequent", returnNil)
	tasks.MustAdd("rare", "rare", returnNil)
	fleet, p := openFleet(t, tasks, `{frequent: "@every 100ms", rare: "-"}`, "timeline", func(c *scheduler.Config) { c.History = 20 })
	triggerTask(t, fleet.Replicas[0], "rare", client.Trigger{})
	p.clickElement(".button-group button", "10m")
	p.waitForElement(".row:has(.gap):has(i.success)", "frequent")
	p.waitForElement(".row:not(:has(.gap)):has(i.success)", "rare")
	p.waitForElement("footer", "The history shown ends here")
}

func TestOpenErrorStaysOpenOnAFastTask(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("bank", "bank", returnError)
	fleet, p := openFleet(t, tasks, `bank: "@every 100ms"`, "tasks")
	for _, view := range []string{"tasks", "tasks/bank", "timeline"} {
		p.openView(view)
		p.waitForElement("h1", map[string]string{"tasks": "Tasks", "tasks/bank": "bank", "timeline": "Timeline"}[view])
		p.clickElement(".error summary", "declined")
		p.waitForElement(".held", "does not update")
		const readRow = "document.querySelector('tr:has(.error[open])')?.innerText"
		openedTick := p.readString(readRow)

		// 30 triggers are more than a page of newer rows.
		for range 30 {
			triggerTask(t, fleet.Replicas[0], "bank", client.Trigger{})
		}
		p.waitForRefresh()
		p.waitUntilf("%s === %q && findElements('.error[open] pre', 'second line').length", readRow, openedTick)
		p.clickElement(".error[open] summary", "")
		p.waitForCount(".held", 0)
	}

	// An error that is open in one view does not hold the same list in the next.
	p.openView("tasks")
	p.clickElement(".attention .error summary", "declined")
	p.clickElement(".attention a", "Show all")
	p.waitForElement("h1", "Alerts")
	p.waitForElement("table.firing .error:not([open])", "declined")
}

func TestBackRestoresThePageAndClosesTheDialog(t *testing.T) {
	tasks := registry.New()
	for i := range 200 {
		tasks.MustAdd(fmt.Sprintf("task-%03d", i), "all", returnNil)
	}
	_, p := openFleet(t, tasks, `all: "-"`, "tasks")
	for _, expected := range []string{"51–100", "101–150"} {
		p.clickElement("[data-action=next]", "")
		p.waitForElement("footer", expected)
	}
	p.clickElement("a.name", "task-140")
	p.clickElement(".heading [data-action=pause]", "")
	p.waitForElement("dialog[open]", "Pause task-140?")
	p.MustNavigateBack()
	p.waitForElement("footer", "101–150")
	p.waitForCount("dialog[open]", 0)
	p.waitUntilf("findElements('a.name', 'task-140')[0].getBoundingClientRect().bottom < innerHeight")
}

func TestPhoneShowsWholeErrorsExpressionsAndZones(t *testing.T) {
	const cron, zone = "0 0,5,10,15,20,25,30,35,40,45,50,55 9-17 ? JAN,FEB,MAR MON-FRI 2020", "America/Argentina/Buenos_Aires"
	message := strings.Repeat("the ledger is locked by the month-end close, ", 4) + "END"
	tasks := registry.New()
	tasks.MustAdd("settle", "settle", func(context.Context, registry.Run) error { return errors.New(message) })
	tasks.MustAdd("invalid", "invalid", returnNil)
	fleet, p := openFleet(t, tasks, `{settle: {cron: "`+cron+`", timezone: `+zone+`}, invalid: "-"}`, "tasks")
	fleet.Publish(`{settle: {cron: "` + cron + `", timezone: ` + zone + `}, invalid: "0 0 25 1 1 ?"}`)
	triggerTask(t, fleet.Replicas[0], "settle", client.Trigger{})
	p.MustSetViewport(390, 844, 1, false)
	for _, c := range []struct {
		view  string
		texts []string
	}{{"tasks", []string{cron, zone, message, "25"}}, {"tasks/settle", []string{"Effective settings", cron, zone, message}}, {"timeline", []string{"Latest runs", message}}} {
		p.openView(c.view)
		for _, text := range c.texts {
			p.waitForElement(".view", text)
		}
		p.waitUntilf(`![...document.querySelectorAll('main *:not(.meter, .track)')].some(
			element => element.scrollWidth > element.clientWidth + 1 && getComputedStyle(element).overflowX === 'hidden' && element.innerText)`)
		p.waitForNoHorizontalScroll()
	}
}

func TestInterruptedRunHasUnknownDurationAndKeepsItsReplicasName(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("export", "export", func(context.Context, registry.Run) error { <-t.Context().Done(); return nil })
	fleet, p := openFleet(t, tasks, `export: {cron: "-", grace: 1s, labels: {size: big}}`, "tasks/export")
	worker := fleet.Add(func(c *scheduler.Config) { c.Labels = map[string]string{"size": "big"} })
	triggerTask(t, worker, "export", client.Trigger{})
	p.waitUntilf("document.querySelector('table.current .replica')?.innerText === 'replica-2'")

	fleet.Kill(worker)
	fleet.Add(func(c *scheduler.Config) { c.Labels = map[string]string{"size": "big"} })
	p.MustReload() // so that the page has never seen the replica alive
	p.waitForElement("table.ticks tr:has(.outcome.unknown) .col-duration", "Unknown")
	p.waitUntilf("document.querySelector('table.ticks .replica')?.innerText === 'replica-2'")
}
