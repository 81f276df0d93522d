package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

const maxGraphNodes = 200

// Graph is the dependencies around one tick of a task.
type Graph struct {
	// Nodes are the task, its dependants at any distance, and the upstreams of all those, ordered by level and name.
	Nodes     []GraphNode `json:"nodes"`
	Truncated bool        `json:"truncated,omitempty"` // Only the nearest 200 are listed.
}

// GraphNode is one task of a [Graph], with its tick that belongs to the chosen one.
type GraphNode struct {
	Task      string    `json:"task"`
	Level     int       `json:"level"` // 1 for a task without upstreams, and otherwise one more than its highest upstream.
	DependsOn []string  `json:"dependsOn,omitempty"`
	Scheduled time.Time `json:"scheduled,omitzero"` // Zero if the task has no such tick.
	Trigger   string    `json:"trigger,omitempty"`
	// Status is "running", "waiting", "blocked", "finished", or "none" if nothing is stored about the tick.
	Status       string  `json:"status"`
	Outcome      Outcome `json:"outcome,omitempty"`
	BlockedBy    string  `json:"blockedBy,omitempty"`
	FailedShards []int   `json:"failedShards,omitempty"`
	Retryable    bool    `json:"retryable,omitempty"` // [Client.Retry] accepts the tick.
}

// Graph returns the dependencies around a task, with each task's outcome for tick. The zero tick is the task's latest.
func (c *Client) Graph(ctx context.Context, name string, tick TickRef) (Graph, error) {
	if tick.Scheduled.IsZero() && tick.Trigger != "" {
		return Graph{}, fmt.Errorf("%w: scheduled is required with trigger", ErrBadRequest)
	}
	state, row, err := c.readDecodedRow(ctx, name)
	if err != nil {
		return Graph{}, err
	}
	tasks, isTruncated := selectGraphTasks(state, row.Task)
	rows, err := state.ReadRows(ctx, tasks)
	if err != nil {
		return Graph{}, err
	}
	b := graphBuilder{describer: newDescriber(state), rows: map[string]fleetstore.Row{}, ticks: map[string]record.TickRef{}, levels: map[string]int{}}
	for _, row := range rows {
		b.rows[row.Task.Name] = row
	}
	ref := record.TickRef{Tick: record.FromTime(tick.Scheduled), TriggerID: tick.Trigger}
	if ref.Tick == 0 {
		lastTicks, err := c.readLastTicks(ctx, rows[:1])
		if err != nil {
			return Graph{}, err
		}
		ref = b.findLatestTick(rows, lastTicks[0])
	}
	b.assignTicks(rows, ref)

	graph := Graph{Nodes: make([]GraphNode, len(rows)), Truncated: isTruncated}
	for i, row := range rows {
		graph.Nodes[i] = b.describeNode(row)
	}
	if err := c.readNodeOutcomes(ctx, graph.Nodes, rows); err != nil {
		return Graph{}, err
	}
	slices.SortFunc(graph.Nodes, func(a, b GraphNode) int { return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Task, b.Task)) })
	return graph, nil
}

// selectGraphTasks returns task, then its dependants, then the upstreams of all those. Each follows a neighbour.
func selectGraphTasks(state *fleetstore.State, task *resolve.Task) (tasks []*resolve.Task, isTruncated bool) {
	tasks = []*resolve.Task{task}
	addTask := func(task *resolve.Task, limit int) {
		switch {
		case task == nil || slices.Contains(tasks, task):
		case len(tasks) >= limit:
			isTruncated = true
		default:
			tasks = append(tasks, task)
		}
	}
	dependants := indexDependants(state)
	for i := 0; i < len(tasks); i++ { //nolint:intrange // addTask appends to tasks
		for _, dependant := range dependants[tasks[i].Name] {
			addTask(dependant, maxGraphNodes-len(task.Upstreams()))
		}
	}
	for i := 0; i < len(tasks); i++ { //nolint:intrange // addTask appends to tasks
		for _, name := range tasks[i].Upstreams() {
			addTask(state.LookUpTask(name), maxGraphNodes)
		}
	}
	return tasks, isTruncated
}

// graphBuilder holds the state of one call to [Client.Graph]. Its maps are by task name.
type graphBuilder struct {
	*describer
	rows   map[string]fleetstore.Row
	ticks  map[string]record.TickRef
	levels map[string]int
}

// findLatestTick returns the latest tick of the task of rows[0], which may still be in progress upstream.
func (b *graphBuilder) findLatestTick(rows []fleetstore.Row, last *Result) (latest record.TickRef) {
	if last != nil {
		latest = record.TickRef{Tick: record.FromTime(last.Scheduled), TriggerID: last.Trigger}
	}
	task := rows[0].Task
	for _, row := range rows {
		var refs []record.TickRef
		for i := range row.Record.Jobs {
			refs = append(refs, row.Record.Jobs[i].Ref())
		}
		for _, tick := range row.Record.PendingTicks() {
			refs = append(refs, tick.TickRef)
		}
		for _, ref := range refs {
			at := ref.Tick.In(time.UTC)
			if ref.Tick > latest.Tick && (row.Task == task || ref.TriggerID == "" && task.FollowsUpstreams() && b.findTickAfter(task, at.Add(-1)).Equal(at)) {
				latest = ref
			}
		}
	}
	return latest
}

// assignTicks spreads ref from the task of rows[0] along the dependencies.
func (b *graphBuilder) assignTicks(rows []fleetstore.Row, ref record.TickRef) {
	origin := findTriggerOrigin(rows, ref)
	sharesTick := func(dependant *resolve.Task, upstream string, ref record.TickRef) bool {
		findTask := func(name string) *resolve.Task { return b.fleet.LookUpTask(name) }
		return dependant.FollowsUpstreams() && (ref.TriggerID == "" || resolve.IsReachedBy(findTask, upstream, origin))
	}
	b.ticks[rows[0].Task.Name] = ref
	for _, row := range rows {
		task := row.Task
		for _, name := range task.Upstreams() {
			switch upstream := b.ticks[name]; {
			case upstream.Tick == 0 || b.ticks[task.Name].Tick != 0:
			case sharesTick(task, name, upstream):
				b.ticks[task.Name] = upstream
			case upstream.TriggerID == "" && task.Settings.Schedule != nil:
				b.ticks[task.Name] = record.TickRef{Tick: record.FromTime(task.Settings.Schedule.Next((upstream.Tick - 1).In(time.UTC)))}
			}
		}
	}
	for _, row := range rows {
		own := b.ticks[row.Task.Name]
		for _, name := range row.Task.Upstreams() {
			switch {
			case own.Tick == 0 || b.ticks[name].Tick != 0:
			case sharesTick(row.Task, name, own):
				b.ticks[name] = own
			default:
				b.ticks[name], _ = plan.FindLatestTick(b.rows[name].Record, own.Tick)
			}
		}
	}
}

// findTriggerOrigin returns the task from which the trigger of ref flows, or "".
func findTriggerOrigin(rows []fleetstore.Row, ref record.TickRef) (origin string) {
	for _, row := range rows {
		for i := range row.Record.Jobs {
			if job := &row.Record.Jobs[i]; job.Lineage != nil && job.IncludesTick(ref) {
				origin = cmp.Or(origin, job.Lineage.Trigger.Origin)
			}
		}
		if log := row.Record.OutcomeLog(); log != nil {
			for _, logged := range log.Ticks {
				if logged.Covers(record.TickRange{TickRef: ref}) {
					origin = cmp.Or(origin, logged.Trigger.Origin)
				}
			}
		}
	}
	return origin
}

func (b *graphBuilder) findListedTask(name string) *resolve.Task { return b.rows[name].Task }

// describeNode returns what the record of row says about its tick.
func (b *graphBuilder) describeNode(row fleetstore.Row) GraphNode {
	rec, ref := row.Record, b.ticks[row.Task.Name]
	node := GraphNode{
		Task: row.Task.DisplayName(), Level: resolve.ComputeLevel(b.findListedTask, b.levels, row.Task.Name),
		DependsOn: formatDisplayNames(b.fleet, row.Task.Upstreams()), Scheduled: ref.Tick.In(row.Task.Location()), Trigger: ref.TriggerID, Status: "none",
	}
	for i := range rec.UnsuccessfulTicks {
		if tick := &rec.UnsuccessfulTicks[i]; tick.Contains(ref) {
			node.Status, node.Outcome, node.Retryable = "finished", outcomes[tick.Outcome], true
			if tick.RunCount > 1 {
				node.FailedShards = tick.UnsucceededShards.Indexes()
			}
		}
	}
	if tick := plan.FindPendingTick(rec, ref); tick != nil {
		if node.BlockedBy, node.Retryable = b.fleet.FormatDisplayName(tick.BlockedBy), false; tick.BlockedBy != "" && !tick.IsExpired {
			node.Status = "blocked"
		} else if !tick.IsExpired {
			node.Status = "waiting"
		}
	}
	for i := range rec.Jobs {
		if job := &rec.Jobs[i]; job.IncludesTick(ref) && node.Status != "running" {
			if node.Status, node.Retryable = "waiting", false; job.HasStarted() {
				node.Status = "running"
			}
		}
	}
	return node
}
