// Package metrics exports a scheduler's state to Prometheus. The file alerts.yml in this directory has
// alert rules for these series.
//
// Counters and histograms describe this replica's work: aggregate them with sum. Gauges with a task or
// pool label describe the whole fleet and are read from Redis at each scrape, so every replica exports
// the same values: aggregate them with max.
//
// The children of a wildcard task share the series of its registered name, and a gauge has the worst
// value among them.
package metrics

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fleetcron/fleetcron/scheduler"
)

// At most maxTaskLabels registered names get their own series, which bounds cardinality. The rest share
// the label value overflowLabel.
const (
	maxTaskLabels = 2000
	overflowLabel = "(other)"
)

// Replica is what a [Collector] reads. A *scheduler.Scheduler implements it.
type Replica interface {
	App() string
	Alerts(ctx context.Context) (scheduler.AlertReport, error)
	Health() scheduler.Health
	Observe(observer func(scheduler.Event))
	Instances(ctx context.Context) ([]scheduler.Replica, error)
	Pools(ctx context.Context) ([]scheduler.Pool, error)
	Tasks(ctx context.Context, query scheduler.Query) (scheduler.TaskPage, error)
}

// Collector is the [prometheus.Collector] of one scheduler.
type Collector struct {
	replica Replica
	gauges  gauges

	ticks    *prometheus.CounterVec
	runs     *prometheus.CounterVec
	retries  *prometheus.CounterVec
	duration *prometheus.HistogramVec
	lateness prometheus.Histogram

	mu         sync.Mutex
	taskLabels map[string]bool // the label values in use
}

// New returns a collector that counts the runs of replica from now on, so call it before Start. Its
// series have the label fleet, set to the scheduler's App, because "app" is often a pod label already.
func New(replica Replica) *Collector {
	fleet := prometheus.Labels{"fleet": replica.App()}
	c := &Collector{
		replica:    replica,
		gauges:     newGauges(fleet),
		taskLabels: map[string]bool{},
		ticks: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fleetcron_ticks_total", ConstLabels: fleet,
			Help: "Ticks and triggers that this replica recorded as finished, by the outcome of all their shards together.",
		}, []string{"task", "outcome"}),
		runs: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fleetcron_runs_total", ConstLabels: fleet,
			Help: "Ticks, shards and triggers that this replica recorded, by final outcome.",
		}, []string{"task", "outcome"}),
		retries: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fleetcron_retries_total", ConstLabels: fleet,
			Help: "Attempts that did not succeed and are followed by another.",
		}, []string{"task"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "fleetcron_run_duration_seconds", ConstLabels: fleet,
			Help:    "How long attempts took on this replica.",
			Buckets: []float64{.01, .1, 1, 5, 15, 60, 300, 900, 3600, 4 * 3600},
		}, []string{"task"}),
		lateness: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "fleetcron_run_lateness_seconds", ConstLabels: fleet,
			Help:    "How late this replica started ticks. Retries and triggers are excluded.",
			Buckets: []float64{.001, .005, .025, .1, .25, 1, 2.5, 5, 30, 120, 600},
		}),
	}
	replica.Observe(c.recordEvent)
	return c
}

// Describe implements [prometheus.Collector].
func (c *Collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range c.gauges.all {
		descs <- desc
	}
	for _, collector := range c.listEventCollectors() {
		collector.Describe(descs)
	}
}

// Collect implements [prometheus.Collector]. While Redis is unreachable it waits at most two seconds,
// sets fleetcron_up to 0 and omits the task gauges.
func (c *Collector) Collect(metrics chan<- prometheus.Metric) {
	c.collectGauges(metrics)
	for _, collector := range c.listEventCollectors() {
		collector.Collect(metrics)
	}
}

func (c *Collector) listEventCollectors() []prometheus.Collector {
	return []prometheus.Collector{c.ticks, c.runs, c.retries, c.duration, c.lateness}
}

func (c *Collector) recordEvent(event scheduler.Event) {
	switch event.Kind {
	case scheduler.TickEnded:
		c.ticks.WithLabelValues(c.getTaskLabel(event.Task, event.Parent), string(event.Tick.Outcome)).Add(float64(event.Tick.Count))
	case scheduler.RunEnded:
		c.recordRun(c.getTaskLabel(event.Task, event.Parent), event.Result)
	default: // config errors are read from Health at each scrape
	}
}

func (c *Collector) recordRun(task string, run scheduler.Result) {
	if run.Again {
		c.retries.WithLabelValues(task).Inc()
	} else {
		c.runs.WithLabelValues(task, string(run.Outcome)).Add(float64(run.Count))
	}
	if run.Started.IsZero() || run.Outcome == scheduler.Interrupted {
		return // it never started, or its duration is unknown
	}
	c.duration.WithLabelValues(task).Observe(run.Duration.Seconds())
	if run.Attempt <= 1 && run.Trigger == "" {
		c.lateness.Observe(run.Lateness.Seconds())
	}
}

// getTaskLabel returns the value of the task label for a task or a child.
func (c *Collector) getTaskLabel(task, parent string) string {
	name := strings.ToValidUTF8(cmp.Or(parent, task), "\uFFFD")
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.taskLabels[name] && len(c.taskLabels) >= maxTaskLabels {
		name = overflowLabel
	}
	if !c.taskLabels[name] {
		c.taskLabels[name] = true
		c.initializeCounters(name)
	}
	return name
}

// initializeCounters creates a task's counters with the value 0. Prometheus sees no increase in a
// series that first appears at 1, which would hide the first failure of a daily task.
func (c *Collector) initializeCounters(task string) {
	c.retries.WithLabelValues(task)
	for _, outcome := range []scheduler.Outcome{
		scheduler.Succeeded, scheduler.Failed, scheduler.TimedOut, scheduler.Cancelled,
		scheduler.Skipped, scheduler.Missed, scheduler.Interrupted,
	} {
		c.ticks.WithLabelValues(task, string(outcome))
		c.runs.WithLabelValues(task, string(outcome))
	}
}
