package resolve

import (
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// Origin is one setting in force, with its layer and the values that it overrides.
type Origin = merge.Origin

type taskState struct {
	task        *Task
	compiled    *schema.Compiled // the settings in force, or nil
	confirmedAt int64            // while task.Err is set, the logical time at which compiled was last confirmed
}

// isInvalid reports whether the task depends on last good settings. An invalid row has last good content instead.
func (s taskState) isInvalid() bool {
	return s.task != nil && s.task.Err != nil && !s.task.HasInvalidRow()
}

// setState stores a state, or removes it if it has no task, and updates what is derived from all states.
func (r *Resolver) setState(id string, state taskState) {
	if len(r.rowSources) > 0 {
		r.rowsDigest += state.hashRowSettings() - r.states[id].hashRowSettings()
	}
	if delete(r.invalidIDs, id); state.isInvalid() {
		r.invalidIDs[id] = true
	}
	if r.states[id] = state; state.task == nil {
		delete(r.states, id)
	}
}

// updateTask sets the state's task and settings. It keeps the task's pointer if nothing differs.
func (r *Resolver) updateTask(s *taskState, binding *Binding, child string, compiled *schema.Compiled, err error) {
	task := Task{Name: binding.Name, Key: formatKey(binding, child), Description: binding.Description, Rename: binding.Rename, Unconfigured: compiled == nil && err == nil, Err: err}
	if child != "" {
		task.Name, task.Parent, task.IsRow = binding.Name+":"+child, binding.Name, r.hasRows(binding.Name)
		task.Child = task.Name[len(binding.Name)+1:] // child itself would retain the document's memory
	}
	if s.compiled = compiled; compiled != nil {
		task.Settings, task.raw = compiled.Settings, &compiled.RawSettings
	}
	if old := s.task; old == nil || old.Name != task.Name || formatError(old.Err) != formatError(err) || !haveEqualSettings(old, &task) {
		s.task = new(task)
	}
}

// haveEqualSettings also compares the calendars, which the settings of a task without a schedule do not reflect.
func haveEqualSettings(a, b *Task) bool {
	return a.Settings == b.Settings || a.Settings != nil && b.Settings != nil && *a.Settings == *b.Settings && a.raw.Days == b.raw.Days
}

func formatError(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// resolveTasks recomputes every task. The previous documents were last confirmed at previousTime.
func (r *Resolver) resolveTasks(previousTime int64) {
	if r.merged == nil || r.merged.Problems == nil {
		r.problemsSince = time.UnixMicro(r.getConfirmedAt())
	}
	var layers []merge.Layer
	for _, s := range r.sources {
		if s.rows == nil {
			layers = append(layers, s.Layer)
		}
	}
	r.merged = r.taskSet.MergeLayers(layers, r.mergeOptions)
	r.updateHosts(previousTime)

	previous := r.states
	for _, state := range previous {
		r.taskSet.Compiler.AddToCache(state.compiled)
	}
	r.states = make(map[string]taskState, max(len(previous), len(r.taskSet.Bindings)))
	r.invalidIDs, r.rowsDigest = map[string]bool{}, 0
	applyResult := func(result merge.Result) {
		id := r.makeTaskID(result.Binding.Name, result.Child)
		state := previous[id]
		if !state.isInvalid() {
			state.confirmedAt = previousTime
		}
		if result.Err != nil && state.compiled != nil {
			// The spelling of the name is part of the last good settings, so adding ZED does not remove Zed.
			result.Child, result.Compiled = state.task.Child, r.merged.RefreshPoolLimit(state.compiled)
		}
		r.updateTask(&state, result.Binding, result.Child, result.Compiled, result.Err)
		r.setState(id, state)
	}
	for result := range r.merged.ResolveTasks() {
		if result.Child != "" && r.hasRows(result.Binding.Name) {
			continue // it is resolved with the rows
		}
		applyResult(result)
		if result.Binding.IsWildcard() && result.Child == "" {
			for _, task := range r.tasks { // the children are unknown, so the previous ones remain
				if task.Parent == result.Binding.Name {
					applyResult(merge.Result{Binding: result.Binding, Child: task.Child, Err: result.Err})
				}
			}
		}
	}
	r.resolveAllRows(previous, previousTime)
	r.rejectInvalidDependencies(previous)
}

// collectChanges ends an update: it rebuilds the task list, and returns how it differs from the previous one.
func (r *Resolver) collectChanges() (changes []Change) {
	r.taskSet.Compiler.ClearCache()
	r.linkTasks()
	r.digest, r.encoded, r.editedRows = "", nil, nil
	for _, s := range r.sources {
		s.storedDocuments = nil
	}
	tasks := make([]*Task, 0, len(r.states))
	for _, state := range r.states {
		tasks = append(tasks, state.task)
	}
	slices.SortFunc(tasks, func(a, b *Task) int { return strings.Compare(a.Name, b.Name) })
	changes = slices.Grow(changes, max(len(tasks)-len(r.tasks), 0))
	for previous, current := r.tasks, tasks; len(previous)+len(current) > 0; {
		if len(current) == 0 || len(previous) > 0 && previous[0].Name < current[0].Name {
			changes, previous = append(changes, Change{Name: previous[0].Name, Parent: previous[0].Parent}), previous[1:]
			continue
		}
		if len(previous) == 0 || previous[0] != current[0] {
			changes = append(changes, Change{Name: current[0].Name, Parent: current[0].Parent, Task: current[0]})
		}
		if len(previous) > 0 && previous[0].Name == current[0].Name {
			previous = previous[1:]
		}
		current = current[1:]
	}
	if changes != nil {
		r.tasks = tasks
	}
	return changes
}

func compareTaskName(task *Task, name string) int { return strings.Compare(task.Name, name) }

// FindTask returns the named task among tasks, which are sorted by name, or nil.
func FindTask(tasks []*Task, name string) *Task {
	if i, ok := slices.BinarySearchFunc(tasks, name, compareTaskName); ok {
		return tasks[i]
	}
	return nil
}

func (r *Resolver) getState(task *Task) taskState {
	return r.states[r.makeTaskID(task.RegisteredName(), task.Child)]
}

// Tasks returns the tasks sorted by name. The resolver never modifies the slice afterwards.
func (r *Resolver) Tasks() []*Task { return r.tasks }

// FindTask returns the named task, or nil.
func (r *Resolver) FindTask(name string) *Task { return FindTask(r.tasks, name) }

// ExplainSettings returns the origin of each of a task's settings, or nil for an unknown task.
func (r *Resolver) ExplainSettings(name string) []Origin {
	task := FindTask(r.tasks, name)
	if task == nil {
		return nil
	}
	if task.IsRow {
		return r.explainRow(task)
	}
	return r.merged.ExplainSettings(r.taskSet.FindBinding(task.RegisteredName()), task.Child, r.getState(task).compiled, task.Err != nil)
}
