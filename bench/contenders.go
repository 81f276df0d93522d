package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/metrics"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	fleetcronName = "fleetcron"
	robfigName    = "robfig"
	setnxName     = "setnx"

	adminToken = "bench"

	// poolSize is the number of Redis connections per replica. On up to six cores it exceeds go-redis's default.
	poolSize = 64
)

// A contender is a scheduler under test.
type contender struct {
	name, label  string
	replicaCount int
	start        func(*replica) (stop func()) // called in the replica process
}

var contenders = []contender{
	{fleetcronName, "fleetcron", 3, startFleetcron},
	{robfigName, "robfig/cron, one process, no coordination", 1, func(r *replica) func() { return startRobfig(r, r.journal.recordRun) }},
	{setnxName, "robfig/cron with SETNX per tick", 3, startSetnx},
	{"gocron-held", "gocron with redsync, held for the period", 3, func(r *replica) func() { return startGocron(r, true) }},
	{"gocron-released", "gocron with redsync, released after the run", 3, func(r *replica) func() { return startGocron(r, false) }},
	{"asynq", "asynq, one producer and three workers", 3, startAsynq},
}

func listContenderNames() string {
	var names []string
	for _, c := range contenders {
		names = append(names, c.name)
	}
	return strings.Join(names, ", ")
}

func findContenders(names ...string) (found []contender, err error) {
	for _, name := range names {
		index := slices.IndexFunc(contenders, func(c contender) bool { return c.name == name })
		if index < 0 {
			return nil, fmt.Errorf("unknown contender %q, expected one of %s", name, listContenderNames())
		}
		found = append(found, contenders[index])
	}
	return found, nil
}

func formatTaskName(taskIndex int) string { return "task-" + strconv.Itoa(taskIndex) }

func (r *replica) newRedisClient() *redis.Client {
	return redis.NewClient(&redis.Options{Addr: r.RedisAddr, PoolSize: poolSize})
}

var errWarmUp = errors.New("simulated failure during the warm-up")

func startFleetcron(r *replica) (stop func()) {
	tasks := registry.New()
	for taskIndex := range r.TaskCount {
		tasks.MustAdd(formatTaskName(taskIndex), "jobs.t"+strconv.Itoa(taskIndex), func(_ context.Context, run registry.Run) error {
			r.journal.recordRun(taskIndex*run.Shards+run.Shard, run.Scheduled)
			if r.SlowRunDuration > 0 && taskIndex%10 == 0 {
				time.Sleep(r.SlowRunDuration)
			}
			if !r.warmedUp.Load() && r.workload.failsDuringWarmUp(taskIndex, run.Scheduled) {
				return errWarmUp
			}
			return nil
		})
	}
	cfg := scheduler.Config{App: "bench", Redis: r.newRedisClient(), Registry: tasks}
	for _, path := range r.DocumentPaths {
		cfg.Sources = append(cfg.Sources, config.File(path))
	}
	if r.TrackConfigChanges {
		cfg.OnEvent = func(e scheduler.Event) {
			if e.Kind == scheduler.ConfigChanged {
				r.configChangedAt.Store(time.Now().UnixNano())
			}
		}
	}
	r.scheduler = must(scheduler.New(cfg))
	if r.ServeAdmin {
		gatherer, mux := prometheus.NewRegistry(), http.NewServeMux()
		gatherer.MustRegister(metrics.New(r.scheduler))
		mux.Handle("/", admin.New(r.scheduler, admin.Config{Token: adminToken}))
		mux.Handle("/metrics", promhttp.HandlerFor(gatherer, promhttp.HandlerOpts{}))
		r.adminURL = httptest.NewServer(mux).URL
	}
	panicOnError(r.scheduler.Start(context.Background()))
	return func() { panicOnError(r.scheduler.Stop(context.Background())) }
}
