//go:build browser

package browser_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

const viewerToken = "viewer-secret"

// startConsole serves three fleets on one Redis, each with a sharded task "settle". In "payments" the first
// attempt of shard 2 has failed, and "reports" is down. retries receives every later attempt.
func startConsole(t *testing.T) (address string, server *redistest.Server, retries chan registry.Run) {
	server, retries = redistest.Start(t), make(chan registry.Run, 10)
	for _, app := range []string{"orders", "payments", "reports"} {
		tasks := registry.New()
		tasks.MustAdd("settle", "settle", func(_ context.Context, run registry.Run) error {
			if run.Attempt > 1 {
				retries <- run
			} else if run.Shard == 2 {
				return errors.New("ledger 2 is locked")
			}
			return nil
		})
		tasks.MustAdd("mail", "mail", returnNil)
		s := schedulertest.Start(t, 1, tasks, `{settle: {cron: "-", shards: 4}, mail: "-"}`,
			func(c *scheduler.Config) { c.App, c.Redis, c.Lease = app, server.Client(), 3*time.Second }).Replicas[0]
		var err error
		switch app {
		case "payments":
			_, err = s.Trigger(t.Context(), "settle", scheduler.Trigger{})
		case "reports":
			err = s.Stop(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	console, err := admin.NewConsole([]admin.RedisServer{{Name: "main", Client: server.Client()}}, admin.Config{Tokens: []admin.Token{
		{Name: "on-call", Secret: token, Roles: admin.Roles{"*": admin.Operator}},
		{Name: "support", Secret: viewerToken, Roles: admin.Roles{"payments": admin.Viewer}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	httpServer := httptest.NewServer(http.StripPrefix("/ops", console))
	t.Cleanup(httpServer.Close)
	return httpServer.URL + "/ops/", server, retries
}

func TestConsoleFindsAndRetriesAFailedShard(t *testing.T) {
	address, server, retries := startConsole(t)

	viewer := openTab(t, address+"#token="+viewerToken)
	viewer.waitForElement("table.fleets tr:only-child:has(.count.failure)", "Read-only")
	viewer.clickElement("table.fleets a.name", "payments")
	viewer.clickElement("table.tasks a.name", "settle")
	viewer.waitForElement("table.ticks", "ledger 2 is locked")
	viewer.waitForCount("[data-action=retry], [data-action=pause]", 0)
	viewer.waitForElement("nav a", "Audit")

	p := openTab(t, address)
	p.fillInput("[name=token]", "wrong")
	p.clickElement("[type=submit]", "")
	p.waitForElement(".problem", "")
	p.fillInput("[name=token]", token)
	p.clickElement("[type=submit]", "")
	p.waitForElement("table.fleets tr:nth-child(1):has(.badge.failure)", "No replica is running")
	p.waitForElement("table.fleets tr:nth-child(2):has(.count.failure)", "payments")
	p.waitForElement("table.fleets tr:nth-child(3):has(.badge.success)", "orders")
	p.fillInput("[type=search]", "SETT")
	p.waitForCount("table.matches tbody tr", 3)
	p.MustSetViewport(390, 740, 1, false)
	p.waitForNoHorizontalScroll()
	p.MustSetViewport(1440, 900, 1, false)

	p.clickElement("table.matches tr:has(.outcome.failure) a.name", "settle")
	p.waitForElement("a.fleet", "payments")
	p.clickElement("table.ticks [data-action=retry]", "")
	p.waitForElement("dialog .facts", "failed shard 2")
	p.submitDialog("Retrying 1 run of settle.")
	if run := receiveValue(t, retries); !strings.HasSuffix(run.ID, "#2") || run.Attempt != 2 {
		t.Errorf("the retry ran %+v, expected attempt 2 of shard 2", run)
	}
	p.waitForElement("table.ticks", "4 of 4 succeeded")
	p.clickElement("nav a", "Audit")
	p.waitForElement("table.audit", "on-call")

	p.clickElement("a.fleet", "")
	p.waitForCount("table.fleets tbody tr:not(:has(.count.failure))", 3)
	if len(retries) > 0 {
		t.Errorf("the retry also ran %+v", <-retries)
	}
	p.clickElement("[data-action=language]", "")
	p.waitForElement("table.fleets tr:first-child", "已停机")
	server.Kill()
	p.waitForElement(".alert.failure", "main")
	p.waitForElement("table.fleets tr:last-child", "数据截至")
}
