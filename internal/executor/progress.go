package executor

import (
	"time"

	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// maxTimeLeft is the longest estimate that is reported. It also keeps the arithmetic from overflowing.
const maxTimeLeft = 365 * 24 * time.Hour

// liveState is a run's progress and log, which the flusher copies to Redis.
type liveState struct {
	completed, total int64
	// The first report of this attempt. The rate is measured from it, because a resumed run does not start at zero.
	baselineCompleted int64
	baselineTime      time.Time

	log          []byte // up to twice record.MaxLogBytes, so that dropping lines costs constant time per byte
	droppedLines int

	isInFlusher                 bool
	progressChanged, logChanged bool
	nextWrite                   time.Time
}

func (s *liveState) hasProgress() bool { return s.completed > 0 || s.total > 0 }

func (s *liveState) markUnwritten() {
	s.progressChanged, s.logChanged = s.hasProgress(), len(s.log) > 0
}

// estimateEnd extrapolates the rate since the baseline, and reports whether that gives an estimate.
func (s *liveState) estimateEnd(now time.Time) (time.Time, bool) {
	if s.completed <= s.baselineCompleted || s.total < s.completed {
		return time.Time{}, false
	}
	timeLeft := float64(now.Sub(s.baselineTime)) * float64(s.total-s.completed) / float64(s.completed-s.baselineCompleted)
	return now.Add(time.Duration(min(timeLeft, float64(maxTimeLeft)))), timeLeft < float64(maxTimeLeft)
}

func (d *runData) ReportProgress(completed, total int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state := &d.live
	if state.baselineTime.IsZero() || completed < state.baselineCompleted {
		state.baselineCompleted, state.baselineTime = completed, time.Now()
	}
	state.completed, state.total, state.progressChanged = completed, total, true
	d.startFlushing()
}

// startFlushing adds the run to the flusher, once. The caller holds mu.
func (d *runData) startFlushing() {
	if !d.live.isInFlusher && !d.ended {
		d.live.isInFlusher, d.live.nextWrite = true, time.Now().Add(firstWriteDelay)
		d.flusher.addRun(d)
	}
}

// takeWrite returns what has changed since the previous write, and reports whether it is to be written now.
func (d *runData) takeWrite(now time.Time) (lock.ProgressWrite, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state := &d.live
	if !state.progressChanged && !state.logChanged || now.Before(state.nextWrite) {
		return lock.ProgressWrite{}, false
	}
	if answered, err := d.requireRegistration(plan.Registration{Log: len(state.log) > 0}); answered != nil || err != nil {
		return lock.ProgressWrite{}, false
	}
	write := lock.ProgressWrite{Task: d.task, Progress: lock.Field{Name: record.FormatProgressField(d.job.FencingToken, d.shardIndex)}}
	if state.hasProgress() {
		progress := record.RunProgress{Completed: state.completed, Total: state.total}
		if end, ok := state.estimateEnd(now); ok {
			progress.ExpectedEnd = d.flusher.views.Clock().ToRedisTime(end)
		}
		write.Progress.Value = progress.Encode()
	}
	if state.logChanged {
		write.Tail.Name = record.FormatTailField(d.job.FencingToken, d.shardIndex)
		write.Tail.Value = d.copyTail().KeepLast(d.registration.tailBytes).Encode()
	}
	state.progressChanged, state.logChanged, state.nextWrite = false, false, now.Add(minWriteInterval)
	return write, true
}

// markUnwritten makes the flusher repeat a write that failed.
func (d *runData) markUnwritten() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live.markUnwritten()
}
