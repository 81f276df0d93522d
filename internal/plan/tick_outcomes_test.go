package plan_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

func withShards(count int) func(*config.Settings) {
	return func(s *config.Settings) { s.Shards = count }
}

func getTickRef(offset time.Duration) plan.TickRef { return plan.TickRef{Tick: origin.Add(offset)} }

func (s *scenario) retryTick(ref plan.TickRef) (int, error) {
	step, runCount, err := plan.ApplyRetry(s.newRequest(), s.record, ref, s.task.Settings)
	if err == nil {
		s.storeStep(step)
	}
	return runCount, err
}

func (s *scenario) assertRetryError(t *testing.T, ref plan.TickRef, expected error) {
	t.Helper()
	if _, err := s.retryTick(ref); !errors.Is(err, expected) {
		t.Errorf("the retry of %v returned %v, expected %v", ref, err, expected)
	}
}

func TestTickFailsIfOneShardFailsBeforeOthersSucceed(t *testing.T) {
	s := newScenario("0 * * * * *", withShards(4))
	s.decideAt(time.Minute)
	s.setResult(2, true)
	s.decide()
	assertEqual(t, "RecentOutcomes while shards run", s.record.RecentOutcomes, "")
	s.now = s.now.Add(time.Second)
	s.endRuns()

	summary := s.getLastReport()
	assertEqual(t, "entries that end the tick", len(s.listTickEnds()), 1)
	assertEqual(t, "the summary", fmt.Sprintf("%c %d/%d %v %v %s", summary.Outcome, summary.SucceededCount, summary.RunCount,
		summary.FailedShards.Indexes(), summary.Duration, summary.Error), "f 3/4 [2] 1s no file")
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "f")
	assertEqual(t, "LastSuccess", s.record.LastSuccess, 0)
	assertEqual(t, "LastTickRevision", s.record.LastTickRevision, summary.Revision)
	assertEqual(t, "IsFailing", s.record.IsFailing(), true)
	assertEqual(t, "ConsecutiveFailures", s.record.ConsecutiveFailures(), 1)
}

func TestBroadcastFailsIfOneTargetDoesNotRunAndRetriesOnlyThatTarget(t *testing.T) {
	s := newScenario("0 * * * * *", func(s *config.Settings) { s.Broadcast = true })
	s.task.EligibleReplicas = func() []string { return []string{"pod-1", "pod-2"} }
	s.decideAt(time.Minute)
	s.endRuns()
	s.decideAt(70 * time.Second)
	summary := s.getLastReport()
	assertEqual(t, "the summary", fmt.Sprintf("%c %d/%d %v", summary.Outcome, summary.SucceededCount, summary.RunCount, summary.FailedReplicas), "m 1/2 [pod-2]")

	assertEqual(t, "retried runs", must(s.retryTick(getTickRef(time.Minute))), 1)
	assertEqual(t, "jobs started on the replica that succeeded", len(s.decide().Start), 0)
	s.fleet.ReplicaID, s.task.IsOwner = "pod-2", false
	s.decide()
	s.endRuns()
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "s")
}

func TestRetryOfBroadcastIsRefusedAfterBroadcastIsTurnedOff(t *testing.T) {
	s := newScenario("0 * * * * *", func(s *config.Settings) { s.Broadcast = true })
	s.decideAt(time.Minute)
	s.endRuns(0)
	s.task.Settings.Broadcast = false
	_, err := s.retryTick(getTickRef(time.Minute))
	assertEqual(t, "the retry is a conflict", errors.Is(err, plan.ErrConflict), true)
}

func TestRetryRunsOnlyFailedShardsWithOriginalIdentity(t *testing.T) {
	s := newScenario("", withShards(8))
	trigger := plan.Trigger{ID: "rerun", Ticks: []record.Time{origin}, Params: `{"to":"ops"}`, Author: "on-call"}
	ref := plan.TickRef{Tick: origin, TriggerID: trigger.ID}
	s.applyTrigger(trigger)
	first := s.decide().Start[0]
	s.assertRetryError(t, ref, plan.ErrConflict)
	s.endRuns(3, 6)
	s.applyTrigger(plan.Trigger{ID: "later"})
	s.decide()
	s.endRuns()
	s.task.Settings.Shards = 2 // an edit must not change the run IDs

	assertEqual(t, "retried runs", must(s.retryTick(ref)), 2)
	retry := s.decide().Start[0]
	assertEqual(t, "the retry", fmt.Sprint(retry.Ref() == ref, retry.Shards.Indexes(), retry.ShardCount, retry.Attempt, retry.Params), `true [3 6] 8 2{"to":"ops"}`)
	assertEqual(t, "its fencing token is higher", retry.FencingToken > first.FencingToken, true)
	s.endRuns(6)
	assertEqual(t, "RecentOutcomes after a partial retry", s.record.RecentOutcomes, "fs")

	must(s.retryTick(ref))
	assertEqual(t, "the second retry", fmt.Sprint(listAttempts(s.decide().Start...)), fmt.Sprintf("[attempt 3 at shard 6 of tick %d+rerun]", origin))
	s.endRuns()
	summary := s.getLastReport()
	assertEqual(t, "the summary", fmt.Sprintf("%c %c %d %s %s", summary.PreviousOutcome, summary.Outcome, summary.SucceededCount, summary.Author, summary.Params), `f s 8 on-call {"to":"ops"}`)
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "ss")
	s.assertRetryError(t, ref, plan.ErrUnknownTick)
}

func TestRetryHasItsOwnRetriesAndRunsDuringPause(t *testing.T) {
	s := newScenario("0 0 * * * *", func(s *config.Settings) { s.Retries = 1 })
	failTwice := func() {
		for range 2 {
			s.now = s.now.Add(2 * time.Second)
			assertEqual(t, "started jobs", len(s.decide().Start), 1)
			s.endRuns(0)
		}
		assertEqual(t, "remaining jobs", len(s.record.Jobs), 0)
	}
	s.now = origin.Add(time.Hour)
	failTwice()
	s.storeStep(plan.ApplyPause(s.newRequest(), s.record, "ops", ""))
	must(s.retryTick(getTickRef(time.Hour)))
	failTwice()
	assertEqual(t, "the last attempt", s.getLastReport().Attempt, 4)
}

func TestEachTickOfMissedRangeCanBeRetriedOnce(t *testing.T) {
	s := newScenario("0 0 * * * *", func(s *config.Settings) { s.Misfire, s.Shards = config.MisfireSkip, 2 })
	s.decideAt(2*time.Hour + time.Minute)
	s.decideAt(4*time.Hour + time.Minute) // extends the range
	s.assertRetryError(t, getTickRef(90*time.Minute), plan.ErrUnknownTick)
	for _, offset := range []time.Duration{2 * time.Hour, time.Hour, 3 * time.Hour, 4 * time.Hour} {
		assertEqual(t, "IsFailing", s.record.IsFailing(), true)
		assertEqual(t, "retried runs", must(s.retryTick(getTickRef(offset))), 2)
		assertEqual(t, "the started tick", s.decide().Start[0].Tick, origin.Add(offset))
		s.endRuns()
		s.assertRetryError(t, getTickRef(offset), plan.ErrUnknownTick)
	}
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "s")
}

func TestCancelledRetryKeepsFailure(t *testing.T) {
	s := newScenario("0 * * * * *", nil)
	s.decideAt(time.Minute)
	s.endRuns(0)
	must(s.retryTick(getTickRef(time.Minute)))
	s.storeStep(plan.ApplyCancel(s.newRequest(), s.record))
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "f")
	assertEqual(t, "runs of another retry", must(s.retryTick(getTickRef(time.Minute))), 1)
}

func TestMarkSucceededRecordsOperatorAndEndsFailingState(t *testing.T) {
	s := newScenario("0 * * * * *", withShards(2))
	s.decideAt(time.Minute)
	s.endRuns(1)
	s.storeStep(must(plan.ApplyMarkSucceeded(s.newRequest(), s.record, getTickRef(time.Minute), "on-call", "posted by hand")))
	e := s.getLastReport()
	assertEqual(t, "the entry", fmt.Sprintf("%c %t %s: %s", e.Outcome, e.Marked, e.MarkedBy, e.Reason), "s true on-call: posted by hand")
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "s")
	assertEqual(t, "LastSuccess", s.record.LastSuccess, s.now)
	s.assertRetryError(t, getTickRef(time.Minute), plan.ErrUnknownTick)
}

func TestSuccessesAndSkipsDoNotEvictFailureOrGrowRecord(t *testing.T) {
	s := newScenario("* * * * * *", nil)
	s.decideAt(time.Second)
	s.endRuns(0)
	runTicks := func(count int, duration time.Duration) int {
		for range count {
			s.now = s.record.NextTick
			s.decide()
			s.now = s.now.Add(duration)
			s.endRuns()
		}
		return len(s.record.Encoded())
	}
	if before, after := runTicks(30, 0), runTicks(300, 0); after > before+6 || after > 140 {
		t.Errorf("300 successes grew the record from %d to %d bytes", before, after)
	}
	runTicks(100, 1500*time.Millisecond) // each run causes a skip
	assertEqual(t, "retained ticks", len(s.record.UnsuccessfulTicks), 11)
	assertEqual(t, "retried runs", must(s.retryTick(getTickRef(time.Second))), 1)
}

func TestRetainedFailuresAreBoundedInCountAndBytes(t *testing.T) {
	for paramsBytes, expectedCount := range map[int]int{10: 20, 60 << 10: 4} {
		s := newScenario("", nil)
		for i := range 30 {
			s.applyTrigger(plan.Trigger{ID: fmt.Sprint(i), Params: fmt.Sprint(i, strings.Repeat("x", paramsBytes))})
			s.decide()
			s.endRuns(0)
		}
		assertEqual(t, "retained ticks", len(s.record.UnsuccessfulTicks), expectedCount)
		assertEqual(t, "the newest", s.record.UnsuccessfulTicks[expectedCount-1].TriggerID, "29")
	}
}

func TestFormat1ShowsShardFailureAndRefusesRetry(t *testing.T) {
	s := newScenario("0 * * * * *", withShards(2))
	s.fleet.Format = record.Format1
	s.decideAt(time.Minute)
	s.setResult(0, true)
	assertEqual(t, "history entries", len(s.decide().History), 1)
	assertEqual(t, "RecentOutcomes", s.record.RecentOutcomes, "f")
	s.endRuns()
	s.assertRetryError(t, getTickRef(time.Minute), plan.ErrConflict)
}

func TestTickOutcomeAgreesWithItsRuns(t *testing.T) {
	type runRef struct {
		plan.TickRef
		shardIndex int
	}
	for seed := range uint64(50) {
		s, succeeded := newRandomScenario(seed), map[runRef]bool{}
		s.fleet.Format = record.Format2
		for range 200 {
			s.applyRandomEvents()
			s.decide()
		}
		shardCounts := map[plan.TickRef]int{}
		for _, e := range s.reports {
			ref := plan.TickRef{Tick: e.Tick, TriggerID: e.TriggerID}
			if !e.Summary {
				if succeeded[runRef{ref, e.ShardIndex}] {
					t.Fatalf("seed %d: %+v follows a success of the same run", seed, e)
				}
				succeeded[runRef{ref, e.ShardIndex}], shardCounts[ref] = e.Outcome == record.Succeeded, max(1, e.ShardCount)
			}
			allSucceeded := true
			for shardIndex := range shardCounts[ref] {
				allSucceeded = allSucceeded && succeeded[runRef{ref, shardIndex}]
			}
			if e.EndsTick && allSucceeded != (e.Outcome == record.Succeeded) {
				t.Fatalf("seed %d: all shards succeeded is %t, but the tick ended as %+v", seed, allSucceeded, e)
			}
		}
	}
}

func TestTriggerOfCurrentGenerationRunsAlthoughClockWasBehind(t *testing.T) {
	s := newScenario("", nil)
	s.fleet.Generation, s.fleet.GenerationStart = 2, origin.Add(time.Hour)
	s.applyTrigger(plan.Trigger{ID: "manual", Ticks: []record.Time{origin}})
	assertEqual(t, "the number of started jobs", len(s.decideAt(time.Hour+time.Second).Start), 1)
}

func TestRetryWaitsForRunWithAnotherShardCount(t *testing.T) {
	s := newScenario("0 * * * * *", func(c *config.Settings) { c.Shards, c.Overlap = 2, config.OverlapAllow })
	s.decideAt(time.Minute)
	s.endRuns(1)
	edited := *s.task.Settings
	edited.Shards = 1
	s.setSettings(&edited)
	s.decideAt(2 * time.Minute)
	step, _, err := plan.ApplyRetry(s.newRequest(), s.record, getTickRef(time.Minute), s.task.Settings)
	s.storeStep(must(step, err))
	assertEqual(t, "jobs started beside the unsharded run", len(s.decide().Start), 0)
	assertEqual(t, "jobs started after it", len(s.endRuns().Start), 1)
}
