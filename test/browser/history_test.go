//go:build browser

package browser_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

// startFailedShard opens the overview of a fleet in which shard 2 of the task "settle" has failed once,
// beside a frequent task. The channel receives the runs of "settle" that start afterwards.
func startFailedShard(t *testing.T) (tab, chan registry.Run) {
	tasks, runs := registry.New(), make(chan registry.Run, 10)
	tasks.MustAdd("frequent", "frequent", returnNil)
	tasks.MustAdd("settle", "settle", func(_ context.Context, run registry.Run) error {
		runs <- run
		if run.Shard == 2 && run.Attempt == 1 {
			return errors.New("ledger 2 is locked")
		}
		return nil
	})
	fleet := schedulertest.Start(t, 2, tasks, `{frequent: "@every 200ms", settle: "-"}`, setLongLease)
	// A cron expression with a year fires exactly once.
	cron := time.Now().UTC().Add(3 * time.Second).Format("5 4 15 2 1 ? 2006")
	fleet.Publish(`{frequent: "@every 200ms", settle: {shards: 4, timezone: UTC, cron: "` + cron + `"}}`)
	for range 4 {
		receiveValue(t, runs)
	}
	return openTab(t, serveAdmin(t, fleet.Replicas[0], admin.Config{Token: token})+"#token="+token), runs
}

func TestFindsAFailedShardFromTheOverviewAndRetriesItAlone(t *testing.T) {
	p, runs := startFailedShard(t)
	p.waitForElement(".view > .attention:first-child tr", "settle")
	p.waitForElement(".attention .tag", "failed shard 2")
	p.clickElement(".button-group button", "Failing")
	p.waitForCount("table.tasks tbody tr", 1)

	p.clickElement(".attention a.name", "settle")
	p.waitForCount("table.attempts tbody tr", 4)
	p.waitForElement("table.attempts tbody tr:first-child:has(.outcome.failure)", "ledger 2 is locked")
	p.MustSetViewport(360, 740, 2, false)
	p.waitForNoHorizontalScroll()
	p.MustSetViewport(1440, 900, 1, false)

	p.clickElement("table.ticks [data-action=retry]", "")
	p.waitForElement("dialog .facts", "failed shard 2")
	p.submitDialog("Retrying 1 run of settle.")
	if run := receiveValue(t, runs); !strings.HasSuffix(run.ID, "Z#2") || run.Attempt != 2 {
		t.Errorf("the retry ran %+v, expected attempt 2 of shard 2", run)
	}
	p.waitForElement("table.ticks > tbody > tr:first-child:has(.outcome.success)", "4 of 4 succeeded")
	p.waitForCount("table.attempts tbody tr", 5)
	p.waitForCount("[data-action=retry]", 0)
	if len(runs) > 0 {
		t.Errorf("the retry also ran %+v", <-runs)
	}

	p.clickElement("nav a", "Tasks")
	p.waitForElement(".stat", "No task's latest tick has failed")
	p.waitForCount(".attention a[href*=settle]", 0)
}

func TestMarksATickAsSucceededAndAuditsIt(t *testing.T) {
	p, runs := startFailedShard(t)
	p.clickElement(".attention [data-action=markSucceeded]", "")
	p.waitForElement("dialog [name=reason]:invalid", "")
	p.fillInput("[name=reason]", "settled manually")
	p.fillInput("[name=by]", "on-call")
	p.submitDialog("Marked the tick of settle as succeeded.")
	p.waitForCount(".attention a[href*=settle]", 0)

	p.clickElement("table.tasks a.name", "settle")
	p.waitForElement("table.ticks tr:has(.outcome.success)", "marked by on-call")
	p.waitForElement("table.ticks tr", "settled manually")
	p.waitForElement(".legend.totals", "Succeeded 1")
	if len(runs) > 0 {
		t.Errorf("marking ran %+v", <-runs)
	}

	p.clickElement(".heading a", "Audit log")
	p.waitForElement("table.audit tbody tr:first-child", "settled manually")
	p.waitForElement("table.audit tbody tr:first-child .col-user", "on-call stated")
	p.waitForElement("table.audit .change", "shards: unset → 4")
	p.clickElement("[data-action=language]", "")
	p.waitForElement("table.audit tbody tr:first-child", "标记为成功")
}

func TestPagesAndFiltersTheHistory(t *testing.T) {
	p, _ := startFailedShard(t)
	p.clickElement("table.tasks a.name", "frequent")
	p.clickElement("[data-action=next]:enabled", "")
	p.waitForElement("footer", "Page 2")

	p.setValue("select[name=outcome]", "timed-out")
	p.waitForElement(".empty", "No tick matches")
	p.clickElement("[data-action=clear]", "")
	p.waitForElement("footer", "Page 1")

	p.setValue(".filters [name=to]", "2020-01-01T08:00")
	p.waitForElement(".empty", "No tick matches")
	p.waitUntilf("decodeURIComponent(location.hash).endsWith('to=2020-01-01T00:00:00.000Z')")
}

func TestExpandedTickIsNotPushedOffThePage(t *testing.T) {
	p, _ := startFailedShard(t)
	p.clickElement("table.tasks a.name", "frequent")
	p.clickElement(".expander", "")
	p.waitForElement("h2 small", "Newer ticks are hidden")
	p.MustEval("() => { globalThis.expandedAt = Date.now() }")
	p.waitUntilf("Date.now() - expandedAt > 6000") // 30 more ticks, which is more than a page
	p.waitForCount("table.attempts", 1)
}

func TestShowsAHeldTriggerAndCancelsItAlone(t *testing.T) {
	s, p := startSignedIn(t)
	for _, id := range []string{"first", "second"} {
		if _, err := s.Replicas[1].Trigger(t.Context(), "export", client.Trigger{ID: id}); err != nil {
			t.Fatal(err)
		}
	}
	p.waitForElement("tr:has([aria-label='Run: export']) .col-state", "1 waiting")
	p.clickElement("a.name", "export")
	p.waitForElement("table.current", "Waits for an earlier run")
	p.clickElement("[data-action=pause]", "Pause")
	p.submitDialog("Paused export.")
	p.waitForElement("table.current", "Held by the pause")

	p.clickElement("table.current [aria-label$='+second']", "")
	p.submitDialog("Cancelled 1 run.")
	p.waitForCount("table.current tbody tr", 1)
	if active := s.getTask(t, "export").Active; len(active) != 1 || active[0].Trigger != "first" || len(s.causes) > 0 {
		t.Errorf("the active runs are %+v, expected the first trigger to continue", active)
	}
}

func TestRemovesAnUnassignedTask(t *testing.T) {
	s, p := startSignedIn(t)
	tasks := registry.New()
	tasks.MustAdd("retired", "jobs.tick", returnNil)
	oldVersion := s.Add(func(cfg *scheduler.Config) { cfg.Registry = tasks })
	p.waitForElement("tr:has([aria-label='Run: retired']) .outcome", "Succeeded")
	if err := oldVersion.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}

	p.waitForElement(".attention", "Unassigned")
	p.clickElement(".attention a.name", "retired")
	p.waitForElement("table.ticks .outcome", "Succeeded")
	p.clickElement("[data-action=remove]", "Remove")
	p.submitDialog("Removed retired.")
	p.waitForCount("table.tasks tbody tr", 5)
	p.waitForCount(".attention a[href*=retired]", 0)
}
