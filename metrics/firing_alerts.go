package metrics

import "github.com/fleetcron/fleetcron/alert"

func (c *Collector) collectAlertGauges(sendGauge gaugeSender) error {
	report, err := readWithTimeout(c.replica.Alerts)
	type series struct {
		task string
		kind alert.Kind
	}
	counts := map[series]int{}
	for _, firing := range report.Alerts {
		var label string
		if firing.Task != "" {
			label = c.getTaskLabel(firing.Task, "")
		} else if firing.Count > 0 {
			label = overflowLabel
		}
		counts[series{label, firing.Kind}] += max(firing.Count, 1)
	}
	for labels, count := range counts {
		sendGauge(c.gauges.firingAlerts, float64(count), labels.task, string(labels.kind))
	}
	for _, notifier := range report.Notifiers {
		sendGauge(c.gauges.pendingAlerts, float64(notifier.Pending), notifier.Name)
	}
	return err
}
