package client

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/taskindex"
)

const (
	// stateHorizon is how far ahead a table evaluates a schedule, to learn that it has not finished until then.
	stateHorizon = 366 * 24 * time.Hour
	// minTableAge is how long a table is kept although the states of some of its entries have expired.
	minTableAge = 10 * time.Second
	// searchSeparator joins the texts of a task, so that a search matches within only one of them.
	searchSeparator = "\n"
)

// taskTable holds what filters test of each task's settings, in contiguous memory. Following the pointers of
// 100,000 tasks, folding their text and evaluating their schedules would take longer than the rest of a query.
// It is immutable.
type taskTable struct {
	tasks     []*resolve.Task
	entries   []tableEntry                 // One for each of tasks.
	positions map[taskindex.NameHash]int32 // In entries.
	hashSum   taskindex.NameHash
	expiresAt record.Time
}

type tableEntry struct {
	task       *resolve.Task
	class      *taskClass
	nameHash   taskindex.NameHash
	searchText string // The display name and the key, in lower case.
	hasError   bool

	// state is the configured state from stateFrom until before stateUntil.
	state                 State
	stateFrom, stateUntil record.Time
}

// taskClass is what consecutive tasks share, such as the children of a ".*" key.
type taskClass struct {
	registeredName, parent string
	description            string // In lower case.
	labels                 string // Those of an enabled task.
}

// hasParent accepts the parent's display name and its storage name.
func (c *taskClass) hasParent(name string) bool {
	return c.parent == name || c.parent != "" && c.registeredName == name
}

// tableCache holds the table of the latest task list.
type tableCache struct {
	mu    sync.Mutex
	table *taskTable
}

// loadTable returns the table of state's tasks. It computes only the entries that are new or have expired.
func (c *tableCache) loadTable(state *fleetstore.State) *taskTable {
	c.mu.Lock()
	defer c.mu.Unlock()
	var previous []tableEntry
	if c.table != nil {
		if previous = c.table.entries; state.Now < c.table.expiresAt && slices.Equal(c.table.tasks, state.Tasks) {
			return c.table
		}
	}
	count := len(state.Tasks)
	table := &taskTable{tasks: state.Tasks, entries: make([]tableEntry, count), positions: make(map[taskindex.NameHash]int32, count)}
	d, class, firstExpiry := newDescriber(state), &taskClass{}, state.Now.Add(stateHorizon)
	for i, task := range state.Tasks {
		for len(previous) > 0 && previous[0].task != task && previous[0].task.Name <= task.Name {
			previous = previous[1:]
		}
		entry := &table.entries[i]
		if len(previous) > 0 && previous[0].task == task {
			*entry, previous = previous[0], previous[1:]
		} else {
			*entry = newTableEntry(task, class)
		}
		if !entry.hasStateAt(state.Now) && !task.FollowsUpstreams() { // A dependant's state can change without its task.
			entry.computeState(d)
		}
		if entry.stateUntil != 0 {
			firstExpiry = min(firstExpiry, entry.stateUntil)
		}
		class, table.positions[entry.nameHash], table.hashSum = entry.class, int32(i), table.hashSum+entry.nameHash
	}
	c.table, table.expiresAt = table, max(firstExpiry, state.Now.Add(minTableAge))
	return table
}

func newTableEntry(task *resolve.Task, previousClass *taskClass) tableEntry {
	entry := tableEntry{
		task: task, class: previousClass, nameHash: taskindex.HashName(task.Name), hasError: task.Err != nil,
		searchText: strings.ToLower(task.DisplayName() + searchSeparator + task.Key),
	}
	class := taskClass{registeredName: task.RegisteredName(), parent: task.DisplayParent(), description: strings.ToLower(task.Description)}
	if task.Settings != nil && task.Settings.Enabled {
		class.labels = task.Settings.Labels
	}
	if class != *previousClass {
		entry.class = new(class)
	}
	return entry
}

// computeState stores the configured state, and a time until which it holds. Only [Scheduled] ever ends.
func (e *tableEntry) computeState(d *describer) {
	now, settings := d.fleet.Now, e.task.Settings
	hasTickAfter := func(duration time.Duration) bool {
		return settings != nil && settings.Enabled && settings.Schedule != nil && !settings.Schedule.Next(now.Add(duration).In(time.UTC)).IsZero()
	}
	e.state, e.stateFrom, e.stateUntil = Scheduled, now, now.Add(stateHorizon)
	if hasTickAfter(stateHorizon) {
		return
	}
	if e.state = d.computeConfiguredState(e.task); e.state != Scheduled {
		return
	}
	e.stateUntil = record.FromTime(d.findNextTick(e.task))
	for duration := stateHorizon / 4; duration > max(minTableAge, e.stateUntil.Sub(now)); duration /= 4 {
		if hasTickAfter(duration) {
			e.stateUntil = now.Add(duration)
		}
	}
}

func (e *tableEntry) hasStateAt(now record.Time) bool {
	return e.stateFrom <= now && now < e.stateUntil
}

// getConfiguredState is [describer.computeConfiguredState], which it calls only if the stored result has expired.
func (e *tableEntry) getConfiguredState(d *describer) State {
	if e.hasStateAt(d.fleet.Now) {
		return e.state
	}
	return d.computeConfiguredState(e.task)
}

// containsText reports whether the name, the key or the description contains search, which is in lower case.
func (e *tableEntry) containsText(search string) bool {
	return strings.Contains(e.searchText, search) && !strings.Contains(search, searchSeparator) || strings.Contains(e.class.description, search)
}

// mapFlags returns the flags of each entry according to index, or nil unless index covers exactly the tasks that
// have an owner.
func (t *taskTable) mapFlags(state *fleetstore.State, index *taskindex.Index) []taskindex.Flags {
	if index == nil {
		return nil
	}
	flags, ownedSum := make([]taskindex.Flags, len(t.entries)), t.hashSum
	var class *taskClass
	var isRegistered bool
	for i := 0; i < len(t.entries) && ownedSum != index.OwnedSum; i++ {
		entry := &t.entries[i]
		if entry.class != class {
			class, isRegistered = entry.class, state.IsRegistered(entry.class.registeredName)
		}
		if !isRegistered {
			flags[i], ownedSum = taskindex.Unknown, ownedSum-entry.nameHash
		}
	}
	if ownedSum != index.OwnedSum {
		return nil
	}
	for _, entry := range index.Entries {
		if position, isListed := t.positions[entry.NameHash]; isListed {
			flags[position] |= entry.Flags
		}
	}
	return flags
}
