package fleetstore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// Evaluation holds the alert conditions of a whole fleet at one time. It is immutable.
type Evaluation struct {
	Fleet      alerting.Fleet
	Conditions []alerting.Condition
	Silences   alerting.Silences
}

// ListNotifiers returns the names of the live replicas' notifiers, sorted.
func (s *State) ListNotifiers() (names []string) {
	for _, replica := range s.Replicas {
		names = append(names, replica.Notifiers...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// EvaluateAlerts reads all records and the silences, and returns the conditions that hold.
func (s *State) EvaluateAlerts(ctx context.Context) (*Evaluation, error) {
	rows, err := s.ReadAllRows(ctx)
	if err != nil {
		return nil, err
	}
	silences, err := s.store.Session.ReadAlertField(ctx, lock.SilencesField)
	if err != nil {
		return nil, err
	}
	evaluation := s.EvaluateRows(rows)
	evaluation.Silences = alerting.DecodeSilences(silences, s.Now)
	return evaluation, nil
}

// EvaluateRows returns the conditions that hold for rows, without the silences.
func (s *State) EvaluateRows(rows []Row) *Evaluation {
	fleet := alerting.Fleet{
		Now: s.Now, IsPaused: s.FleetPause.Active(), Notifiers: s.ListNotifiers(), FormatName: s.FormatDisplayName, Schedules: s.NewScheduleFinder(),
		IsLive: func(replicaID string) bool {
			_, isLive := s.View.FindMember(replicaID)
			return isLive
		},
	}
	for _, replica := range s.Replicas {
		fleet.SourceErrors = append(fleet.SourceErrors, replica.SourceErrors...)
	}
	conditions := fleet.Evaluate(func(yield func(alerting.Task) bool) {
		for _, row := range rows {
			if !yield(alerting.Task{Task: row.Task, Record: row.Record, RecordErr: row.RecordErr, IsAssigned: s.isAssigned(row.Task)}) {
				return
			}
		}
	})
	return &Evaluation{Fleet: fleet, Conditions: conditions}
}

// isAssigned avoids computing the owner of a task without labels.
func (s *State) isAssigned(task *resolve.Task) bool {
	return s.IsRegistered(task.RegisteredName()) && (task.Settings == nil || task.Settings.Labels == "" || s.FindOwner(task) != "")
}

// ReadCauses completes the groups of failed and missed ticks with the reason and the error from the history.
func (s *Store) ReadCauses(ctx context.Context, groups []*alerting.Group) error {
	var refs []lock.HistoryRef
	var groupsByRef []*alerting.Group
	for _, group := range groups {
		for _, index := range group.ListHistoryIndexes() {
			refs, groupsByRef = append(refs, lock.HistoryRef{Task: group.Task.Name, Index: index}), append(groupsByRef, group)
		}
	}
	entries, err := s.Session.ReadHistory(ctx, refs)
	for i, text := range slices.Backward(entries) {
		if entry, ok := record.DecodeEntry(text); ok && !entry.WillRetry && alerting.ClassifyOutcome(entry.Outcome) == groupsByRef[i].Kind {
			group := groupsByRef[i]
			group.Tick, group.Cause, group.Error = entry.Tick, cmp.Or(entry.Reason, group.Cause), strings.TrimPrefix(entry.Error, entry.Reason+": ")
			if group.Error == group.Cause { // the function returned context.Cause
				group.Error = ""
			}
		}
	}
	return err
}
