package executor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/history"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
)

// The backoff between reads of results while Redis is unreachable. The run's grace or timeout ends the attempts.
const minResultsRetryDelay, maxResultsRetryDelay = 50 * time.Millisecond, time.Second

var (
	errDependencyResults      = errors.New("the results of an upstream cannot be read")
	errLatestTickUnsuccessful = errors.New("the upstream's latest tick at or before the trigger's time is not known to have succeeded")
	errResultsOfFormat1       = errors.New("the upstream's tick finished in Redis format 1, which stores no results; trigger the upstream to run it again")
)

// ReadDependencyResults ends the calling goroutine and fails the run if it cannot return all the results, because
// a function that continued without them could store a wrong total.
func (d *runData) ReadDependencyResults(name string) []json.RawMessage {
	results, err := d.readUpstreamResults(name)
	if err != nil {
		cause := fmt.Errorf("%w: DependencyResults(%q): %w", errDependencyResults, name, err)
		d.mu.Lock()
		d.goexitCause = cause
		d.mu.Unlock()
		d.cancelRun(cause)
		runtime.Goexit()
	}
	return results
}

// getGoexitCause returns the error of a function that neither returned nor panicked.
func (r *Run[H]) getGoexitCause() error {
	data := r.data.Load()
	if data == nil {
		return errGoexit
	}
	data.mu.Lock()
	defer data.mu.Unlock()
	return cmp.Or(data.goexitCause, errGoexit)
}

func (d *runData) readUpstreamResults(name string) ([]json.RawMessage, error) {
	upstream := d.config.FindUpstream(name)
	if upstream == "" {
		return nil, fmt.Errorf("the name is not in the task's depends-on, which is %q", d.config.Settings.DependsOn)
	}
	for attempt, deadline := 1, time.Now().Add(d.job.Grace); ; attempt++ {
		results, err := d.readTickResults(d.runContext, upstream)
		isPermanent := errors.Is(err, history.ErrResultsEvicted) || errors.Is(err, record.ErrUndecodable) ||
			errors.Is(err, errLatestTickUnsuccessful) || errors.Is(err, errResultsOfFormat1)
		if err == nil || isPermanent || time.Now().After(deadline) ||
			!wait.ForDuration(d.runContext, wait.ComputeBackoff(attempt, minResultsRetryDelay, maxResultsRetryDelay)) {
			return results, err
		}
	}
}

func (d *runData) readTickResults(ctx context.Context, upstream string) ([]json.RawMessage, error) {
	stored, err := d.flusher.session.ReadRecordsUnguarded(ctx, []string{upstream})
	if err != nil {
		return nil, err
	}
	rec, err := record.Decode(stored[0])
	switch {
	case err != nil:
		return nil, err
	case rec.OutcomeLog() == nil: // the replicas may be about to restore it
		return nil, fmt.Errorf("task %q has no outcomes in Redis", upstream)
	}
	ref := d.job.FindUpstreamTick(upstream)
	if lineage := d.job.Lineage; d.job.TriggerID != "" && (lineage == nil || lineage.Trigger.Origin == d.task) { // no upstream released it
		var hasSucceeded bool
		if ref, hasSucceeded = plan.FindLatestTick(rec, d.job.Tick); !hasSucceeded {
			return nil, errLatestTickUnsuccessful
		}
	}
	results, err := history.ReadResults(ctx, d.flusher.session, upstream, rec, ref)
	if err == nil && !slices.ContainsFunc(results, func(result json.RawMessage) bool { return result != nil }) && mayHaveFinishedInFormat1(rec, ref) {
		return nil, errResultsOfFormat1
	}
	return results, err
}

// mayHaveFinishedInFormat1 reports whether a tick finished before its task had an outcome log, which needs format 2,
// and the task's history still has entries of format 1.
func mayHaveFinishedInFormat1(rec *record.Record, ref record.TickRef) bool {
	log := rec.OutcomeLog()
	return slices.ContainsFunc(log.Ticks, func(t record.LoggedTick) bool { return t.TickRef == ref && t.Revision <= log.CreatedAt }) &&
		slices.ContainsFunc(rec.ListHistorySegments(), func(s record.HistorySegment) bool { return s.Bytes == 0 })
}
