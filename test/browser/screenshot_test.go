//go:build browser && screenshot

package browser_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

const screenshotDocument = `
close: "*/2 * * * * ?"
report: {cron: "0 30 8 * * ?", timezone: America/New_York}
download: "0 0 1 * * ?"
reconcile: {depends-on: download-statement, shards: 8}
post: {depends-on: reconcile}
export: "0 30 3 * * ?"
fleetcron.defaults.timezone: Asia/Shanghai
`

func simulateWork(context.Context, registry.Run) error {
	time.Sleep(50*time.Millisecond + rand.N(150*time.Millisecond))
	return nil
}

func newScreenshotRegistry() *registry.Registry {
	tasks := registry.New()
	tasks.MustAdd("bill-shop", "shops.*", simulateWork, registry.Description("One schedule for each shop, from a table"))
	tasks.MustAdd("close-unpaid-orders", "close", simulateWork, registry.Description("Release the stock they hold"))
	tasks.MustAdd("daily-report", "report", simulateWork)
	tasks.MustAdd("download-statement", "download", simulateWork, registry.Description("Fetch yesterday's file from the bank"))
	tasks.MustAdd("post-ledger", "post", simulateWork, registry.Description("Post once every shard has succeeded"))
	tasks.MustAdd("reconcile", "reconcile", func(ctx context.Context, run registry.Run) error {
		if run.Shard == 2 && time.Since(run.Scheduled) < 24*time.Hour {
			return errors.New("ledger 2 is locked by the month-end close")
		}
		return simulateWork(ctx, run)
	}, registry.Description("Match payments, in eight shards"))
	tasks.MustAdd("export-orders", "export", func(ctx context.Context, run registry.Run) error {
		for completed := int64(3500); ctx.Err() == nil; completed++ {
			run.ReportProgress(completed, 10_000)
			time.Sleep(500 * time.Millisecond)
		}
		return ctx.Err()
	}, registry.Description("Copy orders to the warehouse"))
	return tasks
}

// TestTakeScreenshot replaces the image that the READMEs show.
func TestTakeScreenshot(t *testing.T) {
	rows := make([]config.Row, 10_000)
	for i := range rows {
		rows[i] = config.Row{ID: fmt.Sprint(i), Cron: "0 0 4 1 * ?"}
	}
	shops := config.NewRowSource("shops", time.Hour, func(context.Context) ([]config.Row, error) { return rows, nil })
	s := schedulertest.Start(t, 3, newScreenshotRegistry(), screenshotDocument, setLongLease, func(c *scheduler.Config) {
		c.App, c.Sources, c.DrainTimeout = "orders-prod", append(c.Sources, shops), time.Second
	}).Replicas[0]
	now := time.Now()
	triggerTask(t, s, "daily-report", client.Trigger{From: now.AddDate(0, 0, -20), To: now})
	triggerTask(t, s, "download-statement", client.Trigger{From: now.AddDate(0, 0, -15), To: now})
	triggerTask(t, s, "export-orders", client.Trigger{})
	time.Sleep(42 * time.Second) // until close-unpaid-orders has filled its strip of outcomes
	if err := s.Pause(t.Context(), "daily-report", client.Pause{By: "on-call", Reason: "mail server upgrade"}); err != nil {
		t.Fatal(err)
	}

	p := openTab(t, serveAdmin(t, s, admin.Config{Token: token})+"#token="+token)
	p.MustSetViewport(1440, 950, 2, false)
	p.waitForElement(".attention", "2 alerts are firing")
	p.waitForElement("table.tasks", "mail server upgrade")
	p.waitForElement(".stat", "on-call")
	p.waitForRefresh()
	p.MustScreenshot("../../docs/images/admin.png")
}
