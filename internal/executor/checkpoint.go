package executor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
)

const (
	// minCheckpointTimeout applies if the run's grace is shorter, and once the run's context has ended.
	minCheckpointTimeout = 2 * time.Second
	// The bounds of the delay before a failed call is repeated.
	minRetryDelay = 5 * time.Millisecond
	maxRetryDelay = 250 * time.Millisecond
)

// checkpointState is a run's knowledge of its checkpoint. Its mutex serialises the calls to Redis.
type checkpointState struct {
	mu        sync.Mutex
	field     string
	wasListed bool   // the record listed a checkpoint of an earlier attempt when this one was claimed
	value     []byte // as last loaded or saved
	isCached  bool   // Redis is known to have value
	sequence  int64  // of the latest save
}

func (d *runData) SaveCheckpoint(value []byte) error {
	state := &d.checkpoint
	state.mu.Lock()
	defer state.mu.Unlock()
	// A run that saves what it loaded has not advanced, and so must not reset its count of crashes.
	need := plan.Registration{Checkpoint: !state.isCached || state.sequence > 0 || !bytes.Equal(value, state.value)}
	if need.Checkpoint {
		state.sequence++
	}
	write := lock.CheckpointWrite{
		Task: d.task, Field: d.getCheckpointField(), ProgressField: record.FormatProgressField(d.job.FencingToken, d.shardIndex),
		Fence: int64(d.job.FencingToken), Sequence: state.sequence, Value: value,
	}
	err := d.retryCall(func(ctx context.Context) error {
		if err := d.waitForRegistration(ctx, need); err != nil {
			return err
		}
		err := d.flusher.session.SaveCheckpoint(ctx, write)
		if errors.Is(err, lock.ErrUnregistered) {
			d.invalidateRegistration()
		}
		return err
	})
	state.value, state.isCached = value, err == nil
	return err
}

func (d *runData) LoadCheckpoint() ([]byte, error) {
	state := &d.checkpoint
	state.mu.Lock()
	defer state.mu.Unlock()
	if state.isCached || !state.wasListed && state.sequence == 0 {
		return state.value, nil
	}
	var exists bool
	err := d.retryCall(func(ctx context.Context) (err error) {
		state.value, exists, err = d.flusher.session.LoadCheckpoint(ctx, lock.FieldRef{Task: d.task, Name: d.getCheckpointField()})
		return err
	})
	if err == nil && !exists && state.wasListed {
		err = registry.ErrCheckpointLost
	}
	state.isCached = err == nil
	return state.value, err
}

// getCheckpointField returns the name of the run's checkpoint. The caller holds checkpoint.mu.
func (d *runData) getCheckpointField() string {
	if d.checkpoint.field == "" {
		d.checkpoint.field = record.FormatCheckpointField(d.job.Ref(), d.job.TargetReplica, d.shardIndex)
	}
	return d.checkpoint.field
}

func (d *runData) waitForRegistration(ctx context.Context, need plan.Registration) error {
	for {
		d.mu.Lock()
		answered, err := d.requireRegistration(need)
		d.mu.Unlock()
		if answered == nil {
			return err
		}
		select {
		case <-answered:
		case <-ctx.Done():
			return fmt.Errorf("the task's record could not be updated in Redis: %w", context.Cause(ctx))
		}
	}
}

// retryCall repeats call until it succeeds or its error is final. It gives up after the run's grace, so that a run
// survives the same outages with checkpoints as without, and sooner once the run's context has ended.
func (d *runData) retryCall(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(d.flusher.lifetime, max(d.job.Grace, minCheckpointTimeout))
	defer cancel()
	defer context.AfterFunc(d.runContext, func() {
		wait.ForDuration(ctx, minCheckpointTimeout)
		cancel()
	})()
	for failureCount := 1; ; failureCount++ {
		err := call(ctx)
		if err == nil || isFinalError(err) || !wait.ForDuration(ctx, wait.ComputeBackoff(failureCount, minRetryDelay, maxRetryDelay)) {
			return err
		}
	}
}

func isFinalError(err error) bool {
	return errors.Is(err, registry.ErrStaleFence) || errors.Is(err, errFunctionReturned) || errors.Is(err, errFormat1) || errors.Is(err, redis.ErrClosed)
}
