package plan

import (
	"errors"
	"fmt"

	"github.com/fleetcron/fleetcron/internal/record"
)

// Step is a change to a task's record, with the effects that depend on it being stored.
type Step struct {
	Record         *record.Record      // nil if the record is unchanged
	History        []HistoryWrite      // to store atomically with the record
	DeletedHistory []int               // the indexes of history entries to delete with it
	EndedDay       *record.DailyCounts // to add to the task's daily counts with it, or nil
	Reports        []record.Entry      // to report as events; for an extended tick range, only the new ticks
	Start          []record.Job        // to run once the record is stored
	Admissions     []Admission         // to start once the record is stored
	RunData        *RunDataChanges     // nil unless a run has a log or has asked to register
	PublishChange  bool                // other replicas must be notified
	WakeAt         record.Time         // when to decide again if nothing else happens; zero for never
}

// Admission is the second claim of some of [Task.Runs], which lets them start.
// Its job may be for a later tick than the first claim was, if that tick replaced the earlier one.
type Admission struct {
	Job        record.Job
	RunIndexes []int
}

// HistoryWrite is an entry and its index in the task's history.
type HistoryWrite struct {
	Index         int
	*record.Entry // may be one of the step's Reports
}

// Request is the context of a change to a record.
type Request struct {
	Format             int   // the storage format that may be written
	MinHistoryCapacity int   // the history capacity of a record that the request creates
	Generation         int64 // the fleet's
	FleetPause         *record.Pause
	Now                record.Time
	Upstreams          []Upstream // of the task, for a retry
}

// The errors that an operator's action can wrap.
var (
	// ErrUnknownTick means that the record has no tick or run to which the action applies.
	ErrUnknownTick = errors.New("no such tick or run")
	// ErrConflict means that the task's current state does not allow the action.
	ErrConflict = errors.New("conflict")
)

// actionError wraps ErrUnknownTick or ErrConflict without repeating its text, because callers add their own prefix.
type actionError struct {
	kind    error
	message string
}

func newActionError(kind error, format string, args ...any) error {
	return &actionError{kind, fmt.Sprintf(format, args...)}
}

func (e *actionError) Error() string { return e.message }
func (e *actionError) Unwrap() error { return e.kind }
