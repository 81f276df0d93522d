package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// linkedPair is an upstream with a tick every second, and a dependant whose runs never end.
type linkedPair struct {
	fleet               plan.Fleet
	now                 record.Time
	upstreamTask        plan.Task
	dependantTask       plan.Task
	upstream, dependant *record.Record
	reports             []record.Entry // of the dependant
}

func newLinkedPair(t *testing.T, format int) *linkedPair {
	t.Helper()
	schedule, err := cronexpr.Parse("* * * * * *", cronexpr.Options{Location: time.UTC})
	if err != nil {
		t.Fatal(err)
	}
	p := &linkedPair{now: record.FromTime(time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)), upstream: &record.Record{}, dependant: &record.Record{}}
	p.fleet = plan.Fleet{
		Format: format, ReplicaID: "pod", Lease: time.Second, Generation: 1, MinHistoryCapacity: 20,
		LeaseExpiredAt: func(string) (record.Time, bool) { return 0, false },
	}
	newTask := func(name string, settings config.Settings, graph plan.Graph) plan.Task {
		settings.Enabled, settings.Shards, settings.Overlap, settings.Misfire = true, 1, config.OverlapSkip, config.MisfireOnce
		return plan.Task{
			Name: name, Settings: &settings, ScheduleVersions: plan.AppendScheduleVersion(nil, &settings, p.now), Graph: &graph,
			IsOwner: true, EligibleReplicas: func() []string { return []string{"pod"} },
		}
	}
	p.upstreamTask = newTask("download", config.Settings{Cron: "* * * * * *", Schedule: schedule, Fingerprint: 1}, plan.Graph{HasDependants: true})
	p.dependantTask = newTask("post", config.Settings{}, plan.Graph{Since: p.now, AllowsTick: func(time.Time) bool { return true }})
	p.decideUpstream()
	p.decideDependant()
	return p
}

func (p *linkedPair) decideUpstream() *plan.Step {
	step := plan.Decide(&p.fleet, &p.upstreamTask, p.upstream, p.now)
	if step.Record != nil {
		p.upstream = step.Record
	}
	return step
}

func (p *linkedPair) runUpstreamTicks(count int) {
	for range count {
		p.now = p.now.Add(time.Second)
		job := p.decideUpstream().Start[0]
		p.upstreamTask.Runs = []plan.Run{{Job: &job, Since: p.now, Result: &plan.RunResult{Outcome: record.Succeeded, Started: p.now, Ended: p.now}}}
		p.decideUpstream()
		p.upstreamTask.Runs = nil
	}
}

func (p *linkedPair) decideDependant() {
	p.dependantTask.Graph.Upstreams = []plan.Upstream{{Name: "download", Record: p.upstream}}
	step := plan.Decide(&p.fleet, &p.dependantTask, p.dependant, p.now)
	if step.Record != nil {
		p.dependant, p.reports = step.Record, append(p.reports, step.Reports...)
	}
	for i := range step.Start {
		p.dependantTask.Runs = append(p.dependantTask.Runs, plan.Run{Job: &step.Start[i], Since: p.now})
	}
}

// assertAccounted checks the dependant's jobs, and that its only outcome is a missed one that covers the other ticks.
func (p *linkedPair) assertAccounted(t *testing.T, expectedJobCount, expectedMissedCount int, expectedReason string) {
	t.Helper()
	if len(p.dependant.Jobs) != expectedJobCount || len(p.reports) != 1 {
		t.Fatalf("actual %d jobs and the outcomes %+v, expected %d jobs and one outcome", len(p.dependant.Jobs), p.reports, expectedJobCount)
	}
	e := p.reports[0]
	missedCount := int(max(e.Tick, e.LastTick).Sub(e.Tick-1)/time.Second) + 1
	if e.Outcome != record.Missed || missedCount < expectedMissedCount || !strings.Contains(e.Reason, expectedReason) {
		t.Errorf("actual %+v, expected %d missed ticks with the reason %q", e, expectedMissedCount, expectedReason)
	}
	if slices.ContainsFunc(p.dependant.Jobs, func(j record.Job) bool { return e.Tick <= j.Tick && j.Tick <= max(e.Tick, e.LastTick) }) {
		t.Errorf("the missed entry %+v includes a released tick", e)
	}
}

func TestReleasedTicksBeyondLimitAreMissed(t *testing.T) {
	p := newLinkedPair(t, record.Format2)
	for range plan.MaxJobs / 100 {
		p.runUpstreamTicks(100)
		p.decideDependant()
	}
	p.runUpstreamTicks(1)
	p.decideDependant()
	p.assertAccounted(t, plan.MaxJobs, 1, "limit of 1,000 ticks")
}

func TestOutcomesThatLeftLogUnreadAreMissed(t *testing.T) {
	p := newLinkedPair(t, record.Format2)
	p.runUpstreamTicks(230)
	p.decideDependant()
	p.assertAccounted(t, 200, 30, `outcome of upstream "download" is no longer stored`)
}

func TestTicksOfFormat1AreMissedExceptForLatest(t *testing.T) {
	p := newLinkedPair(t, record.Format1)
	p.runUpstreamTicks(5)
	p.decideDependant()
	p.fleet.Format = record.Format2
	p.decideUpstream()
	p.decideDependant()
	p.assertAccounted(t, 1, 4, "no longer stored")
}

func TestBroadcastDependantSkipsNoReleasedTick(t *testing.T) {
	p := newLinkedPair(t, record.Format2)
	p.dependantTask.Settings.Broadcast = true
	p.dependantTask.EligibleReplicas = func() []string { return []string{"pod", "peer"} }
	p.runUpstreamTicks(2)
	p.decideDependant()
	// The owner finishes its part of the first tick before the peer has read the record.
	p.dependantTask.Runs[0].Result = &plan.RunResult{Outcome: record.Succeeded, Started: p.now, Ended: p.now}
	p.decideDependant()
	p.fleet.ReplicaID, p.dependantTask.IsOwner, p.dependantTask.Runs = "peer", false, nil
	for range 2 {
		p.decideDependant()
		p.now = p.now.Add(time.Second)
	}
	for _, e := range p.reports {
		if e.Outcome != record.Succeeded {
			t.Errorf("actual outcome %c (%s), expected the released tick to wait", e.Outcome, e.Reason)
		}
	}
}
