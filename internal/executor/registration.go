package executor

import (
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/registry"
)

// registrationState is what the record allows a run to write. See [plan.Registration].
type registrationState struct {
	pending   *plan.Registration // requested from the engine, and not yet answered
	answered  chan struct{}      // closed at the next answer
	requested plan.Registration  // all that the run has ever requested

	granted    plan.Registration
	generation int64 // in which it was granted, or zero; data loss may have undone an earlier one
	tailBytes  int
	refused    bool // the claim has left the record, which is final
}

// requireRegistration returns a nil channel if the run is registered for need. Otherwise it requests that, and
// returns a channel that is closed when the caller should ask again. The caller holds mu.
func (d *runData) requireRegistration(need plan.Registration) (<-chan struct{}, error) {
	state := &d.registration
	if err := d.checkWritable(); err != nil {
		return nil, err
	}
	if state.refused {
		return nil, registry.ErrStaleFence
	}
	if state.generation >= d.flusher.views.View().Generation && mergeRegistrations(state.granted, need) == state.granted {
		return nil, nil
	}
	if merged := mergeRegistrations(state.requested, need); state.pending == nil || merged != state.requested {
		state.requested, state.pending = merged, &merged
		d.notifyEngine()
	}
	if state.answered == nil {
		state.answered = make(chan struct{})
	}
	return state.answered, nil
}

func mergeRegistrations(a, b plan.Registration) plan.Registration {
	return plan.Registration{Checkpoint: a.Checkpoint || b.Checkpoint, Log: a.Log || b.Log}
}

func (d *runData) confirmRegistration(result plan.RegistrationResult, generation int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state := &d.registration
	if state.pending == result.Request {
		state.pending = nil
	}
	state.granted, state.generation, state.tailBytes, state.refused = *result.Request, generation, result.TailBytes, !result.Accepted
	d.live.markUnwritten() // the swap has reset the progress field
	if state.answered != nil {
		close(state.answered)
		state.answered = nil
	}
}

// invalidateRegistration is called when Redis has refused a write. The next registration then either creates
// the progress field again, or reveals that the claim is gone.
func (d *runData) invalidateRegistration() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.registration.generation = 0
	d.live.markUnwritten()
}
