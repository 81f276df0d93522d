package client

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
)

const maxPoolRuns = 100

// Pool is a fleet-wide limit on the runs of the tasks that name it.
type Pool struct {
	Name        string        `json:"name"`
	Limit       int           `json:"limit"`
	Running     int           `json:"running"`     // It exceeds Limit for a while after the limit is lowered.
	Waiting     int           `json:"waiting"`     // The runs that are due, and that no pause or earlier run delays.
	LongestWait time.Duration `json:"longestWait"` // Among those runs.
	Holders     []PoolRun     `json:"holders"`     // The first 100, longest running first.
	Waiters     []PoolRun     `json:"waiters"`     // The first 100, by priority and scheduled time.
}

// PoolRun is a tick or a trigger, or some of its shards, that holds permits of a pool or waits for them.
type PoolRun struct {
	Task      string    `json:"task"`
	ID        string    `json:"id"`                // For [Client.CancelRun].
	Replica   string    `json:"replica,omitempty"` // Empty for waiters that no replica has taken yet.
	Runs      int       `json:"runs"`
	Priority  int       `json:"priority"`
	Scheduled time.Time `json:"scheduled"`
	Since     time.Time `json:"since"` // When it started, or started to wait.
}

// Pools returns the pools that the fleet's tasks name, ordered by name.
func (c *Client) Pools(ctx context.Context) ([]Pool, error) {
	state, err := c.readState(ctx)
	if err != nil {
		return nil, err
	}
	byName := map[string]*Pool{}
	for _, task := range state.Tasks {
		if s := task.Settings; s != nil && s.Pool != "" && byName[document.NormalizeName(s.Pool)] == nil && !state.IsRetired(task.Name) {
			byName[document.NormalizeName(s.Pool)] = &Pool{Name: s.Pool, Limit: s.PoolLimit, Holders: []PoolRun{}, Waiters: []PoolRun{}}
		}
	}
	pools := []Pool{}
	if len(byName) == 0 {
		return pools, nil
	}
	rows, err := state.ReadAllRows(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		for i := range row.Record.Jobs {
			job := &row.Record.Jobs[i]
			settings := getAdmissionSettings(row, job)
			if pool := byName[document.NormalizeName(settings.Pool)]; pool != nil {
				pool.addJob(state, row, job, settings.Priority)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		pool := byName[name]
		slices.SortStableFunc(pool.Holders, func(a, b PoolRun) int { return a.Since.Compare(b.Since) })
		slices.SortStableFunc(pool.Waiters, func(a, b PoolRun) int {
			return cmp.Or(cmp.Compare(b.Priority, a.Priority), a.Scheduled.Compare(b.Scheduled))
		})
		pool.Holders, pool.Waiters = pool.Holders[:min(len(pool.Holders), maxPoolRuns)], pool.Waiters[:min(len(pool.Waiters), maxPoolRuns)]
		pools = append(pools, *pool)
	}
	return pools, nil
}

// getAdmissionSettings returns the pool and the priority with which job was claimed, or would be now.
func getAdmissionSettings(row fleetstore.Row, job *record.Job) record.AdmissionSettings {
	switch settings := row.Task.Settings; {
	case job.Admission != nil:
		return *job.Admission
	case job.HasStarted() || settings == nil:
		return record.AdmissionSettings{}
	default:
		return record.AdmissionSettings{Pool: settings.Pool, Priority: settings.Priority}
	}
}

func (p *Pool) addJob(state *fleetstore.State, row fleetstore.Row, job *record.Job, priority int) {
	zone := row.Task.Location()
	run := PoolRun{
		Task: row.Task.DisplayName(), ID: formatJobID(row.Task.Name, job), Replica: job.Holder, Runs: job.RunCount(), Priority: priority,
		Scheduled: job.Tick.In(zone), Since: job.StateSince.In(zone),
	}
	switch {
	case job.HasStarted():
		p.Running, p.Holders = p.Running+run.Runs, append(p.Holders, run)
	case describeWaitCause(state, row, job) == causeAdmission:
		p.Waiting, p.Waiters = p.Waiting+run.Runs, append(p.Waiters, run)
		p.LongestWait = max(p.LongestWait, state.Now.Sub(job.StateSince))
	}
}

// listAdmissionNeeds returns what a job that awaits admission needs in order to start.
func listAdmissionNeeds(state *fleetstore.State, row fleetstore.Row, job *record.Job) (needs []string) {
	if pool := getAdmissionSettings(row, job).Pool; pool != "" {
		needs = append(needs, "pool "+pool)
	}
	if settings := row.Task.Settings; settings != nil && settings.Mutex != "" {
		needs = append(needs, "mutex "+settings.Mutex)
	}
	for i, member := range state.View.Members {
		if state.Replicas[i].MaxConcurrent > 0 && (job.Holder == "" || job.Holder == member.ID) {
			return append(needs, "MaxConcurrent")
		}
	}
	return needs
}
