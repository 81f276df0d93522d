package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"

	"github.com/fleetcron/fleetcron/internal/rundata"
)

// The limits of the JSON encoding of a checkpoint and of a result.
const (
	MaxCheckpointBytes = 64 << 10
	MaxResultBytes     = 16 << 10
)

// ErrStaleFence is wrapped by the error of [Run.SaveCheckpoint] once the fleet has taken the run from its replica.
// A later attempt may be in progress, so the function should return.
var ErrStaleFence = errors.New("the run's fence is stale: its replica no longer holds the claim")

// ErrCheckpointLost is wrapped by the error of [Run.LoadCheckpoint] if an earlier attempt saved a checkpoint, and Redis
// has lost it. A function that can safely start from the beginning may go on.
var ErrCheckpointLost = errors.New("an earlier attempt saved a checkpoint, and Redis has lost it")

// SaveCheckpoint stores value, as JSON of at most [MaxCheckpointBytes], for later attempts with the same ID.
// When it returns nil, Redis has the value. It works after the run's context has ended, until the function returns.
// While Redis is unreachable it retries for up to the run's grace, or for 2 s once the context has ended.
//
// From the first call on, the run continues on another replica after a deploy or a crash, as if recover were set.
// The checkpoint is deleted when the run succeeds, or when its tick can no longer be retried.
func (r *Run) SaveCheckpoint(value any) error {
	encoded, err := encodeValue(value, MaxCheckpointBytes)
	if err == nil {
		err = r.openStore().SaveCheckpoint(encoded)
	}
	return r.wrapError("save the checkpoint", err)
}

// LoadCheckpoint decodes the latest checkpoint of this ID into the pointer target, and reports whether there is one.
// If there is none, target is unchanged.
func (r *Run) LoadCheckpoint(target any) (found bool, err error) {
	encoded, err := r.openStore().LoadCheckpoint()
	if err == nil && len(encoded) > 0 {
		err = json.Unmarshal(encoded, target)
		found = err == nil
	}
	return found, r.wrapError("load the checkpoint", err)
}

// ReportProgress says that completed of total units of work are done. A total of zero means that it is unknown.
// It only writes to memory, so it can be called for every row. The fleet sees the latest values within a second.
func (r *Run) ReportProgress(completed, total int64) {
	r.openStore().ReportProgress(max(completed, 0), max(total, 0))
}

// Logger returns a logger that writes to the scheduler's Config.Logger with the run's task, ID, shard and attempt.
// The last lines are also stored with the run, for the admin page and fleetcron logs.
func (r *Run) Logger() *slog.Logger { return r.openStore().Logger() }

// SetResult stores value, as JSON of at most [MaxResultBytes], with the run's history entry when the function returns.
// The last call wins.
func (r *Run) SetResult(value any) error {
	encoded, err := encodeValue(value, MaxResultBytes)
	if err == nil {
		err = r.openStore().SetResult(encoded)
	}
	return r.wrapError("set the result", err)
}

// DependencyResults returns what each shard of an upstream passed to [Run.SetResult], by shard index, in the tick
// that released this one. task is a name in depends-on. An item is nil if its shard set no result or was marked as
// succeeded, and the list is nil if the upstream has never set a result. Each call reads from Redis.
//
// It never returns a partial list. If the results are no longer stored, or task is not an upstream, it cancels the
// run's context and ends the calling goroutine with [runtime.Goexit], and the run fails with that cause.
func (r *Run) DependencyResults(task string) []json.RawMessage {
	return r.openStore().ReadDependencyResults(task)
}

// SetProvider is internal to this module, like the type of its parameter. A test uses [NewRecorder].
func SetProvider(run *Run, provider rundata.Provider) { run.provider = provider }

// openStore returns the scheduler's store for the run or, for a run that was built by hand, one in memory.
func (r *Run) openStore() rundata.Store {
	if r.provider != nil {
		return r.provider.OpenStore()
	}
	if r.fallbackStore.Load() == nil {
		r.fallbackStore.CompareAndSwap(nil, new(memoryStore))
	}
	store, _ := r.fallbackStore.Load().(*memoryStore)
	return store
}

func (r *Run) wrapError(operation string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("fleetcron: %s of run %q: %w", operation, r.ID, err)
}

func encodeValue(value any, maxBytes int) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if len(encoded) > maxBytes {
		return nil, fmt.Errorf("its JSON has %d bytes, expected at most %d (%d KiB); store larger data elsewhere, and pass its key", len(encoded), maxBytes, maxBytes>>10)
	}
	return encoded, err
}
