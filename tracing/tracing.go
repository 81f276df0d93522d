// Package tracing creates an OpenTelemetry span for every attempt of a task.
package tracing

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const instrumentationScope = "github.com/fleetcron/fleetcron/tracing"

var errGoexit = errors.New("the function called runtime.Goexit")

// Middleware runs each attempt in a span that is named after its task and is the root of a new
// trace. An error, a panic, runtime.Goexit, or a return after the context has ended marks the span as failed.
// The task's params are never recorded.
func Middleware(provider trace.TracerProvider) scheduler.Middleware {
	tracer := provider.Tracer(instrumentationScope)
	return func(next registry.Func) registry.Func {
		return func(ctx context.Context, run registry.Run) error {
			// Backends group by span name, so the children of a wildcard task share one.
			name := run.Task
			if run.Child != "" {
				name = strings.TrimSuffix(name, ":"+run.Child)
			}
			// Without a new root, a span in the scheduler's BaseContext would be the parent of every run.
			ctx, span := tracer.Start(ctx, name, trace.WithNewRoot(), trace.WithAttributes(buildAttributes(run)...))
			hasReturned := false
			defer func() {
				if cause := context.Cause(ctx); cause != nil {
					span.SetAttributes(attribute.String("fleetcron.run.cancelled", cause.Error()))
				}
				panicValue := recover()
				if panicValue != nil {
					recordFailure(span, fmt.Errorf("panic: %v", panicValue), trace.WithStackTrace(true))
				} else if !hasReturned {
					recordFailure(span, errGoexit)
				}
				span.End()
				if panicValue != nil {
					panic(panicValue) // the scheduler records it; the stack still has the original frames
				}
			}()
			err := next(ctx, run)
			hasReturned = true
			if err != nil {
				recordFailure(span, err)
			} else if cause := context.Cause(ctx); cause != nil { // the scheduler does not record this as a success
				recordFailure(span, fmt.Errorf("%w; the function then returned nil", cause))
			}
			return err
		}
	}
}

func recordFailure(span trace.Span, err error, options ...trace.EventOption) {
	span.RecordError(err, options...)
	span.SetStatus(codes.Error, err.Error())
}

func buildAttributes(run registry.Run) []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.String("fleetcron.task", run.Task),
		attribute.String("fleetcron.run.id", run.ID),
		attribute.String("fleetcron.run.scheduled", run.Scheduled.Format(time.RFC3339Nano)),
		attribute.Int("fleetcron.run.attempt", run.Attempt),
		attribute.Int64("fleetcron.run.fence", run.Fence),
	}
	if run.Shards > 1 {
		attrs = append(attrs, attribute.Int("fleetcron.run.shard", run.Shard), attribute.Int("fleetcron.run.shards", run.Shards))
	}
	if run.Child != "" {
		attrs = append(attrs, attribute.String("fleetcron.run.child", run.Child))
	}
	return attrs
}
