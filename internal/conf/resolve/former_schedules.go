package resolve

import (
	"maps"
	"slices"

	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// A former schedule is one that a task had in the fleet's snapshots, and no longer had when a replica started. The
// task's record may still follow it, and holds only its fingerprint. The replica lists the former schedules in its own
// snapshot, which replaces the one that had them, because another replica may become the task's owner.

// maxStoredFormerSchedules bounds the former schedules in a snapshot.
const maxStoredFormerSchedules = 256

// storedSchedule is the part of a task's raw settings from which its schedule can be compiled.
type storedSchedule struct {
	Values schema.Values `json:"values"`
	Days   schema.DaySet `json:"calendar,omitempty"`
}

func (s storedSchedule) mapValues(convert func(string) string) storedSchedule {
	s.Days = schema.DaySet(convert(string(s.Days)))
	return s
}

// formerSchedules does not change after ResolveInitial.
type formerSchedules struct {
	byFingerprint map[uint64]cronexpr.Schedule
	stored        []storedSchedule // newest first
}

// addSchedule ignores a @delay, whose ticks are never missed.
func (f *formerSchedules) addSchedule(compiled *schema.Compiled) {
	settings := compiled.Settings
	if settings.Schedule == nil || settings.Delay > 0 || f.byFingerprint[settings.Fingerprint] != nil {
		return
	}
	f.byFingerprint[settings.Fingerprint] = settings.Schedule
	if len(f.stored) < maxStoredFormerSchedules {
		f.stored = append(f.stored, storedSchedule{compiled.Values, compiled.Days})
	}
}

// FindFormerSchedule returns the former schedule with this fingerprint, or nil. Unlike the other methods, it is safe
// for concurrent use once ResolveInitial has returned.
func (r *Resolver) FindFormerSchedule(fingerprint uint64) cronexpr.Schedule {
	return r.formerSchedules.byFingerprint[fingerprint]
}

// collectFormerSchedules finds the former schedules in snapshots, which are ordered newest first. Resolving a snapshot
// costs as much as resolving the config, so it uses only the newest one that has each task.
func (r *Resolver) collectFormerSchedules(snapshots []*snapshot) {
	r.formerSchedules.byFingerprint = map[uint64]cronexpr.Schedule{}
	if len(snapshots) == 0 {
		return
	}
	current, isCovered := r.getSnapshot(), map[string]bool{} // by registered name
	for _, snap := range snapshots {
		isCurrent := snap.TaskSetDigest == current.TaskSetDigest &&
			slices.EqualFunc(snap.Sources, current.Sources, func(a, b storedSource) bool { return a.Digest == b.Digest })
		if !isCurrent && r.markCoveredTasks(snap, isCovered) {
			r.addChangedSchedules(snap)
		}
		inherited, _ := snap.FormerSchedules.decodeRecords() // a corrupt snapshot has none
		for _, stored := range inherited {
			if compiled, _ := r.taskSet.Compiler.Compile(schema.RawSettings{Values: stored.Values, Days: stored.Days}); compiled != nil {
				r.formerSchedules.addSchedule(compiled)
			}
		}
		if isCurrent || len(isCovered) == len(r.taskSet.Bindings) {
			break
		}
	}
	r.taskSet.Compiler.ClearCache()
	current.FormerSchedules = r.formerSchedules.encodeSchedules()
}

func (f *formerSchedules) encodeSchedules() section[storedSchedule] {
	if len(f.stored) == 0 {
		return section[storedSchedule]{}
	}
	return encodeSection(slices.Values(f.stored))
}

// markCoveredTasks adds to isCovered the registered names that snap has too, and reports whether any was new.
func (r *Resolver) markCoveredTasks(snap *snapshot, isCovered map[string]bool) bool {
	previousCount := len(isCovered)
	bindings, _ := snap.Bindings.decodeRecords() // a corrupt snapshot has none
	for _, binding := range bindings {
		if r.taskSet.FindBinding(binding.Name) != nil {
			isCovered[binding.Name] = true
		}
	}
	return len(isCovered) > previousCount
}

// addChangedSchedules adds the schedules in snap of the tasks that now have another one, or none.
func (r *Resolver) addChangedSchedules(snap *snapshot) {
	previous, err := snap.newResolver(merge.Options{KeepUnavailableParams: true, IgnoreUnknownSettings: snap.Format > 1})
	if err != nil {
		return
	}
	previous.resolveTasks(0)
	previous.adoptLastGood([]*snapshot{snap})
	changed := map[string]*schema.Compiled{} // by task ID
	for id, state := range previous.states {
		if current := r.states[id]; current.task != nil && state.compiled != nil &&
			(current.compiled == nil || current.compiled.Settings.Fingerprint != state.compiled.Settings.Fingerprint) {
			changed[id] = state.compiled
		}
	}
	for _, id := range slices.Sorted(maps.Keys(changed)) { // so that replicas store the same chunks
		r.formerSchedules.addSchedule(changed[id])
	}
}
