package main

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

// startFleetOnRedis starts one replica of app, whose task "report" is in Asia/Kathmandu.
func startFleetOnRedis(t *testing.T, server *redistest.Server, app string) *scheduler.Scheduler {
	tasks := registry.New()
	tasks.MustAdd("report", "report", returnNil)
	return schedulertest.Start(t, 1, tasks, `report: {cron: "0 0 2 29 2 *", timezone: Asia/Kathmandu}`,
		func(c *scheduler.Config) { c.App, c.Redis, c.Lease = app, server.Client(), time.Second }).Replicas[0]
}

func TestCommandsTakeRedisAndApp(t *testing.T) {
	server := redistest.Start(t)
	startFleetOnRedis(t, server, "shop/v1.0@east")
	runOnRedis := func(args ...string) commandResult {
		return runCommand(t, append(args, "--redis", "east="+server.Addr, "--app", "shop/v1.0@east")...)
	}
	waitForOutput(t, `^report +scheduled .*-02-29T02:00:00\+05:45`, func() commandResult { return runOnRedis("tasks") })
	runOnRedis("pause", "report", "--by", "on-call", "--reason", "audit").expectOutput("Paused")
	runOnRedis("audit-log").expectOutput(`on-call .*pause +report +audit`)
	runCommand(t, "__complete", "tasks", "--redis", server.Addr, "--app", "shop/v1.0@east", "").expectOutput("^report")
	runCommand(t, "tasks", "--redis", server.Addr).expectFailure(exitUsage, "no app")
	runCommand(t, "tasks", "--redis", server.Addr, "--app", "typo").expectFailure(exitFailed, `no fleet "typo"`)

	t.Setenv(redisVariable, server.Addr)
	t.Setenv(appVariable, "shop/v1.0@east")
	runCommand(t, "resume", "report").expectOutput()
	runCommand(t, "pause", "report", "--app", "").expectFailure(exitUsage, "--app is empty")
	runCommand(t, "pause", "report", "--url", "").expectFailure(exitUsage, "--url is empty")
	runCommand(t, "purge", "--app", "shop/v1.0@east", "--redis", "").expectFailure(exitUsage, "no Redis")
	server.Kill()
	runCommand(t, "tasks").expectFailure(exitUnavailable, server.Addr)
}

func TestEveryFleetCommandHasRedisAndApp(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		if !slices.Contains([]string{"next", "check", "schema", "console"}, cmd.Name()) && (cmd.Flag("redis") == nil || cmd.Flag("app") == nil) {
			t.Errorf("%s lacks --redis or --app", cmd.Name())
		}
	}
}

func TestShowsTimesInTheTaskZoneToo(t *testing.T) {
	tick := time.Date(2027, 1, 31, 2, 0, 0, 0, time.FixedZone("", 5*3600+17*60))
	if actual, expected := display.FormatTaskTime(tick), display.FormatTime(tick)+" (2027-01-31T02:00:00+05:17)"; actual != expected {
		t.Errorf("the time is %q, expected %q", actual, expected)
	}
	if actual := display.FormatTaskTime(tick.Local()); actual != display.FormatTime(tick) {
		t.Errorf("the local time is %q, expected no second zone", actual)
	}
}

func TestFleetsListsReachableServers(t *testing.T) {
	t.Parallel()
	east, west := redistest.Start(t), redistest.Start(t)
	startFleetOnRedis(t, east, "orders")
	if err := startFleetOnRedis(t, west, "orders").Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	listFleets := func() commandResult {
		return runCommand(t, "fleets", "--redis", "east="+east.Addr, "--redis", "redis://"+west.Addr)
	}
	waitForOutput(t, `^orders@`+west.Addr+` +down +0 +1 .*\norders@east +healthy +1 +1 `, listFleets)
	west.Kill()
	partial := listFleets().expectFailure(exitUnavailable, west.Addr)
	partial.expectMatch(exitUnavailable, partial.stdout, []string{"^orders@east "})
	runCommand(t, "fleets", "--redis", east.Addr, "--redis", east.Addr).expectFailure(exitUsage, "NAME=URL")
}

func TestConsoleServesNamedTokens(t *testing.T) {
	server := redistest.Start(t)
	startFleetOnRedis(t, server, "orders")
	runCommand(t, "console", "--redis", server.Addr).expectFailure(exitUsage, tokenVariable)
	for content, expected := range map[string]string{
		"tokens: [{name: a, secret: b, roles: {orders@typo: viewer}}]": "no Redis server has the name",
		"":                                    "lists no tokens",
		"tokens: [{name: a, secret:hunter2}]": "invalid at line 1",
		"tokens: [{name: a, secret: b, roles: {orders: admin}}]":            "expected viewer or operator",
		"tokens: [{name: a, secret-env: NOT_SET, roles: {orders: viewer}}]": "is not set",
	} {
		runCommand(t, "console", "--redis", server.Addr, "--tokens", writeTempFile(t, "tokens.yaml", content)).expectFailure(exitUsage, expected).expectAbsent("hunter2")
	}

	t.Setenv("ON_CALL_TOKEN", "on-call-secret")
	path := writeTempFile(t, "tokens.yaml", `tokens:
  - {name: on-call, secret-env: ON_CALL_TOKEN, roles: {orders: operator}}
  - {name: support, secret: support-secret, roles: {"*": viewer}}`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reader, writer := io.Pipe()
	exitCode := make(chan int, 1)
	go func() {
		defer writer.Close()
		exitCode <- executeCommandLine(ctx, []string{"console", "--redis", server.Addr, "--tokens", path, "--listen", ":0"}, nil, writer, io.Discard)
	}()
	banner, err := bufio.NewReader(reader).ReadString('\n')
	if err != nil || !strings.HasPrefix(banner, "console: http://127.0.0.1:") {
		t.Fatalf("the console printed %q (%v), expected a loopback URL", banner, err)
	}
	runAs := func(secret string, args ...string) commandResult {
		return runCommand(t, append(args, "--url", strings.Fields(banner)[1], "--token", secret, "--app", "orders")...)
	}
	waitForOutput(t, "^orders +healthy", func() commandResult { return runAs("support-secret", "fleets") })
	runAs("support-secret", "pause", "report").expectFailure(exitFailed, "operator role")
	runAs("on-call-secret", "pause", "report", "--by", "someone-else").expectOutput()
	runAs("support-secret", "audit-log").expectOutput(`on-call .*pause`).expectAbsent("someone-else")
	cancel()
	if code := <-exitCode; code != exitOK {
		t.Errorf("the console exited with %d", code)
	}
}
