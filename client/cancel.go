package client

import (
	"context"
	"fmt"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
)

// Cancel cancels the contexts of a task's runs on every replica, and drops its queued ticks, triggers
// and retries. It returns the number of runs affected.
func (c *Client) Cancel(ctx context.Context, name string) (int, error) {
	var runCount int
	a := &action{entry: newAuditEntry(ctx, audit.Cancel, name)}
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
		runCount = countPendingTicks(row.Record)
		for i := range row.Record.Jobs {
			runCount += row.Record.Jobs[i].RunCount()
		}
		return plan.ApplyCancel(state.NewRequest(), row.Record), nil
	}
	if err := c.performAction(ctx, a); err != nil {
		return 0, err
	}
	return runCount, nil
}

// CancelRun is like [Client.Cancel] for one run, and so never affects a later one. runID is a Run.ID, or the
// ID of a whole tick, which stands for all its shards and target replicas. It returns [ErrUnknownRun] if
// that run is neither in progress nor waiting.
func (c *Client) CancelRun(ctx context.Context, name, runID string) (int, error) {
	var runCount int
	a := &action{entry: newAuditEntry(ctx, audit.Cancel, name)}
	a.entry.Run = runID
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (step *plan.Step, err error) {
		selector, found := findRun(row, runID)
		if !found {
			return nil, fmt.Errorf("%w: task %q has no run %.300q in progress or waiting", ErrUnknownRun, name, runID)
		}
		step, runCount, err = plan.ApplyCancelRuns(state.NewRequest(), row.Record, selector)
		return step, convertPlanError(name, err)
	}
	if err := c.performAction(ctx, a); err != nil {
		return 0, err
	}
	return runCount, nil
}
