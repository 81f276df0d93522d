//go:build browser

package browser_test

import (
	"context"
	"net/http/httptest"
	"testing"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/nacosenv"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/nacoswatch"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// The page is never reloaded, and the console shares only Redis with the replica that reads Nacos.
func TestConsoleShowsAnEditFromNacos(t *testing.T) {
	const original, edited = "0 0 3 1 1 *", "0 30 4 2 1 *"
	server, doc, tasks := redistest.Start(t), nacosenv.New(t), registry.New()
	doc.Publish(`jobs: {report: "` + original + `", mail: "-"}`)
	tasks.MustAdd("report", "jobs.report", returnNil)
	tasks.MustAdd("mail", "jobs.mail", returnNil)
	source, err := nacoswatch.New(doc.Config)
	if err != nil {
		t.Fatal(err)
	}
	cfg := scheduler.Config{App: "orders", Redis: server.Client(), Registry: tasks, Sources: []config.Source{source}}
	setLongLease(&cfg)
	replica, err := scheduler.New(cfg)
	if err == nil {
		err = replica.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = replica.Stop(context.Background()) })
	console, err := admin.NewConsole([]admin.RedisServer{{Name: "main", Client: server.Client()}}, admin.Config{Token: token})
	if err != nil {
		t.Fatal(err)
	}
	httpServer := httptest.NewServer(console)
	t.Cleanup(httpServer.Close)

	p := openTab(t, httpServer.URL+"/#token="+token)
	p.waitForElement("table.fleets tr:has(.badge.success)", "orders")
	p.clickElement("table.fleets a.name", "orders")
	p.waitForElement("table.tasks", original)

	doc.Publish(`jobs: {report: "` + edited + `", mail: "-"}`)
	p.waitForElement("table.tasks", edited)
	p.clickElement("nav a", "Audit")
	p.waitForElement("table.audit", edited)

	t.Log("An invalid edit shows its error, and leaves the schedule in force.")
	p.clickElement("nav a", "Tasks")
	p.clickElement("table.tasks a.name", "report")
	p.waitForElement("h1", "report")
	doc.Publish(`jobs: {report: "61 * * * * *", mail: "-"}`)
	p.waitForElement(".alert.failure", "61")
	p.waitForElement("main", edited)
	p.clickElement("a.fleet", "")
	p.waitForElement("table.fleets tr:not(:has(.badge.success))", "orders")
}
