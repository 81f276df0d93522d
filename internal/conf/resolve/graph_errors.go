package resolve

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxLevels is the maximum number of tasks on a path of dependencies.
const maxLevels = 100

// rejectInvalidDependencies returns to their previous settings the tasks whose depends-on is invalid. Those
// settings may in turn be invalid together with another task's new ones, so it repeats until nothing changes.
func (r *Resolver) rejectInvalidDependencies(previous map[string]taskState) {
	for isChanged := true; isChanged; {
		isChanged = false
		check := graphCheck{resolver: r, previous: previous, levels: map[string]int{}, errs: map[string]error{}}
		for id, err := range check.findErrors() {
			current := r.states[id]
			state, child := previous[id], current.task.Child
			switch {
			case current.task.Err == nil && state.compiled != nil:
				child = state.task.Child
			case current.task.Err == nil:
			case errors.Is(err, errCycle): // last good settings alone form it, so there are none to return to
				state.compiled, err = nil, errors.Join(current.task.Err, err)
			default:
				continue
			}
			r.updateTask(&state, r.taskSet.FindBinding(current.task.RegisteredName()), child, r.merged.RefreshPoolLimit(state.compiled), err)
			state.confirmedAt = current.confirmedAt
			r.setState(id, state)
			isChanged = true
		}
	}
}

var errCycle = errors.New("the dependencies form a cycle")

// graphCheck is one search of the settings in force for invalid dependencies.
type graphCheck struct {
	resolver *Resolver
	previous map[string]taskState
	path     []string       // the IDs that are being visited, each a dependant of the next
	levels   map[string]int // by ID: the number of tasks on the longest path from it, or zero while it is in path
	errs     map[string]error
	hasCycle bool
}

func (c *graphCheck) findErrors() map[string]error {
	dependants := c.resolver.listDependants()
	for _, id := range dependants {
		c.visitTask(id)
	}
	if !c.hasCycle && len(dependants) > 0 {
		c.checkSchedules(dependants)
	}
	return c.errs
}

func (c *graphCheck) getTask(id string) *Task { return c.resolver.states[id].task }

func (c *graphCheck) addError(id string, err error) {
	if c.errs[id] == nil || errors.Is(err, errCycle) {
		c.errs[id] = fmt.Errorf("%s.%s: %w", c.getTask(id).Key, schema.DependsOn, err)
	}
}

// visitTask checks a task and its upstreams, and returns its level.
func (c *graphCheck) visitTask(id string) int {
	task := c.getTask(id)
	if task.Settings == nil || task.Settings.DependsOn == "" {
		return 1
	}
	if level, isVisited := c.levels[id]; isVisited {
		if level == 0 {
			c.rejectCycle(c.path[slices.Index(c.path, id):])
		}
		return level
	}
	c.levels[id], c.path = 0, append(c.path, id)
	level := 1
	for _, name := range task.Settings.ListDependencies() {
		if upstreamID, fullName := c.resolver.findUpstream(task, name); upstreamID != "" {
			level = max(level, 1+c.visitTask(upstreamID))
		} else {
			c.addError(id, c.describeUnknownUpstream(task, fullName))
		}
	}
	if level > maxLevels {
		c.addError(id, fmt.Errorf("task %q is on level %d of the dependencies, expected at most %d levels", task.DisplayName(), level, maxLevels))
	}
	c.levels[id], c.path = level, c.path[:len(c.path)-1]
	return level
}

func (c *graphCheck) describeUnknownUpstream(task *Task, name string) error {
	path := fmt.Sprintf("%s -> %.200q", task.DisplayName(), name)
	if c.resolver.isWildcard(name) {
		return fmt.Errorf("%s: only a child can depend on a \".*\" task; name one of its children, as in %q", path, name+":child")
	}
	for _, binding := range c.resolver.taskSet.Bindings {
		if schema.IsTypo(name, binding.DisplayName()) {
			return fmt.Errorf("%s: no such task; the nearest is %q", path, binding.DisplayName())
		}
	}
	return fmt.Errorf("%s: no such task is registered and configured", path)
}

// rejectCycle blames the tasks of cycle whose depends-on was edited. Failing that, it blames those that are not on
// last good settings, or else all.
func (c *graphCheck) rejectCycle(cycle []string) {
	c.hasCycle = true
	isValid := func(id string) bool { return c.getTask(id).Err == nil }
	isEdited := func(id string) bool {
		before := c.previous[id].compiled
		return isValid(id) && (before == nil || before.Settings.DependsOn != c.getTask(id).Settings.DependsOn)
	}
	isBlamed := func(string) bool { return true }
	if slices.ContainsFunc(cycle, isEdited) {
		isBlamed = isEdited
	} else if slices.ContainsFunc(cycle, isValid) {
		isBlamed = isValid
	}
	names := make([]string, len(cycle))
	for i, id := range cycle {
		names[i] = c.getTask(id).DisplayName()
	}
	for i, id := range cycle {
		if isBlamed(id) {
			path := slices.Concat(names[i:], names[:i+1])
			if len(path) > maxLevels {
				path = slices.Replace(path, maxLevels/2, len(path)-maxLevels/2, "…")
			}
			c.addError(id, fmt.Errorf("%w: %s", errCycle, strings.Join(path, " -> ")))
		}
	}
}

// checkSchedules rejects the tasks that wait for the same tick of several upstreams, if there is no such tick.
func (c *graphCheck) checkSchedules(dependants []string) {
	finder := NewScheduleFinder(func(task *Task) (upstreams []*Task) {
		for _, name := range task.Settings.ListDependencies() {
			if id, _ := c.resolver.findUpstream(task, name); id != "" {
				upstreams = append(upstreams, c.getTask(id))
			}
		}
		return upstreams
	})
	for _, id := range dependants {
		task := c.getTask(id)
		if task.Settings.HasSchedule() || !strings.Contains(task.Settings.DependsOn, ",") {
			continue
		}
		if roots := finder.findRoots(task); !finder.canCoincide(roots) {
			names := make([]string, len(roots))
			for i, root := range roots {
				names[i] = root.DisplayName()
			}
			c.addError(id, fmt.Errorf("the schedules of %s never coincide; give this task a cron of its own, and each of its ticks "+
				"waits for each upstream's latest tick", strings.Join(names[:min(len(names), 5)], ", ")))
		}
	}
}
