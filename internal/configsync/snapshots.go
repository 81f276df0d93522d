package configsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	// toleratedFailures is the number of consecutive failed exchanges that do not yet count as an outage.
	toleratedFailures = 2
	// maxRetryDelayLeases bounds the backoff between failed exchanges, in leases. A snapshot can be megabytes.
	maxRetryDelayLeases = 16
)

// RequestSync makes [Syncer.SyncSnapshots] read the snapshots in Redis again.
func (s *Syncer) RequestSync() { s.syncRequests.Notify() }

// SyncSnapshots keeps this replica and the snapshots in Redis up to date with each other, until ctx ends.
func (s *Syncer) SyncSnapshots(ctx context.Context) {
	for wait.ForChannel(ctx, wait.Forever, s.syncRequests) {
		if s.retrySync(ctx) {
			s.markSaved()
		}
	}
}

// FlushSnapshot reports whether Redis has this replica's current config within timeout. That snapshot may
// be all that the next replica has to start with.
func (s *Syncer) FlushSnapshot(ctx context.Context, timeout time.Duration) bool {
	s.mu.Lock()
	saved := s.saved
	s.mu.Unlock()
	if !wait.IsClosed(saved) {
		s.RequestSync() // ends a backoff
	}
	return wait.ForChannel(ctx, timeout, saved)
}

// retrySync repeats the exchange with backoff, and reports whether it succeeded before ctx ended.
func (s *Syncer) retrySync(ctx context.Context) bool {
	for failureCount := 0; ctx.Err() == nil; {
		sent := time.Now()
		// A snapshot that Redis rejects, for example for its size, must not block the audit log.
		err := cmp.Or(s.exchangeSnapshots(ctx), s.saveAuditBatches(ctx))
		if err == nil {
			s.config.Outage.RecordResult(sent, nil)
			return true
		}
		// While heartbeats fail too, they report the outage, and the exchange fails before it sends a snapshot.
		if failureCount++; s.config.HeartbeatOutage.Err() != nil {
			failureCount = 0
		}
		if failureCount > toleratedFailures && ctx.Err() == nil {
			s.config.Outage.RecordResult(sent, err)
		}
		lease := s.config.Lease
		wait.ForChannel(ctx, wait.ComputeBackoff(failureCount-1, lease/4, maxRetryDelayLeases*lease), s.syncRequests)
	}
	return false
}

// markDirty records that Redis lacks this replica's current config. The caller holds mu.
func (s *Syncer) markDirty() {
	s.dirty = true
	if wait.IsClosed(s.saved) {
		s.saved = make(chan struct{})
	}
	s.RequestSync()
}

// markSaved follows a successful exchange, unless the config changed during it. An observer never saves a snapshot.
func (s *Syncer) markSaved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if (!s.dirty || !s.Status().HostAllowed) && !wait.IsClosed(s.saved) {
		close(s.saved)
	}
}

// exchangeSnapshots loads the fleet's snapshots, and saves this replica's if they lack something that it knows.
func (s *Syncer) exchangeSnapshots(ctx context.Context) error {
	snapshotsAreStale, err := s.loadSnapshots(ctx)
	if err != nil {
		return err
	}
	own, needed := s.encodeSnapshot(snapshotsAreStale)
	if !needed {
		return nil
	}
	err = s.config.Session.SaveSnapshot(ctx, own, s.getSnapshots()...)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.dirty = true
		return err
	}
	s.snapshots = slices.Insert(slices.Clone(s.snapshots), 0, own) // until the next load, which then fetches none of its chunks
	return nil
}

// encodeSnapshot returns this replica's snapshot, or false if Redis does not need it.
func (s *Syncer) encodeSnapshot(snapshotsAreStale bool) (snapshot lock.ConfigSnapshot, needed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	storedIndex := slices.IndexFunc(s.snapshots, s.isOwnSnapshot)
	// An observer may be a developer's laptop, whose files must not become the fleet's config.
	if !s.Status().HostAllowed || !s.dirty && !snapshotsAreStale && storedIndex >= 0 {
		return lock.ConfigSnapshot{}, false
	}
	chunks, digest := s.config.Resolver.EncodeSnapshot()
	s.dirty = false
	if storedIndex >= 0 && strings.HasPrefix(s.snapshots[storedIndex].Digest, digest) {
		if !snapshotsAreStale {
			return lock.ConfigSnapshot{}, false
		}
		// An edit was undone: the settings equal the stored ones, but must be stored again with their newer date.
		digest += fmt.Sprint("@", s.readClock().UnixMicro())
	}
	return lock.ConfigSnapshot{TaskSetID: s.config.TaskSetID, Digest: digest, Chunks: chunks}, true
}

func (s *Syncer) getSnapshots() []lock.ConfigSnapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshots
}

func (s *Syncer) isOwnSnapshot(snapshot lock.ConfigSnapshot) bool {
	return snapshot.TaskSetID == s.config.TaskSetID
}

// loadInitialSnapshots is loadSnapshots with a few retries. A snapshot that is replaced while it is being
// read does not count as a failure.
func (s *Syncer) loadInitialSnapshots(ctx context.Context) error {
	for attempt := 1; ; attempt++ {
		_, err := s.loadSnapshots(ctx)
		if err == nil {
			return nil
		}
		exhausted := attempt > toleratedFailures && !errors.Is(err, lock.ErrStaleView)
		if exhausted || !wait.ForDuration(ctx, wait.ComputeBackoff(attempt, s.config.Lease/64, s.config.Lease/4)) {
			return fmt.Errorf("load the fleet's config snapshots: %w", err)
		}
	}
}

// loadSnapshots gives the resolver the snapshots in Redis, and reports whether they are older than what
// this replica knows.
func (s *Syncer) loadSnapshots(ctx context.Context) (snapshotsAreStale bool, err error) {
	snapshots, err := s.config.Session.LoadSnapshots(ctx, s.getSnapshots())
	if err != nil {
		return false, err
	}
	encoded := make([][][]byte, len(snapshots))
	for i, snapshot := range snapshots {
		encoded[i] = snapshot.Chunks
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshots = snapshots
	changes, snapshotsAreStale := s.config.Resolver.ApplySnapshots(encoded)
	if s.publishing {
		s.publishChanges(changes)
	}
	return snapshotsAreStale, nil
}
