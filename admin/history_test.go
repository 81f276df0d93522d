package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

const (
	settlementPath = "/api/tasks/settle"
	firstTick      = "2000-01-01T00:01:00Z"
)

// withFailedShard runs test after the first tick of a task whose shard 2 fails on every first attempt.
// runs receives the runs that start afterwards.
func withFailedShard(t *testing.T, test func(t *testing.T, c apiClient, runs chan registry.Run)) {
	synctest.Test(t, func(t *testing.T) {
		tasks, runs := registry.New(), make(chan registry.Run, 100)
		tasks.MustAdd("frequent", "frequent", returnNil)
		tasks.MustAdd("settle", "settle", func(_ context.Context, run registry.Run) error {
			runs <- run
			if run.Shard == 2 && run.Attempt == 1 {
				return errors.New(secretError)
			}
			return nil
		})
		fleet := schedulertest.Start(t, 2, tasks, `{frequent: "* * * * * *", settle: {cron: "0 1 0 * * *", timezone: UTC, shards: 4}}`)
		time.Sleep(90 * time.Second)
		for range 4 {
			<-runs
		}
		test(t, apiClient{t, admin.New(fleet.Replicas[0], admin.Config{Token: token, AllowAnonymousRead: true}), token}, runs)
	})
}

func TestOneFailedShardFailsTheTick(t *testing.T) {
	withFailedShard(t, func(t *testing.T, c apiClient, _ chan registry.Run) {
		failing := getJSON[client.TaskPage](c, "/api/tasks?failing=true").Tasks
		if len(failing) != 1 || failing[0].Last.Outcome != client.Failed || !failing[0].LastSuccess.IsZero() {
			t.Fatalf("the failing tasks are %+v, expected only settle", failing)
		}
		if count := getJSON[client.Summary](c, "/api/summary").Failing; count != 1 {
			t.Errorf("the summary counts %d failing tasks, expected 1", count)
		}
		ticks := getJSON[client.TickPage](c, settlementPath+"/ticks").Ticks
		if len(ticks) != 1 || len(ticks[0].Runs) != 4 || !slices.Equal(ticks[0].Counts.FailedShards, []int{2}) {
			t.Errorf("the ticks are %+v, expected one with 4 runs and the failed shard 2", ticks)
		}
		c.waitForResponse(settlementPath+"/statistics", `"outcomes":{"failed":1}`)
	})
}

func TestRetryRunsOnlyTheFailedShard(t *testing.T) {
	withFailedShard(t, func(t *testing.T, c apiClient, runs chan registry.Run) {
		c.postAction(settlementPath+"/retry", `{"scheduled": "2000-01-01T08:01:00+08:00"}`, `{"runs":1}`)
		time.Sleep(2 * time.Second)
		if run := <-runs; run.ID != "settle@"+firstTick+"#2" || run.Attempt != 2 || len(runs) > 0 {
			t.Errorf("the retry ran %+v and %d more, expected only attempt 2 of shard 2", run, len(runs))
		}
		if task := c.getTask("settle"); task.Failing || task.Last.Outcome != client.Succeeded {
			t.Errorf("after the retry, the task is %+v", task.Task)
		}
	})
}

func TestRetryOfATriggerKeepsItsParams(t *testing.T) {
	withFailedShard(t, func(t *testing.T, c apiClient, runs chan registry.Run) {
		const scheduled = `"scheduled": "1999-12-31T00:01:00Z"`
		c.postAction(settlementPath+"/trigger", `{"id": "t1", "by": "support", "params": {"key": "`+secretParam+`"}, `+scheduled+`}`, `"runs":1`)
		time.Sleep(2 * time.Second)
		for range 4 {
			<-runs
		}
		c.postAction(settlementPath+"/retry", `{"trigger": "t1", `+scheduled+`}`, `{"runs":1}`)
		if run := <-runs; run.Shard != 2 || !strings.Contains(run.Params.String(), secretParam) {
			t.Errorf("the retry ran %+v, expected shard 2 with the trigger's params", run)
		}
		time.Sleep(time.Second)

		anonymous := apiClient{t, c.handler, ""}
		for _, target := range []string{settlementPath, settlementPath + "/ticks"} {
			c.expectResponse(c.sendRequest(http.MethodGet, target, ""), http.StatusOK, `"params":{"key":"`+secretParam+`"}`)
			c.expectResponse(c.sendRequest(http.MethodGet, target, ""), http.StatusOK, `"triggeredBy":"support"`)
		}
		for _, target := range []string{settlementPath, settlementPath + "/ticks", settlementPath + "/runs", "/api/timeline", "/api/tasks"} {
			response := anonymous.sendRequest(http.MethodGet, target, "")
			anonymous.expectResponse(response, http.StatusOK, "settle")
			if body := response.Body.String(); strings.Contains(body, secretParam) || strings.Contains(body, secretError) {
				t.Errorf("GET %s sent a secret to an anonymous caller: %s", target, body)
			}
		}
	})
}

func TestMarkSucceededNeedsAReasonAndRunsNothing(t *testing.T) {
	withFailedShard(t, func(t *testing.T, c apiClient, runs chan registry.Run) {
		const target, scheduled = settlementPath + "/mark-succeeded", `"scheduled": "` + firstTick + `"`
		c.expectResponse(c.sendRequest(http.MethodPost, target, `{`+scheduled+`}`), http.StatusBadRequest, "reason")
		c.postAction(target, `{"by": "support", "reason": "settled manually", `+scheduled+`}`, "{}")
		time.Sleep(2 * time.Second)
		task := c.getTask("settle")
		if last := task.Last; task.Failing || !last.Marked || last.MarkedBy != "support" || last.Reason != "settled manually" || len(runs) > 0 {
			t.Errorf("the task is failing: %t, with the last tick %+v and %d new runs", task.Failing, last, len(runs))
		}
	})
}

func TestHistoryIsPagedAndFiltered(t *testing.T) {
	withFixture(t, admin.Config{Token: token}, func(t *testing.T, s *fixture) {
		for _, route := range []string{"runs", "ticks"} {
			for query, expected := range map[string][]int{
				"":               {5, 4, 3, 2, 1},
				"outcome=failed": nil,
				"to=2000-01-01T00:01:02Z&outcome=succeeded":                     {2, 1},
				"from=2000-01-01T08:01:02+08:00&to=2000-01-01T08:01:04%2B08:00": {4, 3, 2},
			} {
				var seconds []int
				for after := ""; ; {
					page := getJSON[struct {
						Runs, Ticks []client.Result
						Next        string
					}](s.apiClient, fmt.Sprintf("/api/tasks/tick/%s?limit=2&after=%s&%s", route, after, query))
					results := slices.Concat(page.Runs, page.Ticks)
					if len(results) > 2 {
						t.Errorf("%s?%s returned %d results, expected at most 2", route, query, len(results))
					}
					for _, result := range results {
						seconds = append(seconds, result.Scheduled.Second())
					}
					if after = page.Next; after == "" {
						break
					}
				}
				if !slices.Equal(seconds, expected) {
					t.Errorf("%s?%s returned the seconds %v, expected %v", route, query, seconds, expected)
				}
			}
		}
	})
}

func TestNamedCancelDoesNotAffectALaterRun(t *testing.T) {
	withFixture(t, admin.Config{Token: token}, func(t *testing.T, s *fixture) {
		s.postAction("/api/tasks/block/trigger", `{"id": "first"}`, `"runs":1`)
		s.postAction("/api/tasks/block/trigger", `{"id": "second"}`, `"runs":1`)
		time.Sleep(time.Second)
		body := fmt.Sprintf(`{"run": %q}`, s.getTask("block").Active[0].ID)
		s.postAction("/api/tasks/block/cancel", body, `{"cancelled":1}`)
		time.Sleep(time.Second)
		s.expectResponse(s.sendRequest(http.MethodPost, "/api/tasks/block/cancel", body), http.StatusNotFound, "first")
		time.Sleep(time.Second)
		if active := s.getTask("block").Active; len(active) != 1 || active[0].Trigger != "second" {
			t.Errorf("the active runs are %+v, expected the second trigger", active)
		}
	})
}

func TestOnlyAnUnassignedTaskCanBeRemoved(t *testing.T) {
	withFixture(t, admin.Config{Token: token}, func(t *testing.T, s *fixture) {
		tasks := registry.New()
		tasks.MustAdd("retired", "jobs.tick", returnNil)
		oldVersion := s.Add(func(c *scheduler.Config) { c.Registry = tasks })
		time.Sleep(3 * time.Second)
		s.expectResponse(s.sendRequest(http.MethodPost, "/api/tasks/retired/remove", ""), http.StatusConflict, "retired")

		if err := oldVersion.Stop(t.Context()); err != nil {
			t.Fatal(err)
		}
		s.waitForResponse("/api/tasks?state=unassigned", `"name":"retired"`)
		s.postAction("/api/tasks/retired/remove", "", "{}")
		s.expectResponse(s.sendRequest(http.MethodGet, "/api/tasks/retired", ""), http.StatusNotFound, "retired")
	})
}

func TestAuditLogDistinguishesAuthenticatedFromStatedNames(t *testing.T) {
	withFixture(t, admin.Config{Token: token}, func(t *testing.T, s *fixture) {
		s.postAction("/api/tasks/tick/pause", `{"by": "support", "reason": "upgrade"}`, "{}")
		other := apiClient{t, admin.New(s.Replicas[1], admin.Config{Authorize: authorizeByHeader}), ""}
		other.expectResponse(other.sendRequest(http.MethodPost, "/api/tasks/tick/resume", `{"by": "support", "reason": "done"}`, "User", "on-call"), http.StatusOK, "")
		s.postAction("/api/tasks/bank/pause", "", "{}")

		var entries []client.AuditEntry
		for after := ""; len(entries) < 2; {
			page := getJSON[client.AuditPage](s.apiClient, "/api/audit-log?task=tick&limit=1&after="+after)
			if len(page.Entries) != 1 {
				t.Fatalf("the page is %+v, expected one entry", page)
			}
			page.Entries[0].Timestamp = time.Time{}
			entries, after = append(entries, page.Entries[0]), page.Next
		}
		expected := []client.AuditEntry{
			{User: "on-call", Authenticated: true, Action: "resume", Task: "tick", Reason: "done"},
			{User: "support", Action: "pause", Task: "tick", Reason: "upgrade"},
		}
		if !slices.Equal(entries, expected) {
			t.Errorf("the entries are %+v, expected %+v", entries, expected)
		}
	})
}

func TestAnonymousCallerCannotReadTheAuditLog(t *testing.T) {
	withFixture(t, admin.Config{AllowAnonymousRead: true}, func(t *testing.T, s *fixture) {
		s.expectResponse(s.sendRequest(http.MethodGet, "/api/audit-log", ""), http.StatusForbidden, "audit log")
	})
}
