package client

import (
	"context"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
)

// Summary counts the fleet's tasks.
type Summary struct {
	App      string        `json:"app"`
	Now      time.Time     `json:"now"` // By Redis's clock, which times every tick.
	States   map[State]int `json:"states"`
	Errors   int           `json:"errors"`   // The number of tasks that have an Error.
	Failing  int           `json:"failing"`  // The number of tasks that are Failing.
	Replicas int           `json:"replicas"` // The number of live replicas; zero while the fleet is down.
	Pause    *Pause        `json:"pause,omitempty"`
	Error    string        `json:"error,omitempty"` // Why the fleet's own record, and so its Pause, cannot be decoded.

	Paused   int                    `json:"paused"`             // The number of tasks that a query for [Paused] selects.
	Waiting  int                    `json:"waiting"`            // The number of tasks with runs that are Waiting.
	HeldRuns int                    `json:"heldRuns"`           // The number of waiting runs that a pause holds.
	Children map[string]*TaskCounts `json:"children,omitempty"` // By [Task.Parent].
}

// TaskCounts counts the children of one ".*" key. Its fields are those of [Summary].
type TaskCounts struct {
	States  map[State]int `json:"states"`
	Errors  int           `json:"errors"`
	Failing int           `json:"failing"`
	Paused  int           `json:"paused"`
	Waiting int           `json:"waiting"`
}

// Summary counts the fleet's tasks by state.
func (c *Client) Summary(ctx context.Context) (Summary, error) {
	state, err := c.readState(ctx)
	if err != nil {
		return Summary{}, err
	}
	rows, err := state.ReadAllRows(ctx)
	if err != nil {
		return Summary{}, err
	}
	return c.summarizeRows(state, rows), nil
}

func (c *Client) summarizeRows(state *fleetstore.State, rows []fleetstore.Row) Summary {
	summary := Summary{
		App: c.app, Now: state.View.Time.UTC(), States: map[State]int{}, Replicas: len(state.View.Members), Pause: convertPause(state.FleetPause),
	}
	if state.FleetRecordErr != nil {
		summary.Error = fmt.Sprint("cannot decode the fleet's record: ", state.FleetRecordErr)
	}
	newDescriber(state).addCounts(&summary, rows)
	return summary
}

func (c *TaskCounts) addTask(d *describer, row fleetstore.Row, state State) {
	c.States[state]++
	if hasError(row) {
		c.Errors++
	}
	if row.Record.IsFailing() {
		c.Failing++
	}
	if d.isListedAsPaused(state, row.Record.Pause.Active()) {
		c.Paused++
	}
	if countWaitingRuns(row.Record) > 0 {
		c.Waiting++
	}
}

// addCounts fills in the counts of summary.
func (d *describer) addCounts(summary *Summary, rows []fleetstore.Row) {
	total := TaskCounts{States: summary.States}
	for _, row := range rows {
		state := d.computeState(row)
		total.addTask(d, row, state)
		summary.HeldRuns += d.countHeldRuns(row.Record)
		if parent := row.Task.DisplayParent(); parent != "" {
			summary.findChildCounts(parent).addTask(d, row, state)
		}
	}
	summary.Errors, summary.Failing, summary.Paused, summary.Waiting = total.Errors, total.Failing, total.Paused, total.Waiting
}

func (s *Summary) findChildCounts(parent string) *TaskCounts {
	counts := s.Children[parent]
	if counts == nil {
		if s.Children == nil {
			s.Children = map[string]*TaskCounts{}
		}
		counts = &TaskCounts{States: map[State]int{}}
		s.Children[parent] = counts
	}
	return counts
}

// isListedAsPaused reports whether a query for [Paused] selects a task with the given state.
func (d *describer) isListedAsPaused(state State, hasOwnPause bool) bool {
	return state == Paused || hasOwnPause || (state == Running || state == Stalled || state == Unassigned) && d.fleet.FleetPause.Active()
}

// countWaitingRuns returns [Task.Waiting].
func countWaitingRuns(rec *record.Record) int {
	count := countPendingTicks(rec)
	for i := range rec.Jobs {
		if job := &rec.Jobs[i]; !job.HasStarted() {
			count += job.RunCount()
		}
	}
	return count
}

func (d *describer) countHeldRuns(rec *record.Record) (count int) {
	for i := range rec.Jobs {
		if job := &rec.Jobs[i]; job.IsHeldBy(rec.Pause, d.fleet.FleetPause) {
			count += job.RunCount()
		}
	}
	return count
}
