package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/taskindex"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	// indexInterval is the time from a change to the update of the task index. It is not a whole number of
	// seconds, so that the update that follows one tick does not coincide with another.
	indexInterval = 1500 * time.Millisecond
	// indexTasksPerIteration bounds the time for which an update delays the loop.
	indexTasksPerIteration = 500
)

// indexer maintains this replica's part of the task index. A task is only marked when it is queued, and its
// flags are computed in the next update, so the cost does not depend on the number of idle tasks.
type indexer struct {
	isEnabled bool
	dirty     []*taskState     // marked for the next update
	updating  []*taskState     // those that the update in progress has yet to process
	timer     <-chan time.Time // starts the next update
	isDue     bool             // the timer has expired, and the update has not ended

	feedPosition int64 // the sequence number of the latest view that queued a read
	epoch        int64 // that of the latest update
	next         taskindex.Index
	entries      map[*taskState]taskindex.Entry // of the owned tasks that have a flag
	hasChanged   bool                           // next differs from the index that was last written

	isWriting, hasFailed atomic.Bool
	finishedVersion      atomic.Int64
}

// indexStatus is a task's state in the indexer.
type indexStatus struct {
	isDirty   bool // it is in indexer.dirty or indexer.updating
	isCounted bool // its hash is part of the index's OwnedSum
}

// IndexVersion returns the version of the latest write of the task index that has ended, or zero. A reader
// that finds an older version in Redis knows that the write has failed.
func (e *Engine) IndexVersion() int64 { return e.indexer.finishedVersion.Load() }

// markDirty must be called whenever the task's record or ownership may be about to change.
func (x *indexer) markDirty(t *taskState) {
	if x.isEnabled && !t.index.isDirty {
		t.index.isDirty, x.dirty = true, append(x.dirty, t)
	}
}

// applyView follows a view whose changed tasks have been queued for a read.
func (x *indexer) applyView(view, previous *lock.View) {
	if previous == nil || len(view.ChangedTasks) > 0 || view.Generation != previous.Generation {
		x.feedPosition = view.Sequence
	}
}

// beginUpdate handles the expiry of the timer.
func (x *indexer) beginUpdate() {
	x.timer, x.isDue = nil, true
	x.dirty, x.updating = x.updating[:0], x.dirty
	x.hasChanged = x.hasChanged || x.next.FeedPosition != x.feedPosition
	x.next.FeedPosition = x.feedPosition
}

// maintainIndex does the indexer's share of one iteration of the loop.
func (e *Engine) maintainIndex(ctx context.Context) {
	x, view := &e.indexer, e.fleet.view
	if !x.isEnabled {
		// A format-1 replica publishes no index, and would not delete that of a replica whose lease it expires.
		if view == nil || view.Format < 2 || max(len(e.tasks), view.RecordCount) < taskindex.MinTaskCount {
			return
		}
		x.isEnabled, x.entries = true, map[*taskState]taskindex.Entry{}
		for _, t := range e.tasks {
			x.markDirty(t)
		}
	}
	// Redis deletes the index when the lease expires, which raises the epoch.
	if x.epoch != view.Epoch || x.next.Generation != view.Generation {
		x.epoch, x.next.Generation, x.hasChanged = view.Epoch, view.Generation, true
	}
	if x.isDue {
		remainingCount := max(0, len(x.updating)-indexTasksPerIteration)
		for _, t := range x.updating[remainingCount:] {
			x.updateTask(t, e.config.ReplicaID)
		}
		clear(x.updating[remainingCount:])
		if x.updating = x.updating[:remainingCount]; remainingCount > 0 {
			e.inbox.notEmpty.Notify() // the loop continues without sleeping
			return
		}
		if x.isDue = false; (x.hasChanged || x.hasFailed.Load()) && !x.isWriting.Load() {
			e.writeIndex(ctx)
		}
	}
	if x.timer == nil && (len(x.dirty) > 0 || x.hasChanged || x.hasFailed.Load() || x.next.FeedPosition != x.feedPosition) {
		x.timer = time.After(indexInterval)
	}
}

func (x *indexer) updateTask(t *taskState, replicaID string) {
	isCounted := t.isOwner && !t.removed
	if isCounted != t.index.isCounted {
		hash := taskindex.HashName(t.name)
		if !isCounted {
			hash = -hash
		}
		x.next.OwnedSum, x.hasChanged = x.next.OwnedSum+hash, true
	}
	t.index = indexStatus{isCounted: isCounted}
	if t.phase != idle {
		x.markDirty(t) // its record may change without another call of enqueueTask
	}
	var flags taskindex.Flags
	if isCounted {
		flags = t.computeIndexFlags(replicaID)
	}
	if flags == x.entries[t].Flags {
		return
	}
	if x.hasChanged = true; flags == 0 {
		delete(x.entries, t)
	} else {
		x.entries[t] = taskindex.Entry{NameHash: taskindex.HashName(t.name), Flags: flags}
	}
}

// computeIndexFlags returns [taskindex.Unknown] unless the cached record is the stored one, and every change of
// it by another writer would be published. Another replica publishes its change if it leaves no active job.
func (t *taskState) computeIndexFlags(replicaID string) taskindex.Flags {
	if t.record == nil || t.phase != idle || t.cache == cacheStale || t.retained != nil {
		return taskindex.Unknown
	}
	isShared := func(job record.Job) bool {
		return job.ShardCount > 1 || job.TargetReplica != "" || job.State == record.Claimed && job.Holder != replicaID || len(t.record.ReclaimedClaims) > 0
	}
	if slices.ContainsFunc(t.record.Jobs, isShared) {
		return taskindex.Unknown
	}
	return taskindex.ComputeFlags(t.record)
}

// writeIndex sends the index on a goroutine of its own. A write that fails is repeated in the next update.
func (e *Engine) writeIndex(ctx context.Context) {
	x := &e.indexer
	x.next.Version, x.hasChanged = x.next.Version+1, false
	index := x.next
	if len(x.entries) > taskindex.MaxEntryCount {
		x.finishedVersion.Store(index.Version) // readers then ignore the stored index
		return
	}
	index.Entries = slices.AppendSeq(make([]taskindex.Entry, 0, len(x.entries)), maps.Values(x.entries))
	x.isWriting.Store(true)
	e.senders.Go(func() {
		err := e.config.Session.WriteTaskIndex(ctx, index.Encode())
		previousVersion, hadFailed := x.finishedVersion.Swap(index.Version), x.hasFailed.Swap(err != nil)
		x.isWriting.Store(false)
		if err != nil && !hadFailed && ctx.Err() == nil && !errors.Is(err, lock.ErrStaleView) {
			e.config.Logger.Warn("fleetcron: cannot store the task index, so filtered task lists read every record", "error", err)
		}
		if previousVersion == 0 || err != nil && !hadFailed {
			e.config.HeartbeatRequests.Notify() // readers learn the version from a heartbeat, whose reply also wakes the loop
		}
	})
}
