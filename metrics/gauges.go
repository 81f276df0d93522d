package metrics

import "github.com/prometheus/client_golang/prometheus"

// gauges describes the series that are recomputed at each scrape.
type gauges struct {
	all []*prometheus.Desc // every field below

	// Of this replica.
	up, healthy, replicas, configErrors, configAge, invalidRows, replicaLabel *prometheus.Desc
	// Of the whole fleet.
	tasks, lastSuccess, overdue, running, progress, failing, failures *prometheus.Desc
	poolLimit, poolHolders, poolWaiters, poolLongestWait              *prometheus.Desc
	firingAlerts, pendingAlerts                                       *prometheus.Desc
}

func newGauges(fleet prometheus.Labels) gauges {
	var all []*prometheus.Desc
	newDesc := func(name, help string, labels ...string) *prometheus.Desc {
		desc := prometheus.NewDesc(name, help, labels, fleet)
		all = append(all, desc)
		return desc
	}
	g := gauges{
		up:           newDesc("fleetcron_up", "1 if this scrape could read the fleet's tasks."),
		healthy:      newDesc("fleetcron_healthy", "1 if this replica's Health lists no problem."),
		replicas:     newDesc("fleetcron_replicas", "Live replicas, as this one last saw them."),
		configErrors: newDesc("fleetcron_config_errors", "Failing config sources and tasks with invalid settings."),
		invalidRows:  newDesc("fleetcron_invalid_rows", "Tasks whose row in a row source is invalid or a duplicate."),
		configAge:    newDesc("fleetcron_config_age_seconds", "How long a config source has been unreadable; 0 while all are readable."),
		replicaLabel: newDesc("fleetcron_replica_label_info", "1 for each of this replica's labels.", "name", "value"),

		tasks:       newDesc("fleetcron_tasks", "Tasks under a registered name, by state.", "task", "state"),
		lastSuccess: newDesc("fleetcron_task_last_success_timestamp_seconds", "When a tick of the task last succeeded in all its shards.", "task"),
		overdue:     newDesc("fleetcron_task_overdue_seconds", "How long a due tick has been unclaimed.", "task"),
		running:     newDesc("fleetcron_task_running_seconds", "The age of the task's oldest run in progress, on any replica.", "task"),
		progress:    newDesc("fleetcron_task_progress_ratio", "The completed part of the task's runs in progress, if they report a total.", "task"),
		failing:     newDesc("fleetcron_tasks_failing", "Tasks under a registered name whose latest tick failed, timed out, was interrupted or was missed.", "task"),
		failures:    newDesc("fleetcron_task_consecutive_failures", "Ticks that have failed since the last successful one; 0 while paused or disabled.", "task"),

		poolLimit:       newDesc("fleetcron_pool_limit", "How many runs of the pool's tasks the fleet may have in progress.", "pool"),
		poolHolders:     newDesc("fleetcron_pool_holders", "Runs that hold a permit of the pool, on any replica.", "pool"),
		poolWaiters:     newDesc("fleetcron_pool_waiters", "Runs that wait for a permit of the pool, on any replica.", "pool"),
		poolLongestWait: newDesc("fleetcron_pool_longest_wait_seconds", "How long the pool's longest waiter has waited; 0 if it has none.", "pool"),

		firingAlerts:  newDesc("fleetcron_alerts_firing", "Tasks under a registered name for which an alert of this kind is firing; task is empty for the fleet's own.", "task", "kind"),
		pendingAlerts: newDesc("fleetcron_alerts_pending", "Notifications that the notifier has not accepted yet.", "notifier"),
	}
	g.all = all
	return g
}
