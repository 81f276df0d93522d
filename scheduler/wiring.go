package scheduler

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/internal/conf/labels"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/configsync"
	"github.com/fleetcron/fleetcron/internal/delivery"
	"github.com/fleetcron/fleetcron/internal/engine"
	"github.com/fleetcron/fleetcron/internal/executor"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/sweep"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
)

// newReplica creates a replica's components, and starts none of them. Each component calls only those
// created before it. The one way back is heartbeatRequests, a signal that carries no data.
func newReplica(cfg *Config, dispatcher *eventDispatcher, storageNames resolve.StorageNames) (*replica, error) {
	tasks := cfg.Registry.Tasks()
	bindings := make([]resolve.Binding, len(tasks))
	for i, task := range tasks {
		bindings[i] = bindTask(task, storageNames)
		tasks[i].Name = bindings[i].Name // every component identifies a task by its storage name
	}
	taskNames, taskSetID := describeTaskSet(bindings)
	resolver, err := resolve.New(resolve.Config{Bindings: bindings, Sources: cfg.Sources, Location: cfg.Location, Profiles: cfg.Profiles})
	if err != nil {
		return nil, err
	}
	id := cfg.Host + "-" + strings.ToLower(rand.Text()[:6])
	logger := cfg.Logger.With("app", cfg.App, "replica", id)
	labelText, _ := labels.Format(cfg.Labels) // New has validated them
	session := lock.Open(cfg.Redis, lock.Config{App: cfg.App, ID: id, Lease: cfg.Lease, Retention: max(cfg.Retention, 0), Labels: labelText})
	views, heartbeatRequests := membership.NewViewStore(), wait.NewSignal()
	activeContext, beginDrain := context.WithCancel(cfg.BaseContext)
	heartbeatOutage := outage.NewTracker(logger, "heartbeats", outage.TicksWait)
	claimOutage := outage.NewTracker(logger, "claims", outage.TicksWait)
	poolOutage := outage.NewTracker(logger, "requests for permits", "the runs of pools wait")
	snapshotOutage := outage.NewTracker(logger, "config snapshots", "a replica that cannot read its sources may lack the latest settings")

	claimLoop := engine.New(engine.Config{
		ReplicaID: id, Labels: labelText, Lease: cfg.Lease, Logger: logger, Session: session, Outage: claimOutage, Reporter: dispatcher,
		Funcs: applyMiddleware(tasks, cfg.Middleware), HistoryCapacity: cfg.computeHistoryCapacity, HistoryBytes: cfg.computeHistoryBytes,
		HeartbeatRequests: heartbeatRequests, Draining: activeContext.Done(), FindFormerSchedule: resolver.FindFormerSchedule,
		Executor: executor.Config{
			Session: session, Logger: logger, Views: views, BaseContext: cfg.BaseContext, Draining: activeContext.Done(), MaxConcurrent: cfg.MaxConcurrent,
			PoolOutage: poolOutage, HeartbeatRequests: heartbeatRequests,
		},
	})
	syncer := configsync.New(configsync.Config{
		Resolver: resolver, Sources: cfg.Sources, Host: cfg.Host, TaskSetID: taskSetID, Lease: cfg.Lease, Logger: logger,
		Session: session, Views: views, Outage: snapshotOutage, HeartbeatOutage: heartbeatOutage, HeartbeatRequests: heartbeatRequests,
		OnTaskChanges: claimLoop.SubmitTaskChanges, OnEvents: dispatcher.reportConfigEvents,
	})
	describer := replicaDescriber{
		constant: membership.ReplicaInfo{
			Host: cfg.Host, Version: cfg.Version, Namespace: resolve.JoinNamespaces(cfg.Sources), TaskSetID: taskSetID, MaxConcurrent: cfg.MaxConcurrent,
			Notifiers: slices.Sorted(maps.Keys(cfg.Notifiers)),
		},
		started: time.Now(), draining: activeContext.Done(), views: views, configStatus: syncer.Status, drainingTasks: claimLoop.DrainingTasks,
		indexVersion: claimLoop.IndexVersion,
	}
	heartbeater := membership.NewHeartbeater(membership.Config{
		Session: session, ReplicaID: id, Lease: cfg.Lease, TaskNames: taskNames, Views: views, Outage: heartbeatOutage,
		Requests: heartbeatRequests, DescribeReplica: describer.describeReplica, NextDeadline: claimLoop.NextDeadline,
		OnHeartbeat: func(heartbeat membership.Heartbeat) {
			claimLoop.SubmitHeartbeat(heartbeat)
			if heartbeat.SnapshotsChanged {
				syncer.RequestSync()
			}
			if heartbeat.ReloadRequested {
				syncer.RequestReload()
			}
		},
	})
	store := fleetstore.NewForReplica(cfg.App, session, fleetstore.Replica{
		ID: id, TaskSetID: taskSetID, ListTasks: syncer.Tasks, ExplainSettings: syncer.ExplainSettings, SendHeartbeat: heartbeater.SendHeartbeat,
		OnRecordChanged: func(task *resolve.Task, step *plan.Step) {
			dispatcher.reportAction(task, step)
			heartbeatRequests.Notify() // a replica gets no notification of its own changes
		},
	})

	r := &replica{
		cfg: cfg, id: id, logger: logger, dispatcher: dispatcher, session: session, views: views, storageNames: storageNames,
		engine: claimLoop, syncer: syncer, heartbeater: heartbeater, client: client.NewForReplica(store),
		sweeper:        sweep.New(sweep.Config{Store: store, Lease: cfg.Lease, Retention: cfg.Retention, Logger: logger}),
		evictionPolicy: &evictionPolicyMonitor{session: session, lease: cfg.Lease},
		outages:        []*outage.Tracker{heartbeatOutage, claimOutage, poolOutage, snapshotOutage},
		beginDrain:     beginDrain, heartbeatRequests: heartbeatRequests,
	}
	if len(cfg.Notifiers) > 0 {
		r.alerts = delivery.New(delivery.Config{
			Notifiers: cfg.Notifiers, AdminURL: cfg.AdminURL, Lease: cfg.Lease, Store: store, Views: views, Logger: logger, HeartbeatError: heartbeatOutage.Err,
		})
	}
	r.workerContext, r.cancelWorkers = context.WithCancel(context.Background())
	return r, nil
}

// describeTaskSet returns the registered names, and an ID that replicas share if they registered the same
// names and keys. The ID is a sum, so that the order of registration does not matter.
func describeTaskSet(bindings []resolve.Binding) (names []string, id string) {
	var digest uint64
	names = make([]string, len(bindings))
	for i, binding := range bindings {
		names[i] = binding.Name
		digest += plan.HashName(binding.Name + "\n" + binding.Key)
		if binding.Rename != nil {
			digest += plan.HashName(binding.Name + "\n\n" + binding.Rename.DisplayName)
		}
	}
	return names, fmt.Sprintf("%016x", digest)
}

// applyMiddleware returns each task's wrapped function by its registered name.
func applyMiddleware(tasks []registry.Task, middleware []Middleware) map[string]registry.Func {
	funcs := make(map[string]registry.Func, len(tasks))
	for _, task := range tasks {
		for _, wrap := range slices.Backward(middleware) {
			task.Func = wrap(task.Func)
		}
		funcs[task.Name] = task.Func
	}
	return funcs
}
