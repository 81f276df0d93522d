package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/wait"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	// maxNoteBytes limits the name of an action's operator, and its reason.
	maxNoteBytes = 1024
	// maxRedisFailures lets an action survive two lost replies.
	maxRedisFailures = 3
	// maxConflicts is reached only if writers that ignore reservations keep changing the record.
	maxConflicts = 100

	minRetryDelay = time.Millisecond
	maxRetryDelay = 100 * time.Millisecond
)

// errRestoringState means that a write now would take precedence over what the replicas are restoring.
var errRestoringState = errors.New("the fleet is restoring its state")

// action is an operator's change to one record.
type action struct {
	// entry is the action's entry in the audit log. Its Task names the record to change.
	entry audit.Entry
	// planChange is called again with the current record after each conflict.
	planChange func(*fleetstore.State, fleetstore.Row) (*plan.Step, error)

	isFleetAction bool // It changes the fleet's record.
	isDuplicate   bool // planChange has found that it is a resent request, which the audit log omits.
	deletesRecord bool // The record and the history are deleted, and the step is empty.
}

// newAuditEntry attributes an action to the operator in ctx.
func newAuditEntry(ctx context.Context, actionName, task string) audit.Entry {
	operator := getOperator(ctx)
	return audit.Entry{
		ID: rand.Text(), Action: actionName, Task: task, User: operator.User, Authenticated: operator.Authenticated, Reason: operator.Reason,
	}
}

// performAction stores an action with its audit entry, exactly once if it returns nil.
func (c *Client) performAction(ctx context.Context, a *action) error {
	if err := checkAuditEntry(&a.entry); err != nil {
		return err
	}
	var update fleetstore.Update
	var redisFailures int
	for attempt := 1; ; attempt++ {
		switch err := c.attemptAction(ctx, a, &update); {
		case err == nil || isPermanent(err):
			return err
		case errors.Is(err, errRestoringState) || errors.Is(err, lock.ErrStaleView):
		case errors.Is(err, fleetstore.ErrRecordChanged):
			if update.ConflictCount() == maxConflicts {
				return fmt.Errorf("%w: %w, in each of %d attempts", ErrConflict, err, maxConflicts)
			}
		default:
			if redisFailures++; redisFailures == maxRedisFailures {
				return err
			}
		}
		if !wait.ForDuration(ctx, wait.ComputeBackoff(attempt, minRetryDelay, maxRetryDelay)) {
			return context.Cause(ctx)
		}
	}
}

func (c *Client) attemptAction(ctx context.Context, a *action, update *fleetstore.Update) error {
	state, err := c.loadState(ctx, c.store.ConfirmState)
	if err != nil {
		return err
	}
	if state.View.RestoreTimeLeft > 0 {
		return errRestoringState
	}
	task := &resolve.Task{Name: lock.FleetRecordName}
	if !a.isFleetAction {
		// An attempt whose reply was lost may have removed the task, and only the audit log can tell.
		if task, err = findTask(state, a.entry.Task); err != nil {
			if isStored, auditErr := update.CheckStored(ctx, state); isStored || auditErr != nil {
				return auditErr
			}
			return err
		}
		a.entry.Task = task.Name
	}
	row, err := update.ReadRow(ctx, state, task)
	if err = cmp.Or(err, describeRecordError(row)); err != nil {
		return err
	}
	// This follows the read, so that an earlier attempt which arrives even later causes a conflict.
	if isStored, err := update.CheckStored(ctx, state); isStored || err != nil {
		return err
	}
	step, err := a.planChange(state, row)
	if err != nil || a.isDuplicate {
		return err
	}
	if a.entry.Time = state.Now; a.deletesRecord {
		return update.DeleteRecord(ctx, state, row, &a.entry)
	}
	return update.StoreStep(ctx, state, row, step, &a.entry)
}

// checkAuditEntry validates the fields of entry that the operator supplies.
func checkAuditEntry(entry *audit.Entry) error {
	return cmp.Or(checkNoteLength("user", entry.User), checkNoteLength("reason", entry.Reason))
}

func checkNoteLength(name, value string) error {
	if len(value) > maxNoteBytes {
		return fmt.Errorf("%w: %s has %d bytes, expected at most %d", ErrBadRequest, name, len(value), maxNoteBytes)
	}
	return nil
}

func isPermanent(err error) bool {
	return errors.Is(err, ErrBadRequest) || errors.Is(err, ErrConflict) ||
		errors.Is(err, ErrUnknownFleet) || errors.Is(err, ErrUnknownTask) || errors.Is(err, ErrUnknownRun)
}

// convertPlanError wraps the planner's rejection of an action in this package's error, and keeps nil.
func convertPlanError(task string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, plan.ErrUnknownTick):
		return fmt.Errorf("%w: task %q: %w", ErrUnknownRun, task, err)
	}
	return fmt.Errorf("%w: task %q: %w", ErrConflict, task, err)
}
