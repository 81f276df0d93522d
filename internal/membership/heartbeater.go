package membership

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/internal/outage"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

// failureDelay is how long after a failed heartbeat no early one is sent, since that would only add load.
const failureDelay = 250 * time.Millisecond

var errStopped = errors.New("the replica has stopped sending heartbeats")

// Heartbeat is one answered heartbeat. Replies can overtake each other, so its view may not be the newest.
type Heartbeat struct {
	View           *lock.View
	Sent, Received time.Time
	Clock          Clock

	ClockRewind      time.Duration // how far the view shows Redis's clock to have moved backwards
	SnapshotsChanged bool          // the config snapshots in Redis may differ from those of the previous view
	ReloadRequested  bool          // a reload of the sources was requested since the previous view, or Redis may have lost such a request
	Joined           bool          // the replica is marked ready, and the fleet has accepted the task set that it offers
}

// Config describes a [Heartbeater].
type Config struct {
	Session   *lock.Session
	ReplicaID string
	Lease     time.Duration
	TaskNames []string // the registered names, which make up the replica's task set
	Views     *ViewStore
	Outage    *outage.Tracker
	Requests  wait.Signal // asks for a heartbeat ahead of the regular one

	// DescribeReplica returns what the next heartbeat says about this replica.
	DescribeReplica func() ReplicaInfo
	// NextDeadline returns when this replica next has work to do, such as a tick to claim, or zero.
	NextDeadline func() record.Time
	// OnHeartbeat receives every reply, one at a time. It must not block.
	OnHeartbeat func(Heartbeat)
}

// Heartbeater renews a replica's lease four times per lease period. It is safe for concurrent use.
type Heartbeater struct {
	config Config
	ready  atomic.Bool

	promiseTimer *time.Timer  // expires when this replica has promised to send a heartbeat
	watchTimer   *time.Timer  // expires when the promise of the replica that it watches is overdue
	roundTrip    atomic.Int64 // of the latest heartbeat, as a time.Duration

	mu       sync.Mutex // also serializes OnHeartbeat
	stopped  bool
	inFlight sync.WaitGroup
}

// NewHeartbeater returns a heartbeater that has sent nothing yet.
func NewHeartbeater(config Config) *Heartbeater {
	return &Heartbeater{config: config, promiseTimer: time.NewTimer(wait.Forever), watchTimer: time.NewTimer(wait.Forever)}
}

// JoinFleet sends the first heartbeat, and resends it twice if it times out. The replica joins as a member
// that owns no task until [Heartbeater.MarkReady].
func (h *Heartbeater) JoinFleet(ctx context.Context) error {
	const maxAttempts = 3
	for attempt := 1; ; attempt++ {
		_, err := h.SendHeartbeat(ctx)
		timedOut := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
		if err != nil && !timedOut {
			// Redis names a missing password only in its reply to a short command.
			if pingErr := h.config.Session.Ping(ctx); redis.IsAuthError(pingErr) {
				return pingErr
			}
		}
		if !timedOut || attempt == maxAttempts || ctx.Err() != nil {
			return err
		}
	}
}

// MarkReady makes heartbeats offer the replica's task set, so that it can own tasks while it is eligible.
func (h *Heartbeater) MarkReady() {
	h.ready.Store(true)
	h.config.Requests.Notify()
}

// Run sends heartbeats until ctx ends. A regular heartbeat never waits for the previous one, so a lost
// reply does not cost the lease.
func (h *Heartbeater) Run(ctx context.Context) {
	interval := h.config.Lease / 4
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var senders sync.WaitGroup
	defer senders.Wait()
	requests, answered := h.config.Requests, wait.NewSignal()
	for {
		select {
		case <-ctx.Done():
			return
		case <-answered:
			requests = h.config.Requests
			continue
		case <-requests:
			requests = nil // at most one early heartbeat is in flight, however many requests arrive
		case <-ticker.C:
		case <-h.promiseTimer.C:
		case <-h.watchTimer.C:
		}
		senders.Go(func() {
			delay := failureDelay
			if view, err := h.SendHeartbeat(ctx); err == nil {
				delay = ComputeContentionDelay(view)
			}
			wait.ForDuration(ctx, min(delay, interval))
			answered.Notify()
		})
	}
}

// Stop refuses further heartbeats and waits for those in flight. It must precede leaving the fleet,
// because a later heartbeat would join it again.
func (h *Heartbeater) Stop() {
	h.mu.Lock()
	h.stopped = true
	h.mu.Unlock()
	h.inFlight.Wait()
}

// SendHeartbeat sends one heartbeat and returns its view, which OnHeartbeat receives too.
func (h *Heartbeater) SendHeartbeat(ctx context.Context) (*lock.View, error) {
	h.mu.Lock()
	if h.stopped {
		h.mu.Unlock()
		return nil, errStopped
	}
	h.inFlight.Add(1)
	h.mu.Unlock()
	defer h.inFlight.Done()

	var request lock.HeartbeatRequest
	var ready bool
	sent := time.Now()
	view, err := h.config.Session.SendHeartbeat(ctx, func() lock.HeartbeatRequest {
		ready = h.ready.Load()
		request = h.buildRequest(ready)
		return request
	})
	if err == nil {
		self, _ := view.FindMember(h.config.ReplicaID)
		h.publishReply(Heartbeat{View: view, Sent: sent, Received: time.Now(), Joined: ready && self.TaskSetID == request.TaskSetID})
		if view.TaskSetMissing {
			if err = h.config.Session.SaveTaskSet(ctx, request.TaskSetID, h.config.TaskNames); err == nil {
				h.config.Requests.Notify()
			}
		}
	}
	// Until the replica is ready, a failure is for Start to return.
	if ctx.Err() == nil && h.ready.Load() {
		h.config.Outage.RecordResult(sent, err)
	}
	return view, err
}

func (h *Heartbeater) buildRequest(ready bool) lock.HeartbeatRequest {
	info := h.config.DescribeReplica()
	encoded, err := json.Marshal(info)
	if err != nil {
		panic(err) // ReplicaInfo holds only strings and numbers
	}
	request := lock.HeartbeatRequest{ReplicaInfo: string(encoded), FeedPosition: h.config.Views.View().Sequence}
	if ready && info.Eligible {
		request.TaskSetID = info.TaskSetID
	}
	request.NextHeartbeatWithin = h.promiseNextHeartbeat()
	return request
}

func (h *Heartbeater) publishReply(heartbeat Heartbeat) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.config.Views.recordReply(&heartbeat)
	h.roundTrip.Store(int64(heartbeat.Received.Sub(heartbeat.Sent)))
	h.watchTimer.Reset(cmp.Or(h.config.Views.View().WatchDelay, wait.Forever))
	h.config.OnHeartbeat(heartbeat)
}

// ComputeContentionDelay returns a delay that grows with the number of replicas, to keep a large fleet
// from calling Redis all at once. It is zero for a small fleet.
func ComputeContentionDelay(view *lock.View) time.Duration {
	const smallFleetSize = 5
	return time.Duration(max(0, len(view.Members)-smallFleetSize)) * time.Millisecond
}
