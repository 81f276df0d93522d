// Package schedulertest runs a fleet inside a test, on an embedded Redis.
//
//	fleet := schedulertest.Start(t, 3, tasks, `jobs.report: "0 0 2 * * ?"`)
//	time.Sleep(24 * time.Hour)
//	runs, err := fleet.Replicas[0].Runs(t.Context(), "daily-report")
//
// Inside [testing/synctest.Test] that day takes a fraction of a second. To keep heartbeats cheap, Config.Lease
// defaults to one hour here, so a run's grace is at least 30 minutes. To test the timing of a failover, set
// Config.Lease to one second.
package schedulertest

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/memredis"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// Fleet is a set of replicas that share a Redis and a YAML document. It stops when the test ends.
type Fleet struct {
	// Replicas are those that have been started and not killed.
	Replicas []*scheduler.Scheduler

	t       testing.TB
	tasks   *registry.Registry
	options []func(*scheduler.Config)
	redis   *memredis.Server
	links   map[*scheduler.Scheduler]*memredis.Link
	source  *editableSource
}

// Start starts the given number of replicas, with tasks and the document yaml. The default time zone is UTC. The
// options may change each replica's Config.
func Start(t testing.TB, replicas int, tasks *registry.Registry, yaml string, options ...func(*scheduler.Config)) *Fleet {
	t.Helper()
	f := &Fleet{
		t: t, tasks: tasks, options: options, redis: memredis.New(),
		links: map[*scheduler.Scheduler]*memredis.Link{}, source: &editableSource{yaml: yaml},
	}
	t.Cleanup(f.close)
	for range replicas {
		f.Add()
	}
	return f
}

// Add starts one more replica. Its options are applied after those given to [Start].
func (f *Fleet) Add(options ...func(*scheduler.Config)) *scheduler.Scheduler {
	f.t.Helper()
	link := f.redis.NewLink()
	cfg := scheduler.Config{
		App: "test", Redis: link.Client(), Registry: f.tasks, Location: time.UTC, Lease: time.Hour,
		Host: fmt.Sprint("replica-", len(f.links)+1),
	}
	f.source.mu.Lock()
	if cfg.Sources = []config.Source{f.source}; f.source.yaml == "" {
		cfg.Sources[0] = config.Optional(f.source)
	}
	f.source.mu.Unlock()
	for _, option := range slices.Concat(f.options, options) {
		option(&cfg)
	}
	if !slices.ContainsFunc(f.Replicas, func(s *scheduler.Scheduler) bool { return s.ID() != "" && s.App() == cfg.App }) {
		// The first replica of an empty Redis waits half a lease for other members. A heartbeat from an earlier member
		// with a 1 ms lease removes that wait.
		f.runAsMember(cfg.App, "earlier-member", time.Millisecond, func(s *lock.Session) error {
			_, err := s.SendHeartbeat(context.Background(), func() lock.HeartbeatRequest { return lock.HeartbeatRequest{} })
			time.Sleep(time.Millisecond)
			return err
		})
	}
	s, err := scheduler.New(cfg)
	if err == nil {
		err = s.Start(context.Background())
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.links[s], f.Replicas = link, append(f.Replicas, s)
	return s
}

// Publish replaces the document, and returns once every replica has read it.
func (f *Fleet) Publish(yaml string) { f.source.publish(yaml) }

// Kill disconnects s from Redis, as a crash would, and expires its lease immediately. Its runs are cancelled after
// their grace.
func (f *Fleet) Kill(s *scheduler.Scheduler) {
	f.t.Helper()
	f.links[s].Disconnect()
	f.Replicas = slices.DeleteFunc(slices.Clone(f.Replicas), func(other *scheduler.Scheduler) bool { return other == s })
	f.runAsMember(s.App(), s.ID(), time.Hour, func(session *lock.Session) error {
		_, err := session.LeaveFleet(context.Background(), record.ClaimedPrefix)
		return err
	})
}

func (f *Fleet) runAsMember(app, id string, lease time.Duration, action func(*lock.Session) error) {
	f.t.Helper()
	session := lock.Open(f.redis.NewLink().Client(), lock.Config{App: app, ID: id, Lease: lease, Retention: 24 * time.Hour})
	defer session.Close()
	if err := action(session); err != nil {
		f.t.Fatal(err)
	}
}

// close stops every replica without waiting for its runs to end by themselves.
func (f *Fleet) close() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	var stops sync.WaitGroup
	for s, link := range f.links {
		link.Reconnect()
		stops.Go(func() { _ = s.Stop(ctx) })
	}
	stops.Wait()
	f.redis.Close()
}
