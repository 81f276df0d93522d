package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/fleetcron/fleetcron/scheduler"
)

const readTimeout = 2 * time.Second

// A gaugeSender adds one series to the scrape in progress.
type gaugeSender func(desc *prometheus.Desc, value float64, labels ...string)

func (c *Collector) collectGauges(metrics chan<- prometheus.Metric) {
	sendGauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	// A read error sets fleetcron_up to 0. An invalid metric would fail the scrape of the whole service.
	var groups map[string]*taskGroup
	self, err := c.readOwnReplica()
	if err == nil {
		groups, err = c.readTaskGroups(time.Now().Add(-self.ClockOffset)) // the runs' timestamps are by Redis's clock
	}
	if err == nil {
		err = c.collectPoolGauges(sendGauge)
	}
	if err == nil {
		err = c.collectAlertGauges(sendGauge)
	}
	for name, value := range self.Labels {
		sendGauge(c.gauges.replicaLabel, 1, name, value)
	}
	sendGauge(c.gauges.up, boolToFloat(err == nil))

	health := c.replica.Health()
	sendGauge(c.gauges.healthy, boolToFloat(health.Healthy))
	sendGauge(c.gauges.replicas, float64(health.Replicas))
	sendGauge(c.gauges.configErrors, float64(health.ConfigErrors))
	sendGauge(c.gauges.invalidRows, float64(health.InvalidRows))
	sendGauge(c.gauges.configAge, health.ConfigAge.Seconds())

	for task, g := range groups {
		for state, taskCount := range g.states {
			sendGauge(c.gauges.tasks, float64(taskCount), task, string(state))
		}
		if !g.lastSuccess.IsZero() {
			sendGauge(c.gauges.lastSuccess, float64(g.lastSuccess.UnixMilli())/1000, task)
		}
		if g.progress != nil {
			sendGauge(c.gauges.progress, *g.progress, task)
		}
		sendGauge(c.gauges.overdue, g.overdue.Seconds(), task)
		sendGauge(c.gauges.running, g.running.Seconds(), task)
		sendGauge(c.gauges.failing, float64(g.failingCount), task)
		sendGauge(c.gauges.failures, float64(g.failures), task)
	}
}

// readOwnReplica returns this replica as the fleet lists it, or the zero value if it is not listed.
func (c *Collector) readOwnReplica() (scheduler.Replica, error) {
	replicas, err := readWithTimeout(c.replica.Instances)
	for _, replica := range replicas {
		if replica.Self {
			return replica, nil
		}
	}
	return scheduler.Replica{}, err
}

func (c *Collector) collectPoolGauges(sendGauge gaugeSender) error {
	pools, err := readWithTimeout(c.replica.Pools)
	for _, pool := range pools {
		sendGauge(c.gauges.poolLimit, float64(pool.Limit), pool.Name)
		sendGauge(c.gauges.poolHolders, float64(pool.Running), pool.Name)
		sendGauge(c.gauges.poolWaiters, float64(pool.Waiting), pool.Name)
		sendGauge(c.gauges.poolLongestWait, pool.LongestWait.Seconds(), pool.Name)
	}
	return err
}

// readWithTimeout bounds one query of a scrape, which has no context of its own.
func readWithTimeout[T any](read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	return read(ctx)
}

func boolToFloat(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
