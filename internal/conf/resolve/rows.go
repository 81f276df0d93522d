package resolve

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// A child of a row source can be invalid in two ways. If its row is at fault, the last good content of the
// row takes the row's place, so an operator's overrides still apply. If a document or the code is at fault,
// the child keeps its last good settings, as any other task does.

// resolveAllRows is the part of resolveTasks for row sources. previous has the states before it.
func (r *Resolver) resolveAllRows(previous map[string]taskState, previousTime int64) {
	for _, s := range r.rowSources {
		table := s.rows
		table.compilers = nil
		var documentIDs []string
		for _, binding := range table.bindings {
			compiler := r.merged.NewRowCompiler(binding, s.Source, table.policy)
			table.compilers, documentIDs = append(table.compilers, compiler), compiler.DocumentIDs // the same for all
		}
		for id := range table.rows {
			r.resolveRow(table, id, previous, previousTime)
		}
		for _, id := range documentIDs {
			if table.rows[id] == nil {
				r.resolveRow(table, id, previous, previousTime)
			}
		}
	}
}

// resolveRows recomputes the children with these IDs, and notes them for collectRowChanges.
func (r *Resolver) resolveRows(table *rowTable, ids []string, previousTime int64) {
	if r.merged == nil || len(ids) == 0 {
		return
	}
	r.encoded = nil
	for _, id := range ids {
		for _, binding := range table.bindings {
			name := binding.Name + ":" + id
			r.taskSet.Compiler.AddToCache(r.states[name].compiled)
			r.editedRows = append(r.editedRows, Change{Name: name, Parent: binding.Name, IsRowEdit: true})
		}
		r.resolveRow(table, id, r.states, previousTime)
	}
}

// resolveRow sets or removes the child with this ID of each of the table's tasks.
func (r *Resolver) resolveRow(table *rowTable, id string, previous map[string]taskState, previousTime int64) {
	row, isValid := table.rows[id], true
	for i, binding := range table.bindings {
		name := binding.Name + ":" + id
		compiled, err := compileChild(table.compilers[i], id, row)
		if compiled == nil && err == nil {
			r.setState(name, taskState{})
			continue
		}
		state := previous[name]
		if !state.isInvalid() {
			state.confirmedAt = previousTime
		}
		if isValid = isValid && err == nil; err != nil && merge.AsRowError(err) == nil {
			compiled = r.merged.RefreshPoolLimit(state.compiled)
		}
		r.updateTask(&state, binding, id, compiled, err)
		r.setState(state.task.Name, state)
	}
	if row != nil && row.lastGood != nil && isValid {
		table.setLastGood(row, nil)
	}
}

// compileChild returns the settings of a child, whose row may be nil. With a [*merge.RowError] they are
// those of the row's last good content, or nil.
func compileChild(compiler *merge.RowCompiler, id string, row *rowState) (*schema.Compiled, error) {
	if row == nil {
		return compiler.CompileWithoutRow(id)
	}
	compiled, err := compileContent(compiler, id, row.content)
	goodContent := row.content
	if row.lastGood != nil {
		goodContent = row.lastGood.content
	}
	if merge.AsRowError(err) == nil || goodContent == "" {
		return compiled, err
	}
	compiled, goodErr := compileContent(compiler, id, goodContent)
	switch rowErr := merge.AsRowError(goodErr); {
	case goodErr == nil, rowErr != nil && rowErr.ViolatesPolicy:
		return compiled, err
	case rowErr != nil:
		goodErr = fmt.Errorf("the row was valid until a document or a default in code changed: %w", rowErr.Err)
	}
	return nil, goodErr
}

func compileContent(compiler *merge.RowCompiler, id string, content rowContent) (*schema.Compiled, error) {
	row, err := content.decodeRow(id)
	if err != nil {
		return nil, &merge.RowError{Err: err}
	}
	return compiler.CompileRow(row)
}

// collectRowChanges is collectChanges for an update that has only called resolveRows.
func (r *Resolver) collectRowChanges() (changes []Change) {
	if len(r.editedRows) == 0 {
		return nil
	}
	slices.SortFunc(r.editedRows, compareChanges)
	if r.hasGraph || slices.ContainsFunc(r.editedRows, r.hasDependsOn) { // a row can change what other tasks depend on
		editedRows := r.editedRows
		r.resolveTasks(r.getConfirmedAt())
		changes = r.collectChanges()
		for i := range changes {
			_, changes[i].IsRowEdit = slices.BinarySearchFunc(editedRows, changes[i], compareChanges)
		}
		return changes
	}
	r.taskSet.Compiler.ClearCache()
	tasks, rest := make([]*Task, 0, len(r.states)), r.tasks
	for _, change := range slices.Compact(r.editedRows) {
		index, exists := slices.BinarySearchFunc(rest, change.Name, compareTaskName)
		var previous *Task
		if tasks, rest = append(tasks, rest[:index]...), rest[index:]; exists {
			previous, rest = rest[0], rest[1:]
		}
		if change.Task = r.states[change.Name].task; change.Task != nil {
			tasks = append(tasks, change.Task)
		}
		if change.Task != previous {
			changes = append(changes, change)
		}
	}
	if r.editedRows = nil; changes != nil {
		tasks = append(tasks, rest...)
		r.tasks = tasks
	}
	return changes
}

func compareChanges(a, b Change) int { return strings.Compare(a.Name, b.Name) }

// explainRow is ExplainSettings for a child of a row source.
func (r *Resolver) explainRow(task *Task) []Origin {
	table, index := r.findRowBinding(task.Parent)
	var row *config.Row
	if stored := table.rows[task.Child]; stored != nil {
		row, _ = stored.content.decodeRow(task.Child)
	}
	return table.compilers[index].ExplainSettings(task.Child, row, r.getState(task).compiled, task.Err != nil)
}
