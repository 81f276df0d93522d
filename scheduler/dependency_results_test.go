package scheduler_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// newResultsReader returns a function that sends the results of upstream to received.
func newResultsReader(upstream string, received chan string) registry.Func {
	return func(_ context.Context, run registry.Run) error {
		received <- fmt.Sprintf("%s", run.DependencyResults(upstream))
		return nil
	}
}

func TestDependantsGetResultsOfEveryShardAfterRetry(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		received := make(chan string, 10)
		f.registerTask("reconcile", func(ctx context.Context, run registry.Run) error {
			f.requireNoError(run.SetResult(10*run.Shard + run.Attempt))
			return failShardOnce(ctx, run)
		})
		f.registerTask("post", newResultsReader("reconcile", received))
		f.registerTask("report", newResultsReader("reconcile", received))
		f.startWithLongLease(3, `
jobs.reconcile: {cron: "0 1 * * * *", shards: 4}
jobs.post: {depends-on: reconcile}
jobs.report: {cron: "30 1 * * * *", depends-on: reconcile}`)
		f.advanceTo(70 * sec)
		must(f.anyReplica().Retry(f.Context(), "reconcile", scheduler.TickRef{Scheduled: f.timeAt(60 * sec)}))
		f.advanceTo(100 * sec)
		assertEqual(f, "results in post", <-received, "[1 11 22 31]")
		assertEqual(f, "results in report", <-received, "[1 11 22 31]")
	})
}

func TestDependantFailsInsteadOfContinuingWithoutResults(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		received := make(chan string, 10)
		f.registerTask("reconcile", func(_ context.Context, run registry.Run) error { return run.SetResult(1) })
		f.registerTask("post", newResultsReader("reconcile", received))
		f.registerTask("misspelt", newResultsReader("reconcil", received))
		f.startWithLongLease(1, `{jobs.reconcile: "1 0 * * * *", jobs.post.depends-on: reconcile, jobs.misspelt.depends-on: reconcile}`)
		f.advanceTo(2 * sec)
		f.triggerTask("post", scheduler.Trigger{})
		f.triggerTask("post", scheduler.Trigger{Scheduled: f.timeAt(0)}) // before the upstream's first tick
		f.advanceTo(3 * sec)
		assertContains(f, "error", f.requireHistory("misspelt", "1s failed")[0].Error, `DependencyResults("reconcil")`, "not in the task's depends-on")
		assertContains(f, "error", f.requireHistory("post", "0s failed, 1s succeeded, 2s succeeded")[0].Error, `DependencyResults("reconcile")`)
		assertEqual(f, "calls that continued", len(received), 2)
	})
}

func TestRecorderSuppliesDependencyResults(t *testing.T) {
	var run registry.Run
	registry.NewRecorder(&run).SetDependencyResults("reconcile", json.RawMessage("1"), json.RawMessage("2"))
	assertEqual(t, "results", fmt.Sprintf("%s", run.DependencyResults("reconcile")), "[1 2]")
}

// addFormat1Member keeps the fleet in format 1 until the returned function is called. It must precede the replicas.
func (f *fleet) addFormat1Member() (leaveFleet func()) {
	f.advanceTo(98 * ms)
	session := lock.Open(f.redis.NewLink().Client(), lock.Config{App: "orders", ID: "first-version", Lease: ms})
	f.Cleanup(session.Close)
	must(session.SendHeartbeat(f.Context(), func() lock.HeartbeatRequest { return lock.HeartbeatRequest{} }))
	// A member of the first version has no format. Its lease lasts an hour, so that it needs no heartbeats.
	f.redis.HSet("fleetcron:{orders}:members", "first-version", `{"expiry":3600000,"request":1,"role":"","wants":""}`)
	return func() { must(session.LeaveFleet(f.Context(), record.ClaimedPrefix)) }
}

func TestSetResultInFormat1SucceedsAndStoresNothing(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("reconcile", func(_ context.Context, run registry.Run) error { return run.SetResult(run.Scheduled.Second()) })
		leaveFleet := f.addFormat1Member()
		f.startReplicas(1, `jobs.reconcile: "2,4 0 * * * *"`)
		f.advanceTo(3 * sec)
		leaveFleet()
		f.advanceTo(5 * sec)
		results := mapSlice(f.requireHistory("reconcile", "2s succeeded, 4s succeeded"), func(r scheduler.Result) *json.RawMessage { return r.Value })
		assertEqual(f, "results", string(must(json.Marshal(results))), "[null,4]")
	})
}

func TestDependantFailsForUpstreamTickOfFormat1(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		received := make(chan string, 10)
		f.registerTask("reconcile", func(_ context.Context, run registry.Run) error { return run.SetResult(run.Scheduled.Second()) })
		f.registerTask("post", newResultsReader("reconcile", received))
		leaveFleet := f.addFormat1Member()
		f.startReplicas(1, `{jobs.reconcile: "2,4 0 * * * *", jobs.post.depends-on: reconcile}`)
		f.advanceTo(3 * sec)
		leaveFleet()
		f.advanceTo(5 * sec)
		assertContains(f, "error", f.requireHistory("post", "2s failed, 4s succeeded")[0].Error, "format 1")
		assertEqual(f, "results", <-received, "[4]")
	})
}

func TestTimeoutEndsWaitForDependencyResults(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("reconcile", succeedImmediately)
		f.registerTask("post", func(_ context.Context, run registry.Run) error {
			time.Sleep(sec)
			run.DependencyResults("reconcile")
			return nil
		})
		replica := f.startWithLongLease(1, `{jobs.reconcile: "1 0 * * * *", jobs.post: {depends-on: reconcile, timeout: 3s}}`)[0]
		f.advanceTo(sec + halfSecond)
		replica.link.Disconnect()
		f.advanceTo(10 * sec)
		replica.link.Reconnect()
		f.advanceTo(time.Hour)
		entry := f.requireHistory("post", "1s timed-out")[0]
		assertEqual(f, "duration", entry.Duration, 3*sec)
		assertContains(f, "error", entry.Error, `DependencyResults("reconcile")`)
	})
}
