package admin_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// measureLatency reports the median and the maximum duration of a request, with a client from prepare for each.
func measureLatency(b *testing.B, name, target string, prepare func() apiClient) {
	b.Run(name, func(b *testing.B) {
		var durations []time.Duration
		for b.Loop() {
			c := prepare()
			start := time.Now()
			response := c.sendRequest(http.MethodGet, target, "")
			if durations = append(durations, time.Since(start)); response.Code != http.StatusOK {
				b.Fatalf("%d %s", response.Code, response.Body)
			}
		}
		slices.Sort(durations)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(durations[len(durations)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(durations[len(durations)-1].Seconds()*1000, "max-ms")
	})
}

// BenchmarkListFleets lists 100 live fleets of 20 tasks each. A new console has no connection, and has read nothing.
func BenchmarkListFleets(b *testing.B) {
	const fleetCount = 100
	server, tasks := redistest.Start(b), registry.New()
	for i := range 20 {
		tasks.MustAdd(formatTaskName(i), "jobs."+formatTaskName(i), returnNil, registry.Default(fmt.Sprintf("0 %d 2 * * ?", i)))
	}
	var starts sync.WaitGroup
	for i := range fleetCount {
		s, err := scheduler.New(scheduler.Config{App: fmt.Sprint("app-", i), Redis: server.Client(), Registry: tasks})
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = s.Stop(context.Background()) })
		starts.Go(func() {
			if err := s.Start(b.Context()); err != nil {
				b.Error(err)
			}
		})
	}
	starts.Wait()
	newConsole := func() apiClient {
		return newConsoleClient(b, admin.Config{Token: token}, admin.RedisServer{Name: "main", Client: server.Client()})
	}
	c := newConsole()
	if fleets := getJSON[admin.FleetList](c, "/api/fleets").Fleets; len(fleets) != fleetCount || fleets[0].Tasks != 20 {
		b.Fatalf("the list is %+v, expected %d fleets of 20 tasks", fleets, fleetCount)
	}
	measureLatency(b, "new-console", "/api/fleets", newConsole)
	measureLatency(b, "again", "/api/fleets", func() apiClient { return c })
	measureLatency(b, "search", "/api/search?search="+formatTaskName(7), func() apiClient { return c })
}

const largeTaskCount = 100_000

// startShopFleet starts a replica with largeTaskCount tasks, and returns once they have records. formatCron gives each its schedule.
func startShopFleet(b *testing.B, run registry.Func, formatCron func(index int) string) *redis.Client {
	server, tasks := redistest.Start(b), registry.New()
	tasks.MustAdd("shop", "shops.*", run)
	rows := make([]config.Row, largeTaskCount)
	for i := range rows {
		rows[i] = config.Row{ID: formatTaskName(i), Cron: formatCron(i)}
	}
	source := config.NewRowSource("shops", time.Hour, func(context.Context) ([]config.Row, error) { return rows, nil })
	s, err := scheduler.New(scheduler.Config{
		App: "shops", Redis: server.Client(), Registry: tasks, Sources: []config.Source{source}, Lease: 10 * time.Second, Logger: slog.New(slog.DiscardHandler),
	})
	if err == nil {
		err = s.Start(b.Context())
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = s.Stop(context.Background()) })
	rdb := server.Client()
	for rdb.HLen(b.Context(), "fleetcron:{shops}:records").Val() < largeTaskCount {
		time.Sleep(100 * time.Millisecond)
	}
	return rdb
}

// BenchmarkFilteredPage reads pages of 50 of 100,000 tasks through a console. An action before each request discards
// the cached records. The task list stays resolved, except for a new console.
func BenchmarkFilteredPage(b *testing.B) {
	const apiPath, pagePath = "/fleets/shops/api/", "/fleets/shops/api/tasks?limit=50&"
	newConsole := func(rdb *redis.Client) apiClient {
		return newConsoleClient(b, admin.Config{Token: token}, admin.RedisServer{Name: "main", Client: rdb})
	}
	measureFilters := func(b *testing.B, c apiClient, filters ...string) {
		time.Sleep(4 * time.Second) // The task index follows the last change of a record.
		for _, filter := range filters {
			measureLatency(b, filter, pagePath+filter, func() apiClient {
				c.postAction(apiPath+"tasks/shop:"+formatTaskName(0)+"/pause", "", "")
				c.postAction(apiPath+"tasks/shop:"+formatTaskName(0)+"/resume", "", "")
				return c
			})
		}
	}
	filters := []string{"search=nothing", "search=shop", "parent=shop", "parent=nothing", "groupChildren", "failing", "errors", "waiting", "failing&search=00777"}
	for state := range strings.FieldsSeq("scheduled running paused disabled manual unconfigured invalid finished stalled unassigned blocked") {
		filters = append(filters, "state="+state)
	}
	deepPage := "&after=shop:" + formatTaskName(largeTaskCount-1000)

	b.Run("idle", func(b *testing.B) { // Every schedule and record differs.
		rdb := startShopFleet(b, returnNil, func(i int) string { return fmt.Sprintf("%d %d %d %d 12 ?", i%60, i/60%60, i/3600%24, 1+i/86400) })
		c := newConsole(rdb)
		c.waitForResponse(pagePath, fmt.Sprintf(`"total":%d`, largeTaskCount))
		measureFilters(b, c, append(filters, "state=scheduled"+deepPage)...)
		measureLatency(b, "new-console", pagePath+"failing", func() apiClient { return newConsole(rdb) })
		c.postAction(apiPath+"pause", "", "")
		measureFilters(b, c, "state=paused&parent=shop", "state=scheduled&parent=shop")
	})
	b.Run("all-failing", func(b *testing.B) { // Every task has failed its only tick, so the index lists them all.
		cron := "@at " + time.Now().Add(10*time.Second).UTC().Format(time.RFC3339)
		c := newConsole(startShopFleet(b, func(context.Context, registry.Run) error { return errors.New("failed") }, func(int) string { return cron }))
		for getJSON[client.Summary](c, apiPath+"summary").Failing < largeTaskCount {
			time.Sleep(time.Second)
		}
		measureFilters(b, c, append(filters, "failing"+deepPage, "failing&state=running")...)
	})
}
