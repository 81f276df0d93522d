package alerting

import (
	"cmp"
	"slices"

	"github.com/fleetcron/fleetcron/alert"
)

const maxExamples = 3

// kindsBySeverity orders the groups, most severe first.
var kindsBySeverity = []alert.Kind{
	alert.DeadlineExceeded, alert.Failing, alert.Stalled, alert.Missed, alert.LongRunning, alert.Blocked,
	alert.Unassigned, alert.Unconfigured, alert.ConfigRejected, alert.SourceUnreadable,
}

// Group is one alert: a condition of a task or of the fleet, or the same kind of condition of several tasks.
type Group struct {
	Condition // of the first task, preferring one that is not silenced

	Key        string // identifies the alert from one evaluation to the next
	Name       string // the display name of the task or of the children's parent; empty for the fleet and for an overflow
	Count      int    // of the children, or of the tasks in an overflow; otherwise zero
	Examples   []string
	IsSilenced bool   // all of its tasks are
	Error      string // what the first task's function returned, if the caller has read it
}

type groupID struct {
	kind           alert.Kind
	registeredName string
}

// formatKey returns the Key of the condition's group. It always has a space, unlike that of an overflow.
func (c *Condition) formatKey() string {
	if c.Task == nil {
		return string(c.Kind) + " "
	}
	return string(c.Kind) + " " + c.Task.RegisteredName()
}

// GroupConditions returns the alerts for the firing conditions that isSelected accepts, most severe first.
func GroupConditions(conditions []Condition, silences Silences, isSelected func(*Condition) bool) []*Group {
	var groups []*Group
	groupsByID := map[groupID]*Group{}
	for i := range conditions {
		condition := &conditions[i]
		if condition.IsPending || !isSelected(condition) {
			continue
		}
		id, member := groupID{kind: condition.Kind}, Group{Condition: *condition}
		if task := condition.Task; task != nil {
			id.registeredName, member.Name, member.IsSilenced = task.RegisteredName(), task.DisplayName(), silences.Covers(task)
			if task.Parent != "" {
				member.Name, member.Count, member.Examples = task.DisplayParent(), 1, []string{member.Name}
			}
		}
		group := groupsByID[id]
		if group == nil {
			group = &Group{Key: condition.formatKey(), Name: member.Name, IsSilenced: true}
			groups, groupsByID[id] = append(groups, group), group
		}
		group.addMember(&member)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int {
		return cmp.Compare(slices.Index(kindsBySeverity, a.Kind), slices.Index(kindsBySeverity, b.Kind))
	})
	return groups
}

func (g *Group) addMember(member *Group) {
	if g.Kind == "" || g.IsSilenced && !member.IsSilenced {
		g.Condition, g.Error, g.IsSilenced, g.Examples = member.Condition, member.Error, member.IsSilenced, nil
	}
	if g.Count += member.Count; member.IsSilenced == g.IsSilenced {
		g.Examples = append(g.Examples, member.Examples[:min(len(member.Examples), maxExamples-len(g.Examples))]...)
	}
}

// LimitGroups returns the groups that isKept accepts, followed by one overflow for each kind of the others.
// The fleet's own conditions are always kept.
func LimitGroups(groups []*Group, isKept func(*Group) bool) []*Group {
	var kept, overflows []*Group
	for _, group := range groups {
		if group.Task == nil || isKept(group) {
			kept = append(kept, group)
			continue
		}
		index := slices.IndexFunc(overflows, func(overflow *Group) bool { return overflow.Kind == group.Kind })
		if index < 0 {
			index, overflows = len(overflows), append(overflows, &Group{Key: string(group.Kind), IsSilenced: true})
		}
		member := *group
		if member.Count == 0 {
			member.Count, member.Examples = 1, []string{member.Name}
		}
		overflows[index].addMember(&member)
	}
	return append(kept, overflows...)
}

// ListHistoryIndexes returns the indexes of the history entries that may tell why the group's first task failed or
// missed a tick, the most relevant first.
func (g *Group) ListHistoryIndexes() (indexes []int) {
	if g.Cause != causeFailed && g.Cause != causeMissed {
		return nil
	}
	if g.Record.IsFailing() && g.Record.LastTickRevision != 0 {
		indexes = append(indexes, g.Record.LastTickIndex)
	}
	for _, segment := range slices.Backward(g.Record.ListHistorySegments()) {
		if segment.Failure {
			return slices.Compact(append(indexes, segment.LastIndex()))
		}
	}
	return indexes
}
