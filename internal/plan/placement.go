package plan

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/labels"
	"github.com/fleetcron/fleetcron/internal/record"
)

// GetRequiredLabels returns the labels that a replica needs to run a task. settings may be nil.
func GetRequiredLabels(settings *config.Settings) string {
	if settings == nil {
		return ""
	}
	return settings.Labels
}

// Match returns the candidates that have the required labels. If there are any labels, it also omits those that
// lack the task.
func (c Candidates) Match(registeredName, requiredLabels string) Candidates {
	if requiredLabels == "" {
		return c
	}
	return slices.DeleteFunc(slices.Clone(c), func(r Candidate) bool {
		return !r.TaskSet[registeredName] || !labels.Match(requiredLabels, r.Labels)
	})
}

// FindOwner returns the owner of a task among the candidates with its labels. If there are none, another replica
// owns it and starts nothing, so that the task has a cursor and its missed ticks are recorded.
func (c Candidates) FindOwner(taskHash uint64, registeredName, requiredLabels string) string {
	if matches := c.Match(registeredName, requiredLabels); len(matches) > 0 {
		c = matches
	}
	return c.Owner(taskHash, registeredName)
}

// waitForMatch leaves a due tick to a replica with the task's labels. The owner decides again shortly after the
// misfire setting can have changed its outcome.
func (p *planner) waitForMatch() { p.requestWake(p.now.Add(misfireThreshold + time.Millisecond)) }

// dropUnmatchedTicks applies misfire: skip to the queued ticks, such as those that upstreams have released, while
// they wait only for a replica with the task's labels.
func (p *planner) dropUnmatchedTicks() {
	if !p.task.isEnabled() || p.task.Settings.Misfire != config.MisfireSkip || p.hasJob(p.isActive) {
		return
	}
	p.filterJobs(func(j *record.Job) bool {
		if j.State != record.Queued || !isUnstartedTick(j) || j.Backfill || p.isHeld(j) {
			return true
		}
		// This replica became the owner when the last replica with the labels left.
		if lateAt := p.excludePauses(max(j.StateSince, p.task.LastNotOwnerAt)).Add(misfireThreshold); lateAt >= p.now {
			p.requestWake(lateAt.Add(time.Millisecond))
			return true
		}
		p.recordNotRun(j, record.Missed, formatUnmatchedLabelsReason(p.task.Settings.Labels))
		return false
	})
}

// publishHandover makes the step a published change. The new owner may have applied the edit and read the record
// first, and this replica has not published what it changed since.
func (p *planner) publishHandover() {
	if p.original.Revision > 0 {
		p.nextRevision()
		p.step.PublishChange = true
	}
}
