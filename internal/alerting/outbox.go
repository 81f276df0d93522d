package alerting

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
)

const (
	// SendTimeout bounds one call of a notifier. The error for a timeout, in package delivery, repeats the value.
	SendTimeout = 10 * time.Second
	// abandonedAfter is when an attempt without a result counts as that of a crashed sender.
	abandonedAfter = SendTimeout + 5*time.Second
	// sendInterval keeps a notifier under DingTalk's limit of 20 messages a minute.
	sendInterval = 3500 * time.Millisecond
	maxBatchSize = 50

	// The delay between attempts grows to maxBackoff, and after longOutageFailures to maxLongBackoff.
	maxBackoff         = 20 * time.Second
	longOutageFailures = 45
	maxLongBackoff     = 2 * time.Minute

	// After isolationFailures, every other attempt has only one alert's notifications, because the receiver may be
	// rejecting the size of the batch or the text of one alert.
	isolationFailures = 3
	// After takeoverFailures by one sender another replica tries, because the fault may be local to the sender.
	takeoverFailures = 5

	// An alert that fired and resolved without being delivered joins the summary once it is older than maxReplayAge,
	// or while the outbox has more than maxOutboxSize notifications. Those that remain are bounded through maxActiveAlerts.
	maxReplayAge  = 15 * time.Minute
	maxOutboxSize = 200
)

// Outbox holds the notifications that a notifier has not accepted yet.
type Outbox struct {
	Notifications []notification `json:"outbox,omitempty"` // in the order of delivery

	AttemptedAt       record.Time `json:"attempted,omitzero"` // when the latest attempt began or ended
	IsSending         bool        `json:"sending,omitzero"`
	FailureCount      int         `json:"failures,omitzero"`  // consecutive failed attempts
	InheritedFailures int         `json:"inherited,omitzero"` // those of FailureCount that earlier senders had
	Error             string      `json:"error,omitzero"`     // of the latest attempt, while notifications are pending

	// The ID of the latest test message that has been attempted, and the error of that attempt.
	TestID    string `json:"test,omitzero"`
	TestError string `json:"testError,omitzero"`
}

type notification struct {
	alert.Alert
	Key string `json:"key,omitzero"`
}

func (o *Outbox) hasNotification(key string) bool {
	return slices.ContainsFunc(o.Notifications, func(n notification) bool { return n.Key == key })
}

func (o *Outbox) findKind(kind alert.Kind) int {
	return slices.IndexFunc(o.Notifications, func(n notification) bool { return n.Kind == kind })
}

func computeID(key string, content *alert.Alert, now record.Time) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %s %d %d", key, content.Status, content.Count, now))
	return hex.EncodeToString(digest[:12])
}

func (o *Outbox) addNotification(key string, content alert.Alert, now record.Time) {
	content.ID = computeID(key, &content, now)
	o.Notifications = slices.DeleteFunc(o.Notifications, func(n notification) bool { return n.Key == key && n.Reminder })
	o.Notifications = append(o.Notifications, notification{content, key})
}

// AddTest adds a test message, which is sent first and alone, unless one is pending, and returns its ID.
func (o *Outbox) AddTest(cause string, now record.Time) string {
	if o.findKind(alert.Test) < 0 {
		test := alert.Alert{Kind: alert.Test, Status: alert.Firing, Cause: record.Truncate(cause, maxCauseBytes), StartedAt: now.In(time.UTC)}
		test.ID = computeID(string(alert.Test), &test, now)
		o.Notifications = slices.Insert(o.Notifications, 0, notification{Alert: test})
	}
	return o.Notifications[o.findKind(alert.Test)].ID
}

// summarizeOldAlerts replaces the notifications of alerts that have both fired and resolved by one summary.
func (o *Outbox) summarizeOldAlerts(now record.Time) {
	for i := 0; i < len(o.Notifications); i++ {
		resolved := o.Notifications[i]
		if resolved.Key == "" || resolved.Status != alert.Resolved ||
			len(o.Notifications) <= maxOutboxSize && now.Sub(record.FromTime(resolved.ResolvedAt)) < maxReplayAge {
			continue
		}
		firingIndex := slices.IndexFunc(o.Notifications[:i], func(n notification) bool { return n.Key == resolved.Key && n.Status == alert.Firing })
		if firingIndex >= 0 {
			o.Notifications = slices.Delete(slices.Delete(o.Notifications, i, i+1), firingIndex, firingIndex+1)
			i -= 2
			if o.addToSummary(&resolved.Alert, now) {
				i++
			}
		}
	}
}

// addToSummary counts a resolved alert in the summary, and reports whether it had to insert one at the front.
func (o *Outbox) addToSummary(resolved *alert.Alert, now record.Time) (isNew bool) {
	if isNew = o.findKind(alert.Summary) < 0; isNew {
		summary := alert.Alert{Kind: alert.Summary, Status: alert.Resolved, StartedAt: resolved.StartedAt}
		o.Notifications = slices.Insert(o.Notifications, 0, notification{Alert: summary})
	}
	summary := &o.Notifications[o.findKind(alert.Summary)].Alert
	summary.Count++
	summary.ID = computeID(string(alert.Summary), summary, now)
	summary.StartedAt = slices.MinFunc([]time.Time{summary.StartedAt, resolved.StartedAt}, time.Time.Compare)
	summary.ResolvedAt = slices.MaxFunc([]time.Time{summary.ResolvedAt, resolved.ResolvedAt}, time.Time.Compare)
	if name := resolved.Task; name != "" && len(summary.Examples) < maxExamples && !slices.Contains(summary.Examples, name) {
		summary.Examples = append(summary.Examples, name)
	}
	return isNew
}

// ComputeSendDelay returns the time until the next attempt, or [wait.Forever] if nothing is pending.
func (o *Outbox) ComputeSendDelay(now record.Time) time.Duration {
	delay := sendInterval
	switch {
	case len(o.Notifications) == 0:
		return wait.Forever
	case o.IsSending:
		delay = abandonedAfter
	case o.findKind(alert.Test) >= 0:
	case o.FailureCount >= longOutageFailures:
		delay = maxLongBackoff
	default:
		delay = wait.ComputeBackoff(o.FailureCount, sendInterval, maxBackoff)
	}
	return max(0, delay-now.Sub(o.AttemptedAt).Abs()) // the absolute value lets an attempt follow a clock that was set back
}

// BeginAttempt returns the alerts to send if an attempt is due. Store the outbox before sending them, so that no
// other replica sends them meanwhile.
func (o *Outbox) BeginAttempt(now record.Time) (batch []alert.Alert) {
	if o.ComputeSendDelay(now) > 0 {
		return nil
	}
	o.AttemptedAt, o.IsSending = now, true
	if index := o.findKind(alert.Test); index >= 0 {
		return []alert.Alert{o.Notifications[index].Alert}
	}
	isIsolated := o.FailureCount >= isolationFailures && o.FailureCount%2 == 1
	isolatedKey := o.Notifications[o.FailureCount/2%len(o.Notifications)].Key
	for _, pending := range o.Notifications {
		if len(batch) < maxBatchSize && (!isIsolated || pending.Key == isolatedKey) {
			batch = append(batch, pending.Alert)
		}
	}
	return batch
}

// NeedsOtherSender reports whether the sender has failed so often that another replica should try.
func (o *Outbox) NeedsOtherSender() bool {
	return o.FailureCount-o.InheritedFailures >= takeoverFailures
}

// EndAttempt applies the notifier's result for batch. A test message is not retried.
func (o *Outbox) EndAttempt(batch []alert.Alert, err error, now record.Time) {
	var message string
	if err != nil {
		message = cmp.Or(record.Truncate(err.Error(), maxCauseBytes), "the notifier returned an empty error")
	}
	for _, sent := range batch {
		if sent.Kind == alert.Test {
			o.TestID, o.TestError = sent.ID, message
		}
		if err == nil || sent.Kind == alert.Test {
			o.Notifications = slices.DeleteFunc(o.Notifications, func(n notification) bool { return n.ID == sent.ID })
		}
	}
	o.AttemptedAt, o.IsSending, o.FailureCount, o.Error = now, false, o.FailureCount+1, message
	if err == nil || len(o.Notifications) == 0 {
		o.FailureCount, o.InheritedFailures, o.Error = 0, 0, ""
	}
}
