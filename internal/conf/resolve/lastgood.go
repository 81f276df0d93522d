package resolve

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// lastGood is the settings that one task had at a logical time.
type lastGood struct {
	Name        string              `json:"name"`
	Key         string              `json:"key"`
	Child       string              `json:"child,omitempty"`
	Raw         *schema.RawSettings `json:"recipe,omitempty"` // nil if it had none
	ConfirmedAt int64               `json:"at,omitempty"`
	// Error is why the newest settings are invalid, unless the cause is local to one replica.
	Error string `json:"error,omitempty"`
}

func (s taskState) getLastGood() lastGood {
	good := lastGood{Name: s.task.Name, Key: s.task.Key, Child: s.task.Child, ConfirmedAt: s.confirmedAt}
	if s.compiled != nil {
		good.Raw = &s.compiled.RawSettings
	}
	if !errors.Is(s.task.Err, merge.ErrSourceUnavailable) {
		good.Error = formatError(s.task.Err)
	}
	return good
}

func (g lastGood) getRegisteredName() string {
	if g.Child == "" {
		return g.Name
	}
	return strings.TrimSuffix(g.Name, ":"+g.Child)
}

func (r *Resolver) getTaskID(g lastGood) string { return r.makeTaskID(g.getRegisteredName(), g.Child) }

func (g lastGood) encodeContent() []byte {
	if g.Raw == nil {
		return nil
	}
	return appendRawSettings(appendStrings(nil, g.Name), g.Raw)
}

// isNewerThan breaks a tie by content, so that all replicas choose the same settings.
func (g lastGood) isNewerThan(other lastGood) bool {
	return g.ConfirmedAt > other.ConfirmedAt || g.ConfirmedAt == other.ConfirmedAt && bytes.Compare(g.encodeContent(), other.encodeContent()) > 0
}

// listInvalidTasks yields the last good settings of each task whose newest settings are invalid.
func (r *Resolver) listInvalidTasks(yield func(lastGood) bool) {
	compareNames := func(a, b string) int { return strings.Compare(r.states[a].task.Name, r.states[b].task.Name) }
	for _, id := range slices.SortedFunc(maps.Keys(r.invalidIDs), compareNames) {
		if !yield(r.states[id].getLastGood()) {
			return
		}
	}
}

// adoptLastGood gives invalid tasks and an invalid host list the last good values in snapshots that
// are newer than their own, and reports whether there were any.
func (r *Resolver) adoptLastGood(snapshots []*snapshot) (isAdopted bool) {
	for _, snap := range snapshots {
		lacksSource := slices.ContainsFunc(r.sources, func(s *source) bool { return !s.IsOptional && s.rows == nil && snap.findSource(s.Source) == nil })
		if lacksSource || len(snap.Profiles) > 0 && !slices.Equal(snap.Profiles, r.taskSet.Profiles) {
			continue // its settings come from other documents or other sections
		}
		if hosts := snap.getHosts(); r.merged.HasInvalidHosts && hosts.IsKnown && hosts.ConfirmedAt > r.hosts.ConfirmedAt {
			r.hosts, isAdopted = hosts, true
		}
		for _, good := range r.readLastGood(snap) {
			isAdopted = r.adoptSettings(good) || isAdopted
		}
	}
	if isAdopted {
		r.rejectInvalidDependencies(nil) // the adopted settings may form a cycle with those of other tasks
	}
	return isAdopted
}

// readLastGood returns the settings in a snapshot that an invalid task of this replica could use.
func (r *Resolver) readLastGood(snap *snapshot) []lastGood {
	if len(r.invalidIDs) == 0 {
		return nil
	}
	outdated := map[string]bool{} // the invalid tasks whose settings are older than the snapshot
	for id := range r.invalidIDs {
		if r.states[id].confirmedAt < snap.getConfirmedAt() {
			outdated[id] = true
		}
	}
	candidates, _ := snap.InvalidTasks.decodeRecords() // a corrupt snapshot has none
	for _, good := range candidates {
		delete(outdated, r.getTaskID(good))
	}
	// If the snapshot's replica expanded a source that is literal here, a template may come from that source.
	if slices.ContainsFunc(r.sources, func(s *source) bool { return s.IsLiteral && snap.expandsVariables(s.Source) }) {
		candidates = slices.DeleteFunc(candidates, func(good lastGood) bool {
			return good.Raw != nil && strings.Contains(good.Raw.ParamTemplates.String(), "${")
		})
	}
	if len(outdated) == 0 || r.mergeOptions.KeepUnavailableParams {
		return candidates
	}
	// The snapshot may precede the invalid edit, in which case its documents give valid settings.
	other, err := snap.newResolver(merge.Options{KeepUnavailableParams: true})
	if err != nil {
		return candidates
	}
	for _, s := range other.sources {
		s.IsLiteral = s.IsLiteral || cmp.Or(r.findSource(s.Source), s).IsLiteral
	}
	other.resolveTasks(0)
	for _, state := range other.states {
		if state.confirmedAt = snap.getConfirmedAt(); !state.isInvalid() {
			candidates = append(candidates, state.getLastGood())
		}
	}
	return candidates
}

// adoptSettings applies good if its task is invalid here and has older settings, and reports whether it did.
func (r *Resolver) adoptSettings(good lastGood) bool {
	binding := r.taskSet.FindBinding(good.getRegisteredName())
	if binding == nil {
		return false
	}
	state, exists := r.states[r.getTaskID(good)]
	if wildcard := r.states[binding.Name]; !exists && !r.hasRows(binding.Name) && good.Raw != nil && wildcard.task != nil && good.ConfirmedAt > wildcard.confirmedAt {
		// The children are unknown here, so the snapshot's children are used, with the same error.
		r.updateTask(&state, binding, good.Child, nil, wildcard.task.Err)
	}
	if !state.isInvalid() || formatKey(binding, good.Child) != good.Key || !good.isNewerThan(state.getLastGood()) {
		return false
	}
	var compiled *schema.Compiled
	if good.Raw != nil {
		r.taskSet.Compiler.AddToCache(state.compiled)
		if compiled = r.merged.CompileStored(*good.Raw); compiled == nil {
			return false
		}
	}
	r.updateTask(&state, binding, good.Child, compiled, state.task.Err)
	state.confirmedAt = good.ConfirmedAt
	r.setState(r.getTaskID(good), state)
	return true
}
