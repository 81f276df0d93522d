package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// Pause makes the fleet skip a task's ticks until it is resumed. Runs that have started continue. Everything
// else that was requested before the pause, such as a retry or a backfill, is held until the resume. A trigger
// made during the pause still runs. Pausing a paused task changes nothing.
func (c *Client) Pause(ctx context.Context, name string, pause Pause) error {
	return c.applyPause(ctx, &action{entry: newAuditEntry(ctx, audit.Pause, name)}, pause)
}

// PauseAll pauses every task of the fleet, including those that are added later.
func (c *Client) PauseAll(ctx context.Context, pause Pause) error {
	return c.applyPause(ctx, &action{entry: newAuditEntry(ctx, audit.PauseAll, ""), isFleetAction: true}, pause)
}

func (c *Client) applyPause(ctx context.Context, a *action, pause Pause) error {
	if err := checkNoteLength("by", pause.By); err != nil {
		return err
	}
	// A stated name never replaces the operator's in the audit log, where it could pass as authenticated.
	a.entry.User, a.entry.Reason = cmp.Or(a.entry.User, pause.By), cmp.Or(pause.Reason, a.entry.Reason)
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
		return plan.ApplyPause(state.NewRequest(), row.Record, cmp.Or(pause.By, a.entry.User), a.entry.Reason), nil
	}
	return c.performAction(ctx, a)
}

// Resume ends a task's pause. The ticks that were due during it stay skipped.
func (c *Client) Resume(ctx context.Context, name string) error {
	return c.performAction(ctx, &action{entry: newAuditEntry(ctx, audit.Resume, name), planChange: planResume})
}

// ResumeAll ends the fleet's pause. A task that has a pause of its own stays paused.
func (c *Client) ResumeAll(ctx context.Context) error {
	return c.performAction(ctx, &action{entry: newAuditEntry(ctx, audit.ResumeAll, ""), planChange: planResume, isFleetAction: true})
}

func planResume(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
	return plan.ApplyResume(state.NewRequest(), row.Record), nil
}

// RemoveTask deletes a retired task with its history, its pause and its waiting runs, without waiting for
// Config.Retention. A task is retired if the fleet has active replicas and none of them has registered it.
func (c *Client) RemoveTask(ctx context.Context, name string) error {
	a := &action{entry: newAuditEntry(ctx, audit.Remove, name), deletesRecord: true}
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
		switch {
		case len(state.Candidates) == 0:
			return nil, fmt.Errorf("%w: the fleet has no active replica, so it is unknown whether task %q is retired", ErrConflict, name)
		case slices.ContainsFunc(row.Record.Jobs, func(job record.Job) bool { return mayBeRunning(state, &job) }):
			return nil, fmt.Errorf("%w: task %q may still be running; wait until the run ends or its grace has passed", ErrConflict, name)
		case !state.IsRetired(row.Task.Name):
			return nil, fmt.Errorf("%w: a live replica has task %q; remove it from the code or the config first", ErrConflict, name)
		}
		return &plan.Step{}, nil
	}
	return c.performAction(ctx, a)
}

// mayBeRunning reports whether job has a holder that is live, or whose lease expired less than its grace ago.
func mayBeRunning(state *fleetstore.State, job *record.Job) bool {
	if job.State != record.Claimed {
		return false
	}
	if _, isLive := state.View.FindMember(job.Holder); isLive {
		return true
	}
	expiredFor, isListed := state.View.ExpiredFor[job.Holder]
	if !isListed {
		expiredFor = state.View.UnlistedExpiredFor
	}
	return expiredFor < job.Grace
}
