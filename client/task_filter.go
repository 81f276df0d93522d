package client

import (
	"context"
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/taskindex"
)

// extraCandidateCount is how many records beyond a page's size a query reads at a time, if it depends on them.
const extraCandidateCount = 1000

// taskFilter applies a [Query]. The table and the task index select the candidates, and their records decide.
type taskFilter struct {
	Query
	describer *describer
	groups    taskGroups
	table     *taskTable
	flags     []taskindex.Flags // One for each entry of table; nil without a task index.
	stateFlag taskindex.Flags   // The flag that every task in the query's state has, or zero.
	position  int               // Of the next entry to test.

	// The latest result of isUnassigned, which holds for all tasks of a class.
	class             *taskClass
	isClassUnassigned bool
}

// selectRows returns the first count rows that match query. It reads all records only if the query depends
// on them, the fleet has no current task index, and the first candidates do not fill the page.
func (c *Client) selectRows(ctx context.Context, d *describer, query Query, groups taskGroups, count int) ([]fleetstore.Row, error) {
	start, isListed := d.fleet.FindTask(query.After)
	if isListed {
		start++
	}
	if query == (Query{After: query.After, Limit: query.Limit}) {
		return d.fleet.ReadRows(ctx, d.fleet.Tasks[start:min(start+count, len(d.fleet.Tasks))])
	}
	query.Search = strings.ToLower(query.Search)
	f := &taskFilter{Query: query, describer: d, groups: groups, table: c.tables.loadTable(d.fleet), position: start, stateFlag: findStateFlag(d.fleet, query.State)}
	if query.State == "" && !query.Errors && !query.Failing && !query.Waiting {
		return d.fleet.ReadRows(ctx, f.takeCandidates(count))
	}
	index, err := d.fleet.ReadTaskIndex(ctx)
	if err != nil {
		return nil, err
	}
	f.flags = f.table.mapFlags(d.fleet, index)
	var selected []fleetstore.Row
	for len(selected) < count && f.position < len(f.table.entries) {
		if f.flags == nil && f.position > start {
			rows, err := f.selectFromAllRows(ctx, count-len(selected))
			return append(selected, rows...), err
		}
		rows, err := d.fleet.ReadRows(ctx, f.takeCandidates(count+extraCandidateCount))
		if err != nil {
			return nil, err
		}
		for i := 0; i < len(rows) && len(selected) < count; i++ {
			if f.matchesRow(rows[i]) {
				selected = append(selected, rows[i])
			}
		}
	}
	return selected, nil
}

// findStateFlag returns the flag without which no task is in state, or zero. Testing it saves evaluating a schedule.
func findStateFlag(fleet *fleetstore.State, state State) taskindex.Flags {
	switch {
	case state == Running, state == Stalled:
		return taskindex.Running
	case state == Blocked:
		return taskindex.Blocked
	case state == Paused && !fleet.FleetPause.Active():
		return taskindex.Paused
	}
	return 0
}

// takeCandidates returns the next count tasks that may match.
func (f *taskFilter) takeCandidates(count int) (tasks []*resolve.Task) {
	for ; f.position < len(f.table.entries) && len(tasks) < count; f.position++ {
		if f.isCandidate(f.position) {
			tasks = append(tasks, f.table.tasks[f.position])
		}
	}
	return tasks
}

// selectFromAllRows returns the next count rows that match, from the cached read of all records that the summary shares.
func (f *taskFilter) selectFromAllRows(ctx context.Context, count int) (rows []fleetstore.Row, err error) {
	allRows, err := f.describer.fleet.ReadAllRows(ctx)
	if err != nil {
		return nil, err
	}
	tasks := f.table.tasks
	for i := 0; i < len(allRows) && len(rows) < count; i++ {
		row, position, isListed := allRows[i], i, true
		if i >= len(tasks) || tasks[i] != row.Task { // The rows were read before an edit.
			position, isListed = f.describer.fleet.FindTask(row.Task.Name)
		}
		if !isListed || position < f.position || !f.isCandidate(position) {
			continue
		}
		if row.Task = tasks[position]; f.matchesRow(row) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}

// isCandidate is false if the entry at position cannot match. It tests the cheap conditions first.
func (f *taskFilter) isCandidate(position int) bool {
	entry, flags := &f.table.entries[position], taskindex.Unknown
	if f.flags != nil {
		flags = f.flags[position]
	}
	isKnown := !flags.Has(taskindex.Unknown)
	return (!isKnown || f.matchesFlags(flags, entry.hasError)) && f.groups.isListed(entry) && (f.Parent == "" || entry.class.hasParent(f.Parent)) &&
		(f.Search == "" || entry.containsText(f.Search)) && f.allowsState(entry, flags)
}

// allowsState reports whether a task with these flags, or with any if they are unknown, is in the query's state.
func (f *taskFilter) allowsState(entry *tableEntry, flags taskindex.Flags) bool {
	isKnown := !flags.Has(taskindex.Unknown)
	switch {
	case f.State == "", !isKnown && (f.stateFlag != 0 || f.State == Paused):
		return true
	case flags&f.stateFlag != f.stateFlag:
		return false
	}
	if entry.class != f.class {
		f.class, f.isClassUnassigned = entry.class, f.describer.isUnassigned(entry.task)
	}
	configured := entry.getConfiguredState(f.describer)
	if isKnown {
		return f.matchesState(configured, f.isClassUnassigned, flags)
	}
	// No other flag leads to a state that requires none.
	return f.matchesState(configured, f.isClassUnassigned, 0) || f.matchesState(configured, f.isClassUnassigned, taskindex.HasJob)
}

// matchesRow tests the conditions that depend on the record.
func (f *taskFilter) matchesRow(row fleetstore.Row) bool {
	d := f.describer
	flags := d.computeFlags(row)
	return f.matchesFlags(flags, hasError(row)) && flags&f.stateFlag == f.stateFlag &&
		(f.State == "" || f.matchesState(d.computeConfiguredState(row.Task), d.isUnassigned(row.Task), flags))
}

func (f *taskFilter) matchesFlags(flags taskindex.Flags, hasError bool) bool {
	return (!f.Errors || hasError) && (!f.Failing || flags.Has(taskindex.Failing)) && (!f.Waiting || flags.Has(taskindex.Waiting))
}

func (f *taskFilter) matchesState(configured State, isUnassigned bool, flags taskindex.Flags) bool {
	state := f.describer.combineState(configured, isUnassigned, flags)
	return state == f.State || f.State == Paused && f.describer.isListedAsPaused(state, flags.Has(taskindex.Paused))
}
