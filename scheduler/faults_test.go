package scheduler_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

func TestNextOwnerRunsTickDueDuringFailover(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("report", succeedImmediately)
		f.startReplicas(3, `jobs.report: "3 0 0 * * ?"`)
		f.advanceTo(2*sec + halfSecond)
		crashed := f.getOwner("report")
		f.disconnectReplicas(crashed)
		f.advanceTo(6 * sec)
		run := f.requireCallCount("report", 1)[0]
		assertEqual(f, "Scheduled", run.tick, 3*sec)
		assertBetween(f, "the start time", run.started, 3*sec, 4*sec)
		assertEqual(f, "it ran on the crashed replica", run.host == crashed.host, false)
	})
}

func TestTicksOfCrashedReplicaRunLate(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		names := f.registerManyTasks(30)
		replicas := f.startReplicas(3, `jobs.many: "* * * * * *"`)
		f.advanceTo(2*sec - ms)
		f.disconnectReplicas(replicas[0])
		f.advanceTo(5*sec + halfSecond)
		for _, name := range names {
			f.assertTicks(name, listMultiples(sec, 5*sec)...)
		}
		for _, c := range f.getCalls("") {
			assertBetween(f, "the lateness of "+c.ID, c.started-c.tick, 0, sec+halfSecond)
		}
	})
}

func TestDisconnectedReplicaCancelsRunBeforeNextRunStarts(t *testing.T) {
	type grace struct {
		settings string
		inCode   []registry.Option
		expected time.Duration
	}
	runFleetTestCases(t, map[string]grace{
		"at least 3 s":           {settings: `cron: "1,3 0 0 * * ?"`, expected: 3 * sec},
		"half the gap":           {settings: `cron: "1,11 0 0 * * ?"`, expected: 5 * sec},
		"as the document says":   {settings: `cron: "1,3 0 0 * * ?", grace: 1s`, expected: sec},
		"as the code's defaults": {settings: `cron: "1,3 0 0 * * ?"`, inCode: []registry.Option{registry.Setting("grace", "4s")}, expected: 4 * sec},
	}, func(f *fleet, g grace) {
		f.registerTask("settle", newSleepingTask(time.Hour), g.inCode...)
		f.startReplicas(2, "jobs.settle: {"+g.settings+"}")
		f.advanceTo(2 * sec)
		f.disconnectReplicas(f.getOwner("settle"))
		f.advanceTo(12 * sec)

		calls := f.requireCallCount("settle", 2)
		assertErrorIs(f, "the cause", calls[0].cause, scheduler.ErrLostContact)
		assertBetween(f, "the cancellation time", calls[0].ended, 2*sec+g.expected-250*ms, 2*sec+g.expected)
		assertBetween(f, "the start time of the next run", calls[1].started, calls[0].ended, max(calls[1].tick, 2*sec+g.expected+sec+halfSecond))
		assertEqual(f, "Fence increases", calls[1].Fence > calls[0].Fence, true)
		f.requireHistory("settle", "1s interrupted")
	})
}

func TestDefaultGraceOfDailyTaskIsFiveMinutes(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", newSleepingTask(time.Hour))
		f.startReplicas(1, `jobs.settle: "1 0 0 * * ?"`, withLease(20*sec))
		f.advanceTo(2 * sec)
		f.disconnectReplicas(f.anyReplica())
		f.advanceTo(6 * time.Minute)
		assertBetween(f, "the cancellation time", f.requireCallCount("settle", 1)[0].ended, 5*time.Minute, 5*time.Minute+2*sec)
	})
}

func TestLateResultDoesNotReleaseClaimOfNextRun(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", f.newUncancellableTask(7*sec))
		f.startReplicas(2, `jobs.settle: {cron: "1,5,10 0 0 * * ?", grace: 1s}`)
		f.advanceTo(2 * sec)
		cut := f.getOwner("settle")
		cut.link.Disconnect()
		f.advanceTo(6 * sec)
		cut.link.Reconnect()
		f.advanceTo(9 * sec)
		f.assertState("settle", scheduler.Running)
		f.advanceTo(13 * sec)
		f.assertStarts("settle", "1s 5s")
		f.requireHistory("settle", "1s interrupted, 1s cancelled, 5s succeeded, 10s skipped")
	})
}

func TestRunSurvivesOutageShorterThanGrace(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", newSleepingTask(8*sec))
		f.startReplicas(2, `jobs.settle: {cron: "1 0 0 * * ?", recover: true}`)
		f.advanceTo(2 * sec)
		cut := f.getOwner("settle")
		cut.link.Disconnect()
		f.advanceTo(6 * sec)
		cut.link.Reconnect()
		f.advanceTo(10 * sec)
		f.requireCallCount("settle", 1)
		f.requireHistory("settle", "1s succeeded")
	})
}

func TestRecoverRerunsInterruptedTickOnAnotherReplica(t *testing.T) {
	type interruption struct {
		interrupt func(*fleet, *replica)
		outcome   string
	}
	interruptions := map[string]interruption{
		"a deploy": {func(f *fleet, r *replica) { f.stopReplicas(r) }, "cancelled"},
		"a crash":  {func(f *fleet, r *replica) { f.disconnectReplicas(r) }, "interrupted"},
		"a deploy of all, an hour long": {func(f *fleet, _ *replica) {
			f.beginStop(f.liveReplicas()...)
			time.Sleep(time.Hour)
			f.addReplica()
		}, "cancelled"},
		"a crash of all, a day long": {func(f *fleet, _ *replica) {
			f.crashReplicas(f.liveReplicas()...)
			time.Sleep(day)
			f.addReplica()
		}, "interrupted"},
	}
	runTestCases(t, interruptions, func(t *testing.T, in interruption) {
		runFleetTestCases(t, map[string]bool{"with recover": true, "without": false}, func(f *fleet, recovers bool) {
			f.registerTask("settle", newSleepingTask(40*time.Minute), registry.Setting("recover", fmt.Sprint(recovers)))
			f.startReplicas(2, `jobs.settle: "0 1 0 4 1 ?"`, withLease(8*time.Minute))
			f.advanceTo(20 * time.Minute)
			in.interrupt(f, f.getOwner("settle"))
			time.Sleep(time.Hour)
			if !recovers {
				f.requireCallCount("settle", 1)
				f.requireHistory("settle", "1m0s "+in.outcome)
				return
			}
			calls := f.requireCallCount("settle", 2)
			assertEqual(f, "ID", calls[1].ID, calls[0].ID)
			assertEqual(f, "Attempt", calls[1].Attempt, 2)
			assertEqual(f, "Fence increases", calls[1].Fence > calls[0].Fence, true)
			assertEqual(f, "it ran elsewhere", calls[1].host != calls[0].host, true)
			assertEqual(f, "concurrent runs", computePeakConcurrency(calls), 1)
			assertEqual(f, "Again", f.requireHistory("settle", "1m0s "+in.outcome+", 1m0s succeeded")[0].Again, true)
		})
	})
}

func TestRecoverAndGraceEditsApplyToNextRun(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", onFirstAttempt(newSleepingTask(time.Hour)))
		f.startReplicas(2, `jobs.settle: "1 0 0 * * ?"`)
		f.publishConfig(`jobs.settle: {cron: "1 0 0 * * ?", recover: true, grace: 1s}`)
		f.advanceTo(2 * sec)
		f.disconnectReplicas(f.getOwner("settle"))
		f.advanceTo(4*sec + halfSecond)
		f.requireHistory("settle", "1s interrupted, 1s succeeded")
	})
}

func TestCancelSurvivesCrashOfHolder(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", newSleepingTask(time.Hour))
		f.startReplicas(2, `jobs.settle: {cron: "1 0 0 * * ?", recover: true, grace: 1s}`)
		f.advanceTo(2 * sec)
		f.disconnectReplicas(f.getOwner("settle"))
		assertEqual(f, "runs cancelled", must(f.anyReplica().Cancel(f.Context(), "settle")), 1)
		f.advanceTo(6 * sec)
		f.requireCallCount("settle", 1)
		f.requireHistory("settle", "1s interrupted")
	})
}

func TestRecoverStopsAfterThreeCrashes(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", newSleepingTask(time.Hour))
		f.startReplicas(1, `jobs.settle: {cron: "1 0 0 * * ?", recover: true, grace: 1s}`)
		f.advanceTo(2 * sec)
		for range 5 {
			f.crashReplicas(f.anyReplica())
			f.addReplica()
			time.Sleep(3 * sec)
		}
		f.requireCallCount("settle", 4)
		assertEqual(f, "Again of the last", f.requireHistory("settle", strings.Repeat("1s interrupted, ", 3)+"1s interrupted")[3].Again, false)
	})
}

func TestRecoverIgnoresCancelledAndFailedRuns(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("cancelled", newSleepingTask(time.Hour))
		f.registerTask("failed", failImmediately)
		f.startWithLongLease(2, "jobs: {cancelled: '1 0 0 * * ?', failed: '1 0 0 * * ?'}\nfleetcron.defaults.recover: true")
		f.advanceTo(2 * sec)
		must(f.anyReplica().Cancel(f.Context(), "cancelled"))
		f.advanceTo(time.Minute)
		f.requireCallCount("", 2)
	})
}

func TestFleetRecoversFromRedisFaultsWithoutRepeatingTicks(t *testing.T) {
	disconnectAll := func(f *fleet, during func()) {
		for _, r := range f.liveReplicas() {
			r.link.Disconnect()
			defer r.link.Reconnect()
		}
		during()
		time.Sleep(3 * sec)
	}
	faults := map[string]func(*fleet){
		"Redis is unreachable": func(f *fleet) { disconnectAll(f, func() {}) },
		"Redis restarts empty": func(f *fleet) { disconnectAll(f, f.redis.FlushAll) },
		"Redis is flushed":     func(f *fleet) { f.redis.FlushAll() },
	}
	for key := range strings.FieldsSeq("meta members seen replicas catalogs records snapshots") {
		faults["Redis evicts "+key] = func(f *fleet) { assertEqual(f, "the key existed", f.redis.Del("fleetcron:{orders}:"+key), true) }
	}
	runFleetTestCases(t, faults, func(f *fleet, fault func(*fleet)) {
		names := f.registerManyTasks(10)
		f.registerTask("settle", newSleepingTask(5*sec))
		f.startReplicas(3, `jobs: {many: "* * * * * *", settle: {cron: "1,4 0 0 * * ?", grace: 10s}}`)
		f.advanceTo(2*sec + halfSecond)
		fault(f)
		f.advanceTo(8*sec + halfSecond)
		for _, name := range names {
			f.assertTicks(name, listMultiples(sec, 8*sec)...)
		}
		f.assertStarts("settle", "1s")
		f.requireHistory("settle", "1s succeeded, 4s skipped")
		assertEqual(f, "the instance count", len(f.listInstances(f.anyReplica())), 3)
		assertEqual(f, "Health", fmt.Sprint(f.anyReplica().Health().Problems), "[]")
	})
}

func TestOutageStartAndEndAreLogged(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerManyTasks(50)
		r := f.startReplicas(1, `jobs.many: "* * * * * *"`)[0]
		f.advanceTo(sec + halfSecond)
		before := len(f.log.String())
		r.link.Disconnect()
		f.advanceTo(30 * sec)
		r.link.Reconnect()
		f.advanceTo(32 * sec)
		log := f.log.String()[before:]
		assertContains(f, "the log", log, "redis at embedded", "again")
		assertBetween(f, "lines logged", strings.Count(log, "\n"), 2, 10)
	})
}

func TestReplicaWithClockOffsetUsesRedisClock(t *testing.T) {
	offsets := map[string]time.Duration{"2 s behind": 2 * sec, "2 s ahead": -2 * sec, "an hour behind": time.Hour}
	runFleetTestCases(t, offsets, func(f *fleet, redisAhead time.Duration) {
		f.advanceTo(-time.Minute)
		f.skewRedisClock(redisAhead)
		f.registerTask("poll", succeedImmediately)
		f.startReplicas(2, `jobs.poll: "*/5 * * * * *"`)
		f.advanceTo(10*sec + halfSecond)
		for _, c := range f.requireCallCount("poll", 2) {
			assertBetween(f, "the lateness by Redis's clock", c.started+redisAhead-c.tick, 0, 100*ms)
		}
		assertContains(f, "Health", f.anyReplica().Health().Problems, "clock")
		assertBetween(f, "ClockOffset", f.listInstances(f.anyReplica())[0].ClockOffset+redisAhead, -100*ms, 100*ms)
	})
}

func TestClockJumpCausesNoBurstRepeatOrStall(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.advanceTo(-time.Minute)
		skew := f.skewRedisClock(0)
		f.registerTask("poll", succeedImmediately)
		f.startReplicas(2, `jobs.poll: "*/5 * * * * *"`)
		f.advanceTo(6 * sec)
		skew(time.Hour)
		f.advanceTo(12 * sec)
		assertBetween(f, "calls by then", len(f.getCalls("poll")), 2, 5)
		skew(0)
		f.advanceTo(21 * sec)
		calls := f.getCalls("poll")
		assertEqual(f, "distinct ticks", len(countBy(calls, func(c taskCall) string { return c.ID })), len(calls))
		assertEqual(f, "the last two", formatStarts(calls[len(calls)-2:]), "15s 20s")
	})
}

func TestGraceAfterRestartOfLoneReplicaOnlyDelaysTick(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("settle", newSleepingTask(10*time.Minute))
		f.startReplicas(1, `jobs.settle: "1 0 * * * ?"`, withLease(20*sec))
		f.advanceTo(2 * sec)
		f.crashReplicas(f.anyReplica())
		f.advanceTo(59 * time.Minute)
		f.addReplica()
		f.advanceTo(65 * time.Minute)
		second := f.requireCallCount("settle", 2)[1]
		assertEqual(f, "tick", second.Scheduled.Sub(f.origin), time.Hour+sec)
		assertBetween(f, "start time", second.started, 64*time.Minute, 64*time.Minute+21*sec)
	})
}
