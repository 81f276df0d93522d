package sim

import (
	"slices"
	"strings"
	"time"
)

// This file edits schedules while no replica is up, and checks the entries for the ticks of the former schedules.

// downtimeSeedInterval selects the seeds that use this scenario.
const downtimeSeedInterval = 23

func (sim *simulation) newDowntimeScenario(s scenario) scenario {
	s.name, s.maxOtherKinds, s.steps = "downtime", 2, []func(){sim.editDuringDowntime, sim.editDuringDowntime}
	return s
}

// editDuringDowntime crashes every replica, edits every schedule, and starts new replicas later.
func (sim *simulation) editDuringDowntime() {
	replicas, restartAt := sim.filterReplicas((*replica).isAlive), sim.pickLaterInstant(9*time.Second)
	if len(replicas) == 0 {
		return
	}
	for _, r := range replicas {
		sim.crashReplica(r)
		sim.scheduleStep(restartAt+randomDuration(sim.rng, 0, sim.lease), sim.addReplica)
	}
	for _, task := range sim.tasks {
		s := *sim.document[task]
		editSchedule(&s, sim.rng, sim.epoch)
		sim.reviseSpec(&s)
	}
	sim.publishDocument()
}

// checkFormerTicks checks the count and the range of an entry for the ticks of a former schedule.
func (tc *taskChecker) checkFormerTicks(e event) {
	if !strings.HasPrefix(e.Reason, "the schedule changed") {
		return
	}
	if strings.Contains(e.Reason, "lower bound") {
		tc.assert("former-schedule", !tc.wasEverySnapshotSaved(e.at), tc.task, e.at, func() string {
			return tc.formatResult(&e.Result) + " has no exact count, although a config snapshot had its schedule"
		})
		return
	}
	last := e.Scheduled
	if e.Count > 1 {
		last = e.Through
	}
	isExact := slices.ContainsFunc(tc.specs[tc.task], func(s *taskSpec) bool {
		tickCount := 0
		for tick := e.Scheduled; !tick.After(last); tick = tick.Add(time.Second) {
			if s.hasTick(tick) {
				tickCount++
			}
		}
		// The reporter may have started, and so replaced the schedule, at any time in its Start.
		for tick := last.Add(time.Second); tc.sinceEpoch(tick) < e.reporter.lifetime.from-normalDelay && len(tc.clockPeriods) == 1; tick = tick.Add(time.Second) {
			if s.hasTick(tick) {
				return false
			}
		}
		return s.hasTick(e.Scheduled) && s.hasTick(last) && tickCount == e.Count
	})
	tc.assert("former-schedule", isExact, tc.task, e.at, func() string { return tc.formatResult(&e.Result) + " has the wrong count or range for every schedule" })
}

// wasEverySnapshotSaved reports whether, up to until, each replica had one schedule for the task throughout its
// lifetime, and no fault could keep that schedule from the config snapshots.
func (tc *taskChecker) wasEverySnapshotSaved(until instant) bool {
	elapsed := span{0, until}
	if tc.lostData(elapsed) || tc.clockJumped(elapsed) || tc.disruptions.overlaps(elapsed) {
		return false
	}
	return !slices.ContainsFunc(tc.replicas, func(r *replica) bool {
		return slices.ContainsFunc(r.deliveries, func(d delivery) bool {
			if d.at > min(until, r.lifetime.until) {
				return false
			}
			return d.document == nil || d.document[tc.task].invalidSetting != "" || d.document[tc.task].schedule != r.deliveries[0].document[tc.task].schedule
		})
	})
}
