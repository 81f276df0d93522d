package alerting

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// RecoveryTime is how long a failure fires even though later ticks succeed. Evaluations that are less far apart
	// therefore see every failure.
	RecoveryTime = time.Minute
	// DeployDelay postpones the notification of a condition that a deploy can cause briefly.
	DeployDelay = time.Minute

	maxOverdue       = time.Minute
	defaultWarnAfter = 15 * time.Minute // causeTicksSkipped repeats the value
	maxUnreadableAge = 3 * time.Minute

	// minReplacedTicks is how many cancelled ticks with no success count as a failure under overlap: replace.
	// Fewer are what that setting asks for. causeReplaced repeats the value.
	minReplacedTicks = 3
)

// The causes that have no parameter.
const (
	causeFailed       = "the latest tick did not succeed"
	causeAborted      = "a stop or lost contact cancelled a run before it had finished"
	causeReplaced     = "overlap is replace, and 3 or more ticks have been cancelled since the last success"
	causeMissed       = "a tick was missed"
	causeOverdue      = "a tick is due, and no replica has claimed it"
	causeStalled      = "a run continues although its context has ended"
	causeUnassigned   = "no active replica has registered the task, or none has its labels"
	causeUnconfigured = "no source has the task's key"
	causeTicksSkipped = "a run has lasted more than 15 minutes, and later ticks have been skipped or delayed"
)

// Condition is a fault of a task or of the fleet.
type Condition struct {
	Kind   alert.Kind
	Task   *resolve.Task  // nil for the fleet
	Record *record.Record // of Task
	Tick   record.Time    // zero if it concerns no tick
	Since  record.Time    // zero if the records do not tell
	Cause  string
	Delay  time.Duration // how long it must hold before its notification
	// IsPending means that it is too recent to fire. It only keeps an alert that already fires from resolving.
	IsPending bool
}

// Location returns the time zone in which the condition's times are shown.
func (c *Condition) Location() *time.Location {
	if c.Task == nil {
		return time.UTC
	}
	return c.Task.Location()
}

// Task is a task with what the fleet knows of it.
type Task struct {
	*resolve.Task
	Record     *record.Record
	RecordErr  error
	IsAssigned bool // an active replica has registered it, and has its labels
}

// SourceError is a replica's report on one of its config sources.
type SourceError struct {
	Message    string      `json:"message"`
	Since      record.Time `json:"since"`
	IsRejected bool        `json:"rejected,omitzero"` // the source is readable, but its content is invalid
}

// Fleet is the input of an evaluation, other than the tasks.
type Fleet struct {
	Now          record.Time
	IsPaused     bool
	Notifiers    []string      // those of the live replicas, sorted
	SourceErrors []SourceError // those of the live replicas
	IsLive       func(replicaID string) bool
	FormatName   func(storageName string) (displayName string)
	Schedules    *resolve.ScheduleFinder
}

// Evaluate returns the conditions that hold for the fleet and for each of tasks.
func (f *Fleet) Evaluate(tasks iter.Seq[Task]) []Condition {
	conditions := f.evaluateSources()
	checks := []func(*Task) Condition{
		f.checkFailures, f.checkMisses, f.checkAssignment, f.checkSettings, f.checkUpstreams, f.checkDeadline, f.checkStalledRuns, f.checkRunDurations,
	}
	var task Task
	for task = range tasks {
		for _, check := range checks {
			if condition := check(&task); condition.Kind != "" {
				condition.Task, condition.Record = task.Task, task.Record
				conditions = append(conditions, condition)
			}
		}
	}
	return conditions
}

func (f *Fleet) evaluateSources() (conditions []Condition) {
	for _, sourceError := range f.SourceErrors {
		// A new replica's Since is its start, although the source may have been unreadable for longer.
		condition := Condition{Kind: alert.SourceUnreadable, Since: sourceError.Since, Cause: sourceError.Message, IsPending: f.Now.Sub(sourceError.Since) < maxUnreadableAge}
		if sourceError.IsRejected {
			condition.Kind, condition.IsPending = alert.ConfigRejected, false
		}
		conditions = append(conditions, condition)
	}
	return conditions
}

// isEnabled is false for a task that is disabled or has no settings, and so cannot recover from a failure.
func (t *Task) isEnabled() bool { return t.Settings != nil && t.Settings.Enabled }

func (f *Fleet) checkFailures(task *Task) Condition {
	if task.RecordErr != nil {
		return Condition{Kind: alert.Failing, Cause: fmt.Sprintf("cannot decode the record of task %q: %v", task.DisplayName(), task.RecordErr)}
	}
	condition := f.findUnrecoveredTick(task, alert.Failing, causeFailed)
	if condition.Kind == "" && task.isEnabled() && task.Settings.Overlap == config.OverlapReplace &&
		strings.Count(task.Record.OutcomesSinceSuccess(), string(rune(record.Cancelled))) >= minReplacedTicks {
		return Condition{Kind: alert.Failing, Cause: causeReplaced}
	}
	return condition
}

func (f *Fleet) checkMisses(task *Task) Condition {
	if condition := f.findUnrecoveredTick(task, alert.Missed, causeMissed); condition.Kind != "" {
		return condition
	}
	if !task.IsAssigned || f.IsPaused || task.Record.Pause.Active() || ComputeOverdue(task.Settings, task.Record, f.Now) < maxOverdue {
		return Condition{}
	}
	tick := task.Record.NextTick
	return Condition{Kind: alert.Missed, Tick: tick, Since: tick, Cause: causeOverdue, Delay: DeployDelay}
}

// getUnclaimedTick returns the first tick of the task's own schedule that its owner has not processed, or zero.
func getUnclaimedTick(settings *config.Settings, rec *record.Record) record.Time {
	if settings == nil || settings.Schedule == nil || rec.ScheduleFingerprint != settings.Fingerprint {
		return 0
	}
	return rec.NextTick
}

// ComputeOverdue returns how long a task's next tick has been unclaimed beyond its jitter. settings may be nil.
func ComputeOverdue(settings *config.Settings, rec *record.Record, now record.Time) time.Duration {
	if tick := getUnclaimedTick(settings, rec); tick != 0 {
		return max(0, now.Sub(tick)-settings.Jitter)
	}
	return 0
}

// ClassifyOutcome returns the kind of alert that a tick's outcome raises, or "".
func ClassifyOutcome(outcome record.Outcome) alert.Kind {
	switch {
	case outcome == record.Missed:
		return alert.Missed
	case outcome.IsFailure():
		return alert.Failing
	}
	return ""
}

// findUnrecoveredTick returns a condition if a tick's outcome is of this kind, and either no tick has succeeded
// since or RecoveryTime has not passed.
func (f *Fleet) findUnrecoveredTick(task *Task, kind alert.Kind, cause string) (condition Condition) {
	if !task.isEnabled() {
		return condition
	}
	rec := task.Record
	// RecentOutcomes also has a tick that is being retried, and is all that format 1 stores.
	for _, outcome := range []byte(rec.OutcomesSinceSuccess()) {
		if ClassifyOutcome(record.Outcome(outcome)) == kind {
			condition = Condition{Kind: kind, Cause: cause}
		}
	}
	for i := range rec.UnsuccessfulTicks {
		tick := &rec.UnsuccessfulTicks[i]
		// A time far in the future is from before the clock was set back, so it cannot be compared with LastSuccess.
		if age := f.Now.Sub(tick.Ended); age <= -RecoveryTime || age >= RecoveryTime && tick.Ended <= rec.LastSuccess {
			continue
		}
		if ClassifyOutcome(tick.Outcome) == kind {
			condition = Condition{Kind: kind, Cause: cause, Tick: tick.Tick, Since: cmp.Or(condition.Since, tick.Ended)}
		} else if kind == alert.Failing && tick.Outcome == record.Cancelled && tick.IsAborted {
			condition = Condition{Kind: kind, Cause: causeAborted, Tick: tick.Tick, Since: cmp.Or(condition.Since, tick.Ended)}
		}
	}
	return condition
}

func (f *Fleet) checkAssignment(task *Task) Condition {
	switch {
	case task.Settings != nil && !task.Settings.Enabled:
	case !task.IsAssigned:
		return Condition{Kind: alert.Unassigned, Cause: causeUnassigned, Delay: DeployDelay}
	case task.Settings == nil && task.Unconfigured && task.Parent == "": // a removed child is listed while its run drains
		return Condition{Kind: alert.Unconfigured, Cause: causeUnconfigured, Delay: DeployDelay}
	}
	return Condition{}
}

func (f *Fleet) checkSettings(task *Task) Condition {
	if task.Err != nil {
		return Condition{Kind: alert.ConfigRejected, Cause: task.Err.Error()}
	}
	if task.isEnabled() && len(f.Notifiers) > 0 {
		if name := f.findUnknownNotifier(task.Task); name != "" {
			return Condition{Kind: alert.ConfigRejected, Delay: DeployDelay, Cause: fmt.Sprintf("notify names %q, and no live replica has that notifier", name)}
		}
	}
	return Condition{}
}

func (f *Fleet) checkUpstreams(task *Task) Condition {
	if upstreams := task.Record.ListBlockingUpstreams(); len(upstreams) > 0 && task.isEnabled() {
		for _, tick := range slices.Backward(task.Record.PendingTicks()) {
			if tick.BlockedBy == upstreams[0] {
				cause := fmt.Sprintf("blocked by upstream %q, whose tick did not succeed", f.FormatName(tick.BlockedBy))
				return Condition{Kind: alert.Blocked, Tick: tick.Tick, Since: tick.Since, Cause: cause}
			}
		}
	}
	return Condition{}
}
