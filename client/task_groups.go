package client

import "github.com/fleetcron/fleetcron/internal/conf/resolve"

// taskGroup is the children of one ".*" key.
type taskGroup struct {
	firstChild *resolve.Task
	childCount int
}

// taskGroups is indexed by the parent's display name. It is nil unless the query groups children.
type taskGroups map[string]*taskGroup

func groupChildren(table *taskTable) taskGroups {
	groups := taskGroups{}
	for i := range table.entries {
		entry := &table.entries[i]
		if entry.class.parent == "" {
			continue
		}
		group := groups[entry.class.parent]
		if group == nil {
			group = &taskGroup{firstChild: entry.task}
			groups[entry.class.parent] = group
		}
		group.childCount++
	}
	return groups
}

// isListed is false for a child that its group's first child represents.
func (g taskGroups) isListed(entry *tableEntry) bool {
	group := g[entry.class.parent]
	return group == nil || group.firstChild == entry.task
}

// countChildren returns the size of the task's group, or zero if it is in none.
func (g taskGroups) countChildren(task *resolve.Task) int {
	if group := g[task.DisplayParent()]; group != nil {
		return group.childCount
	}
	return 0
}
