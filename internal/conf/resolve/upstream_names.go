package resolve

import (
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// findUpstream returns the task that a name in the depends-on of dependant stands for. For a child, the name of a
// wildcard task stands for the sibling with the same child name. The ID is empty if there is no such task.
func (r *Resolver) findUpstream(dependant *Task, name string) (id, fullName string) {
	if id, fullName = r.findTaskByName(dependant, name); id == "" {
		for _, spelling := range r.listOtherSpellings(name) {
			if id, fullName := r.findTaskByName(dependant, spelling); id != "" {
				return id, fullName
			}
		}
	}
	return id, fullName
}

// listOtherSpellings returns what name may stand for among renamed tasks, and those that are named by their keys.
// The check command names tasks so, because it does not know the program's names: "download" then finds jobs.download.
func (r *Resolver) listOtherSpellings(name string) (spellings []string) {
	parent, _, _ := strings.Cut(name, ":")
	for _, binding := range r.taskSet.Bindings {
		if rename := binding.Rename; rename != nil {
			for _, alias := range []string{rename.DisplayName, rename.PreviousName} {
				if name == alias || strings.HasPrefix(name, alias+":") {
					spellings = append(spellings, binding.Name+name[len(alias):])
				}
			}
		}
		if binding.Name != binding.Key {
			continue
		}
		path, isWildcard := merge.CutWildcard(binding.Key)
		if strings.HasSuffix("."+strings.TrimSuffix(path, "."+schema.Cron), "."+parent) {
			spellings = append(spellings, binding.Name+name[len(parent):])
		} else if isWildcard {
			spellings = append(spellings, binding.Name+":"+name)
		}
	}
	return spellings
}

func (r *Resolver) findTaskByName(dependant *Task, name string) (id, fullName string) {
	registeredName, child := name, ""
	if r.isWildcard(name) {
		if child = dependant.Child; child == "" {
			return "", name
		}
		name += ":" + child
	} else if r.taskSet.FindBinding(name) == nil {
		for i := range name { // the name of a task may itself contain a colon
			if name[i] == ':' && r.isWildcard(name[:i]) {
				registeredName, child = name[:i], name[i+1:]
			}
		}
	}
	id = r.makeTaskID(registeredName, child)
	if state, exists := r.states[id]; exists {
		return id, state.task.Name
	}
	return "", name
}

func (r *Resolver) isWildcard(registeredName string) bool {
	binding := r.taskSet.FindBinding(registeredName)
	return binding != nil && binding.IsWildcard()
}
