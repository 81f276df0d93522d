package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fleetcron/fleetcron/internal/fleetstore"
)

const (
	defaultTaskLimit  = 500
	maxTaskLimit      = 10_000
	upcomingTickCount = 5
)

// Query selects a page of tasks, which are ordered by name, a renamed task by its first name.
// The zero Query is the first page of all tasks.
type Query struct {
	Search  string // A substring of the name, key or description, ignoring case.
	State   State  // [Paused] also selects a task with a pause of its own, and a running, stalled or unassigned one in a paused fleet.
	Errors  bool   // Only tasks that have an Error.
	Failing bool   // Only tasks that are Failing.
	Waiting bool   // Only tasks with runs that are Waiting.
	Parent  string // Only the children of this task's ".*" key.
	After   string // [TaskPage.Next] of the previous page.
	Limit   int    // 500 if zero, and at most 10,000.

	// GroupChildren lists only the first child of each ".*" key, with [Task.GroupSize]. It excludes the filters above.
	GroupChildren bool
}

// TaskPage is the result of a [Query].
type TaskPage struct {
	Tasks []Task `json:"tasks"`
	Next  string `json:"next,omitempty"` // Empty on the last page.
	Total int    `json:"total"`          // The number of tasks in the fleet, regardless of the query.
}

// Tasks returns a page of the fleet's tasks, whichever replicas have registered them.
func (c *Client) Tasks(ctx context.Context, query Query) (TaskPage, error) {
	if query.State != "" && !slices.Contains(states, query.State) {
		return TaskPage{}, fmt.Errorf("%w: state is %q, expected one of %v", ErrBadRequest, query.State, states)
	}
	if query.GroupChildren && query != (Query{After: query.After, Limit: query.Limit, GroupChildren: true}) {
		return TaskPage{}, fmt.Errorf("%w: groupChildren cannot be combined with a filter", ErrBadRequest)
	}
	limit, err := resolveLimit(query.Limit, defaultTaskLimit, maxTaskLimit)
	if err != nil {
		return TaskPage{}, err
	}
	state, err := c.readState(ctx)
	if err != nil {
		return TaskPage{}, err
	}
	describer := newDescriber(state)
	var groups taskGroups
	if query.GroupChildren {
		groups = groupChildren(c.tables.loadTable(state))
	}
	rows, err := c.selectRows(ctx, describer, query, groups, limit+1)
	if err != nil {
		return TaskPage{}, err
	}
	page := TaskPage{Total: len(state.Tasks)}
	if len(rows) > limit {
		rows, page.Next = rows[:limit], rows[limit-1].Task.Name
	}
	page.Tasks, err = c.describeTasks(ctx, describer, rows)
	for i := range page.Tasks {
		page.Tasks[i].GroupSize = groups.countChildren(rows[i].Task)
	}
	return page, err
}

// describeTasks converts rows, and reads their last ticks.
func (c *Client) describeTasks(ctx context.Context, d *describer, rows []fleetstore.Row) ([]Task, error) {
	lastTicks, err := c.readLastTicks(ctx, rows)
	if err != nil {
		return nil, err
	}
	tasks := make([]Task, len(rows))
	for i, row := range rows {
		tasks[i] = d.describeTask(row)
		tasks[i].Last = lastTicks[i]
		cycle, err := findStoredCycle(ctx, d.fleet, row)
		if tasks[i].Error = cmp.Or(tasks[i].Error, cycle); err != nil {
			return nil, err
		}
	}
	return tasks, c.addProgress(ctx, d.fleet.Now, rows, tasks)
}

// Task returns one task, with its settings and upcoming ticks.
func (c *Client) Task(ctx context.Context, name string) (TaskDetail, error) {
	state, row, err := c.readRow(ctx, name)
	if err != nil {
		return TaskDetail{}, err
	}
	describer := newDescriber(state)
	tasks, err := c.describeTasks(ctx, describer, []fleetstore.Row{row})
	if err != nil {
		return TaskDetail{}, err
	}
	detail := TaskDetail{
		Task: tasks[0], Settings: convertSettings(state.ExplainSettings(row.Task.Name)), Upcoming: describer.listUpcomingTicks(row, upcomingTickCount),
		WaitingRuns: listWaitingRuns(state, row),
	}
	detail.HasDependants = row.Task.HasDependants()
	detail.Dependants, detail.DependantCount = listTriggeredDependants(state, row.Task)
	return detail, nil
}
