package client

import (
	"context"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	maxListedAlerts = 1000
	maxAlertText    = 1024
)

// AlertReport has the alerts that are firing, and the state of their delivery.
type AlertReport struct {
	// Alerts has the most severe first. Beyond 1,000, the others of each kind follow as one without a Task.
	Alerts    []FiringAlert    `json:"alerts"`
	Silences  []Silence        `json:"silences"`
	Notifiers []NotifierStatus `json:"notifiers"` // Those of the live replicas.
}

// FiringAlert is a condition that holds.
type FiringAlert struct {
	Kind alert.Kind `json:"kind"`
	// Task is empty for a condition of the whole fleet. For the children of a ".*" key, it is their parent.
	Task string `json:"task"`
	// Count is the number of children, or of other tasks, that the alert covers, and Examples names some of them.
	// The fields below describe the first.
	Count    int      `json:"count,omitempty"`
	Examples []string `json:"examples,omitempty"`

	Scheduled time.Time `json:"scheduled,omitzero"`
	Since     time.Time `json:"since,omitzero"` // A time since which the condition has held, if one is known.
	Cause     string    `json:"cause"`
	Error     string    `json:"error,omitempty"`    // What the function returned.
	Silenced  bool      `json:"silenced,omitempty"` // Its notifications are withheld.
}

// NotifierStatus describes the delivery to one notifier.
type NotifierStatus struct {
	Name    string `json:"name"`
	Pending int    `json:"pending"`         // The number of notifications that it has not accepted yet.
	Error   string `json:"error,omitempty"` // Why the latest attempt to send them failed.
}

// Alerts returns the alerts that are firing. It needs no notifier, and no live replica.
func (c *Client) Alerts(ctx context.Context) (AlertReport, error) {
	state, err := c.readState(ctx)
	if err != nil {
		return AlertReport{}, err
	}
	evaluation, err := state.EvaluateAlerts(ctx)
	if err != nil {
		return AlertReport{}, err
	}
	var groupCount int
	groups := alerting.GroupConditions(evaluation.Conditions, evaluation.Silences, func(*alerting.Condition) bool { return true })
	groups = alerting.LimitGroups(groups, func(*alerting.Group) bool {
		groupCount++
		return groupCount <= maxListedAlerts
	})
	if err := c.store.ReadCauses(ctx, groups); err != nil {
		return AlertReport{}, err
	}
	report := AlertReport{Alerts: make([]FiringAlert, len(groups)), Silences: convertSilences(state, evaluation.Silences), Notifiers: []NotifierStatus{}}
	for i, group := range groups {
		report.Alerts[i] = convertGroup(group)
	}
	for _, name := range evaluation.Fleet.Notifiers {
		outbox, err := c.readOutbox(ctx, name)
		if err != nil {
			return AlertReport{}, err
		}
		report.Notifiers = append(report.Notifiers, NotifierStatus{Name: name, Pending: len(outbox.Notifications), Error: outbox.Error})
	}
	return report, nil
}

func (c *Client) readOutbox(ctx context.Context, notifier string) (*alerting.Outbox, error) {
	stored, err := c.store.Session.ReadAlertField(ctx, lock.FormatNotifierField(notifier))
	return &alerting.DecodeState(stored).Outbox, err
}

func convertGroup(group *alerting.Group) FiringAlert {
	return FiringAlert{
		Kind: group.Kind, Task: group.Name, Count: group.Count, Examples: group.Examples, Silenced: group.IsSilenced,
		Scheduled: group.Tick.In(group.Location()), Since: group.Since.In(group.Location()),
		Cause: record.Truncate(group.Cause, maxAlertText), Error: record.Truncate(group.Error, maxAlertText),
	}
}

// updateAlertField replaces the value of field by what edit returns for it, together with an audit entry unless that
// is empty. It calls edit again after a conflict.
func (c *Client) updateAlertField(ctx context.Context, field lock.AlertField, auditEntry string, edit func(stored string) (string, error)) error {
	for range maxConflicts {
		stored, err := c.store.Session.ReadAlertField(ctx, field)
		if err != nil {
			return err
		}
		replacement, err := edit(stored)
		if err != nil {
			return err
		}
		if isStored, err := c.store.Session.SwapAlertField(ctx, field, stored, replacement, auditEntry); isStored || err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the alert state was changed concurrently, in each of %d attempts", ErrConflict, maxConflicts)
}

// prepareAlertAction returns the fleet's state, and an audit entry for the operator in ctx.
func (c *Client) prepareAlertAction(ctx context.Context, actionName string) (*fleetstore.State, audit.Entry, error) {
	entry := newAuditEntry(ctx, actionName, "")
	if err := checkAuditEntry(&entry); err != nil {
		return nil, entry, err
	}
	state, err := c.readState(ctx)
	if err == nil {
		entry.Time = state.Now
	}
	return state, entry, err
}
