package engine

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// fleetState is what the engine derives from heartbeats.
type fleetState struct {
	view       *lock.View
	viewTime   record.Time // Redis's time at that view
	clock      membership.Clock
	planInput  plan.Fleet
	candidates plan.Candidates // the replicas that can own tasks

	lastContact   time.Time        // when the newest answered heartbeat was sent
	roundTrip     time.Duration    // about the minimum that recent heartbeats took
	evictionTimer <-chan time.Time // see evictCachedRecords
}

// applyHeartbeat processes a heartbeat's reply, and queues the tasks that its view affects.
func (e *Engine) applyHeartbeat(heartbeat membership.Heartbeat) {
	f, view, lease := &e.fleet, heartbeat.View, e.config.Lease
	timeWithoutContact := heartbeat.Received.Sub(f.lastContact)
	if heartbeat.Sent.After(f.lastContact) {
		f.lastContact = heartbeat.Sent
	}
	f.roundTrip = min(heartbeat.Received.Sub(heartbeat.Sent), f.roundTrip+time.Millisecond/2)
	if !view.IsNewerThan(f.view) {
		return
	}

	previous, previousTime, wasRestoring := f.view, f.viewTime, f.planInput.RestoringState
	f.view, f.viewTime, f.clock = view, record.FromTime(view.Time), heartbeat.Clock
	e.lifecycle.joined = heartbeat.Joined
	e.requests.resumeAfterView()
	if previous != nil {
		if heartbeat.ClockRewind > time.Second {
			previousTime = f.viewTime
			e.handleClockRewind()
		}
		if view.Generation != previous.Generation {
			e.handleDataLoss(previous.Generation)
		}
		if wasRestoring || view.RestoreTimeLeft > 0 || timeWithoutContact > lease*3/4 {
			f.planInput.ReconnectedAt = f.viewTime
		}
	}
	e.updatePlanInput()
	e.updateHistoryLimits()
	e.executor.ApplyView(view)

	switch {
	case view.RestoreTimeLeft > 0:
		// Ownership stays as it was, because replicas are still rejoining.
		if !wasRestoring || view.RestoreTimeLeft < lease/4 {
			time.AfterFunc(view.RestoreTimeLeft+time.Millisecond, e.config.HeartbeatRequests.Notify)
		}
	case previous == nil || wasRestoring || view.Generation != previous.Generation || view.Format != previous.Format || view.FeedOverflow:
		e.reassignTasks(previousTime, true)
	case view.Epoch != previous.Epoch || !slices.EqualFunc(view.Members, previous.Members, isSameCandidate):
		// Over several epochs another replica may have owned a task for a while, without publishing its changes.
		e.reassignTasks(previousTime, view.Epoch > previous.Epoch+1)
	}
	for _, name := range view.ChangedTasks {
		if t := e.tasks[name]; t != nil {
			e.enqueueRead(t) // also another replica's task, so that every replica can restore a pause
			if !t.hasLocalWork() {
				e.scheduleEviction()
			}
		}
	}
	e.indexer.applyView(view, previous)
}

// isSameCandidate notices a task set that was missing from Redis in one view and present in the other.
func isSameCandidate(a, b lock.Member) bool { return a.ID == b.ID && len(a.TaskSet) == len(b.TaskSet) }

// updatePlanInput derives the planner's description of the fleet from the current view.
func (e *Engine) updatePlanInput() {
	view, viewTime, input := e.fleet.view, e.fleet.viewTime, &e.fleet.planInput
	input.ReplicaID, input.Lease, input.Format = e.config.ReplicaID, e.config.Lease, view.Format
	input.Generation, input.GenerationStart, input.HasLostData = view.Generation, record.Time(view.Generation), view.HasLostData
	input.RestoringState, input.ReconnectedAt = view.RestoreTimeLeft > 0, min(input.ReconnectedAt, viewTime)
	input.LeaseExpiredAt = func(replicaID string) (record.Time, bool) {
		if _, live := view.FindMember(replicaID); live {
			return 0, false
		}
		expiredFor, listed := view.ExpiredFor[replicaID]
		if !listed {
			expiredFor = view.UnlistedExpiredFor
		}
		return viewTime.Add(-expiredFor), true
	}

	// While the fleet's record is unreadable, dispatchQueue sends nothing, because the fleet may be paused.
	if decoded, ok := e.decodeRecord(e.fleetRecord, view.FleetRecord); ok {
		e.fleetRecord.record, input.Pause = decoded, decoded.Pause
		if retained := e.fleetRecord.retained; retained != nil {
			input.Pause = record.NewerPause(input.Pause, retained.Record.Pause)
		}
	}
}
