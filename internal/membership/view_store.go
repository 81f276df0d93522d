package membership

import (
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// ViewStore holds the newest view of the fleet, and the clock that follows from the views so far.
// Only the [Heartbeater] writes to it. It is safe for concurrent use.
type ViewStore struct {
	mu        sync.Mutex
	view      *lock.View
	estimator clockEstimator
}

// NewViewStore returns a store with an empty view, and a clock that follows this machine's.
func NewViewStore() *ViewStore {
	now := time.Now()
	return &ViewStore{view: &lock.View{}, estimator: clockEstimator{clock: Clock{now, record.FromTime(now)}}}
}

// View returns the newest view. It is never nil, and must not be modified.
func (s *ViewStore) View() *lock.View {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view
}

// Clock returns the newest estimate of Redis's clock.
func (s *ViewStore) Clock() Clock {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.estimator.clock
}

// recordReply stores the heartbeat's view if it is the newest, and fills in what depends on earlier views.
func (s *ViewStore) recordReply(heartbeat *Heartbeat) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if view, previous := heartbeat.View, s.view; view.IsNewerThan(previous) {
		s.view = view
		heartbeat.SnapshotsChanged = view.SnapshotVersion != previous.SnapshotVersion || view.Generation != previous.Generation
		heartbeat.ReloadRequested = previous.Generation != 0 && (view.ReloadVersion != previous.ReloadVersion || view.Generation != previous.Generation)
		heartbeat.ClockRewind = s.estimator.addSample(heartbeat.Sent, heartbeat.Received, record.FromTime(view.Time))
	}
	heartbeat.Clock = s.estimator.clock
}
