// Package audit defines the stored form of the audit log's entries.
package audit

import (
	"encoding/json"

	"github.com/fleetcron/fleetcron/internal/record"
)

// The actions that an entry can report.
const (
	Pause         = "pause"
	Resume        = "resume"
	PauseAll      = "pause-all"
	ResumeAll     = "resume-all"
	Trigger       = "trigger"
	Cancel        = "cancel"
	Retry         = "retry"
	MarkSucceeded = "mark-succeeded"
	Remove        = "remove"
	Silence       = "silence"
	Unsilence     = "unsilence"
	TestAlert     = "test-alert"
	ConfigChange  = "config-change"
)

// Entry is one entry of the audit log. It is stored as JSON, so that later releases can add fields.
type Entry struct {
	ID            string      `json:"id,omitzero"` // Unique to an action, so that its caller can tell whether it was stored.
	Time          record.Time `json:"time"`
	Action        string      `json:"action"`
	Task          string      `json:"task,omitzero"`
	User          string      `json:"user,omitzero"`
	Authenticated bool        `json:"authenticated,omitzero"`
	Reason        string      `json:"reason,omitzero"`
	Run           string      `json:"run,omitzero"`

	Setting  string `json:"setting,omitzero"`
	OldValue string `json:"old,omitzero"`
	NewValue string `json:"new,omitzero"`
	Source   string `json:"source,omitzero"`
}

// Encode returns e as it is stored.
func (e *Entry) Encode() string {
	data, _ := json.Marshal(e) // Strings, numbers and booleans always marshal.
	return string(data)
}

// Decode reads what [Entry.Encode] returned.
func Decode(stored string) (Entry, error) {
	var entry Entry
	err := json.Unmarshal([]byte(stored), &entry)
	return entry, err
}
