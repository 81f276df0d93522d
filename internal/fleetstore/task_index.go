package fleetstore

import (
	"context"
	"math"

	"github.com/fleetcron/fleetcron/internal/taskindex"
)

// ReadTaskIndex returns the union of the replicas' task indexes, followed by an entry with [taskindex.Unknown] for
// each task that the change feed lists as changed since. It returns nil if no index is current. The union covers
// a task list only if its OwnedSum is that list's.
func (s *State) ReadTaskIndex(ctx context.Context) (*taskindex.Index, error) {
	if len(s.Tasks) < taskindex.MinTaskCount || s.View.RestoreTimeLeft > 0 {
		return nil, nil
	}
	union := &taskindex.Index{FeedPosition: math.MaxInt64}
	for i, member := range s.View.Members {
		minVersion := s.Replicas[i].IndexVersion
		if minVersion == 0 || member.TaskSet == nil {
			continue
		}
		encoded, err := s.store.Session.ReadTaskIndex(ctx, member.ID)
		if err != nil {
			return nil, err
		}
		if index, ok := taskindex.Decode([]byte(encoded)); ok && index.Version >= minVersion && index.Generation == s.View.Generation {
			union.Entries, union.OwnedSum = append(union.Entries, index.Entries...), union.OwnedSum+index.OwnedSum
			union.FeedPosition = min(union.FeedPosition, index.FeedPosition)
		}
	}
	if union.OwnedSum == 0 {
		return nil, nil
	}
	changedTasks, isComplete, err := s.store.Session.ReadChangeFeed(ctx, union.FeedPosition)
	if !isComplete {
		return nil, err
	}
	for _, name := range changedTasks {
		union.Entries = append(union.Entries, taskindex.Entry{NameHash: taskindex.HashName(name), Flags: taskindex.Unknown})
	}
	return union, nil
}
