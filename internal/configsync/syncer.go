// Package configsync turns a replica's config sources into a stream of task changes.
//
// It watches the sources, and passes each document to the resolver (package resolve), which computes the
// tasks that differ. It also exchanges config snapshots with the fleet through Redis: it saves this
// replica's, and follows the fleet's for any source that this replica cannot read.
package configsync

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/reload"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// Config describes a [Syncer].
type Config struct {
	Resolver  *resolve.Resolver // the syncer becomes its only user
	Sources   []config.Source   // those that the resolver was made with
	Host      string
	TaskSetID string // under which this replica's snapshot is stored
	Lease     time.Duration
	Logger    *slog.Logger
	Session   *lock.Session
	Views     *membership.ViewStore

	Outage          *outage.Tracker // of snapshot exchanges
	HeartbeatOutage *outage.Tracker // is only read, so that an outage of all of Redis is not logged twice
	// HeartbeatRequests is notified when the status, which heartbeats publish, has changed.
	HeartbeatRequests wait.Signal

	// OnTaskChanges receives the tasks that the replica starts with, and then each change. It must not block.
	OnTaskChanges func([]resolve.Change)
	// OnEvents receives the events for the host's event hooks. It must not block.
	OnEvents func([]Event)
}

// Syncer synchronizes a replica's tasks with its sources. It is safe for concurrent use.
type Syncer struct {
	config          Config
	firstDeliveries []chan struct{} // for each source, closed once it has delivered a document or an error
	reloadRequests  []wait.Signal   // for each source
	syncRequests    wait.Signal     // the snapshots in Redis, or this replica's own, may have changed
	status          atomic.Pointer[Status]

	mu             sync.Mutex // is never held while waiting for Redis or a source
	publishing     bool       // OnTaskChanges has received the initial tasks
	taskErrors     map[string]error
	invalidRows    map[string]bool       // by task name; they are not in taskErrors
	snapshots      []lock.ConfigSnapshot // as last loaded
	publishedTasks []*resolve.Task       // as of the latest OnTaskChanges
	auditBatches   []*auditBatch         // not yet in Redis, oldest first
	dirty          bool                  // the config has changed since this replica's snapshot was encoded
	saved          chan struct{}         // closed while Redis has this replica's latest snapshot
}

// New returns a syncer that has read nothing yet.
func New(config Config) *Syncer {
	s := &Syncer{config: config, syncRequests: wait.NewSignal(), taskErrors: map[string]error{}, invalidRows: map[string]bool{}, saved: make(chan struct{})}
	for range config.Sources {
		s.firstDeliveries = append(s.firstDeliveries, make(chan struct{}))
		s.reloadRequests = append(s.reloadRequests, wait.NewSignal())
	}
	close(s.saved)
	s.status.Store(&Status{})
	return s
}

// WatchSources feeds the resolver until ctx ends. Documents are dated by Redis's clock, so that replicas
// can tell whose is newer; the first heartbeat must therefore precede this call.
func (s *Syncer) WatchSources(ctx context.Context) {
	var watchers sync.WaitGroup
	for i, source := range s.config.Sources {
		markDelivered := sync.OnceFunc(func() { close(s.firstDeliveries[i]) })
		deliver := func(delivery resolve.Delivery) {
			if ctx.Err() == nil {
				s.updateSource(i, delivery)
				markDelivered()
			}
		}
		watchers.Go(func() { resolve.WatchSource(reload.WithRequests(ctx, s.reloadRequests[i]), source, deliver) })
	}
	watchers.Wait()
}

// RequestReload makes the polled sources read early. It never blocks.
func (s *Syncer) RequestReload() {
	for _, requests := range s.reloadRequests {
		requests.Notify()
	}
}

func (s *Syncer) updateSource(index int, delivery resolve.Delivery) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changes, hasEditedRows := s.config.Resolver.ApplyDelivery(index, delivery, s.readClock())
	if s.publishing && (s.publishChanges(changes) || hasEditedRows) {
		s.markDirty()
	}
}

// ResolveInitialTasks waits for the first delivery from every source, and resolves the tasks. For a source
// that has no document it uses the fleet's snapshots, and fails if they have none either.
func (s *Syncer) ResolveInitialTasks(ctx context.Context) error {
	for i, delivered := range s.firstDeliveries {
		if !wait.ForChannel(ctx, wait.Forever, delivered) {
			return fmt.Errorf("config source %s has delivered neither a document nor an error: %w", s.config.Sources[i].Name(), context.Cause(ctx))
		}
	}
	if err := s.loadInitialSnapshots(ctx); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	resolver := s.config.Resolver
	if _, err := resolver.ResolveInitial(); err != nil {
		return err
	}
	s.status.Store(&Status{HostAllowed: resolver.AllowsHost(s.config.Host), UsesLocalZone: slices.ContainsFunc(resolver.Tasks(), usesLocalZone)})
	return nil
}

// FleetStorageNames returns the renames in the fleet's snapshots. Call it after ResolveInitialTasks.
func (s *Syncer) FleetStorageNames() resolve.StorageNames {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Resolver.FleetStorageNames()
}

func usesLocalZone(task *resolve.Task) bool {
	return task.Settings != nil && task.Settings.Schedule != nil && task.Settings.Schedule.Location() == time.Local
}

// StartPublishing passes the current tasks to OnTaskChanges, and every later change after them.
func (s *Syncer) StartPublishing() {
	s.mu.Lock()
	defer s.mu.Unlock()
	tasks := s.config.Resolver.Tasks()
	changes := make([]resolve.Change, len(tasks))
	for i, task := range tasks {
		changes[i] = resolve.Change{Name: task.Name, Parent: task.Parent, Task: task}
	}
	s.publishChanges(changes)
	s.publishing = true
	s.markDirty()
}

// publishChanges passes changes on, updates the status, and reports whether anything is new. The caller holds mu.
func (s *Syncer) publishChanges(changes []resolve.Change) bool {
	initial, previous := !s.publishing, s.Status()
	if initial || len(changes) > 0 {
		s.config.OnTaskChanges(changes)
		if initial {
			s.auditInitialTasks()
		} else {
			s.auditChanges(s.publishedTasks, changes)
		}
		s.publishedTasks = s.config.Resolver.Tasks()
	}
	current := s.computeStatus(previous, changes)
	s.status.Store(current)
	s.config.OnEvents(append(s.logStatusChange(previous, current, initial), s.logTaskChanges(changes, initial)...))

	changed := len(changes) > 0 || current.Digest != previous.Digest || current.HostAllowed != previous.HostAllowed ||
		len(current.sourceErrors) != len(previous.sourceErrors)
	if changed {
		s.config.HeartbeatRequests.Notify()
	}
	return changed
}

// Tasks returns the tasks in force, ordered by name. The slice must not be modified.
func (s *Syncer) Tasks() []*resolve.Task {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Resolver.Tasks()
}

// ExplainSettings returns where each setting of the named task comes from.
func (s *Syncer) ExplainSettings(name string) []resolve.Origin {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Resolver.ExplainSettings(name)
}

// PreviewRow validates a row under the current config. See [resolve.Resolver.PreviewRow].
func (s *Syncer) PreviewRow(key string, row config.Row, after time.Time, count int) ([]time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Resolver.PreviewRow(key, row, after, count)
}

func (s *Syncer) readClock() time.Time { return s.config.Views.Clock().Now().In(time.UTC) }
