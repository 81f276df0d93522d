package timing_test

import (
	"context"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/lock"
)

// operation is one feature in each interface that has it.
type operation struct {
	name    string
	call    func() error
	request string // "METHOD PATH", and then any body
	command string // the arguments, separated by spaces
	target  target

	// prepare precedes each iteration, and is not timed. It may set the variable that replaces $ARG.
	prepare func()
}

// target is what an operation addresses.
type target int

const (
	oneFleet  target = iota
	allFleets        // a console's own routes
	noFleet          // the command takes neither --url nor --app
	newServer        // the same, and the command is timed until it prints its URL
)

func dropResult[T any](_ T, err error) error { return err }

func (f *fleet) listQueries(ctx context.Context) []operation {
	c, backfill, page := f.client, f.newBackfill(), client.HistoryQuery{Limit: 50}
	listAllTasks := func() error {
		for query := (client.Query{Limit: 10_000}); ; {
			tasks, err := c.Tasks(ctx, query)
			if query.After = tasks.Next; err != nil || tasks.Next == "" {
				return err
			}
		}
	}
	return []operation{
		{name: "task-page", call: func() error { return dropResult(c.Tasks(ctx, client.Query{Limit: 50})) }, request: "GET /api/tasks?limit=50"},
		{name: "all-tasks", call: listAllTasks, request: "GET /api/tasks?limit=10000", command: "tasks"},
		{name: "failing-tasks", call: func() error { return dropResult(c.Tasks(ctx, client.Query{Failing: true})) },
			request: "GET /api/tasks?failing=true", command: "tasks --failing"},
		{name: "task", call: func() error { return dropResult(c.Task(ctx, "download")) }, request: "GET /api/tasks/download", command: "tasks download"},
		{name: "new-client", call: func() error { return dropResult(client.New(f.rdb, app).Task(ctx, "download")) }},
		{name: "summary", call: func() error { return dropResult(c.Summary(ctx)) }, request: "GET /api/summary"},
		{name: "overview", call: func() error { return dropResult(c.Overview(ctx)) }},
		{name: "alerts", call: func() error { return dropResult(c.Alerts(ctx)) }, request: "GET /api/alerts", command: "status"},
		{name: "timeline", call: func() error { return dropResult(c.ReadTimeline(ctx, 50)) }, request: "GET /api/timeline?limit=50", command: "runs"},
		{name: "pools", call: func() error { return dropResult(c.Pools(ctx)) }, request: "GET /api/pools", command: "pools"},
		{name: "replicas", call: func() error { return dropResult(c.Instances(ctx)) }, request: "GET /api/replicas", command: "replicas"},
		{name: "runs", call: func() error { return dropResult(c.ListRuns(ctx, "ledger", page)) },
			request: "GET /api/tasks/ledger/runs?limit=50", command: "runs ledger"},
		{name: "all-runs", call: func() error { return dropResult(c.Runs(ctx, "ledger")) }, request: "GET /api/tasks/ledger/runs", command: "runs ledger -n 1000"},
		{name: "ticks", call: func() error { return dropResult(c.ListTicks(ctx, "reindex", page)) },
			request: "GET /api/tasks/reindex/ticks?limit=50", command: "ticks reindex"},
		{name: "logs", call: func() error { return dropResult(c.Logs(ctx, "reindex", client.LogQuery{})) },
			request: "GET /api/tasks/reindex/logs", command: "logs reindex"},
		{name: "statistics", call: func() error { return dropResult(c.Statistics(ctx, "ledger")) },
			request: "GET /api/tasks/ledger/statistics", command: "statistics ledger"},
		{name: "graph", call: func() error { return dropResult(c.Graph(ctx, "download", client.TickRef{})) },
			request: "GET /api/tasks/download/graph", command: "graph download"},
		{name: "trigger-preview", call: func() error {
			return dropResult(c.PreviewTrigger(ctx, "ledger", client.TriggerTimes{From: backfill.From, To: backfill.To}))
		}, request: "GET /api/tasks/ledger/trigger-preview?from=$FROM&to=$TO", command: "trigger ledger --from $FROM --to $TO --dry-run"},
		{name: "audit-log", call: func() error { return dropResult(c.AuditLog(ctx, client.AuditQuery{Limit: 50})) },
			request: "GET /api/audit-log?limit=50", command: "audit-log"},
		{name: "task-audit-log", call: func() error { return dropResult(c.AuditLog(ctx, client.AuditQuery{Task: "ledger", Limit: 50})) },
			request: "GET /api/audit-log?task=ledger&limit=50", command: "audit-log ledger"},
		{name: "health", request: "GET /api/health"},
		{name: "liveness", request: "GET /healthz"},
		{name: "session", request: "GET /api/session"},
		{name: "fleets", request: "GET /api/fleets", command: "fleets", target: allFleets},
		{name: "search", request: "GET /api/search?search=tenant:n32", target: allFleets},
	}
}

// listActions gives each action something to change. Its prepare functions set arg.
func (f *fleet) listActions(ctx context.Context, arg *string) []operation {
	c := f.client
	var tick client.TickRef
	var removedCount int
	pause, resume := func() error { return c.Pause(ctx, "job-1", client.Pause{}) }, func() error { return c.Resume(ctx, "job-1") }
	pauseAll, resumeAll := func() error { return c.PauseAll(ctx, client.Pause{}) }, func() error { return c.ResumeAll(ctx) }
	silence, unsilence := func() error { return dropResult(c.Silence(ctx, "tenant", time.Hour)) }, func() error { return c.Unsilence(ctx, "tenant") }
	cancel := func() error { return dropResult(c.Cancel(ctx, "blocking")) }
	prepareWith := func(action func() error) func() { return func() { requireNoError(f.b, action()) } }
	clearRuns := func() {
		requireNoError(f.b, cancel())
		f.waitForTask("blocking", isIdle)
	}
	startBackfill := func() {
		clearRuns()
		f.triggerTask("blocking", f.newBackfill())
		*arg = f.waitForTask("blocking", func(task client.TaskDetail) bool { return len(task.Active) > 0 }).Active[0].ID
	}
	failTick := func() {
		f.triggerTask("failing", client.Trigger{})
		tick.Scheduled = f.waitForTask("failing", isIdle).Last.Scheduled
		*arg = tick.Scheduled.Format(time.RFC3339Nano)
	}
	return []operation{
		{name: "pause", call: pause, request: "POST /api/tasks/job-1/pause", command: "pause job-1", prepare: prepareWith(resume)},
		{name: "resume", call: resume, request: "POST /api/tasks/job-1/resume", command: "resume job-1", prepare: prepareWith(pause)},
		{name: "trigger", call: func() error { return dropResult(c.Trigger(ctx, "download", client.Trigger{})) },
			request: "POST /api/tasks/download/trigger", command: "trigger download"},
		{name: "backfill", call: func() error { return dropResult(c.Trigger(ctx, "blocking", f.newBackfill())) },
			request: `POST /api/tasks/blocking/trigger {"from": "$FROM", "to": "$TO"}`, command: "trigger blocking --from $FROM --to $TO", prepare: clearRuns},
		{name: "backfill-to-end", call: func() error {
			f.triggerTask("ledger", f.newBackfill())
			f.waitForTask("ledger", isIdle)
			return nil
		}},
		{name: "cancel", call: cancel, request: "POST /api/tasks/blocking/cancel", command: "cancel blocking", prepare: startBackfill},
		{name: "cancel-run", call: func() error { return dropResult(c.CancelRun(ctx, "blocking", *arg)) },
			request: `POST /api/tasks/blocking/cancel {"run": "$ARG"}`, command: "cancel blocking --run $ARG", prepare: startBackfill},
		{name: "retry", call: func() error { return dropResult(c.Retry(ctx, "failing", tick)) },
			request: `POST /api/tasks/failing/retry {"scheduled": "$ARG"}`, command: "retry failing --scheduled $ARG", prepare: failTick},
		{name: "mark-succeeded", call: func() error { return c.MarkSucceeded(ctx, "failing", tick, "checked") },
			request: `POST /api/tasks/failing/mark-succeeded {"scheduled": "$ARG", "reason": "checked"}`,
			command: "mark-succeeded failing --scheduled $ARG --reason checked", prepare: failTick},
		{name: "remove", call: func() error { return c.RemoveTask(ctx, *arg) }, request: "POST /api/tasks/$ARG/remove", command: "remove $ARG",
			prepare: func() { *arg, removedCount = fmt.Sprint("retired:n", removedCount), removedCount+1 }},
		{name: "silence", call: silence, request: `POST /api/tasks/tenant/silence {"duration": "1h"}`, command: "silence tenant --for 1h"},
		{name: "unsilence", call: unsilence, request: "POST /api/tasks/tenant/unsilence", command: "unsilence tenant", prepare: prepareWith(silence)},
		{name: "test-alert", call: func() error { return dropResult(c.SendTestAlert(ctx, "")) }, request: "POST /api/alerts/test", command: "test-alert"},
		{name: "reload", call: func() error { return c.ReloadSources(ctx) }, request: "POST /api/reload-sources", command: "reload"},
		{name: "pause-all", call: pauseAll, request: "POST /api/pause", command: "pause --all", prepare: prepareWith(resumeAll)},
		{name: "resume-all", call: resumeAll, request: "POST /api/resume", command: "resume --all", prepare: prepareWith(pauseAll)},
	}
}

// listTools returns the operations that need no live fleet.
func (f *fleet) listTools(ctx context.Context) []operation {
	tasks := f.newRegistry()
	listTicks := func() error {
		schedule, err := cronexpr.Parse("@monthly", cronexpr.Options{})
		for tick, i := time.Now(), 0; err == nil && i < 10*f.scale; i++ {
			tick = schedule.Next(tick)
		}
		return err
	}
	copyStoredData := func() {
		for _, key := range []string{"meta", "records", "history", "snapshots"} {
			requireNoError(f.b, f.rdb.Copy(ctx, "fleetcron:{"+app+"}:"+key, "fleetcron:{stopped}:"+key, 0, true).Err())
		}
	}
	return []operation{
		{name: "check", call: func() error { return tasks.Check(ctx, time.UTC, config.File(f.documentPath)).Err() },
			command: "check " + f.documentPath + " --key jobs.* --key tenants.* --key export=exports.* --key main.extract", target: noFleet},
		{name: "next", call: listTicks, request: fmt.Sprint("GET /api/next?cron=@monthly&n=", 10*f.scale),
			command: fmt.Sprint("next @monthly -n ", 10*f.scale), target: noFleet},
		{name: "schema", command: "schema", target: noFleet},
		{name: "version", command: "--version", target: noFleet},
		{name: "purge", call: func() error { return lock.Purge(ctx, f.rdb, "stopped") },
			command: "purge stopped --redis " + f.redisURL, target: noFleet, prepare: copyStoredData},
		{name: "console", command: "console --listen 127.0.0.1:0 --redis " + f.redisURL, target: newServer},
		{name: "demo", command: "demo", target: newServer},
	}
}
