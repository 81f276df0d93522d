package fleetstore

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// maxReloadDelay limits the backoff between reads of snapshots that keep changing.
const maxReloadDelay = 100 * time.Millisecond

// cachedSnapshot is a config snapshot with what has been derived from it. The directory's mutex guards it.
type cachedSnapshot struct {
	lock.ConfigSnapshot

	loaded          *loadedSnapshot // Nil while none of its tasks is listed, to save memory.
	loadErr         error
	bindingNames    []string // Nil until it is first requested, like registeredNames.
	registeredNames []string
}

// loadedSnapshot is a resolved config snapshot. It is safe for concurrent use.
type loadedSnapshot struct {
	tasks []*resolve.Task

	mu       sync.Mutex
	resolver *resolve.Resolver
}

// loadSnapshots returns the stored snapshots, newest first. It transfers only those that have changed.
func (s *Store) loadSnapshots(ctx context.Context) ([]lock.ConfigSnapshot, error) {
	s.directory.mu.Lock()
	known := make([]lock.ConfigSnapshot, len(s.directory.snapshots))
	for i, snapshot := range s.directory.snapshots {
		known[i] = snapshot.ConfigSnapshot
	}
	s.directory.mu.Unlock()
	for failureCount := 1; ; failureCount++ {
		// ErrStaleView means that a replica saved a snapshot during the read.
		if stored, err := s.Session.LoadSnapshots(ctx, known); !errors.Is(err, lock.ErrStaleView) {
			return stored, err
		}
		if !wait.ForDuration(ctx, wait.ComputeBackoff(failureCount, time.Millisecond, maxReloadDelay)) {
			return nil, context.Cause(ctx)
		}
	}
}

// updateSnapshots replaces the cached snapshots with stored, and keeps those whose digest is unchanged.
func (d *directory) updateSnapshots(stored []lock.ConfigSnapshot) (changed bool) {
	snapshots := make([]*cachedSnapshot, len(stored))
	for i, snapshot := range stored {
		snapshots[i] = &cachedSnapshot{ConfigSnapshot: snapshot}
		isSame := func(c *cachedSnapshot) bool { return c.TaskSetID == snapshot.TaskSetID && c.Digest == snapshot.Digest }
		if index := slices.IndexFunc(d.snapshots, isSame); index >= 0 {
			snapshots[i] = d.snapshots[index]
		}
	}
	changed, d.snapshots = !slices.Equal(snapshots, d.snapshots), snapshots
	return changed
}

func (c *cachedSnapshot) load() (*loadedSnapshot, error) {
	if c.loaded == nil && c.loadErr == nil {
		var resolver *resolve.Resolver
		if resolver, c.loadErr = resolve.LoadSnapshot(c.Chunks); c.loadErr == nil {
			c.loaded = &loadedSnapshot{tasks: resolver.Tasks(), resolver: resolver}
		}
	}
	return c.loaded, c.loadErr
}

func (c *cachedSnapshot) unload() { c.loaded = nil }

// listBindingNames returns a superset of listRegisteredNames, which does not need the snapshot to be loaded.
func (c *cachedSnapshot) listBindingNames() []string {
	if c.bindingNames == nil {
		c.bindingNames, _ = resolve.ListBindingNames(c.Chunks) // With an error, it cannot be loaded either.
	}
	return c.bindingNames
}

// listRegisteredNames returns the registered names of the snapshot's tasks. A snapshot that cannot
// be loaded has none: one that no replica uses must not make every query fail.
func (c *cachedSnapshot) listRegisteredNames() []string {
	if c.registeredNames != nil {
		return c.registeredNames
	}
	loaded, err := c.load()
	if err != nil {
		return nil
	}
	c.registeredNames = []string{}
	for _, task := range loaded.tasks {
		if n := len(c.registeredNames); n == 0 || c.registeredNames[n-1] != task.RegisteredName() {
			c.registeredNames = append(c.registeredNames, task.RegisteredName())
		}
	}
	return c.registeredNames
}

func (l *loadedSnapshot) explainSettings(name string) []resolve.Origin {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.resolver.ExplainSettings(name)
}
