package client

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/lock"
)

// Operator says who performs an action, and why.
type Operator struct {
	User string
	// Authenticated says that the caller has verified User, and did not just take it from a request.
	Authenticated bool
	Reason        string
}

type operatorKey struct{}

// WithOperator returns a context whose actions the audit log attributes to operator. User and Reason take
// at most 1 KiB each. A reason that is passed to an action takes precedence over operator's.
func WithOperator(ctx context.Context, operator Operator) context.Context {
	return context.WithValue(ctx, operatorKey{}, operator)
}

func getOperator(ctx context.Context) Operator {
	operator, _ := ctx.Value(operatorKey{}).(Operator)
	operator.Authenticated = operator.Authenticated && operator.User != ""
	return operator
}

// AuditEntry is an action, or an applied change of one setting.
type AuditEntry struct {
	Timestamp     time.Time `json:"timestamp"`
	User          string    `json:"user"`
	Authenticated bool      `json:"authenticated"` // If false, User was only stated.
	// Action is "pause", "resume", "pause-all", "resume-all", "trigger", "cancel", "retry",
	// "mark-succeeded", "remove", "silence", "unsilence", "test-alert" or "config-change".
	Action string `json:"action"`
	Task   string `json:"task"` // Empty for an action on the whole fleet.
	Reason string `json:"reason"`
	Run    string `json:"run,omitempty"` // The ID of the run, the tick or the trigger, if the action names one.

	// These describe a config change. The values are as written, and empty if the setting is not set.
	// NewValue also has the end of a silence, and the notifier of a test message.
	Setting  string `json:"setting,omitempty"`
	OldValue string `json:"oldValue,omitempty"`
	NewValue string `json:"newValue,omitempty"`
	Source   string `json:"source,omitempty"` // The source of NewValue.
}

// AuditQuery selects a page of the audit log.
type AuditQuery struct {
	Task  string // Only the entries of this task, which need not exist any more.
	After string // [AuditPage.Next] of the previous page.
	Limit int    // 100 if zero, and at most 1,000.
}

// AuditPage is the result of an [AuditQuery].
type AuditPage struct {
	Entries []AuditEntry `json:"entries"`        // Newest first.
	Next    string       `json:"next,omitempty"` // Empty on the last page.
}

// AuditLog returns a page of the fleet's audit log, which keeps the newest 10,000 entries within 4 MiB.
func (c *Client) AuditLog(ctx context.Context, query AuditQuery) (AuditPage, error) {
	before, limit, err := parsePageParameters(query.After, query.Limit)
	if err != nil {
		return AuditPage{}, err
	}
	state, err := c.readState(ctx)
	if err != nil {
		return AuditPage{}, err
	}
	readLimit := limit + 1
	if query.Task != "" {
		query.Task = cmp.Or(findStorageName(state, query.Task), query.Task) // Entries have the storage name.
		readLimit = lock.BatchSize                                          // Few of the entries may match.
	}
	page := AuditPage{Entries: []AuditEntry{}}
	for isFirstRead := true; isFirstRead || before != 0; isFirstRead = false {
		var stored []lock.AuditEntry
		if stored, before, err = c.store.Session.ReadAuditLog(ctx, before, readLimit); err != nil {
			return AuditPage{}, err
		}
		for _, item := range stored {
			entry, err := audit.Decode(item.Data)
			switch {
			case err != nil:
				return AuditPage{}, fmt.Errorf("decode entry %d of the audit log: %w", item.Sequence, err)
			case query.Task != "" && entry.Task != query.Task:
			case len(page.Entries) == limit:
				page.Next = strconv.FormatInt(item.Sequence+1, 10)
				return page, nil
			default:
				entry.Task = formatDisplayName(state, entry.Task)
				page.Entries = append(page.Entries, convertAuditEntry(&entry))
			}
		}
	}
	return page, nil
}

func convertAuditEntry(e *audit.Entry) AuditEntry {
	return AuditEntry{
		Timestamp: e.Time.In(time.UTC), User: e.User, Authenticated: e.Authenticated, Action: e.Action, Task: e.Task, Reason: e.Reason, Run: e.Run,
		Setting: e.Setting, OldValue: e.OldValue, NewValue: e.NewValue, Source: e.Source,
	}
}
