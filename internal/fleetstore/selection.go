package fleetstore

import (
	"fmt"
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/lock"
)

// selection is what the config snapshots contribute to the task list, for one set of members. It is immutable.
type selection struct {
	members []lock.Member // Those for which it was made.

	snapshots         []*loadedSnapshot // Those that contribute a task, in order of precedence.
	taskLists         [][]*resolve.Task // One for each snapshot whose tasks are all listed.
	unregisteredTasks []*resolve.Task   // Those of the other snapshots that no active replica has registered.
}

// selectSnapshots returns the selection from stored for the members in state.
func (d *directory) selectSnapshots(state *State, stored []lock.ConfigSnapshot) (*selection, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	hasSameTaskSet := func(a, b lock.Member) bool { return a.TaskSetID == b.TaskSetID && len(a.TaskSet) == len(b.TaskSet) }
	if changed := d.updateSnapshots(stored); changed || d.selection == nil || !slices.EqualFunc(d.selection.members, state.View.Members, hasSameTaskSet) {
		var err error
		if d.selection, err = newSelection(state, d.snapshots); err != nil {
			return nil, err
		}
	}
	return d.selection, nil
}

// newSelection chooses among snapshots, which are ordered newest first.
func newSelection(state *State, snapshots []*cachedSnapshot) (*selection, error) {
	s, replica := &selection{members: state.View.Members}, state.store.Replica
	var inactive []*cachedSnapshot
	sources := map[string]*cachedSnapshot{} // By registered name, for the names that no active replica has.
	for i, snapshot := range snapshots {
		isActive := slices.ContainsFunc(s.members, func(m lock.Member) bool { return m.TaskSetID == snapshot.TaskSetID })
		// While the fleet is down, its newest snapshot describes it.
		isFallback := i == 0 && replica == nil && len(state.Candidates) == 0
		// During an upgrade, a task set's snapshot of format 2 precedes one of format 1.
		isSuperseded := slices.ContainsFunc(snapshots[:i], func(c *cachedSnapshot) bool { return c.TaskSetID == snapshot.TaskSetID })
		switch {
		case isSuperseded, replica != nil && snapshot.TaskSetID == replica.TaskSetID:
		case isActive || isFallback:
			loaded, err := snapshot.load()
			if err != nil {
				return nil, fmt.Errorf("load the config snapshot of task set %s: %w", snapshot.TaskSetID, err)
			}
			s.snapshots, s.taskLists = append(s.snapshots, loaded), append(s.taskLists, loaded.tasks)
			assignSources(sources, state, snapshot)
		default:
			inactive = append(inactive, snapshot)
		}
	}
	lacksSource := func(name string) bool { return sources[name] == nil && !state.IsRegistered(name) }
	for _, snapshot := range inactive {
		// The first test saves resolving the snapshots of earlier versions whose tasks all still exist.
		if !slices.ContainsFunc(snapshot.listBindingNames(), lacksSource) || !assignSources(sources, state, snapshot) {
			snapshot.unload()
			continue
		}
		loaded, _ := snapshot.load() // It has registered names, so it can be loaded.
		s.snapshots = append(s.snapshots, loaded)
		for _, task := range loaded.tasks {
			if sources[task.RegisteredName()] == snapshot {
				s.unregisteredTasks = append(s.unregisteredTasks, task)
			}
		}
	}
	s.unregisteredTasks = mergeTasks(s.unregisteredTasks)
	return s, nil
}

// assignSources makes snapshot the source of its registered names that have neither an active replica
// nor a source yet, and reports whether there were any. One snapshot thus supplies all children of a
// wildcard task, and a child that was removed from the config does not reappear from an older one.
func assignSources(sources map[string]*cachedSnapshot, state *State, snapshot *cachedSnapshot) bool {
	countBefore := len(sources)
	for _, name := range snapshot.listRegisteredNames() {
		if sources[name] == nil && !state.IsRegistered(name) {
			sources[name] = snapshot
		}
	}
	return len(sources) > countBefore
}
