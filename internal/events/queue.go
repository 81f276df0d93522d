// Package events delivers events to the host's code without letting that code delay or break the caller.
package events

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/internal/wait"
)

// maxQueuedBytes bounds the events that wait for one consumer. Further events are dropped.
const maxQueuedBytes = 64 << 20

// crashLogInterval is the minimum time between two log lines about one consumer's panics.
const crashLogInterval = time.Minute

// Config describes a [Queue].
type Config[E any] struct {
	Name         string // of the consumer, for messages
	Logger       *slog.Logger
	MaxBatchSize int          // a panic in Consume loses the rest of its batch
	SizeOf       func(*E) int // estimates the memory that an event holds, in bytes
	Consume      func([]E)
}

// Queue passes events to one consumer, in order, on a goroutine that exists only while events are queued.
// It is safe for concurrent use.
type Queue[E any] struct {
	config Config[E]

	mu           sync.Mutex
	events       []E
	queuedBytes  int
	droppedCount int           // since the queue was last empty
	drained      chan struct{} // closed when the queue becomes empty; nil while it is
	crashCount   int           // since crashLogged
	crashLogged  time.Time
}

// NewQueue returns an empty queue.
func NewQueue[E any](config Config[E]) *Queue[E] { return &Queue[E]{config: config} }

// PushEvents queues the events that fit in maxQueuedBytes. It never waits for the consumer.
func (q *Queue[E]) PushEvents(events []E) {
	if len(events) == 0 {
		return
	}
	q.mu.Lock()
	droppedBefore := q.droppedCount
	for i := range events {
		if size := q.config.SizeOf(&events[i]); q.queuedBytes+size <= maxQueuedBytes {
			q.events, q.queuedBytes = append(q.events, events[i]), q.queuedBytes+size
		} else {
			q.droppedCount++
		}
	}
	startedDropping := droppedBefore == 0 && q.droppedCount > 0
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.deliverEvents()
	}
	q.mu.Unlock()

	if startedDropping {
		q.config.Logger.Error("fleetcron: " + q.config.Name + " is too slow, so events are being dropped")
	}
}

// Err returns an error from when the queue first drops an event until the consumer has caught up.
func (q *Queue[E]) Err() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.droppedCount == 0 {
		return nil
	}
	return fmt.Errorf("%s is too slow: %d MiB of events wait for it, and %d were dropped", q.config.Name, q.queuedBytes>>20, q.droppedCount)
}

// WaitUntilDrained returns when the consumer has handled every queued event, or ctx has ended.
func (q *Queue[E]) WaitUntilDrained(ctx context.Context) {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained != nil {
		wait.ForChannel(ctx, wait.Forever, drained)
	}
}

func (q *Queue[E]) deliverEvents() {
	returned := false
	defer func() {
		// runtime.Goexit cannot be recovered from, so a new goroutine takes over after either kind of crash.
		if !returned {
			q.logCrash(recover())
			go q.deliverEvents()
		}
	}()
	for batch := q.takeBatch(); batch != nil; batch = q.takeBatch() {
		q.config.Consume(batch)
	}
	returned = true
}

// takeBatch returns the oldest events. If there are none, it marks the queue as drained and returns nil.
func (q *Queue[E]) takeBatch() []E {
	q.mu.Lock()
	if count := min(len(q.events), q.config.MaxBatchSize); count > 0 {
		defer q.mu.Unlock()
		batch := q.events[:count:count]
		q.events = q.events[count:]
		for i := range batch {
			q.queuedBytes -= q.config.SizeOf(&batch[i])
		}
		return batch
	}
	drained, droppedCount := q.drained, q.droppedCount
	q.events, q.drained, q.droppedCount = nil, nil, 0
	q.mu.Unlock()

	if droppedCount > 0 {
		q.config.Logger.Warn("fleetcron: "+q.config.Name+" has caught up", "dropped", droppedCount)
	}
	close(drained)
	return nil
}

// logCrash logs a consumer's panic, or its call to runtime.Goexit if panicValue is nil.
func (q *Queue[E]) logCrash(panicValue any) {
	q.mu.Lock()
	q.crashCount++
	count := q.crashCount
	if time.Since(q.crashLogged) < crashLogInterval {
		q.mu.Unlock()
		return
	}
	q.crashCount, q.crashLogged = 0, time.Now()
	q.mu.Unlock()

	if panicValue == nil {
		q.config.Logger.Error("fleetcron: "+q.config.Name+" called runtime.Goexit", "count", count, "stack", string(debug.Stack()))
	} else {
		q.config.Logger.Error("fleetcron: "+q.config.Name+" panicked", "panic", panicValue, "count", count, "stack", string(debug.Stack()))
	}
}
