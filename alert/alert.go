// Package alert defines what a fleet reports to on-call, and the interface of a receiver.
// It imports nothing else of fleetcron, so that a notifier does not link the scheduler.
package alert

import (
	"context"
	"time"
)

// Kind names the condition that an alert reports.
type Kind string

// The conditions.
const (
	Failing          Kind = "failing"           // a tick failed after its retries, and the task has not recovered
	Missed           Kind = "missed"            // a tick was missed or is overdue, and the task has not recovered
	Stalled          Kind = "stalled"           // a run continues after its context has ended
	Unassigned       Kind = "unassigned"        // no live replica can run the task
	Unconfigured     Kind = "unconfigured"      // no source has the task's key
	Blocked          Kind = "blocked"           // an upstream's tick did not succeed
	DeadlineExceeded Kind = "deadline-exceeded" // a tick has not succeeded within the task's deadline
	LongRunning      Kind = "long-running"      // a run has lasted longer than the task's warn-after or, by default, delays later ticks
	ConfigRejected   Kind = "config-rejected"   // an edit was invalid, so the last good settings are in force
	SourceUnreadable Kind = "source-unreadable" // a config source cannot be read
	RedisUnreachable Kind = "redis-unreachable" // one replica cannot reach Redis
	Summary          Kind = "summary"           // Count alerts fired and resolved while the receiver was unavailable
	Test             Kind = "test"              // an operator has asked for a test message
)

// Status says whether an alert's condition still holds.
type Status string

// The statuses.
const (
	Firing   Status = "firing"
	Resolved Status = "resolved"
)

// Alert is one notification about a condition. Task, Cause and Examples may contain any text.
type Alert struct {
	// ID identifies the notification. A repeated delivery has the same ID.
	ID     string `json:"id"`
	App    string `json:"app"`
	Kind   Kind   `json:"kind"`
	Status Status `json:"status"`
	// Task is empty for a condition of the whole fleet. For the children of a ".*" key, it is their parent.
	Task string `json:"task"`
	// Count is the number of children that the alert covers, and Examples names some of them. Without a Task,
	// they describe the tasks of a mass failure that have no alert of their own.
	Count    int      `json:"count,omitempty"`
	Examples []string `json:"examples,omitempty"`
	// Scheduled is the tick that is affected, in the task's zone, if there is one.
	Scheduled time.Time `json:"scheduled,omitzero"`
	Cause     string    `json:"cause,omitempty"`
	// StartedAt is when the alert began to fire.
	StartedAt  time.Time `json:"startedAt"`
	ResolvedAt time.Time `json:"resolvedAt,omitzero"`
	// Reminder is true for the repetition of a firing alert: daily, after a silence, or when Count has grown tenfold.
	Reminder bool `json:"reminder,omitempty"`
	// URL links to the admin page, if its address is configured.
	URL string `json:"url,omitempty"`
}

// Notifier delivers alerts to one receiver.
type Notifier interface {
	// Notify sends alerts as one message, and must return when ctx ends. After an error, the same alerts are
	// sent again. The error is logged and shown, so it must contain no secret.
	Notify(ctx context.Context, alerts []Alert) error
}
