package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

const hourlyExpression = "0 0 * * * *"

// restartWithNewSchedule makes s a replica that starts at offset, and that knows hourlyExpression only from a snapshot.
func restartWithNewSchedule(s *scenario, offset time.Duration) {
	settings := *s.task.Settings
	settings.Schedule, settings.Fingerprint = parseSchedule("0 45 * * * *"), 45
	s.now, s.task.ScheduleVersions = origin.Add(offset), nil
	s.setSettings(&settings)
	s.fleet.FindFormerSchedule = func(fingerprint uint64) cronexpr.Schedule {
		if fingerprint != plan.HashName(hourlyExpression) {
			return nil
		}
		return parseSchedule(hourlyExpression)
	}
}

func assertTickRange(t *testing.T, e record.Entry, outcome record.Outcome, firstHour, lastHour int) {
	t.Helper()
	assertEqual(t, "outcome", e.Outcome, outcome)
	assertEqual(t, "first tick", e.Tick.Sub(origin), time.Duration(firstHour)*time.Hour)
	assertEqual(t, "last tick", e.LastTick.Sub(origin), time.Duration(lastHour)*time.Hour)
	assertEqual(t, "tick count", e.TickCount, lastHour-firstHour+1)
}

func TestCountsMissedTicksOfFormerSchedule(t *testing.T) {
	s := newScenario(hourlyExpression, nil)
	restartWithNewSchedule(s, 330*time.Minute)
	assertEqual(t, "started jobs", len(s.decide().Start), 0)
	assertTickRange(t, s.getLastReport(), record.Missed, 1, 5)
	assertEqual(t, "missed ticks today", s.record.Today.Count(record.Missed), 5)
	assertEqual(t, "next tick", s.record.NextTick.Sub(origin), 345*time.Minute)
}

func TestSkipsPausedTicksOfFormerSchedule(t *testing.T) {
	s := newScenario(hourlyExpression, nil)
	s.storeStep(plan.ApplyPause(s.newRequest(), s.record, "ops", ""))
	s.now = origin.Add(150 * time.Minute)
	s.storeStep(plan.ApplyResume(s.newRequest(), s.record))
	restartWithNewSchedule(s, 330*time.Minute)
	if s.decide(); len(s.reports) != 2 {
		t.Fatalf("entries are %+v, expected 2", s.reports)
	}
	assertTickRange(t, s.reports[0], record.Skipped, 1, 2)
	assertTickRange(t, s.reports[1], record.Missed, 3, 5)
}

func TestCountsTicksFromBeforeThisReplicaReceivedTheSchedule(t *testing.T) {
	s := newScenario(hourlyExpression, nil) // the record as the previous owner left it
	hourly := s.task.Settings
	s.task.ScheduleVersions = nil
	s.setSettings(&config.Settings{})
	s.now = origin.Add(210 * time.Minute)
	s.setSettings(hourly)
	s.decide()
	assertTickRange(t, s.getLastReport(), record.Missed, 1, 3)
}

func TestCountOfUnknownScheduleIsLowerBound(t *testing.T) {
	for name, prepare := range map[string]func(*scenario){
		"no snapshot has it":         func(s *scenario) { s.record.ScheduleFingerprint = 7 },
		"the record may be outdated": func(s *scenario) { s.fleet.Generation, s.fleet.HasLostData = 2, true },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(hourlyExpression, nil)
			restartWithNewSchedule(s, 330*time.Minute)
			prepare(s)
			s.decide()
			if e := s.getLastReport(); e.Outcome != record.Missed || e.TickCount != 1 || e.LastTick != s.now || !strings.Contains(e.Reason, "lower bound") {
				t.Errorf("entry is %+v, expected a missed range until now whose count is a lower bound", e)
			}
		})
	}
}
