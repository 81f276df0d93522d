// Package history moves a task's history between the planner's types and Redis: it turns a step into
// the change that stores it, and reads entries and daily counts back in bounded pages.
package history

import (
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// typicalEntryBytes holds the encoding of an entry that has no error text.
const typicalEntryBytes = 128

// NewChange returns the change that stores step, which was decided on the record from.
func NewChange(task string, from *record.Record, step *plan.Step) lock.Change {
	change := lock.Change{
		Task: task, Expected: from.Encoded(), Replacement: step.Record.Encoded(), Publish: step.PublishChange,
		DeletedIndexes: step.DeletedHistory, FreesMemory: len(step.DeletedHistory) > len(step.History),
		Fields: newFieldChanges(from.RunData, step.Record.RunData, step.RunData),
	}
	if step.EndedDay != nil {
		change.DailyCounts = step.EndedDay.Encode()
	}
	for _, write := range step.History {
		entry := write.Append(make([]byte, 0, typicalEntryBytes), step.Record.Format())
		change.History = append(change.History, lock.HistoryWrite{Index: write.Index, Entry: string(entry)})
	}
	return change
}

// NewDeletion returns the change that deletes a task's record, history and daily counts. It covers
// every index, because data loss can leave entries that the record does not list.
func NewDeletion(task string, current *record.Record) lock.Change {
	change := lock.Change{Task: task, Expected: current.Encoded(), FreesMemory: true, Fields: newFieldChanges(current.RunData, nil, nil)}
	for index := range current.HistoryCapacity {
		change.DeletedIndexes = append(change.DeletedIndexes, index)
	}
	return change
}
