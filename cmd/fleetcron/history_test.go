package main

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const failedTickTime = "2020-01-02T03:04:05Z"

// startFailedShardService serves a task whose shard 2 fails on first attempts, and triggers it once.
func startFailedShardService(t *testing.T) *service {
	tasks := registry.New()
	tasks.MustAdd("healthy", "healthy", returnNil)
	tasks.MustAdd("settle", "settle", func(_ context.Context, run registry.Run) error {
		if run.Shard == 2 && run.Attempt == 1 {
			return errors.New("ledger locked")
		}
		return nil
	})
	s := startService(t, tasks, `{healthy: "-", settle: {cron: "-", shards: 4}}`)
	s.runCommand("trigger", "settle", "--id", "t1", "--by", "support", "--scheduled", failedTickTime, "--params", `{"bank":"a"}`).expectOutput()
	s.waitForOutput(`^settle .* failed `, "tasks")
	return s
}

func TestFindsAndRetriesAFailedShard(t *testing.T) {
	t.Parallel()
	s := startFailedShardService(t)
	s.runCommand("tasks").expectOutput(`^Failing: 1 of 2 listed tasks\.$`)
	s.runCommand("tasks", "--failing").expectOutput(`^settle .*failing: .*3 of 4 runs succeeded, failed shards \[2\]`).expectAbsent("healthy")
	s.runCommand("runs", "settle", "--outcome", "failed").expectOutput(`shard 2 of 4; ledger locked`).expectAbsent("succeeded")
	s.runCommand("ticks", "settle", "--all-runs").expectOutput(`(^  run .*\n){4}`)
	ticks := s.runCommand("ticks", "settle").expectOutput(`failed .*trigger t1 by support with \{"bank":"a"\}.*\n  run +failed .*shard 2 of 4; ledger locked\n\z`)

	scheduled := regexp.MustCompile(`(?m)^2020\S+`).FindString(ticks.stdout)
	s.runCommand("retry", "settle", "--scheduled", scheduled, "--trigger", "t1").expectOutput(`^Retrying 1 run of settle\.$`)
	s.waitForOutput(`^2020\S+ +succeeded .*4 of 4 runs succeeded`, "ticks", "settle")
	s.runCommand("tasks").expectOutput("^settle ").expectAbsent("ailing")
	s.runCommand("retry", "settle", "--scheduled", "2019-01-01T00:00:00Z").expectFailure(exitFailed, "2019-01-01")
}

func TestMarkSucceededIsShownAsAnOperatorsDecision(t *testing.T) {
	t.Parallel()
	s := startFailedShardService(t)
	s.waitForOutput(`^\d{4}-\d\d-\d\d +0 +1 +0 `, "statistics", "settle").expectOutput(`^Success rate: 0%$`)
	s.runCommand("mark-succeeded", "settle", "--scheduled", failedTickTime, "--trigger", "t1", "--by", "on-call", "--reason", "settled manually").
		expectOutput(`^Marked the tick \S+ of settle as succeeded\.$`)
	s.runCommand("ticks", "settle").expectOutput(`^2020\S+ +succeeded .*marked as succeeded by on-call; settled manually`)
	s.runCommand("audit-log", "settle").expectOutput(
		`\ATIME +USER +IDENTITY +ACTION +TASK +NOTE\n\S+ +on-call +stated +mark-succeeded +settle .*settled manually\n\S+ +support +stated +trigger +settle `)
}

func TestHistoryCommandsPageAndFilterByTime(t *testing.T) {
	t.Parallel()
	s := startFailedShardService(t)
	firstPage := s.runCommand("runs", "settle", "-n", "3").expectOutput(`--after \S+$`)
	cursor := regexp.MustCompile(`--after (\S+)`).FindStringSubmatch(firstPage.stdout)[1]
	if page := decodeOutput[client.RunPage](s.runCommand("runs", "settle", "--after", cursor, "--json")); len(page.Runs) != 1 || page.Next != "" {
		t.Errorf("the second page is %+v, expected the last of 4 runs", page)
	}
	s.runCommand("ticks", "settle", "--from", failedTickTime, "--to", failedTickTime).expectOutput("^2020")
	s.runCommand("ticks", "settle", "--from", "2021-01-01T08:00:00+08:00").expectOutput("^SCHEDULED").expectAbsent("failed")
}

func TestAuditLogShowsConfigChanges(t *testing.T) {
	t.Parallel()
	s := startFailedShardService(t)
	s.Publish(`{healthy: "@daily", settle: {cron: "-", shards: 4}}`)
	s.waitForOutput(`config-change +healthy +cron: - -> @daily`, "audit-log")
}

func TestCancelsAWaitingRunByID(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	s.runCommand("trigger", "hang", "--id", "").expectFailure(exitUsage, "--id is empty")
	s.runCommand("trigger", "hang", "--id", "first").expectOutput()
	s.runCommand("trigger", "hang", "--id", "second").expectOutput()
	detail := s.waitForOutput(`^Running: +hang@\S+\+first on \S+\nWaiting: +hang@\S+\+second \(overlap\)$`, "tasks", "hang")

	runID := regexp.MustCompile(`Waiting: +(\S+)`).FindStringSubmatch(detail.stdout)[1]
	s.runCommand("cancel", "hang", "--run", "").expectFailure(exitUsage, "--run is empty")
	s.runCommand("cancel", "hang", "--run", runID).expectOutput(`^Cancelled 1 run of hang\.$`)
	s.runCommand("tasks", "hang").expectOutput(`^Running: .*first`).expectAbsent("Waiting:")
}

func TestRemovesAnUnassignedTask(t *testing.T) {
	t.Parallel()
	s, tasks := startShopService(t), registry.New()
	tasks.MustAdd("retired", "sync", returnNil)
	oldVersion := s.Add(func(c *scheduler.Config) { c.Registry = tasks })
	s.waitForOutput(`^retired .* succeeded `, "tasks")
	s.runCommand("remove", "retired").expectFailure(exitFailed, "retired")

	if err := oldVersion.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.waitForOutput(`^retired +unassigned `, "tasks", "--state", "unassigned")
	s.runCommand("remove", "retired").expectOutput(`^Removed retired\.$`)
	s.runCommand("tasks").expectOutput("^report ").expectAbsent("retired")
}
