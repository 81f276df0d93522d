package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// ErrResultsEvicted is wrapped by the error of [ReadResults] if the history lacks an entry of the tick.
var ErrResultsEvicted = errors.New("the history no longer has its results; trigger that task for the tick to compute them again, and raise Config.History or Config.HistoryBytes to keep them longer")

// newFieldChanges returns the writes of a step, and the deletions of the fields that next no longer lists.
// It returns nil if there are neither.
func newFieldChanges(previous, next *record.RunData, step *plan.RunDataChanges) *lock.FieldChanges {
	deletions := previous.ListRemovedFields(next)
	if step == nil && len(deletions) == 0 {
		return nil
	}
	changes := &lock.FieldChanges{Deletions: deletions}
	for i := 0; step != nil && i < len(step.Writes); i++ {
		changes.Writes = append(changes.Writes, lock.Field(step.Writes[i]))
	}
	return changes
}

// ReadResults returns the results of a finished tick by shard index or, for a broadcast, in the order of the replica
// IDs. An item is nil if its run set no result or did not succeed. rec must have been read after the tick finished.
// For a task that has never set a result, it returns nil without a call to Redis.
func ReadResults(ctx context.Context, session *lock.Session, task string, rec *record.Record, ref record.TickRef) ([]json.RawMessage, error) {
	if rec.RunData == nil || rec.RunData.TickResultBytes == 0 {
		return nil, nil
	}
	var end *record.Entry
	successes := map[runKey]*record.Output{}
	for entry, err := range Scan(ctx, session, task, rec, Query{From: ref.Tick, To: ref.Tick}) {
		if err != nil {
			return nil, err
		}
		if entry.TriggerID != ref.TriggerID || end == nil && !entry.EndsTick {
			continue
		}
		end = cmp.Or(end, &entry)
		key := runKey{shardIndex: entry.ShardIndex}
		if entry.Broadcast {
			key.replica = entry.Replica
		}
		if _, isKnown := successes[key]; !isKnown && !entry.Summary && entry.Outcome == record.Succeeded && !key.isFailedIn(end) {
			successes[key] = entry.Output
		}
		if !end.Summary || len(successes) >= end.SucceededCount {
			return listResults(successes, end), nil
		}
	}
	return nil, fmt.Errorf("tick %s: %w", record.FormatRunID(task, ref.Tick, ref.TriggerID, "", 0, 1), ErrResultsEvicted)
}

// runKey identifies one run of a tick. replica is set only for a broadcast.
type runKey struct {
	shardIndex int
	replica    string
}

func (k runKey) isFailedIn(summary *record.Entry) bool {
	return summary.FailedShards.Contains(k.shardIndex) || slices.Contains(summary.FailedReplicas, k.replica)
}

func listResults(successes map[runKey]*record.Output, end *record.Entry) []json.RawMessage {
	results := make([]json.RawMessage, max(end.RunCount, 1))
	keys := slices.SortedFunc(maps.Keys(successes), func(a, b runKey) int { return cmp.Compare(a.replica, b.replica) })
	for index, key := range keys {
		if key.replica == "" {
			index = key.shardIndex
		}
		if output := successes[key]; output != nil && output.Result != "" && index < len(results) {
			results[index] = json.RawMessage(output.Result)
		}
	}
	return results
}
