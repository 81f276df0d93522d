package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// TickRef names a tick, with the Scheduled and the Trigger of its [Result].
type TickRef struct {
	Scheduled time.Time `json:"scheduled"`
	// Trigger is empty for a scheduled tick. It may also be omitted if, of all ticks that can be retried,
	// only one has that scheduled time.
	Trigger string `json:"trigger,omitempty"`
}

// Retry runs again what did not succeed in a finished tick, and returns the number of those runs. They have
// the same Run.ID and params as before, and a higher attempt and fence. Their results revise the tick's outcome.
// A missed or skipped tick can be retried too, and so can a tick of a paused task. A dependant's tick
// returns [ErrConflict] until its upstreams have succeeded.
//
// A task can retry its latest 20 failed ticks and its latest 10 skipped or cancelled ones, counting a tick range
// as one. For any other tick Retry returns [ErrUnknownRun], and for one that has not finished [ErrConflict].
func (c *Client) Retry(ctx context.Context, name string, tick TickRef) (int, error) {
	var runCount int
	a := &action{entry: newAuditEntry(ctx, audit.Retry, name)}
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (step *plan.Step, err error) {
		ref, err := resolveTickRef(row, tick)
		if err = cmp.Or(err, checkRunnable(state, row)); err != nil {
			return nil, err
		}
		a.entry.Run = formatTickID(row.Task.Name, ref)
		request := state.NewRequest()
		if request.Upstreams, err = readUpstreams(ctx, state, row.Task); err != nil {
			return nil, err
		}
		step, runCount, err = plan.ApplyRetry(request, row.Record, ref, row.Task.Settings)
		return step, convertPlanError(name, err)
	}
	if err := c.performAction(ctx, a); err != nil {
		return 0, err
	}
	return runCount, nil
}

// MarkSucceeded changes the outcome of a finished tick to succeeded without running anything. The history
// shows it as an operator's decision. reason is required. It applies to the same ticks as [Client.Retry].
func (c *Client) MarkSucceeded(ctx context.Context, name string, tick TickRef, reason string) error {
	a := &action{entry: newAuditEntry(ctx, audit.MarkSucceeded, name)}
	if a.entry.Reason = cmp.Or(reason, a.entry.Reason); strings.TrimSpace(a.entry.Reason) == "" {
		return fmt.Errorf("%w: reason is required to mark a tick as succeeded", ErrBadRequest)
	}
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
		ref, err := resolveTickRef(row, tick)
		if err != nil {
			return nil, err
		}
		a.entry.Run = formatTickID(row.Task.Name, ref)
		step, err := plan.ApplyMarkSucceeded(state.NewRequest(), row.Record, ref, a.entry.User, a.entry.Reason)
		return step, convertPlanError(name, err)
	}
	return c.performAction(ctx, a)
}

// resolveTickRef returns the tick that t names in the record of row, and fills in an omitted trigger.
func resolveTickRef(row fleetstore.Row, t TickRef) (record.TickRef, error) {
	ref := record.TickRef{Tick: record.FromTime(t.Scheduled), TriggerID: t.Trigger}
	if t.Scheduled.IsZero() {
		return ref, fmt.Errorf("%w: scheduled is required", ErrBadRequest)
	}
	if ref.TriggerID != "" || isRetryable(row.Record, ref) || isPending(row.Record, ref) {
		return ref, nil
	}
	var triggerIDs []string
	for i := range row.Record.UnsuccessfulTicks {
		if tick := &row.Record.UnsuccessfulTicks[i]; tick.Contains(record.TickRef{Tick: ref.Tick, TriggerID: tick.TriggerID}) {
			triggerIDs = append(triggerIDs, tick.TriggerID)
		}
	}
	for i := range row.Record.Jobs {
		if job := &row.Record.Jobs[i]; job.Tick == ref.Tick && !slices.Contains(triggerIDs, job.TriggerID) {
			triggerIDs = append(triggerIDs, job.TriggerID)
		}
	}
	if len(triggerIDs) > 1 {
		return ref, fmt.Errorf("%w: task %q has several triggers at %s; set trigger to one of %q", ErrConflict, row.Task.DisplayName(), t.Scheduled.Format(time.RFC3339Nano), triggerIDs)
	}
	ref.TriggerID = cmp.Or(triggerIDs...)
	return ref, nil
}

func isRetryable(rec *record.Record, ref record.TickRef) bool {
	return slices.ContainsFunc(rec.UnsuccessfulTicks, func(tick record.TickState) bool { return tick.Contains(ref) })
}

// isPending reports whether a run of the tick is in progress or waiting.
func isPending(rec *record.Record, ref record.TickRef) bool {
	return slices.ContainsFunc(rec.Jobs, func(job record.Job) bool { return job.IncludesTick(ref) })
}
