package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
)

func TestClockRollbackKeepsOrderOfOutcomesAndLastSuccess(t *testing.T) {
	p := newLinkedPair(t, record.Format2)
	future := p.now.Add(time.Hour)
	newBlockedTick := func(upstream string, since record.Time) record.PendingTick {
		return record.PendingTick{TickRange: record.TickRange{TickRef: record.TickRef{Tick: 1, TriggerID: upstream}}, Since: since, BlockedBy: upstream, IsRecorded: true}
	}
	p.dependant.LastSuccess = future
	p.dependant.UnsuccessfulTicks = []record.TickState{{TickRef: record.TickRef{Tick: 1}, Outcome: record.Failed, Ended: future.Add(-time.Minute)}}
	p.dependant.Graph.Dependencies.PendingTicks = []record.PendingTick{newBlockedTick("before", future.Add(-time.Minute)), newBlockedTick("after", future.Add(time.Minute))}
	p.upstream = &record.Record{} // an upstream that has not been read leaves BlockedBy as it is
	p.decideDependant()

	if actual := p.dependant.ListBlockingUpstreams(); !slices.Equal(actual, []string{"after"}) {
		t.Errorf("blocking upstreams are %q, expected only the one that blocked a tick after the last success", actual)
	}
	assertEqual(t, "last success", p.dependant.LastSuccess, p.now)
	assertEqual(t, "end of the earlier failure", p.dependant.UnsuccessfulTicks[0].Ended, p.now.Add(-time.Minute))
}
