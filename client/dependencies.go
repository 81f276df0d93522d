package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// maxListedDependants bounds the names in [TaskDetail.Dependants] and [Triggered.Dependants].
const maxListedDependants = 100

var errDependenciesFormat1 = errors.New("depends-on releases no tick while the fleet uses Redis format 1; finish the upgrade of all replicas")

// lookUpUpstream returns the named task. If the fleet does not list it, the result has only the name, for reading its record.
func lookUpUpstream(state *fleetstore.State, name string) *resolve.Task {
	return cmp.Or(state.LookUpTask(name), &resolve.Task{Name: name})
}

// readUpstreams returns the upstreams of task with their records.
func readUpstreams(ctx context.Context, state *fleetstore.State, task *resolve.Task) (upstreams []plan.Upstream, err error) {
	var tasks []*resolve.Task
	for _, name := range task.Upstreams() {
		tasks = append(tasks, lookUpUpstream(state, name))
	}
	rows, err := state.ReadRows(ctx, tasks)
	for _, row := range rows {
		upstreams = append(upstreams, plan.Upstream{Name: row.Task.Name, Record: row.Record})
	}
	return upstreams, err
}

// findTickAfter returns the task's first tick after the given time, or the zero time.
func (d *describer) findTickAfter(task *resolve.Task, after time.Time) time.Time {
	if task.FollowsUpstreams() {
		return d.schedules.FindNextTick(task, after)
	}
	return task.Settings.Schedule.Next(after)
}

// describeDependencies adds to task what follows from its upstreams.
func (d *describer) describeDependencies(task *Task, row fleetstore.Row) {
	task.DependsOn, task.BlockedBy = formatDisplayNames(d.fleet, row.Task.Upstreams()), formatDisplayNames(d.fleet, row.Record.ListBlockingUpstreams())
	if len(task.DependsOn) > 0 && d.fleet.View.Format < record.Format2 && task.Error == "" {
		task.Error = errDependenciesFormat1.Error()
	}
}

// indexDependants returns the enabled tasks that depend on each task.
func indexDependants(state *fleetstore.State) map[string][]*resolve.Task {
	dependants := map[string][]*resolve.Task{}
	for _, task := range state.Tasks {
		for _, name := range task.Upstreams() {
			if task.Settings.Enabled {
				dependants[name] = append(dependants[name], task)
			}
		}
	}
	return dependants
}

// listTriggeredDependants returns the first of the tasks that a trigger of task flows to, nearest first, and their number.
func listTriggeredDependants(state *fleetstore.State, task *resolve.Task) (names []string, count int) {
	if !task.HasDependants() {
		return nil, 0
	}
	dependants, visited := indexDependants(state), map[string]bool{task.Name: true}
	names = []string{task.Name}
	for i := 0; i < len(names); i++ {
		for _, dependant := range dependants[names[i]] {
			if dependant.FollowsUpstreams() && !visited[dependant.Name] {
				names, visited[dependant.Name] = append(names, dependant.Name), true
			}
		}
	}
	return formatDisplayNames(state, names[1:min(len(names), 1+maxListedDependants)]), len(names) - 1
}

// findStoredCycle returns an error message if the upstreams that the records store form a cycle through row's task, or "".
// A valid config has no cycle, so one requires owners with different configs, and a record that differs from this config.
func findStoredCycle(ctx context.Context, state *fleetstore.State, row fleetstore.Row) (cycle string, err error) {
	start := row.Task.Name
	if stored := listStoredUpstreams(row.Record); len(stored) == 0 || slices.Equal(stored, row.Task.Upstreams()) {
		return "", nil
	}
	paths := map[string][]string{start: {start}}
	for rows := []fleetstore.Row{row}; len(rows) > 0 && err == nil; {
		var unread []*resolve.Task
		for _, row := range rows {
			for _, name := range listStoredUpstreams(row.Record) {
				path := append(slices.Clip(paths[row.Task.Name]), name)
				if name == start {
					return fmt.Sprintf("replicas with different versions of depends-on form a cycle: %s", strings.Join(formatDisplayNames(state, path), " -> ")), nil
				}
				if paths[name] == nil {
					paths[name], unread = path, append(unread, lookUpUpstream(state, name))
				}
			}
		}
		rows, err = state.ReadRows(ctx, unread)
	}
	return "", err
}

func listStoredUpstreams(rec *record.Record) (names []string) {
	if state := rec.Dependencies(); state != nil {
		for _, upstream := range state.Upstreams {
			names = append(names, upstream.Task)
		}
	}
	return names
}
