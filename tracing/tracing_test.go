package tracing_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
	"github.com/fleetcron/fleetcron/tracing"
)

// runTracedTask runs the first tick of fn on two replicas, and returns the spans and the history.
func runTracedTask(t *testing.T, key, yaml, task string, fn registry.Func) ([]sdktrace.ReadOnlySpan, []scheduler.Result) {
	recorder := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder))
	startup, span := provider.Tracer("host").Start(context.Background(), "startup")
	defer span.End()

	tasks := registry.New()
	tasks.MustAdd("report", key, fn)
	fleet := schedulertest.Start(t, 2, tasks, yaml, func(c *scheduler.Config) {
		c.BaseContext = startup
		c.Middleware = []scheduler.Middleware{tracing.Middleware(provider)}
	})
	time.Sleep(90 * time.Second)
	runs, err := fleet.Replicas[0].Runs(t.Context(), task)
	if err != nil {
		t.Fatal(err)
	}
	spans := recorder.Ended()
	if len(spans) == 0 || len(spans) != len(runs) {
		t.Fatalf("%d spans for the runs %+v", len(spans), runs)
	}
	return spans, runs
}

func getAttribute(attrs []attribute.KeyValue, key attribute.Key) string {
	set := attribute.NewSet(attrs...)
	if v, ok := set.Value(key); ok {
		return v.Emit()
	}
	return ""
}

func TestRunIsARootSpanThatTheFunctionSees(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		seen := make(chan trace.SpanID, 1)
		spans, runs := runTracedTask(t, "job", `job: {cron: "0 * * * * *", params: {password: hunter2}}`, "report",
			func(ctx context.Context, _ registry.Run) error {
				seen <- trace.SpanContextFromContext(ctx).SpanID()
				time.Sleep(3 * time.Second)
				return nil
			})
		span := spans[0]
		if span.Name() != "report" || span.Status().Code != codes.Unset || span.EndTime().Sub(span.StartTime()) != 3*time.Second {
			t.Errorf("span %q, %v, from %v to %v", span.Name(), span.Status(), span.StartTime(), span.EndTime())
		}
		if span.Parent().IsValid() {
			t.Error("the run joined the trace of BaseContext")
		}
		if id := <-seen; id != span.SpanContext().SpanID() {
			t.Errorf("the function saw span %v, not its own", id)
		}
		if actual := getAttribute(span.Attributes(), "fleetcron.run.id"); actual != runs[0].ID {
			t.Errorf("run ID %q, expected %q", actual, runs[0].ID)
		}
		if at, err := time.Parse(time.RFC3339, getAttribute(span.Attributes(), "fleetcron.run.scheduled")); err != nil || !at.Equal(runs[0].Scheduled) {
			t.Errorf("scheduled %v (%v), expected %v", at, err, runs[0].Scheduled)
		}
		for _, attr := range span.Attributes() {
			if strings.Contains(attr.Value.Emit(), "hunter2") {
				t.Errorf("%s holds a param", attr.Key)
			}
		}
	})
}

func TestEachAttemptHasItsOwnSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, _ := runTracedTask(t, "job", `job: {cron: "0 * * * * *", retries: 1}`, "report",
			func(_ context.Context, run registry.Run) error {
				if run.Attempt == 1 {
					return errors.New("bank closed")
				}
				return nil
			})
		if len(spans) != 2 {
			t.Fatalf("%d spans, expected 2", len(spans))
		}
		if actual := spans[0].Status(); actual != (sdktrace.Status{Code: codes.Error, Description: "bank closed"}) {
			t.Errorf("first attempt: %v", actual)
		}
		if spans[1].Status().Code != codes.Unset || getAttribute(spans[1].Attributes(), "fleetcron.run.attempt") != "2" {
			t.Errorf("second attempt: %v, %v", spans[1].Status(), spans[1].Attributes())
		}
	})
}

func panicInTask(context.Context, registry.Run) error { panic("out of ink") }

func TestPanicFailsTheSpanAndStillReachesTheScheduler(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, runs := runTracedTask(t, "job", `job: "0 * * * * *"`, "report", panicInTask)
		if actual := spans[0].Status(); actual.Code != codes.Error || !strings.Contains(actual.Description, "out of ink") {
			t.Errorf("status %v", actual)
		}
		events := spans[0].Events()
		if len(events) != 1 || !strings.Contains(getAttribute(events[0].Attributes, "exception.stacktrace"), "panicInTask") {
			t.Errorf("expected one event with the function's stack, actual %v", events)
		}
		if run := runs[0]; run.Outcome != scheduler.Failed || !strings.Contains(run.Error, "panicInTask") {
			t.Errorf("the history has %s: %s", run.Outcome, run.Error)
		}
	})
}

func TestGoexitFailsTheSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, runs := runTracedTask(t, "job", `job: "0 * * * * *"`, "report", func(context.Context, registry.Run) error {
			runtime.Goexit()
			return nil
		})
		if status := spans[0].Status(); status.Code != codes.Error || status.Description != runs[0].Error {
			t.Errorf("the span's status is %v, but the run is %s: %s", status, runs[0].Outcome, runs[0].Error)
		}
	})
}

func TestSpanRecordsCancellationCause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, _ := runTracedTask(t, "job", `job: {cron: "0 * * * * *", timeout: 2s}`, "report",
			func(ctx context.Context, _ registry.Run) error {
				<-ctx.Done()
				return ctx.Err()
			})
		if actual := getAttribute(spans[0].Attributes(), "fleetcron.run.cancelled"); !strings.Contains(actual, scheduler.ErrTimeout.Error()) {
			t.Errorf("cause %q", actual)
		}
	})
}

func TestReturningNilAfterATimeoutFailsTheSpan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, runs := runTracedTask(t, "job", `job: {cron: "0 * * * * *", timeout: 2s}`, "report",
			func(ctx context.Context, _ registry.Run) error {
				<-ctx.Done()
				return nil
			})
		if status := spans[0].Status(); status.Code != codes.Error || status.Description != runs[0].Reason {
			t.Errorf("the span's status is %v, but the run is %s: %s", status, runs[0].Outcome, runs[0].Reason)
		}
	})
}

func TestShardsOfAChildShareTheRegisteredName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spans, _ := runTracedTask(t, "tenants.*", `tenants: {acme: {cron: "0 * * * * *", shards: 2}}`, "report:acme",
			func(context.Context, registry.Run) error { return nil })
		shards := map[string]bool{}
		for _, span := range spans {
			if span.Name() != "report" || getAttribute(span.Attributes(), "fleetcron.run.child") != "acme" {
				t.Errorf("span %q with %v", span.Name(), span.Attributes())
			}
			shards[getAttribute(span.Attributes(), "fleetcron.run.shard")] = true
		}
		if !shards["0"] || !shards["1"] {
			t.Errorf("shards %v, expected 0 and 1", shards)
		}
	})
}
