package client

import (
	"errors"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/taskindex"
)

// describer converts rows to what users see, as of one state of the fleet.
type describer struct {
	fleet     *fleetstore.State
	nextTicks map[*config.Settings]time.Time // Tasks with equal settings share the pointer, and so the result.
	schedules *resolve.ScheduleFinder
}

func newDescriber(fleet *fleetstore.State) *describer {
	return &describer{fleet: fleet, nextTicks: map[*config.Settings]time.Time{}, schedules: fleet.NewScheduleFinder()}
}

// findNextTick returns the task's first tick after now, or the zero time. For a @delay, that is the earliest
// time that the settings allow.
func (d *describer) findNextTick(task *resolve.Task) time.Time {
	if task.FollowsUpstreams() {
		return d.findTickAfter(task, d.fleet.View.Time)
	}
	next, cached := d.nextTicks[task.Settings]
	if !cached && task.Settings != nil && task.Settings.Schedule != nil {
		next = task.Settings.Schedule.Next(d.fleet.View.Time.Add(-task.Settings.Delay))
		d.nextTicks[task.Settings] = next
	}
	return next
}

// listUpcomingTicks returns up to limit ticks after now. A @delay has at most one, which is unknown until its run has ended.
func (d *describer) listUpcomingTicks(row fleetstore.Row, limit int) []time.Time {
	ticks, settings := []time.Time{}, row.Task.Settings
	for next := d.findUpcomingTick(row); !next.IsZero() && len(ticks) < limit; next = d.findTickAfter(row.Task, next) {
		if ticks = append(ticks, next); settings.Delay > 0 {
			break
		}
	}
	return ticks
}

// findUpcomingTick is findNextTick with the end of the task's last run taken into account.
func (d *describer) findUpcomingTick(row fleetstore.Row) time.Time {
	next, settings := d.findNextTick(row.Task), row.Task.Settings
	switch ended := row.Record.GetScheduleState().LastRunEnded; {
	case next.IsZero() || settings.Delay == 0:
	case len(row.Record.Jobs) > 0:
		return time.Time{}
	case ended.Add(settings.Delay) > record.FromTime(next):
		return settings.Schedule.Next(ended.In(time.UTC))
	}
	return next
}

// computeConfiguredState returns the state that follows from the task's settings alone.
func (d *describer) computeConfiguredState(task *resolve.Task) State {
	switch {
	case task.Settings == nil && task.Unconfigured:
		return Unconfigured
	case task.Settings == nil:
		return Invalid
	case !task.Settings.Enabled:
		return Disabled
	case task.FollowsUpstreams() && d.schedules.HasTicks(task):
		return Scheduled
	case task.Settings.Schedule == nil:
		return Manual
	case d.findNextTick(task).IsZero():
		return Finished
	}
	return Scheduled
}

func (d *describer) computeState(row fleetstore.Row) State {
	return d.combineState(d.computeConfiguredState(row.Task), d.isUnassigned(row.Task), d.computeFlags(row))
}

// computeFlags returns the flags of the row's record, without those of runs that are known to have been lost.
func (d *describer) computeFlags(row fleetstore.Row) taskindex.Flags {
	flags := taskindex.ComputeFlags(row.Record)
	if !flags.Has(taskindex.Running) || d.fleet.IsRegistered(row.Task.RegisteredName()) {
		return flags
	}
	// Without an owner, nothing removes the job of a replica that has crashed.
	liveJobs := slices.DeleteFunc(slices.Clone(row.Record.Jobs), func(job record.Job) bool {
		_, isHolderLive := d.fleet.View.FindMember(job.Holder)
		return !isHolderLive
	})
	const runFlags = taskindex.Running | taskindex.Stalled
	return flags&^runFlags | taskindex.ComputeFlags(&record.Record{Jobs: liveJobs})&runFlags
}

// combineState returns the state of a task from its configured state and the flags of its record.
func (d *describer) combineState(state State, isUnassigned bool, flags taskindex.Flags) State {
	if state == Finished && flags.Has(taskindex.HasJob) {
		state = Scheduled // A retry or a trigger is pending.
	}
	switch {
	case flags.Has(taskindex.Stalled):
		return Stalled
	case flags.Has(taskindex.Running):
		return Running
	case isUnassigned:
		return Unassigned
	case (state == Scheduled || state == Manual) && (flags.Has(taskindex.Paused) || d.fleet.FleetPause.Active()):
		return Paused
	case state != Disabled && flags.Has(taskindex.Blocked):
		return Blocked
	}
	return state
}

func (d *describer) isUnassigned(task *resolve.Task) bool {
	return !d.fleet.IsRegistered(task.RegisteredName()) || d.lacksMatchingReplica(task)
}

// lacksMatchingReplica reports whether an enabled task is registered, but only by replicas without its labels.
func (d *describer) lacksMatchingReplica(task *resolve.Task) bool {
	s := task.Settings
	return s != nil && s.Labels != "" && s.Enabled && d.fleet.IsRegistered(task.RegisteredName()) && d.fleet.FindOwner(task) == ""
}

// findPause returns the task's own pause or else the fleet's, or nil if neither is active.
func (d *describer) findPause(row fleetstore.Row) *record.Pause {
	switch {
	case row.Record.Pause.Active():
		return row.Record.Pause
	case d.fleet.FleetPause.Active():
		return d.fleet.FleetPause
	}
	return nil
}

func convertPause(pause *record.Pause) *Pause {
	if !pause.Active() {
		return nil
	}
	return &Pause{By: pause.By, Reason: pause.Reason, Since: pause.Since().In(time.UTC)}
}

func hasError(row fleetstore.Row) bool { return row.Task.Err != nil || row.RecordErr != nil }

// describeTask returns all of the task but Last, which needs its history.
func (d *describer) describeTask(row fleetstore.Row) Task {
	source, rec, zone := row.Task, row.Record, row.Task.Location()
	task := Task{
		Name: source.DisplayName(), Key: source.Key, Description: source.Description, Parent: source.DisplayParent(), State: d.computeState(row),
		Owner: d.fleet.FindOwner(source), Pause: convertPause(d.findPause(row)), LastSuccess: rec.LastSuccess.In(zone),
		Recent: make([]Outcome, len(rec.RecentOutcomes)), Failing: rec.IsFailing(), ConsecutiveFailures: rec.ConsecutiveFailures(),
	}
	if task.Pause == nil {
		task.Next = d.findUpcomingTick(row)
	}
	if hasError(row) {
		task.Error = errors.Join(source.Err, describeRecordError(row)).Error()
	}
	if settings := source.Settings; settings != nil {
		task.Cron, task.Timezone = settings.Cron, source.ZoneName()
		task.Labels, task.LabelsUnmatched = parseLabels(settings.Labels), d.lacksMatchingReplica(source)
		if task.Pause == nil {
			task.Overdue = alerting.ComputeOverdue(settings, rec, d.fleet.Now)
		}
	}
	for i := range task.Recent {
		task.Recent[i] = outcomes[record.Outcome(rec.RecentOutcomes[i])]
	}
	for i := range rec.Jobs {
		if job := &rec.Jobs[i]; job.HasStarted() {
			task.Active = append(task.Active, describeActiveRun(source, job))
		}
	}
	task.Waiting = countWaitingRuns(rec)
	d.describeDependencies(&task, row)
	return task
}

func describeActiveRun(task *resolve.Task, job *record.Job) ActiveRun {
	zone := task.Location()
	run := ActiveRun{
		ID: formatJobID(task.Name, job), Replica: job.Holder, Scheduled: job.Tick.In(zone), Started: job.StateSince.In(zone),
		Attempt: job.Attempt, Trigger: job.TriggerID, Stalled: job.Stalled,
	}
	if job.ShardCount > 1 {
		run.Shards = job.Shards.Indexes()
	}
	return run
}

func convertSettings(origins []resolve.Origin) []Setting {
	settings := make([]Setting, len(origins))
	for i, origin := range origins {
		settings[i] = Setting{Name: origin.Name, Value: origin.Value, Source: origin.Source, Hides: convertSettings(origin.Hides)}
	}
	return settings
}
