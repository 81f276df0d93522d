package plan

import (
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	maxScheduleVersions = 8

	maxTime = record.NoTick
)

// ScheduleVersion is a schedule and jitter that a replica saw in force from Since until the next version.
// Each tick is decided by the version in force at its time, so an edit never affects earlier ticks,
// even if the record is updated late.
type ScheduleVersion struct {
	Schedule    cronexpr.Schedule // nil for no ticks
	Fingerprint uint64
	Jitter      time.Duration
	Delay       time.Duration // of a @delay
	OneTimeTick record.Time   // of an @at
	Since       record.Time
	Inherited   bool // it was in force when the replica started, so it may predate Since
}

// AppendScheduleVersion returns versions followed by the version of settings, unless that equals the last.
// settings may be nil. It does not modify versions.
func AppendScheduleVersion(versions []ScheduleVersion, settings *config.Settings, now record.Time) []ScheduleVersion {
	version := ScheduleVersion{Since: now}
	if settings != nil {
		version.Schedule, version.Fingerprint, version.Jitter = settings.Schedule, settings.Fingerprint, settings.Jitter
		version.Delay, version.OneTimeTick = settings.Delay, record.FromTime(settings.At)
	}
	if last := len(versions) - 1; last >= 0 && versions[last].Fingerprint == version.Fingerprint && versions[last].Jitter == version.Jitter {
		return versions
	}
	return appendBounded(versions, maxScheduleVersions, version)
}

// ClampScheduleVersions returns a copy of versions in which none starts after now, for a clock that was set back.
func ClampScheduleVersions(versions []ScheduleVersion, now record.Time) []ScheduleVersion {
	versions = slices.Clone(versions)
	for i := range versions {
		versions[i].Since = min(versions[i].Since, now)
	}
	return versions
}

// nextTick returns the first tick after the given time, or zero if there is none.
func (v *ScheduleVersion) nextTick(after record.Time) record.Time {
	if v.Schedule == nil {
		return 0
	}
	return record.FromTime(v.Schedule.Next(after.In(time.UTC)))
}

// countTicks returns the number of ticks in (after, until], and the last of them.
func (v *ScheduleVersion) countTicks(after, until record.Time) (int, record.Time) {
	count, last := v.Schedule.Count(after.In(time.UTC), until.In(time.UTC))
	return count, record.FromTime(last)
}

// computeHalfInterval returns half the time from tick to the next tick, within [minimum, maximum].
// It returns maximum if either tick does not exist.
func computeHalfInterval(tick, next record.Time, minimum, maximum time.Duration) time.Duration {
	if tick != 0 && next != 0 {
		return max(minimum, min(next.Sub(tick)/2, maximum))
	}
	return maximum
}

func (p *planner) currentVersion() *ScheduleVersion { return &p.task.ScheduleVersions[p.versionIndex] }

func (p *planner) getVersionEnd(index int) record.Time {
	if index+1 < len(p.task.ScheduleVersions) {
		return p.task.ScheduleVersions[index+1].Since
	}
	return maxTime
}

// selectScheduleVersion finds the version that the record follows, or switches the record to a known version.
func (p *planner) selectScheduleVersion() {
	versions := p.task.ScheduleVersions
	for i := range versions {
		if p.Cursor != 0 && versions[i].Fingerprint == p.ScheduleFingerprint && p.Cursor < p.getVersionEnd(i) {
			p.versionIndex = i
			if !versions[i].Inherited && p.Cursor < versions[i].Since {
				p.recordFormerTicks(versions[i].Since)
				p.switchVersion(i, versions[i].Since)
			}
			return
		}
	}
	// The previous owner followed a schedule that is unknown here, so this replica's applies from about the handover.
	from := max(p.Cursor, p.task.LastNotOwnerAt.Add(-misfireThreshold), versions[0].Since)
	index := 0
	for p.getVersionEnd(index) <= from {
		index++
	}
	from = max(from, versions[index].Since)
	p.recordFormerTicks(from)
	p.switchVersion(index, min(from, max(p.now, p.Cursor)))
}

// switchVersion makes the record follow the version at index, ignoring that version's ticks up to from.
func (p *planner) switchVersion(index int, from record.Time) {
	p.versionIndex, p.ScheduleFingerprint, p.OpenTickRange = index, p.task.ScheduleVersions[index].Fingerprint, nil
	p.setCursor(max(p.Cursor, from))
	p.clearFixedDelay()
}
