package membership

import "time"

// promiseNextHeartbeat schedules a heartbeat for just after this replica's next tick, and returns the time within
// which the fleet may expect it, or zero for no promise. If that heartbeat does not arrive, the other replicas
// take over this one's tasks without waiting for its lease; lock/lua/suspicion.lua has the rules.
func (h *Heartbeater) promiseNextHeartbeat() time.Duration {
	nextDeadline, views := h.config.NextDeadline(), h.config.Views
	if nextDeadline == 0 || len(views.View().Members) < 2 {
		h.promiseTimer.Stop()
		return 0
	}
	// The margins grow with the lease, which says how long a pause the user tolerates.
	scale := max(h.config.Lease, time.Second)
	// The margin keeps the heartbeat from delaying the tick's first claims. The minimum bounds the rate
	// of heartbeats when ticks are dense.
	margin := scale / 50
	delay := max(min(nextDeadline.Sub(views.Clock().Now()), scale)+margin, scale/10)
	h.promiseTimer.Reset(delay)
	return delay + margin + 2*time.Duration(h.roundTrip.Load())
}
