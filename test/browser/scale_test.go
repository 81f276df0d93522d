//go:build browser

package browser_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

func TestGroupsChildrenUnderTheirParent(t *testing.T) {
	rows := make([]config.Row, 120) // more than two pages
	for i := range rows {
		rows[i] = config.Row{ID: fmt.Sprintf("%03d", i), Cron: "-"}
	}
	source := config.NewRowSource("shops", time.Hour, func(context.Context) ([]config.Row, error) { return rows, nil })
	tasks := registry.New()
	tasks.MustAdd("bill", "shops.*", returnError)
	tasks.MustAdd("report", "report", returnNil)
	fleet, p := openFleet(t, tasks, `report: "-"`, "tasks", func(c *scheduler.Config) { c.Sources = append(c.Sources, source) })
	triggerTask(t, fleet.Replicas[0], "bill:077", client.Trigger{})
	p.waitForElement("table.tasks tr", "120 children")
	p.waitForCount("table.tasks tbody tr", 2)

	p.clickElement("table.tasks a", "1 failing")
	p.waitForElement("h1", "bill")
	p.waitForCount("table.tasks tbody tr", 1)
	p.clickElement("table.tasks a.name", "bill:077")
	p.clickElement(".title a", "All children of bill")
	p.waitForCount("table.tasks tbody tr", 50)

	p.clickElement("nav a", "Timeline")
	p.waitForElement(".row:has(.failure)", "bill:*")
}

func TestGraphOf50TasksFitsAndLeadsWithItsFailure(t *testing.T) {
	tasks, yaml := registry.New(), "open: '-'\n"
	addTask := func(name string, upstreams ...string) {
		function := returnNil
		if name == "clean-13" {
			function = returnError
		}
		tasks.MustAdd(name, name, function)
		yaml += fmt.Sprintf("%s.depends-on: [%s]\n", name, strings.Join(upstreams, ", "))
	}
	tasks.MustAdd("open", "open", returnNil)
	for group := range 4 {
		var upstreams []string
		for i := group; i < 22; i += 4 {
			addTask(fmt.Sprint("fetch-", i), "open")
			addTask(fmt.Sprint("clean-", i), fmt.Sprint("fetch-", i))
			upstreams = append(upstreams, fmt.Sprint("clean-", i))
		}
		addTask(fmt.Sprint("merge-", group), upstreams...)
	}
	addTask("settle", "merge-0", "merge-1", "merge-2", "merge-3")
	fleet, p := openFleet(t, tasks, yaml, "tasks/open")
	triggerTask(t, fleet.Replicas[0], "open", client.Trigger{})

	p.waitForCount(".graph .node.success", 47)
	p.waitForElement(".legend.totals", "Blocked 2")
	p.waitUntilf("[document.querySelector('.graph')].every(box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight)")
	p.waitUntilf("new Set([...document.querySelectorAll('.node')].map(node => node.style.left + node.style.top)).size === 50")
	p.clickElement(".graph-problems [aria-label='Retry: clean-13']", "")
	p.submitDialog("Retrying 1 run of clean-13.")
}

// The summary's children are a JavaScript object, which inherits a property of this name.
func TestTaskNamedConstructorIsNotAParent(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("bill", "shops.*", returnNil)
	tasks.MustAdd("constructor", "build", returnNil)
	fleet, p := openFleet(t, tasks, `{build: "-", shops: {a: "-", b: "-"}}`, "timeline")
	triggerTask(t, fleet.Replicas[0], "bill:a", client.Trigger{})
	triggerTask(t, fleet.Replicas[0], "constructor", client.Trigger{})
	p.waitForElement(".row", "bill:*")
	p.waitForElement(".row a[href='#/tasks/constructor']", "constructor")
}
