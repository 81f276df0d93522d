package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// maxRunDuration bounds the duration of a call.
const maxRunDuration = 12 * time.Second

// replica is one simulated process. The recorder's mutex guards the fields that change.
type replica struct {
	host          string
	taskSet       []string
	maxConcurrent int
	labels        map[string]string
	scheduler     *scheduler.Scheduler
	link          *link
	source        *source
	stop          context.CancelFunc
	kill          context.CancelFunc
	crashCtx      context.Context

	lifetime   span // from the call of Start until Stop returned, or the crash
	serving    span // from the return of Start until the call of Stop, or the crash
	crashed    bool
	startErr   error
	stopErr    error
	linkFaults spans // when its link lost or delayed messages
	deliveries []delivery
}

func (r *replica) isObserver() bool { return !strings.HasPrefix(r.host, "pod") }

// canRun reports whether the replica has the task, and a host that may run it.
func (r *replica) canRun(task string) bool {
	return !r.isObserver() && slices.Contains(r.taskSet, getRegisteredName(task))
}

// startReplica starts a replica, which runs until it is stopped or crashes.
func (sim *simulation) startReplica(hostPrefix string, taskSet []string) *replica {
	r := &replica{
		host: fmt.Sprint(hostPrefix, len(sim.replicas)+1), taskSet: taskSet, maxConcurrent: sim.maxConcurrent,
		lifetime: span{sim.now(), never}, serving: span{never, never}, labels: sim.pickLabels(),
	}
	r.link = &link{simulation: sim, replica: r, conns: map[*conn]bool{}, down: sim.now() < sim.redisDownUntil}
	r.source = sim.newSource(r)
	tasks := registry.New()
	isRenamed := sim.scenario.renamesTasks && sim.rng.IntN(2) == 0
	for _, name := range taskSet {
		key := formatKey(name)
		var options []registry.Option
		if isRenamed {
			name, options = name+renamedSuffix, append(options, registry.WithPreviousName(name))
		}
		tasks.MustAdd(name, key, func(ctx context.Context, run registry.Run) error {
			run.Task = getFirstName(run.Task)
			return sim.runTask(ctx, r, run)
		}, options...)
	}
	client := r.link.newClient()
	r.scheduler = must(scheduler.New(scheduler.Config{
		App: app, Redis: client, Registry: tasks, Sources: []config.Source{r.source}, Location: time.UTC, Host: r.host, Labels: r.labels,
		Lease: sim.lease, DrainTimeout: sim.drain, Retention: sim.retention, History: historyLimit, MaxConcurrent: r.maxConcurrent,
		Notifiers: sim.newNotifiers(r),
		Logger:    slog.New(traceHandler{sim, r}),
		OnEvent:   func(e scheduler.Event) { sim.recordEvent(r, e) },
	}))
	var stopCtx context.Context
	r.crashCtx, r.kill = context.WithCancel(context.Background())
	stopCtx, r.stop = context.WithCancel(r.crashCtx)
	sim.withLock(func() { sim.replicas = append(sim.replicas, r) })
	sim.tracef("", "%s STARTS with %v and the labels %v", r.host, taskSet, r.labels)

	sim.idSource.reseed(sim.newRand(r.host, 0, "ID"))
	sim.goroutines.Go(func() {
		defer client.Close()
		sim.runReplica(stopCtx, r)
	})
	time.Sleep(time.Microsecond)
	return r
}

func formatKey(registeredName string) string {
	if registeredName == wildcardTask {
		return "jobs." + registeredName + ".*"
	}
	return "jobs." + registeredName
}

func (l *link) newClient() *redis.Client {
	return redis.NewClient(&redis.Options{
		Addr: "sim", Dialer: l.dial, MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		ReadBufferSize: 4 << 10, WriteBufferSize: 4 << 10, // a seed dials often, and the default is 32 KiB
	})
}

func (sim *simulation) runReplica(stopCtx context.Context, r *replica) {
	err := r.scheduler.Start(stopCtx)
	if err == nil {
		sim.tracef("", "%s has started as %s", r.host, r.scheduler.ID())
		sim.withLock(func() { r.serving.from = sim.now() })
		<-stopCtx.Done()
		sim.withLock(func() { r.serving.until = sim.now() })
		err = r.scheduler.Stop(r.crashCtx)
	} else if stopCtx.Err() == nil {
		sim.withLock(func() { r.startErr = err })
	}
	if r.crashCtx.Err() == nil {
		sim.tracef("", "%s has ended (error: %v)", r.host, err)
		sim.withLock(func() { r.lifetime.until, r.stopErr = sim.now(), err })
	}
}

// crashReplica ends r without notifying Redis. Whatever its goroutines do afterwards is not recorded.
func (sim *simulation) crashReplica(r *replica) {
	sim.tracef("", "%s CRASHES", r.host)
	sim.withLock(func() { r.crashed, r.lifetime.until = true, sim.now() })
	r.link.setDown(true)
	r.kill()
}

func (sim *simulation) recordEvent(r *replica, e scheduler.Event) {
	e.Task, e.Result.Task = getFirstName(e.Task), getFirstName(e.Task)
	switch {
	case r.crashCtx.Err() != nil:
	case e.Kind == scheduler.TickEnded:
		e.Result = *e.Tick // so that the checks of runs and of ticks share their helpers
		e.Result.Task = e.Task
		if e.Result.Counts != nil || e.Result.PreviousOutcome != "" {
			sim.tracef(e.Task, "%s records the tick %s", r.host, sim.formatResult(&e.Result))
		}
		sim.withLock(func() { sim.tickEvents = append(sim.tickEvents, event{e.Result, sim.now(), r}) })
	case e.Kind == scheduler.RunEnded && !e.Result.Marked:
		sim.tracef(e.Task, "%s records %s", r.host, sim.formatResult(&e.Result))
		sim.withLock(func() { sim.events = append(sim.events, event{e.Result, sim.now(), r}) })
	}
}

var errFailed = errors.New("injected failure")

// runTask is the function of every task. In the fault phase it may be slow, fail, panic, ignore its context, or return
// nil when its context ends.
func (sim *simulation) runTask(ctx context.Context, r *replica, run registry.Run) error {
	if r.crashCtx.Err() != nil {
		return errFailed
	}
	var params struct {
		Revision int
		Trigger  string
	}
	if err := run.Params.Decode(&params); err != nil {
		sim.t.Error(err)
	}
	c := &call{Run: run, span: span{sim.now(), never}, replica: r, trigger: cmp.Or(params.Trigger, findFlowingTrigger(run.ID)), cancelled: never}
	sim.withLock(func() { c.spec, sim.calls = sim.specs[run.Task][params.Revision], append(sim.calls, c) })
	sim.tracef(run.Task, "%s starts, revision %d, fence %s", sim.formatCall(c), params.Revision, formatSeconds(sim.sinceEpoch(time.UnixMicro(run.Fence))))
	recordCancellation := func() {
		if r.crashCtx.Err() == nil && ctx.Err() != nil {
			sim.withLock(func() { c.cancelled, c.cause = min(c.cancelled, sim.now()), context.Cause(ctx) })
		}
	}
	defer context.AfterFunc(ctx, func() {
		recordCancellation()
		sim.tracef(run.Task, "%s is cancelled: %v", sim.formatCall(c), context.Cause(ctx))
	})()

	if sim.usesCheckpoints {
		go sim.useRunData(c, run)
	}
	rng := sim.newRand(run.Task, sim.sinceEpoch(run.Scheduled), fmt.Sprint(run.Shard, run.Attempt, r.host))
	var err error
	duration, cancelled := time.Millisecond, ctx.Done()
	if sim.now() < faultPhase {
		duration = pickOne(rng, 0, duration, randomDuration(rng, 0, 700*time.Millisecond))
		if rng.IntN(100) < sim.scenario.longRunPercent {
			longest := max(sim.scenario.minLongRun, pickOne(rng, maxRunDuration/3, maxRunDuration))
			duration = min(randomDuration(rng, sim.scenario.minLongRun, longest), faultPhase+maxGrace-sim.now())
		}
		if rng.IntN(100) < sim.scenario.failurePercent {
			err = pickOne(rng, errFailed, errFailed, errFailed, registry.Permanent(errFailed))
		}
		if rng.IntN(12) == 0 {
			cancelled = nil
		}
	}
	select {
	case <-time.After(duration):
	case <-cancelled:
		err = pickOne(rng, ctx.Err(), ctx.Err(), ctx.Err(), nil)
	case <-r.crashCtx.Done():
	}
	recordCancellation()
	sim.withLock(func() { c.until, c.err = sim.now(), err })
	if duration > time.Millisecond || err != nil {
		sim.tracef(run.Task, "%s returns %v", sim.formatCall(c), err)
	}
	if err != nil && !registry.IsPermanent(err) && rng.IntN(8) == 0 {
		panic(err)
	}
	return err
}

// traceHandler puts a replica's warnings in the trace.
type traceHandler struct {
	sim     *simulation
	replica *replica
}

func (h traceHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.replica.crashCtx.Err() == nil
}

func (h traceHandler) Handle(_ context.Context, record slog.Record) error {
	if text := strings.TrimPrefix(record.Message, "fleetcron: "); !strings.HasPrefix(text, "run ") {
		h.sim.tracef("", "%s logs: %s", h.replica.host, text)
	}
	return nil
}

func (h traceHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h traceHandler) WithGroup(string) slog.Handler      { return h }
