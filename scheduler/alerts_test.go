package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// recordingNotifier keeps the alerts that it has accepted.
type recordingNotifier struct {
	mu        sync.Mutex
	intercept func(context.Context, []alert.Alert) error // nil to accept all
	alerts    []alert.Alert
	callCount int
}

func (n *recordingNotifier) Notify(ctx context.Context, alerts []alert.Alert) error {
	n.mu.Lock()
	intercept := n.intercept
	n.callCount++
	n.mu.Unlock()
	if intercept != nil {
		if err := intercept(ctx, alerts); err != nil {
			return err
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.alerts = append(n.alerts, alerts...)
	return nil
}

func (n *recordingNotifier) setIntercept(intercept func(context.Context, []alert.Alert) error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.intercept = intercept
}

func rejectAlerts(context.Context, []alert.Alert) error { return errors.New("status 502") }

func (n *recordingNotifier) listAlerts() []alert.Alert {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.alerts)
}

// formatAlerts returns the accepted alerts as "STATUS KIND TASK", joined by commas.
func (n *recordingNotifier) formatAlerts() string {
	return strings.Join(mapSlice(n.listAlerts(), func(a alert.Alert) string {
		return strings.TrimSpace(fmt.Sprint(a.Status, " ", a.Kind, " ", a.Task))
	}), ", ")
}

func newDefaultNotifier() (*recordingNotifier, configOption) {
	notifier := &recordingNotifier{}
	return notifier, func(c *scheduler.Config) {
		c.Notifiers, c.AdminURL = map[string]scheduler.Notifier{"default": notifier}, "https://ops.example.com/cron/"
	}
}

// newSwitchedTask returns a function that fails while the returned flag is set, which it is at first.
func newSwitchedTask() (registry.Func, *atomic.Bool) {
	var isFailing atomic.Bool
	isFailing.Store(true)
	return func(context.Context, registry.Run) error {
		if isFailing.Load() {
			return errTaskFailed
		}
		return nil
	}, &isFailing
}

// formatFiringAlerts returns what a client outside the fleet sees, as "KIND TASK" joined by commas.
func (f *fleet) formatFiringAlerts() string {
	report := must(client.New(f.redis.NewLink().Client(), "orders").Alerts(f.Context()))
	return strings.Join(mapSlice(report.Alerts, func(a client.FiringAlert) string { return strings.TrimSpace(fmt.Sprint(a.Kind, " ", a.Task)) }), ", ")
}

func TestSendsOneFiringAndOneResolvedAlertPerFleet(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		task, isFailing := newSwitchedTask()
		f.registerTask("settle", task)
		notifier, option := newDefaultNotifier()
		f.startReplicas(3, `jobs.settle: {cron: "*/10 * * * * *", shards: 4, retries: 1, timezone: Asia/Shanghai}`, withLease(5*sec), option)
		f.advanceTo(10*sec + halfSecond)
		assertEqual(f, "alerts while a retry is pending", f.formatFiringAlerts(), "")
		f.advanceTo(45 * sec)
		isFailing.Store(false)
		f.advanceTo(100 * sec)
		assertEqual(f, "alerts within a minute of the last failure", notifier.formatAlerts(), "firing failing settle")
		f.advanceTo(115 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing settle, resolved failing settle")
		assertEqual(f, "firing alerts", f.formatFiringAlerts(), "")

		firing, resolved := notifier.listAlerts()[0], notifier.listAlerts()[1]
		assertContains(f, "the firing alert", firing, "orders", "4 of 4 runs did not succeed", errTaskFailed.Error(),
			"08:00:10 +0800", "https://ops.example.com/cron/#/tasks/settle")
		assertEqual(f, "the IDs differ", firing.ID != resolved.ID, true)
		assertEqual(f, "the resolved alert has the same start", resolved.StartedAt.Equal(firing.StartedAt), true)
	})
}

func TestEvaluatesConditionsWithoutNotifier(t *testing.T) {
	type testCase struct {
		yaml       string
		fn         registry.Func
		quietUntil time.Duration
		firingAt   time.Duration
		expected   string
	}
	const minute, hour = time.Minute, time.Hour
	hang := newSleepingTask(100 * day)
	runFleetTestCases(t, map[string]testCase{
		"timeout":                     {`jobs.a: {cron: "@hourly", timeout: 1m}`, hang, hour + 59*sec, hour + 61*sec, "failing a"},
		"warn-after":                  {`jobs.a: {cron: "@daily", warn-after: 10m}`, hang, day + 9*minute, day + 11*minute, "long-running a"},
		"a run that costs a tick":     {`jobs.a: "@daily"`, hang, 2*day - sec, 2*day + sec, "long-running a"},
		"a short run that does":       {`jobs.a: "@every 1m"`, hang, 15 * minute, 17 * minute, "long-running a"},
		"a run that queues a tick":    {`jobs.a: {cron: "@hourly", overlap: queue}`, hang, 2*hour - sec, 2*hour + sec, "long-running a"},
		"runs that are all replaced":  {`jobs.a: {cron: "@hourly", overlap: replace}`, hang, 4*hour - sec, 4*hour + sec, "failing a"},
		"a hung broadcast":            {`jobs.a: {cron: "@hourly", broadcast: true}`, hang, 2*hour - sec, 2*hour + sec, "long-running a"},
		"a hung @delay":               {`jobs.a: "@delay 30s"`, hang, 14 * minute, 16 * minute, "long-running a"},
		"deadline of a hung run":      {`jobs.a: {cron: "@hourly", deadline: 5h}`, hang, 6*hour - sec, 6*hour + sec, "deadline-exceeded a"},
		"a hung dependant":            {`{jobs.b: "@hourly", jobs.a: {depends-on: b}}`, hang, 2*hour - sec, 2*hour + sec, "long-running a"},
		"deadline of a hung upstream": {`{jobs.a: "@daily", jobs.b: {depends-on: a, deadline: 5h}}`, hang, day + 5*hour - sec, day + 5*hour + sec, "deadline-exceeded b"},
		"blocked":                     {`{jobs.a: "@daily", jobs.b: {depends-on: a}}`, failImmediately, day - sec, day + sec, "failing a, blocked b"},
		"disabled":                    {`jobs.a: {cron: "@hourly", enabled: false, deadline: 1m}`, hang, 2 * hour, 3 * hour, ""},
		"deadlines that are met":      {`{jobs.a: {cron: "@hourly", deadline: 2m}, jobs.b: {depends-on: a, deadline: 2m}}`, newSleepingTask(minute), hour + 3*minute, 3*hour - sec, ""},
	}, func(f *fleet, c testCase) {
		f.registerTask("a", c.fn)
		if strings.Contains(c.yaml, "jobs.b") {
			f.registerTask("b", succeedImmediately)
		}
		f.startWithLongLease(1, c.yaml)
		f.advanceTo(c.quietUntil)
		assertEqual(f, "earlier alerts", f.formatFiringAlerts(), "")
		f.advanceTo(c.firingAt)
		assertEqual(f, "alerts", f.formatFiringAlerts(), c.expected)
	})
}

func TestDeadlineFiresForTickThatNeverStarted(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", succeedImmediately)
		r := f.startWithLongLease(1, `jobs.a: {cron: "@hourly", deadline: 10m}`)[0]
		f.requireNoError(r.Pause(f.Context(), "a", scheduler.Pause{}))
		f.advanceTo(71 * time.Minute)
		assertEqual(f, "alerts for a tick that a pause skipped", f.formatFiringAlerts(), "deadline-exceeded a")
		f.requireNoError(r.MarkSucceeded(f.Context(), "a", scheduler.TickRef{Scheduled: f.timeAt(time.Hour)}, "done manually"))
		assertEqual(f, "alerts after marking it", f.formatFiringAlerts(), "")
		f.stopReplicas(r)
		f.advanceTo(131 * time.Minute)
		assertEqual(f, "alerts of a stopped fleet", f.formatFiringAlerts(), "deadline-exceeded a, unassigned a")
	})
}

func TestDeadlineOutlastsRetainedFailures(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		f.startWithLongLease(1, `jobs.a: {cron: "@every 1m", deadline: 30m}`)
		f.advanceTo(31*time.Minute - sec)
		assertEqual(f, "earlier alerts", f.formatFiringAlerts(), "failing a")
		f.advanceTo(31*time.Minute + sec)
		assertEqual(f, "alerts", f.formatFiringAlerts(), "deadline-exceeded a, failing a")
	})
}

func TestReportsStalledRunsAndMissedTicks(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("stuck", f.newUncancellableTask(time.Hour))
		f.registerTask("late", succeedImmediately)
		first := f.startWithLongLease(1, `{jobs.stuck: {cron: "-", timeout: 1s}, jobs.late: {cron: "0 0 1 * * *", misfire: skip}}`)[0]
		f.stopReplicas(first)
		f.advanceTo(90 * time.Minute)
		f.addReplica()
		f.triggerTask("stuck", scheduler.Trigger{})
		f.advanceTo(f.elapsed() + time.Minute)
		assertContains(f, "alerts", f.formatFiringAlerts(), "stalled stuck", "missed late")
	})
}

func TestReportsConfigFaults(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", succeedImmediately)
		notifier, option := newDefaultNotifier()
		f.startReplicas(2, `jobs.a: "@daily"`, withLease(15*sec), option)
		advanceAndExpect := func(delay time.Duration, expected string) {
			f.Helper()
			f.advanceTo(f.elapsed() + delay)
			assertEqual(f, "alerts", f.formatFiringAlerts(), expected)
		}
		f.publishConfig(`jobs.a: "61 * * * *"`)
		advanceAndExpect(time.Minute, "config-rejected a")
		f.publishConfig(`jobs.a: [`)
		advanceAndExpect(time.Minute, "config-rejected, config-rejected a")
		f.publishConfig(`jobs.misspelled: "@daily"`)
		advanceAndExpect(2*time.Minute, "unconfigured a")
		f.publishConfig(`jobs.a: "@daily"`)
		f.source.publishError(errSourceDown)
		advanceAndExpect(2*time.Minute, "")
		advanceAndExpect(2*time.Minute, "source-unreadable")
		assertEqual(f, "notifications", notifier.formatAlerts(), "firing config-rejected a, firing config-rejected, resolved config-rejected a, "+
			"resolved config-rejected, firing unconfigured a, resolved unconfigured a, firing source-unreadable")
	})
}

func TestRoutesAlertsByNotifySetting(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		for _, name := range []string{"a", "both", "muted", "pay", "typo"} {
			f.registerTask(name, failImmediately, registry.Default("@every 1m"))
		}
		general, payments := &recordingNotifier{}, &recordingNotifier{}
		f.startWithLongLease(1, `{jobs.both.notify: [payments, default], jobs.muted.notify: none, jobs.pay.notify: payments, jobs.typo.notify: paymnets}`,
			func(c *scheduler.Config) {
				c.Notifiers = map[string]scheduler.Notifier{"default": general, "payments": payments}
			})
		f.advanceTo(3 * time.Minute)
		assertEqual(f, "default", general.formatAlerts(), "firing failing a, firing failing both, firing failing typo, firing config-rejected typo")
		assertEqual(f, "payments", payments.formatAlerts(), "firing failing both, firing failing pay")
		assertContains(f, "firing alerts", f.formatFiringAlerts(), "failing muted")
	})
}

func TestGroupsFailingChildren(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.tasks.MustAdd("bill", "shops.*", failImmediately)
		var yaml strings.Builder
		for i := range 150 {
			fmt.Fprintf(&yaml, "shops.s%03d: \"@every 1m\"\n", i)
		}
		notifier, option := newDefaultNotifier()
		r := f.startWithLongLease(1, yaml.String(), option)[0]
		must(r.Silence(f.Context(), "bill:s000", time.Hour))
		f.advanceTo(100 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing bill")
		assertContains(f, "the alert", notifier.listAlerts(), "150 [bill:s001 bill:s002 bill:s003]", "#/tasks/bill%3As001")
		assertEqual(f, "the parent's silence", must(r.Silence(f.Context(), "bill", time.Hour)).Task, "bill")
		assertEqual(f, "silenced", must(r.Alerts(f.Context())).Alerts[0].Silenced, true)
	})
}

func TestRetriesThroughReceiverOutageAndSenderCrash(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		notifier, option := newDefaultNotifier()
		var firstID atomic.Value
		notifier.setIntercept(func(ctx context.Context, alerts []alert.Alert) error {
			firstID.CompareAndSwap(nil, alerts[0].ID)
			return rejectAlerts(ctx, alerts)
		})
		sender := f.startReplicas(2, `jobs.a: "@every 10s"`, withLease(4*sec), option)[0]
		f.advanceTo(52 * sec) // after a minute, the standby may replace a sender that keeps failing
		assertContains(f, "the sender's health", sender.Health().Problems, "alerts", `notifier "default" fails`, "status 502")
		assertEqual(f, "the notifier's status", must(sender.Alerts(f.Context())).Notifiers[0], client.NotifierStatus{Name: "default", Pending: 1, Error: "status 502"})
		f.crashReplicas(sender)
		f.advanceTo(2 * time.Minute)
		notifier.setIntercept(nil)
		f.advanceTo(2*time.Minute + 30*sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing a")
		assertEqual[any](f, "the ID", notifier.listAlerts()[0].ID, firstID.Load())
		assertEqual(f, "healthy", f.anyReplica().Health().Healthy, true)
	})
}

func TestContainsNotifierThatHangsOrPanics(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		hung, panicking, working := &recordingNotifier{}, &recordingNotifier{}, &recordingNotifier{}
		hung.setIntercept(func(context.Context, []alert.Alert) error { <-f.Context().Done(); return nil })
		panicking.setIntercept(func(context.Context, []alert.Alert) error { panic("nil map") })
		r := f.startWithLongLease(1, `jobs.a: {cron: "@every 10s", notify: [hung, panicking, default]}`, func(c *scheduler.Config) {
			c.Notifiers = map[string]scheduler.Notifier{"hung": hung, "panicking": panicking, "default": working}
		})[0]
		f.advanceTo(45 * sec)
		assertContains(f, "health", r.Health().Problems, "did not return within 10s", "panicked: nil map")
		assertEqual(f, "alerts", working.formatAlerts(), "firing failing a")
		f.advanceTo(2 * time.Minute)
		assertEqual(f, "ticks", len(f.getHistory("a")), 12)
		for _, result := range f.getHistory("a") {
			assertBetween(f, "lateness", result.Lateness, 0, ms)
		}
		hung.mu.Lock()
		defer hung.mu.Unlock()
		assertEqual(f, "calls of the hung notifier", hung.callCount, 1)
	})
}

func TestContainsNotifierThatReturnsTypedNil(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		notifier, withNotifier := newDefaultNotifier()
		notifier.setIntercept(func(context.Context, []alert.Alert) error { return (*url.Error)(nil) })
		r := f.startWithLongLease(1, `jobs.a: "@every 10s"`, withNotifier)[0]
		f.advanceTo(45 * sec)
		assertContains(f, "health", r.Health().Problems, "the notifier panicked")
	})
}

func TestAlertDoesNotRepeatItsCause(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", func(ctx context.Context, _ registry.Run) error {
			<-ctx.Done()
			return context.Cause(ctx)
		})
		notifier, withNotifier := newDefaultNotifier()
		f.startWithLongLease(1, `jobs.a: {cron: "@every 10s", timeout: 1s}`, withNotifier)
		f.advanceTo(45 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing a")
		assertEqual(f, "cause", notifier.listAlerts()[0].Cause, f.getHistory("a")[0].Reason)
	})
}

func TestStopFinishesSendInProgress(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		notifier, option := newDefaultNotifier()
		sender := f.startReplicas(2, `jobs.a: "@every 10s"`, withLease(4*sec), option)[0]
		notifier.setIntercept(func(ctx context.Context, _ []alert.Alert) error {
			go func() { _ = sender.Stop(f.Context()) }()
			return newSleepingTask(4*sec)(ctx, registry.Run{})
		})
		f.advanceTo(25 * sec)
		assertEqual(f, "the sender's ID after Stop", sender.ID(), "")
		f.advanceTo(time.Minute)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing a")
	})
}

func TestReportsRedisOutageOncePerReplica(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", succeedImmediately)
		notifier, option := newDefaultNotifier()
		r := f.startReplicas(1, `jobs.a: "@daily"`, withLease(4*sec), option)[0]
		r.link.Disconnect()
		f.advanceTo(25 * sec)
		assertEqual(f, "alerts in a short outage", notifier.formatAlerts(), "")
		f.advanceTo(2 * time.Minute)
		r.link.Reconnect()
		f.advanceTo(150 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing redis-unreachable, resolved redis-unreachable")
		assertContains(f, "the cause", notifier.listAlerts()[0].Cause, r.ID())
	})
}

func TestSilenceWithholdsAlertsUntilItEnds(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		notifier, option := newDefaultNotifier()
		r := f.startWithLongLease(1, `jobs.a: "@every 1m"`, option)[0]
		ctx := client.WithOperator(f.Context(), client.Operator{User: "on-call", Reason: "maintenance"})
		silence := must(client.New(f.redis.NewLink().Client(), "orders").Silence(ctx, "a", 5*time.Minute))
		f.advanceTo(5 * time.Minute)
		report := must(r.Alerts(ctx))
		assertEqual(f, "the silence", report.Silences[0], silence)
		assertEqual(f, "silenced", report.Alerts[0].Silenced, true)
		assertEqual(f, "alerts during the silence", notifier.formatAlerts(), "")
		f.advanceTo(6 * time.Minute)
		assertEqual(f, "alerts after it", notifier.formatAlerts(), "firing failing a")

		must(r.Silence(ctx, "a", time.Hour))
		f.requireNoError(r.Unsilence(ctx, "a"))
		assertEqual(f, "silences", len(must(r.Alerts(ctx)).Silences), 0)
		assertContains(f, "the audit log", must(r.AuditLog(ctx, scheduler.AuditQuery{Task: "a"})), "on-call false unsilence a", "on-call false silence a maintenance", "2027-01-04T00:05:00Z")
		_, err := r.Silence(ctx, "unknown", time.Hour)
		assertErrorIs(f, "an unknown task", err, scheduler.ErrUnknownTask)
		_, err = r.Silence(ctx, "a", 31*day)
		assertErrorIs(f, "a long silence", err, scheduler.ErrBadRequest)
	})
}

func TestSendsTestAlertFromOutsideTheFleet(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", succeedImmediately)
		working, broken := &recordingNotifier{}, &recordingNotifier{intercept: rejectAlerts}
		r := f.startReplicas(1, `jobs.a: "@daily"`, func(c *scheduler.Config) {
			c.Notifiers = map[string]scheduler.Notifier{"default": working, "mail": broken}
		})[0]
		deliveries := must(client.New(f.redis.NewLink().Client(), "orders").SendTestAlert(f.Context(), ""))
		assertEqual(f, "deliveries", fmt.Sprint(deliveries), "[{default delivered } {mail failed status 502}]")
		assertEqual(f, "alerts", working.formatAlerts(), "firing test")
		_, err := r.SendTestAlert(f.Context(), "sms")
		assertErrorIs(f, "an unknown notifier", err, scheduler.ErrBadRequest)
	})
}

func TestSenderRestoresAlertStateAfterDataLoss(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		task, isFailing := newSwitchedTask()
		f.registerTask("a", task)
		notifier, option := newDefaultNotifier()
		f.startReplicas(2, `jobs.a: "@every 10s"`, withLease(4*sec), option)
		f.advanceTo(35 * sec)
		f.redis.FlushAll()
		f.advanceTo(55 * sec)
		isFailing.Store(false)
		f.advanceTo(125 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing a, resolved failing a")
	})
}

func TestAlertAndSilenceFollowRenamedTask(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.tasks.MustAdd("new", "jobs.new", failImmediately, registry.WithPreviousName("old"))
		f.registerTask("post", succeedImmediately)
		notifier, option := newDefaultNotifier()
		r := f.startWithLongLease(1, `{jobs.new: "@every 1m", jobs.post.depends-on: new}`, option)[0]
		f.advanceTo(100 * sec)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing new, firing blocked post")
		assertContains(f, "the cause", notifier.listAlerts()[1].Cause, `upstream "new"`)
		assertEqual(f, "the silence's task", must(r.Silence(f.Context(), "new", time.Hour)).Task, "new")
		assertEqual(f, "silenced", must(r.Alerts(f.Context())).Alerts[0].Silenced, true)
	})
}

func TestRunThatStopCancelsIsReported(t *testing.T) {
	runFleetTestCases(t, map[string]string{"one run": "1", "shards": "3"}, func(f *fleet, shardCount string) {
		f.registerTask("a", newSleepingTask(time.Hour))
		f.registerTask("b", newSleepingTask(time.Hour))
		first := f.startWithLongLease(1, `{jobs.a: {cron: "-", shards: `+shardCount+`}, jobs.b: "-"}`)[0]
		f.triggerTask("a", scheduler.Trigger{})
		f.triggerTask("b", scheduler.Trigger{})
		must(first.Cancel(f.Context(), "b"))
		f.addReplica()
		f.stopReplicas(first)
		f.advanceTo(5 * time.Minute)
		assertEqual(f, "alerts", f.formatFiringAlerts(), "failing a")
	})
}

func TestDeployAndRoutingEditResolveNothing(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		notifier, option := newDefaultNotifier()
		first := f.startReplicas(1, `jobs.a: "@every 1m"`, withLease(15*sec), option)[0]
		f.advanceTo(100 * sec)
		f.publishConfig(`jobs.a: {cron: "@every 1m", notify: none}`)
		f.advanceTo(105 * sec)
		f.source.publishError(errSourceDown)
		f.advanceTo(6 * time.Minute)
		f.addReplica()
		f.stopReplicas(first)
		f.advanceTo(11 * time.Minute)
		assertEqual(f, "alerts", notifier.formatAlerts(), "firing failing a, firing source-unreadable")
	})
}

func TestAnotherReplicaSendsWhenSenderCannot(t *testing.T) {
	runFleetTest(t, func(f *fleet) {
		f.registerTask("a", failImmediately)
		broken, option := newDefaultNotifier()
		broken.setIntercept(rejectAlerts)
		f.startWithLongLease(1, `jobs.a: "@every 1m"`, option)
		f.advanceTo(10 * sec)
		working, option := newDefaultNotifier()
		f.addReplica(option)
		f.advanceTo(4 * time.Minute)
		assertEqual(f, "alerts", working.formatAlerts(), "firing failing a")
	})
}
