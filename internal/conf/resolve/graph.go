package resolve

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// GraphNode is the position of a task among the dependencies. It is immutable.
type GraphNode struct {
	Upstreams     []string // the names of the tasks that it depends on, sorted
	HasDependants bool     // an enabled task depends on it

	namedUpstreams []string // the task that each name in depends-on stands for
	displayNames   []string // the current name of each of those, which differs after a rename
}

// FindUpstream returns the upstream that name stands for, as it is written in depends-on or in full, or "".
func (t *Task) FindUpstream(name string) string {
	if len(t.Upstreams()) == 0 {
		return ""
	}
	if i := slices.Index(t.Settings.ListDependencies(), name); i >= 0 {
		return t.Graph.namedUpstreams[i]
	}
	if i := slices.Index(t.Graph.displayNames, name); i >= 0 {
		return t.Graph.namedUpstreams[i]
	}
	if slices.Contains(t.Graph.Upstreams, name) {
		return name
	}
	return ""
}

// Upstreams returns the names of the tasks that t depends on.
func (t *Task) Upstreams() []string {
	if t.Graph == nil {
		return nil
	}
	return t.Graph.Upstreams
}

// HasDependants reports whether an enabled task depends on t.
func (t *Task) HasDependants() bool { return t.Graph != nil && t.Graph.HasDependants }

// FollowsUpstreams reports whether t takes its ticks and triggers from its upstreams, having no schedule of its own.
func (t *Task) FollowsUpstreams() bool { return len(t.Upstreams()) > 0 && !t.Settings.HasSchedule() }

// AllowsTick applies the task's start, end and calendar to a tick of its upstreams.
func (t *Task) AllowsTick(tick time.Time) bool {
	return schema.AllowsTick(t.Settings, t.raw.Days, tick)
}

// IsReachedBy reports whether a trigger of the task origin flows to the named task. findTask may return nil.
func IsReachedBy(findTask func(name string) *Task, name, origin string) bool {
	visited := map[string]bool{}
	var visit func(name string) bool
	visit = func(name string) bool {
		if name == origin || visited[name] {
			return name == origin
		}
		visited[name] = true
		task := findTask(name)
		return task != nil && task.FollowsUpstreams() && slices.ContainsFunc(task.Upstreams(), visit)
	}
	return visit(name)
}

// ComputeLevel returns the number of tasks on the longest path of upstreams from the named one, or zero if findTask
// returns nil for it. levels caches the results.
func ComputeLevel(findTask func(name string) *Task, levels map[string]int, name string) int {
	if task := findTask(name); task != nil && levels[name] == 0 {
		levels[name] = 1 // which ends the recursion if the tasks of several versions form a cycle
		level := 1
		for _, upstream := range task.Upstreams() {
			level = max(level, 1+ComputeLevel(findTask, levels, upstream))
		}
		levels[name] = level
	}
	return levels[name]
}

// linkTasks gives each task its GraphNode. It keeps the pointer of a task whose node is unchanged.
func (r *Resolver) linkTasks() {
	nodes := map[string]*GraphNode{} // by task ID
	getNode := func(id string) *GraphNode {
		if nodes[id] == nil {
			nodes[id] = new(GraphNode)
		}
		return nodes[id]
	}
	for _, id := range r.listDependants() {
		task, node := r.states[id].task, getNode(id)
		for _, name := range task.Settings.ListDependencies() {
			upstreamID, upstreamName := r.findUpstream(task, name)
			node.namedUpstreams = append(node.namedUpstreams, upstreamName)
			displayName := upstreamName
			if upstream := r.states[upstreamID].task; upstream != nil {
				displayName = upstream.DisplayName()
			}
			node.displayNames = append(node.displayNames, displayName)
			if task.Settings.Enabled && upstreamID != "" {
				getNode(upstreamID).HasDependants = true
			}
		}
		node.Upstreams = slices.Compact(slices.Sorted(slices.Values(node.namedUpstreams)))
	}
	if len(nodes) == 0 && !r.hasGraph {
		return
	}
	r.hasGraph = len(nodes) > 0
	for id, state := range r.states {
		old, node := state.task.Graph, nodes[id]
		if old != node && (old == nil || node == nil || old.HasDependants != node.HasDependants || !slices.Equal(old.namedUpstreams, node.namedUpstreams)) {
			state.task = new(*state.task)
			state.task.Graph, r.states[id] = node, state
		}
	}
}

func (r *Resolver) hasDependsOn(edit Change) bool {
	compiled := r.states[edit.Name].compiled
	return compiled != nil && compiled.Settings.DependsOn != ""
}

// listDependants returns the sorted IDs of the tasks whose settings in force have depends-on.
func (r *Resolver) listDependants() (ids []string) {
	for id, state := range r.states {
		if settings := state.task.Settings; settings != nil && settings.DependsOn != "" {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}
