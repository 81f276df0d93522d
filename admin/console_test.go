package admin_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/internal/memredis"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// startNamedFleet starts one replica of app with the manual tasks "report" and "bank", which fails.
func startNamedFleet(t testing.TB, rdb redis.UniversalClient, app string) *scheduler.Scheduler {
	t.Helper()
	tasks := registry.New()
	tasks.MustAdd("report", "jobs.report", returnNil, registry.Default("-"))
	tasks.MustAdd("bank", "jobs.bank", func(context.Context, registry.Run) error { return errors.New(secretError) }, registry.Default("-"))
	s, err := scheduler.New(scheduler.Config{App: app, Redis: rdb, Registry: tasks})
	if err == nil {
		err = s.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Stop(context.WithoutCancel(t.Context())) }) // Redis may be disconnected
	return s
}

func stopReplica(t testing.TB, s *scheduler.Scheduler) {
	t.Helper()
	if err := s.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func newConsoleClient(t testing.TB, cfg admin.Config, servers ...admin.RedisServer) apiClient {
	t.Helper()
	handler, err := admin.NewConsole(servers, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return apiClient{t, handler, cfg.Token}
}

func newEmbeddedServer(t *testing.T, name string) admin.RedisServer {
	server := memredis.New()
	t.Cleanup(server.Close)
	return admin.RedisServer{Name: name, Client: server.NewLink().Client()}
}

func (c apiClient) expectFleets(expected string) {
	c.t.Helper()
	var actual []string
	for _, fleet := range getJSON[admin.FleetList](c, "/api/fleets").Fleets {
		actual = append(actual, fmt.Sprint(fleet.ID, "=", fleet.Condition))
	}
	if strings.Join(actual, " ") != expected {
		c.t.Errorf("the fleets are %q, expected %q", actual, expected)
	}
}

func TestConsoleListsFleetsWorstFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newEmbeddedServer(t, "main")
		c := newConsoleClient(t, admin.Config{Token: token}, server)
		c.expectFleets("")
		for _, app := range []string{"a", "b", "c"} {
			startNamedFleet(t, server.Client, app)
		}
		stopped := startNamedFleet(t, server.Client, "d")
		c.postAction("/fleets/b/api/tasks/report/pause", "", "")
		c.postAction("/fleets/c/api/tasks/bank/trigger", "", "")
		c.postAction("/fleets/d/api/tasks/report/trigger", "", "")
		time.Sleep(time.Second)
		stopReplica(t, stopped)
		c.expectFleets("d=down c=failing b=paused a=healthy")
		if count, alerts := getJSON[admin.FleetList](c, "/api/fleets").Fleets[1].Alerts, getJSON[client.AlertReport](c, "/fleets/c/api/alerts").Alerts; count != 1 || len(alerts) != 1 {
			t.Errorf("the list counts %d alerts, and the fleet has %+v; expected one", count, alerts)
		}
		c.expectResponse(c.sendRequest(http.MethodGet, "/fleets/a/api/summary", ""), http.StatusOK, `"replicas":1`)

		// A fleet that is down keeps its history, and returns with the pause that it was given meanwhile.
		c.expectResponse(c.sendRequest(http.MethodGet, "/fleets/d/api/tasks/report/runs", ""), http.StatusOK, `"outcome":"succeeded"`)
		c.postAction("/fleets/d/api/pause", `{"reason": "migration"}`, "")
		restarted := startNamedFleet(t, server.Client, "d")
		if summary, err := restarted.Summary(t.Context()); err != nil || summary.Pause == nil || summary.Pause.Reason != "migration" {
			t.Errorf("the restarted fleet has %+v (%v), expected the pause", summary, err)
		}

		stopReplica(t, restarted)
		if err := lock.Purge(t.Context(), server.Client, "d"); err != nil {
			t.Fatal(err)
		}
		c.expectFleets("c=failing b=paused a=healthy")
		c.expectResponse(c.sendRequest(http.MethodGet, "/fleets/d/api/tasks", ""), http.StatusNotFound, "no fleet")
	})
}

func TestConsoleDistinguishesEqualApps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		east, west := newEmbeddedServer(t, "east"), newEmbeddedServer(t, "west")
		startNamedFleet(t, east.Client, "orders")
		startNamedFleet(t, west.Client, "orders")
		startNamedFleet(t, west.Client, "对账/a?b%c@east")
		c := newConsoleClient(t, admin.Config{Token: token}, east, west)

		c.expectResponse(c.sendRequest(http.MethodPost, "/fleets/orders/api/pause", ""), http.StatusConflict, "orders@east")
		c.postAction("/fleets/orders@west/api/pause", "", "")
		c.expectFleets("orders@west=paused orders@east=healthy 对账/a?b%c@east@west=healthy")

		for expected, roles := range map[string]admin.Roles{
			"orders@west=operator orders@east=viewer 对账/a?b%c@east@west=operator": {"orders@east": admin.Viewer, "*": admin.Operator},
			"orders@west=viewer orders@east=viewer 对账/a?b%c@east@west=operator":   {"orders": admin.Viewer, "*@west": admin.Operator, "*": admin.Viewer},
			"orders@west=viewer": {"orders@west": admin.Viewer, "对账/a?b%c@east": admin.Operator},
		} {
			limited := newConsoleClient(t, admin.Config{Tokens: []admin.Token{{Name: "support", Secret: token, Roles: roles}}}, east, west)
			limited.token = token
			var actual []string
			for _, fleet := range getJSON[admin.FleetList](limited, "/api/fleets").Fleets {
				actual = append(actual, fmt.Sprint(fleet.ID, "=", fleet.Role))
			}
			if strings.Join(actual, " ") != expected {
				t.Errorf("%v gave %q, expected %q", roles, actual, expected)
			}
		}

		c.handler = http.StripPrefix("/ops", c.handler)
		root := "/ops/fleets/" + url.PathEscape("对账/a?b%c@east@west")
		c.expectResponse(c.sendRequest(http.MethodGet, root+"/api/tasks/report", ""), http.StatusOK, `"state":"manual"`)
		c.expectResponse(c.sendRequest(http.MethodGet, root+"/", ""), http.StatusOK, `rel="up"`)
		c.expectResponse(c.sendRequest(http.MethodGet, root, ""), http.StatusTemporaryRedirect, "")
		c.expectResponse(c.sendRequest(http.MethodGet, "/ops/", ""), http.StatusOK, "js/console/main.js")
	})
}

// blockingHook makes every command wait while its channel is set and open, whatever the command's context says.
type blockingHook struct{ unblocked chan struct{} }

func (*blockingHook) DialHook(next redis.DialHook) redis.DialHook { return next }

func (*blockingHook) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (h *blockingHook) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		if h.unblocked != nil {
			<-h.unblocked
		}
		return next(ctx, cmd)
	}
}

func TestUnresponsiveServerDoesNotDelayOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		east, west, hook := newEmbeddedServer(t, "east"), newEmbeddedServer(t, "west"), new(blockingHook)
		west.Client.AddHook(hook)
		startNamedFleet(t, east.Client, "orders")
		startNamedFleet(t, west.Client, "billing")
		c := newConsoleClient(t, admin.Config{Token: token}, east, west)
		c.expectFleets("billing@west=healthy orders@east=healthy")

		synctest.Wait()
		hook.unblocked = make(chan struct{})
		start := time.Now()
		for range 3 {
			c.expectFleets("billing@west=unreachable orders@east=healthy")
			c.expectResponse(c.sendRequest(http.MethodGet, "/fleets/orders/api/tasks", ""), http.StatusOK, "report")
		}
		c.expectResponse(c.sendRequest(http.MethodPost, "/fleets/orders/api/tasks/report/pause", "{}"), http.StatusConflict, `orders@east`)
		found := getJSON[admin.SearchResult](c, "/api/search?search=REP").Fleets
		if len(found) != 2 || found[0].Error == "" || len(found[1].Tasks) != 1 || found[1].Tasks[0].Name != "report" {
			t.Errorf("the search found %+v, expected an error for billing and one task of orders", found)
		}
		if elapsed := time.Since(start); elapsed != time.Second {
			t.Errorf("the requests waited %v of fake time, expected one timeout of 1s", elapsed)
		}
		if stale := getJSON[admin.FleetList](c, "/api/fleets").Fleets[0]; !stale.Stale || stale.Tasks != 2 {
			t.Errorf("the unreachable fleet is %+v, expected its last counts marked as stale", stale)
		}
		close(hook.unblocked)
		synctest.Wait()
		c.expectFleets("billing@west=healthy orders@east=healthy")
	})
}

func TestSearchIsRedactedAndFilteredByRole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := newEmbeddedServer(t, "main")
		for _, app := range []string{"a", "b"} {
			if _, err := startNamedFleet(t, server.Client, app).Trigger(t.Context(), "bank", client.Trigger{}); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(time.Second)
		c := newConsoleClient(t, admin.Config{AllowAnonymousRead: true, Tokens: []admin.Token{{Name: "support", Secret: token, Roles: admin.Roles{"b": admin.Viewer}}}}, server)
		if found := getJSON[admin.SearchResult](c, "/api/search?failing").Fleets; len(found) != 2 || found[0].Tasks[0].Last.Error != "" {
			t.Errorf("an anonymous caller found %+v, expected two fleets without errors", found)
		}
		c.token = token
		if found := getJSON[admin.SearchResult](c, "/api/search?limit=1").Fleets; len(found) != 1 || found[0].Tasks[0].Last.Error != secretError || found[0].Next != "bank" {
			t.Errorf("a viewer of b found %+v, expected its first task with the error", found)
		}
		c.expectFleets("b=failing")
		for _, hidden := range []string{"a", "a@main", "absent"} {
			c.expectResponse(c.sendRequest(http.MethodGet, "/fleets/"+hidden+"/api/tasks", ""), http.StatusForbidden, "has no role")
		}
	})
}

func isClusterReady(info string) bool {
	return strings.Contains(info, "cluster_state:ok") && strings.Contains(info, "cluster_slots_assigned:16384")
}

// startCluster starts two primaries, of which the first has the hash slots 0 to 8191.
func startCluster(t *testing.T) (*redis.ClusterClient, [2]*redistest.Server) {
	var nodes [2]*redistest.Server
	for i := range nodes {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_, busPort, _ := net.SplitHostPort(listener.Addr().String())
		listener.Close()
		nodes[i] = redistest.Start(t, "--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-announce-ip", "127.0.0.1",
			"--cluster-require-full-coverage", "no")
		host, port, _ := net.SplitHostPort(nodes[i].Addr)
		err = nodes[i].Client().ClusterAddSlotsRange(t.Context(), i*8192, i*8192+8191).Err()
		if err = errors.Join(err, nodes[0].Client().Do(t.Context(), "cluster", "meet", host, port, busPort).Err()); err != nil {
			t.Fatal(err)
		}
	}
	for _, node := range nodes {
		for rdb, deadline := node.Client(), time.Now().Add(time.Minute); !isClusterReady(rdb.ClusterInfo(t.Context()).Val()); {
			if time.Sleep(20 * time.Millisecond); time.Now().After(deadline) {
				t.Fatal("cluster_state is not ok after a minute")
			}
		}
	}
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{nodes[0].Addr}})
	t.Cleanup(func() { cluster.Close() })
	return cluster, nodes
}

func TestConsoleScansEveryPrimaryOfACluster(t *testing.T) {
	cluster, nodes := startCluster(t)
	for _, app := range []string{"a", "b"} { // in the slots 15495 and 3300
		startNamedFleet(t, cluster, app)
		const addKeys = "for i = 1, 20000 do redis.call('SET', KEYS[1] .. i, 1) end return redis.call('SET', KEYS[1], 1)"
		if err := cluster.Eval(t.Context(), addKeys, []string{"fleetcron:{" + app + "}:mutex:{x}:meta"}).Err(); err != nil {
			t.Fatal(err)
		}
	}
	c := newConsoleClient(t, admin.Config{Token: token}, admin.RedisServer{Name: "cluster", Client: cluster})
	c.waitForResponse("/api/fleets", `"servers":[{"name":"cluster"}]`)
	c.waitForResponse("/api/fleets", `"id":"a","server":"cluster","condition":"healthy"`)
	c.waitForResponse("/api/fleets", `"id":"b","server":"cluster","condition":"healthy"`)
	if fleets := getJSON[admin.FleetList](c, "/api/fleets").Fleets; len(fleets) != 2 {
		t.Errorf("the fleets are %+v, expected two", fleets)
	}
	c.postAction("/fleets/b/api/tasks/report/trigger", "", `"runs":1`)

	nodes[1].Kill()
	for range 10 {
		if err := lock.PingAnyPrimary(t.Context(), cluster); err != nil {
			t.Fatalf("the ping returned %v, expected the live primary's reply", err)
		}
	}
	c.waitForResponse("/api/fleets", `"id":"a","server":"cluster","condition":"unreachable"`)
	c.waitForResponse("/api/fleets", `"id":"b","server":"cluster","condition":"healthy"`)
}
