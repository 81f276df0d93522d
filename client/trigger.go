package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	maxParamsBytes    = 64 << 10
	maxBackfillTicks  = 1000
	maxTriggerIDBytes = 1024
	// maxClockOffset is how far a caller's clock may be ahead of Redis's.
	maxClockOffset = time.Minute
)

// triggerIDPattern matches a plain ID or a Run.ID.
var triggerIDPattern = regexp.MustCompile(`^([\w.:-]{1,64}|\P{Cc}+@\d{4}-\d\d-\d\dT\P{Cc}+)$`)

// Trigger requests runs outside the schedule. The zero Trigger runs the task once, now.
type Trigger struct {
	// ID makes the request safe to resend: a task ignores an ID that is among its last hundred, and
	// returns [ErrConflict] if the times or Params differ from that request's. It is a Run.ID, or at most
	// 64 letters, digits and "-_.:". It is random if empty.
	ID string
	// Params override the task's own. They take at most 64 KiB as JSON.
	Params config.Params
	// Scheduled is a past time that the function sees instead of now.
	Scheduled time.Time
	// From and To backfill the schedule's ticks between them, inclusive, in order: at most 1,000.
	From, To time.Time
	// SkipDependants runs this task alone. Otherwise each run that succeeds releases the dependants that have no
	// cron of their own, with the same Scheduled and ID, and without Params.
	SkipDependants bool
}

var errUnknownZone = errors.New("the task is in the local time zone of its replicas, which this process does not share; use a replica's own page, or give it a timezone")

// Triggered is the result of a [Trigger].
type Triggered struct {
	ID   string `json:"id"`
	Runs int    `json:"runs"` // Zero if the task had already accepted the ID.
	// Dependants are the first 100 of the DependantCount tasks that the trigger flows to, nearest first.
	Dependants     []string `json:"dependants,omitempty"`
	DependantCount int      `json:"dependantCount,omitempty"`
}

// Trigger requests a run outside the schedule, or a backfill, and returns once Redis has stored the
// request. It works on a paused or manual task. A task that is disabled or has no valid settings rejects it,
// and so does one with 1,000 runs or 1 MiB waiting. An accepted trigger waits for earlier runs, and is never skipped.
func (c *Client) Trigger(ctx context.Context, name string, trigger Trigger) (Triggered, error) {
	if trigger.ID == "" {
		trigger.ID = strings.ToLower(rand.Text()[:12])
	}
	params, err := trigger.validate()
	if err != nil {
		return Triggered{}, fmt.Errorf("%w: %w", ErrBadRequest, err)
	}
	result := Triggered{ID: trigger.ID}
	a := &action{entry: newAuditEntry(ctx, audit.Trigger, name)}
	a.entry.Run = trigger.ID
	a.planChange = func(state *fleetstore.State, row fleetstore.Row) (*plan.Step, error) {
		if err := checkRunnable(state, row); err != nil {
			return nil, err
		}
		ticks, err := trigger.listTicks(newDescriber(state), row.Task)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", ErrBadRequest, err)
		}
		var origin string
		// A record with a log may have dependants that only another version of the service has.
		if !trigger.SkipDependants && (row.Task.HasDependants() || row.Record.OutcomeLog() != nil) {
			origin = row.Task.Name
			result.Dependants, result.DependantCount = listTriggeredDependants(state, row.Task)
		}
		if result.DependantCount > 0 && state.View.Format < record.Format2 {
			return nil, fmt.Errorf("%w: %w", ErrConflict, errDependenciesFormat1)
		}
		step, err := plan.ApplyTrigger(state.NewRequest(), row.Record, plan.Trigger{
			ID: trigger.ID, Ticks: ticks, Backfill: !trigger.From.IsZero(), Params: params, Author: a.entry.User, Origin: origin,
			Contents: fmt.Sprint(record.FromTime(trigger.Scheduled), record.FromTime(trigger.From), record.FromTime(trigger.To), params),
		})
		if result.Runs = 0; err == nil && step.Record != nil {
			result.Runs = len(ticks)
		}
		a.isDuplicate = result.Runs == 0
		return step, convertPlanError(name, err)
	}
	if err := c.performAction(ctx, a); err != nil {
		return Triggered{}, err
	}
	return result, nil
}

// checkRunnable returns an error if the fleet would not start a run of the task.
func checkRunnable(state *fleetstore.State, row fleetstore.Row) error {
	switch task := row.Task; {
	case task.Settings == nil || !task.Settings.Enabled:
		return fmt.Errorf("%w: task %q is %s", ErrConflict, task.DisplayName(), newDescriber(state).computeConfiguredState(task))
	case state.IsRetired(task.Name) && len(state.Candidates) > 0:
		return fmt.Errorf("%w: task %q is %s: no active replica has registered it", ErrConflict, task.DisplayName(), Unassigned)
	}
	return nil
}

// validate checks what does not depend on the task, and returns the params as JSON, or "" if there are none.
func (t *Trigger) validate() (params string, err error) {
	if len(t.ID) > maxTriggerIDBytes || !utf8.ValidString(t.ID) || !triggerIDPattern.MatchString(t.ID) {
		return "", fmt.Errorf("id is %.100q, expected a run ID or 1 to 64 letters, digits and \"-_.:\"", t.ID)
	}
	if t.Params.IsZero() {
		return "", nil
	}
	encoded, err := json.Marshal(t.Params)
	if err == nil && len(encoded) > maxParamsBytes {
		err = fmt.Errorf("params take %d bytes as JSON, expected at most %d", len(encoded), maxParamsBytes)
	}
	return string(encoded), err
}

// listTicks returns the scheduled time of each requested run.
func (t *Trigger) listTicks(d *describer, task *resolve.Task) ([]record.Time, error) {
	now := d.fleet.View.Time
	isInRange := func(at time.Time) bool { return at.Unix() > 0 && !at.After(now.Add(maxClockOffset)) }
	switch isBackfill := !t.From.IsZero() || !t.To.IsZero(); {
	case !isBackfill && t.Scheduled.IsZero():
		return []record.Time{record.FromTime(now.Truncate(time.Millisecond))}, nil
	case !isBackfill && !isInRange(t.Scheduled):
		return nil, fmt.Errorf("scheduled is %s, expected a time between 1970 and now", t.Scheduled.Format(time.RFC3339))
	case !isBackfill:
		return []record.Time{record.FromTime(t.Scheduled)}, nil
	case !t.Scheduled.IsZero():
		return nil, errors.New("set either scheduled, or from and to")
	case t.From.IsZero() || t.To.IsZero() || t.To.Before(t.From):
		return nil, errors.New("a backfill needs from and to, in that order")
	case !isInRange(t.From) || !isInRange(t.To):
		return nil, errors.New("from and to must be between 1970 and now")
	case task.Settings.Schedule == nil && !task.FollowsUpstreams():
		return nil, errors.New("the task has no schedule to backfill")
	case task.HasUnknownZone():
		return nil, errUnknownZone
	case task.Settings.Delay > 0:
		return nil, errors.New("the task's schedule is a @delay, which has no past ticks to backfill; set scheduled instead")
	}
	var ticks []record.Time
	for next := d.findTickAfter(task, t.From.Add(-time.Nanosecond)); !next.IsZero() && !next.After(t.To) && !next.After(now); next = d.findTickAfter(task, next) {
		if len(ticks) == maxBackfillTicks {
			return nil, fmt.Errorf("a backfill takes at most %d ticks", maxBackfillTicks)
		}
		ticks = append(ticks, record.FromTime(next))
	}
	if len(ticks) == 0 {
		return nil, errors.New("the schedule has no tick between from and to")
	}
	return ticks, nil
}
