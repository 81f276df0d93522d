package client_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/client"
)

func TestGraphReadsLatestOutcomesInOneCallAndFindsOlderOnes(t *testing.T) {
	const dependantCount = 30
	var document strings.Builder
	document.WriteString("jobs.download: '-'\n")
	for i := range dependantCount {
		fmt.Fprintf(&document, "tenants.t%d.depends-on: download\n", i)
	}
	f := newFleet(t, document.String())
	f.startReplica(taskFuncs{"download": succeed, "bill": succeed})
	var callCount atomic.Int64
	counted := f.newHookedClient(func(_ redis.Cmder, send func() error) error {
		callCount.Add(1)
		return send()
	})
	hasSucceeded := func(tick client.TickRef) bool {
		nodes := must(counted.Graph(f.Context(), "download", tick)).Nodes
		return len(nodes) == 1+dependantCount && !slices.ContainsFunc(nodes, func(node client.GraphNode) bool { return node.Outcome != client.Succeeded })
	}

	var ticks []client.TickRef
	for day := range 3 {
		tick := client.TickRef{Scheduled: time.Date(2020, time.January, 1+day, 0, 0, 0, 0, time.UTC), Trigger: fmt.Sprint("day-", day)}
		f.runTrigger("download", client.Trigger{ID: tick.Trigger, Scheduled: tick.Scheduled})
		f.waitUntil("every task has succeeded for "+tick.Trigger, func() bool { return hasSucceeded(tick) })
		ticks = append(ticks, tick)
	}
	assertEqual(f, "the oldest tick has succeeded in every task", hasSucceeded(ticks[0]), true)
	assertEqual(f, "an unknown trigger has succeeded", hasSucceeded(client.TickRef{Scheduled: ticks[2].Scheduled, Trigger: "other"}), false)

	callCount.Store(0)
	assertEqual(f, "the latest tick has succeeded in every task", hasSucceeded(ticks[2]), true)
	if actual := callCount.Load(); actual >= dependantCount {
		t.Errorf("the graph took %d Redis calls, expected fewer than its %d dependants", actual, dependantCount)
	}
}
