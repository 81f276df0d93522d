package metrics

import (
	"context"
	"time"

	"github.com/fleetcron/fleetcron/scheduler"
)

const pageSize = 10_000 // the maximum of Query.Limit

// readTaskGroups aggregates the fleet's tasks by label value. It returns no partial result, because
// that could omit a failing task.
func (c *Collector) readTaskGroups(now time.Time) (map[string]*taskGroup, error) {
	groups := map[string]*taskGroup{}
	for query := (scheduler.Query{Limit: pageSize}); ; {
		page, err := readWithTimeout(func(ctx context.Context) (scheduler.TaskPage, error) { return c.replica.Tasks(ctx, query) })
		if err != nil {
			return nil, err
		}
		for i := range page.Tasks {
			task := &page.Tasks[i]
			label := c.getTaskLabel(task.Name, task.Parent)
			if groups[label] == nil {
				groups[label] = &taskGroup{states: map[scheduler.State]int{}}
			}
			groups[label].addTask(task, now)
		}
		if query.After = page.Next; query.After == "" {
			return groups, nil
		}
	}
}

// taskGroup holds the worst values among the tasks that share a label.
type taskGroup struct {
	states           map[scheduler.State]int
	lastSuccess      time.Time
	overdue, running time.Duration
	failingCount     int
	failures         int
	progress         *float64 // of the least advanced task that knows its total; nil if there is none
}

func (g *taskGroup) addTask(task *scheduler.Task, now time.Time) {
	g.states[task.State]++
	if at := task.LastSuccess; !at.IsZero() && (g.lastSuccess.IsZero() || at.Before(g.lastSuccess)) {
		g.lastSuccess = at
	}
	if task.Failing {
		g.failingCount++
	}
	if p := task.Progress; p != nil && p.Total > 0 {
		if ratio := min(float64(p.Completed)/float64(p.Total), 1); g.progress == nil || ratio < *g.progress {
			g.progress = &ratio
		}
	}
	g.overdue = max(g.overdue, task.Overdue)
	for _, run := range task.Active {
		g.running = max(g.running, now.Sub(run.Started))
	}
	// A paused or disabled task cannot succeed, so its alert would never resolve.
	if task.State != scheduler.Paused && task.State != scheduler.Disabled {
		g.failures = max(g.failures, task.ConsecutiveFailures)
	}
}
