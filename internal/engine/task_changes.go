package engine

import (
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/plan"
	"github.com/fleetcron/fleetcron/internal/record"
)

// applyTaskChanges processes a change of the config, and queues the affected tasks only.
func (e *Engine) applyTaskChanges(changes []resolve.Change) {
	versions := versionAppender{now: e.fleet.clock.Now(), atStartup: e.tasks == nil, results: map[versionKey]*[]plan.ScheduleVersion{}}
	if e.tasks == nil {
		e.tasks = make(map[string]*taskState, len(changes))
	}
	var pooled []*config.Settings
	for _, change := range changes {
		t, known := e.tasks[change.Name]
		if !known {
			if change.Task == nil {
				continue
			}
			t = &taskState{name: change.Name, creationIndex: int32(len(e.tasks))}
			e.tasks[change.Name] = t
		} else {
			e.historyBudget.extraShareCount -= plan.CountExtraHistoryShares(t.settings())
		}
		previousLabels := t.getRequiredLabels()
		if t.removed = change.Task == nil; t.removed {
			e.draining.addTask(t)
		} else {
			t.config, t.function = change.Task, e.config.Funcs[change.Task.RegisteredName()]
		}
		e.historyBudget.extraShareCount += plan.CountExtraHistoryShares(t.settings())
		versions.appendVersion(t)
		if !known {
			e.updateOwnership(t, 0)
		}
		if t.getRequiredLabels() != previousLabels {
			e.applyLabelChange(t)
		}
		if settings := t.settings(); settings != nil && settings.Pool != "" {
			pooled = append(pooled, settings)
		}
		switch {
		case t.hasLocalWork() && !t.isOwner: // the owner does not publish ordinary changes of the record
			e.enqueueRead(t)
		case t.hasLocalWork() || t.removed:
			e.enqueueTask(t)
		}
	}
	e.rebuildGraph(changes)
	e.updateHistoryLimits()
	e.executor.ConfigurePools(pooled)
}

// versionAppender records from when each task has its current schedule, so that an edit never applies to
// earlier ticks. Tasks with the same sequence of schedules share one list, which saves memory.
type versionAppender struct {
	now       record.Time
	atStartup bool
	results   map[versionKey]*[]plan.ScheduleVersion
}

type versionKey struct {
	previous    *[]plan.ScheduleVersion
	fingerprint uint64
	jitter      time.Duration
}

func (a *versionAppender) appendVersion(t *taskState) {
	key := versionKey{previous: t.scheduleVersions}
	if settings := t.settings(); settings != nil {
		key.fingerprint, key.jitter = settings.Fingerprint, settings.Jitter
	}
	if a.results[key] == nil {
		var versions []plan.ScheduleVersion
		if key.previous != nil {
			versions = *key.previous
		}
		versions = plan.AppendScheduleVersion(versions, t.settings(), a.now)
		if a.atStartup {
			versions[0].Inherited = true
		}
		a.results[key] = &versions
	}
	t.scheduleVersions = a.results[key]
}
