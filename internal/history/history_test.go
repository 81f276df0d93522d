package history_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/internal/history"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/lock"
)

// taskStore holds the task "report" on a real Redis.
type taskStore struct {
	*testing.T
	rdb     *redis.Client
	session *lock.Session
	view    *lock.View
	record  *record.Record
}

func newTaskStore(t *testing.T) *taskStore {
	t.Parallel()
	s := &taskStore{T: t, rdb: redistest.Start(t).Client(), record: &record.Record{}}
	s.session = lock.Open(s.rdb, lock.Config{App: "orders", ID: "pod-1", Lease: time.Minute})
	t.Cleanup(s.session.Close)
	var err error
	if s.view, err = s.session.SendHeartbeat(t.Context(), func() lock.HeartbeatRequest { return lock.HeartbeatRequest{} }); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *taskStore) applyChange(change lock.Change) {
	s.Helper()
	if conflicts, err := s.session.SwapRecords(s.Context(), s.view, []lock.Change{change}); err != nil || len(conflicts) > 0 {
		s.Fatal(conflicts, err)
	}
}

func (s *taskStore) storeStep(step *plan.Step) {
	s.Helper()
	s.applyChange(history.NewChange("report", s.record, step))
	s.record = step.Record
}

func (s *taskStore) assertEqual(description string, actual, expected any) {
	s.Helper()
	if fmt.Sprint(actual) != fmt.Sprint(expected) {
		s.Errorf("%s: actual %v, expected %v", description, actual, expected)
	}
}

func TestScansHistoryInPagesByOutcomeAndTime(t *testing.T) {
	t.Parallel()
	for _, format := range []int{record.Format1, record.Format2} {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			s := newTaskStore(t)
			// The ring has wrapped: ticks 1 to 1,000 are at the indexes from 400.
			step := &plan.Step{Record: (&record.Record{Revision: 2000, HistoryCapacity: 1000, HistoryHead: 400}).WithEncoding(format)}
			for tick := range record.Time(1000) {
				entry := record.Entry{Revision: tick + 1001, Tick: tick + 1, Outcome: record.Succeeded}
				if entry.Tick%250 == 0 {
					entry.Outcome = record.Failed
				}
				step.History = append(step.History, plan.HistoryWrite{Index: int(400+tick) % 1000, Entry: &entry})
			}
			s.storeStep(step)
			listTicks := func(query history.Query, limit int) (ticks []int64) {
				for entry, err := range history.Scan(t.Context(), s.session, "report", s.record, query) {
					s.assertEqual("the error", err, nil)
					if ticks = append(ticks, int64(entry.Tick)); len(ticks) == limit {
						break
					}
				}
				return ticks
			}
			s.assertEqual("the number of entries", len(listTicks(history.Query{}, 0)), 1000)
			s.assertEqual("the failures", listTicks(history.Query{Outcome: record.Failed}, 0), "[1000 750 500 250]")
			s.assertEqual("an interval", listTicks(history.Query{From: 599, To: 602}, 0), "[602 601 600 599]")

			s.rdb.ConfigResetStat(t.Context())
			s.assertEqual("the first page", listTicks(history.Query{}, 2), "[1000 999]")
			s.assertEqual("a late page", listTicks(history.Query{Before: 1100}, 2), "[99 98]")
			s.assertEqual("both took three calls", strings.Contains(s.rdb.Info(t.Context(), "commandstats").Val(), "cmdstat_evalsha:calls=3,"), true)

			s.session.Close()
			var errorCount int
			for _, err := range history.Scan(t.Context(), s.session, "report", s.record, history.Query{}) {
				s.assertEqual("the scan of a closed session fails", err != nil, true)
				errorCount++
			}
			s.assertEqual("its errors", errorCount, 1)
		})
	}
}

func TestReadsDailyCountsOf30DaysUntilTaskIsDeleted(t *testing.T) {
	s := newTaskStore(t)
	now := record.FromTime(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC))
	for day := now.Day() - 40; day <= now.Day(); day += 2 {
		today := record.DailyCounts{Day: day, TickCounts: [7]int{day % 7, 1}, TimedCount: 1, MaxDuration: time.Second}
		step := &plan.Step{
			Record:  (&record.Record{Today: today, HistoryCapacity: 20}).WithEncoding(record.Format2),
			History: []plan.HistoryWrite{{Index: day % 20, Entry: &record.Entry{}}},
		}
		if s.record.Today.Day != 0 {
			step.EndedDay = &s.record.Today
		}
		s.storeStep(step)
	}
	days, err := history.ReadDailyCounts(t.Context(), s.session, "report", s.record, now)
	if err != nil || len(days) != 15 {
		t.Fatalf("read %d days, expected 15: %v", len(days), err)
	}
	s.assertEqual("the oldest day", []any{days[0].Start().Format(time.DateOnly), days[0].Count(record.Failed), days[0].MaxDuration}, "[2027-02-01 1 1s]")
	s.assertEqual("the newest day", days[14], s.record.Today)

	s.applyChange(history.NewDeletion("report", s.record))
	s.assertEqual("fields after the deletion", s.rdb.HLen(t.Context(), "fleetcron:{orders}:history").Val(), 0)
}
