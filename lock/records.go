package lock

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// BatchSize is the maximum number of tasks in one call to Redis, and in one [Session.ReadRecords].
const BatchSize = 1000

// FleetRecordName is the task name under which the fleet's own record is stored.
const FleetRecordName = ""

// ReadRecords returns the records of tasks, with "" for a task that has none, if view is current.
func (s *Session) ReadRecords(ctx context.Context, view *View, tasks []string) ([]string, error) {
	const runsWithoutMemory = true // The script only updates counters.
	args := append(s.buildHeaderArgs(view, 2+len(tasks)), view.Epoch, runsWithoutMemory)
	for i := range tasks {
		args = append(args, &tasks[i])
	}
	return s.runViewScript(ctx, s.requestTimeout(), view, readScript, args)
}

// ReserveRecord returns the record of task, and reserves it: for duration, and at most a second, only a
// [Change] with an AuditEntry can replace it. Such a change ends the reservation.
func (s *Session) ReserveRecord(ctx context.Context, view *View, task string, duration time.Duration) (string, error) {
	const runsWithoutMemory = false
	args := append(s.buildHeaderArgs(view, 4), view.Epoch, runsWithoutMemory, task, min(duration, time.Second).Milliseconds())
	reply, err := s.runViewScript(ctx, s.requestTimeout(), view, reserveScript, args)
	if err != nil {
		return "", err
	}
	return reply[0], nil
}

// runViewScript runs a script that includes check_view.lua, and returns its reply without the sequence number.
func (s *Session) runViewScript(ctx context.Context, timeout time.Duration, view *View, script *redis.Script, args []any) ([]string, error) {
	reply, err := s.runScriptForStrings(ctx, timeout, script, args)
	if redis.HasErrorPrefix(err, "DATALOSS") {
		s.ReportDataLoss(view)
		return nil, ErrStaleView
	}
	if err != nil {
		return nil, err
	}
	sequence, err := strconv.ParseInt(reply[0], 10, 64)
	if err != nil {
		return nil, err
	}
	s.recordSequence(view.Generation, sequence)
	return reply[1:], nil
}

// ReadRecordsUnguarded returns the records of any number of tasks. It does not detect data loss, so
// no swap may be decided on its result.
func (s *Session) ReadRecordsUnguarded(ctx context.Context, tasks []string) ([]string, error) {
	values, err := s.readHashFields(ctx, 2*s.requestTimeout(), "records", tasks)
	if err != nil {
		return nil, err
	}
	return values, s.resolveStagedValues(ctx, tasks, values)
}

// ListRecordNames returns the names of the tasks that have a record, or nil if there are no more than
// expectedCount of them.
func (s *Session) ListRecordNames(ctx context.Context, expectedCount int) ([]string, error) {
	return callRedis(ctx, s, bulkTimeout, func(ctx context.Context, rdb redis.UniversalClient) ([]string, error) {
		fieldCount, err := rdb.HLen(ctx, s.keys.addPrefix("records")).Result()
		if err != nil || int(fieldCount)-1 <= expectedCount {
			return nil, err
		}
		var tasks []string
		for cursor, hasMore := uint64(0), true; hasMore && err == nil; hasMore = cursor != 0 {
			var page []string
			page, cursor, err = rdb.HScan(ctx, s.keys.addPrefix("records"), cursor, "", BatchSize).Result()
			for pair := range slices.Chunk(page, 2) {
				if pair[0] != FleetRecordName && !strings.HasPrefix(pair[0], stagingFieldPrefix) {
					tasks = append(tasks, pair[0])
				}
			}
		}
		return tasks, err
	})
}
