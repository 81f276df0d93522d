package plan_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// historyScenario is an every-second task, with the history that Redis would hold for it.
type historyScenario struct {
	*scenario
	t       *testing.T
	entries map[int]record.Entry
}

func newHistoryScenario(t *testing.T, shardCount int) *historyScenario {
	s := newScenario("* * * * * *", func(settings *config.Settings) { settings.Shards = shardCount })
	return &historyScenario{scenario: s, t: t, entries: map[int]record.Entry{}}
}

// decideAndStore applies the next step to the history, and checks that the record lists exactly its entries.
func (s *historyScenario) decideAndStore() *plan.Step {
	s.t.Helper()
	step := s.decide()
	for _, write := range step.History {
		s.entries[write.Index] = *write.Entry
	}
	for _, index := range step.DeletedHistory {
		delete(s.entries, index)
	}
	listed := s.listEntries()
	if len(listed) != len(s.entries) || !slices.IsSortedFunc(listed, func(a, b record.Entry) int { return int(b.Revision - a.Revision) }) {
		s.t.Fatalf("the segments %+v do not list the %d stored entries, newest first", s.record.HistorySegments, len(s.entries))
	}
	return step
}

// listEntries returns the stored entries that the record lists, newest first.
func (s *historyScenario) listEntries() (listed []record.Entry) {
	for _, index := range s.record.NewestHistoryIndexes(s.record.HistoryCapacity) {
		if entry, ok := s.entries[index]; ok {
			listed = append(listed, entry)
		}
	}
	return listed
}

// runTick runs the next tick. Each run fails with an error of errorBytes(), or succeeds if that is zero.
func (s *historyScenario) runTick(errorBytes func() int) *plan.Step {
	s.t.Helper()
	s.now = s.record.NextTick
	s.decideAndStore()
	for i := range s.task.Runs {
		result := &plan.RunResult{Outcome: record.Succeeded, Started: s.now, Ended: s.now.Add(time.Millisecond), Duration: time.Millisecond}
		if size := errorBytes(); size > 0 {
			result.Outcome, result.Error = record.Failed, strings.Repeat("e", size)
		}
		s.task.Runs[i].Result = result
	}
	s.now = s.now.Add(time.Millisecond)
	return s.decideAndStore()
}

func (s *historyScenario) runTicks(count, errorBytes int) {
	s.t.Helper()
	for range count {
		s.runTick(func() int { return errorBytes })
	}
}

// formatOutcomes returns the outcome bytes of the history, oldest first.
func (s *historyScenario) formatOutcomes() (outcomes string) {
	for _, entry := range s.listEntries() {
		outcomes = string(rune(entry.Outcome)) + outcomes
	}
	return outcomes
}

func (s *historyScenario) sumStoredBytes() (total int) {
	for _, entry := range s.entries {
		total += len(entry.Append(nil, record.Format2))
	}
	return total
}

func TestSuccessesDoNotEvictLatestFailures(t *testing.T) {
	s := newHistoryScenario(t, 1)
	s.runTicks(25, 10)
	assertEqual(t, "a history of failures", s.formatOutcomes(), strings.Repeat("f", 20))
	s.runTicks(100, 0)
	assertEqual(t, "the history after 100 successes", s.formatOutcomes(), strings.Repeat("f", 10)+strings.Repeat("s", 10))
	s.runTicks(1, 10)
	s.runTicks(100, 0)
	assertEqual(t, "failures after another one", strings.Count(s.formatOutcomes(), "f"), 10)
	assertEqual(t, "the newest failure's tick", s.listEntries()[10].Tick, origin.Add(126*time.Second))
}

func TestSuccessInFullHistoryOnlyOverwritesOneEntry(t *testing.T) {
	for _, shareBytes := range []int{0, 1400} {
		s := newHistoryScenario(t, 1)
		s.fleet.HistoryShareBytes = shareBytes
		s.runTicks(30, 0)
		for range 30 {
			step := s.runTick(func() int { return 0 })
			assertEqual(t, "writes, deletions and at most two segments", [3]int{len(step.History), len(step.DeletedHistory), max(2, len(s.record.HistorySegments))}, [3]int{1, 0, 2})
		}
	}
}

func TestHistoryStaysWithinItsShareAndKeepsNewestFailure(t *testing.T) {
	for seed := range uint64(24) {
		rng := rand.New(rand.NewPCG(seed, 0))
		shardCount, failureRate := []int{1, 1, 3, 200}[seed%4], rng.Float64()
		s := newHistoryScenario(t, shardCount)
		s.fleet.MinHistoryCapacity, s.fleet.HistoryShareBytes = 2+rng.IntN(200), 1400<<rng.IntN(8)
		var newestFailure record.Time
		for range 20 + 200/shardCount {
			step := s.runTick(func() int {
				if rng.Float64() > failureRate {
					return 0
				}
				return 1 << rng.IntN(13)
			})
			for _, e := range step.Reports {
				if e.Outcome.IsFailure() {
					newestFailure = e.Revision
				}
			}
			budget := s.fleet.HistoryShareBytes * (1 + plan.CountExtraHistoryShares(s.task.Settings))
			hasFailure := newestFailure == 0 || slices.ContainsFunc(s.listEntries(), func(e record.Entry) bool { return e.Revision == newestFailure })
			if s.sumStoredBytes() > budget || !hasFailure || len(s.record.HistorySegments) > 100 {
				t.Fatalf("seed %d: %d bytes of %d, in %d segments; the newest failure is kept: %t", seed, s.sumStoredBytes(), budget, len(s.record.HistorySegments), hasFailure)
			}
		}
	}
}

func TestLowerBudgetTrimsIdleTask(t *testing.T) {
	s := newHistoryScenario(t, 1)
	s.runTicks(20, 4000)
	s.fleet.HistoryShareBytes = 10_000
	s.decideAndStore()
	assertEqual(t, "the history", s.formatOutcomes(), "ff")
	assertEqual(t, "a further step", s.decideAndStore().Record == nil, true)
}

func TestKeepsFormat1HistoryUntilItsMemoryIsNeeded(t *testing.T) {
	newUpgradedScenario := func() *historyScenario {
		s := newHistoryScenario(t, 1)
		s.fleet.Format, s.fleet.HistoryShareBytes = record.Format1, 10_000
		s.runTicks(25, 4000)
		s.runTicks(2, 0)
		s.fleet.Format = record.Format2
		s.decideAndStore()
		assertEqual(t, "the history after the upgrade", s.formatOutcomes(), strings.Repeat("f", 18)+"ss")
		return s
	}

	s := newUpgradedScenario()
	s.runTicks(3, 0)
	assertEqual(t, "after three successes", s.formatOutcomes(), strings.Repeat("f", 15)+"sssss")
	s.runTicks(50, 0)
	assertEqual(t, "after 50 more", s.formatOutcomes(), strings.Repeat("f", 10)+strings.Repeat("s", 10))
	s.runTicks(5, 4000)
	assertEqual(t, "it is within its share after long errors", s.sumStoredBytes() <= 10_000, true)

	s = newUpgradedScenario()
	s.fleet.OutOfMemory = true
	s.decideAndStore()
	assertEqual(t, "it is within its share once Redis is out of memory", s.sumStoredBytes() <= 10_000, true)
	assertEqual(t, "its latest failure is kept", strings.HasPrefix(s.formatOutcomes(), "f"), true)
}

func TestCountsTicksPerDay(t *testing.T) {
	s := newHistoryScenario(t, 2)
	s.runTicks(3, 0)
	s.runTicks(2, 10)
	s.storeStep(must(plan.ApplyMarkSucceeded(s.newRequest(), s.record, record.TickRef{Tick: origin.Add(5 * time.Second)}, "ops", "checked")))
	expected := record.DailyCounts{Day: origin.Day(), TickCounts: [7]int{4, 1}, TimedCount: 5, TotalDuration: 5 * time.Millisecond, MaxDuration: time.Millisecond}
	assertEqual(t, "today's counts", s.record.Today, expected)

	s.now = origin.Add(24*time.Hour + time.Minute)
	step := s.decide()
	assertEqual(t, "the ended day", *step.EndedDay, expected)
	assertEqual(t, "the next day", [2]int{s.record.Today.Day, s.record.Today.Count(record.Succeeded)}, [2]int{origin.Day() + 1, 0})
	assertEqual(t, "it counts the missed ticks", s.record.Today.Count(record.Missed) > 0, true)
}

func TestRevisionNeverAddsToDailyCounts(t *testing.T) {
	s := newScenario("0 0 0 1 1 *", nil)
	s.decideAt(time.Second)
	failPastTick := func(id string) record.TickRef {
		ref := record.TickRef{Tick: origin.Add(-72 * time.Hour), TriggerID: id}
		s.applyTrigger(plan.Trigger{ID: id, Ticks: []record.Time{ref.Tick}})
		s.decide()
		s.endRuns(0)
		return ref
	}
	markSucceeded := func(ref record.TickRef) {
		s.storeStep(must(plan.ApplyMarkSucceeded(s.newRequest(), s.record, ref, "ops", "checked")))
	}
	first, second := failPastTick("first"), failPastTick("second")
	markSucceeded(first)
	assertEqual(t, "the counts after a revision on the same day", s.record.Today.TickCounts, [7]int{1, 1})

	s.now = s.now.Add(24 * time.Hour)
	markSucceeded(second)
	assertEqual(t, "the counts after a revision on the next day", s.record.Today.TickCounts, [7]int{1, 1})
}
