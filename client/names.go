package client

import (
	"fmt"
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
)

// findTask accepts a task's display name and its storage name.
func findTask(state *fleetstore.State, name string) (*resolve.Task, error) {
	index, found := state.FindTask(name)
	if !found {
		index = slices.IndexFunc(state.Tasks, func(task *resolve.Task) bool { return task.Rename != nil && task.DisplayName() == name })
	}
	if index < 0 {
		return nil, fmt.Errorf("%w: %q", ErrUnknownTask, name)
	}
	return state.Tasks[index], nil
}

// findStorageName returns the storage name of the task or the parent with the given display name or storage name, or "".
func findStorageName(state *fleetstore.State, name string) string {
	if task, err := findTask(state, name); err == nil {
		return task.Name
	}
	for _, task := range state.Tasks {
		if task.Parent != "" && (task.Parent == name || task.DisplayParent() == name) {
			return task.Parent
		}
	}
	return ""
}

// formatDisplayName returns the name that users see for the storage name of a task or of a parent.
func formatDisplayName(state *fleetstore.State, storageName string) string {
	// The children of a parent are adjacent, and their names start with its own and a colon.
	if index, _ := state.FindTask(storageName + ":"); storageName != "" && index < len(state.Tasks) && state.Tasks[index].Parent == storageName {
		return state.Tasks[index].DisplayParent()
	}
	return state.FormatDisplayName(storageName)
}

func formatDisplayNames(state *fleetstore.State, storageNames []string) (names []string) {
	for _, name := range storageNames {
		names = append(names, state.FormatDisplayName(name))
	}
	return names
}
