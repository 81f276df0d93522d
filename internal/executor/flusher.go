package executor

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// A change reaches Redis within 700 ms: up to minWriteInterval, a flush that registers the run, and one that writes.
const (
	flushInterval = 150 * time.Millisecond
	// firstWriteDelay spares a short run its registration. Its log is stored with its history entry anyway.
	firstWriteDelay  = 250 * time.Millisecond
	minWriteInterval = 400 * time.Millisecond
)

// flusher writes the progress and the log tails of all of a replica's runs to Redis, in shared calls.
// It has a goroutine only while a run has reported progress or logged a line.
type flusher struct {
	session *lock.Session
	views   *membership.ViewStore
	logger  *slog.Logger
	outage  *outage.Tracker

	lifetime context.Context // of the executor; it also bounds the calls for checkpoints
	cancel   context.CancelFunc
	loop     sync.WaitGroup

	mu        sync.Mutex
	runs      map[*runData]bool
	isRunning bool
}

func newFlusher(config Config) *flusher {
	f := &flusher{
		session: config.Session, views: config.Views, logger: config.Logger, runs: map[*runData]bool{},
		outage: outage.NewTracker(config.Logger, "writes of progress and run logs", "both are out of date in the admin API"),
	}
	f.lifetime, f.cancel = context.WithCancel(context.Background())
	return f
}

func (f *flusher) addRun(run *runData) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.runs[run] = true
	if !f.isRunning && f.lifetime.Err() == nil {
		f.isRunning = true
		f.loop.Go(f.flushPeriodically)
	}
}

func (f *flusher) removeRun(run *runData) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.runs, run)
}

func (f *flusher) flushPeriodically() {
	for wait.ForDuration(f.lifetime, flushInterval) {
		f.mu.Lock()
		runs := slices.Collect(maps.Keys(f.runs))
		f.isRunning = len(runs) > 0
		f.mu.Unlock()
		if len(runs) == 0 {
			return
		}
		f.flushRuns(runs)
	}
}

func (f *flusher) flushRuns(runs []*runData) {
	var writes []lock.ProgressWrite
	var writers []*runData
	now := time.Now()
	for _, run := range runs {
		if write, ok := run.takeWrite(now); ok {
			writes, writers = append(writes, write), append(writers, run)
		}
	}
	if len(writes) == 0 {
		return
	}
	unregistered, err := f.session.WriteProgress(f.lifetime, writes)
	if f.lifetime.Err() == nil {
		f.outage.RecordResult(now, err)
	}
	for _, index := range unregistered {
		writers[index].invalidateRegistration()
	}
	for i := 0; err != nil && i < len(writers); i++ {
		writers[i].markUnwritten()
	}
}

// close ends the writes of the runs that are still in progress, and waits for the flusher's goroutine.
func (f *flusher) close() {
	f.mu.Lock()
	f.cancel()
	f.mu.Unlock()
	f.loop.Wait()
}
