package plan

import (
	"cmp"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// misfireThreshold is how late a tick may be found before the misfire setting applies to it.
	misfireThreshold = 5 * time.Second

	// The bounds of misfire-window: auto.
	minAutoMisfireWindow = 10 * time.Minute
	maxAutoMisfireWindow = 24 * time.Hour
)

// computeMisfireWindow returns how late tick may start.
func (p *planner) computeMisfireWindow(tick record.Time) time.Duration {
	if window := p.task.Settings.MisfireWindow; window != 0 {
		return window
	}
	if p.currentVersion().OneTimeTick != 0 {
		return oneTimeMisfireWindow
	}
	return computeHalfInterval(tick, p.currentVersion().nextTick(tick), minAutoMisfireWindow, maxAutoMisfireWindow)
}

func (p *planner) isOutsideMisfireWindow(tick record.Time) bool {
	return p.now.Sub(p.computeDueTime(tick)) > p.computeMisfireWindow(tick)
}

// findMisfires returns up to when, at most limit, ticks are too late to run, and why. due is the due time of NextTick.
// The reason is empty if NextTick may run.
func (p *planner) findMisfires(due, limit record.Time) (until record.Time, reason string) {
	if p.now.Sub(due) <= misfireThreshold {
		return 0, ""
	}
	settings := p.task.Settings
	lateUntil := p.excludeJitteredTick(min(limit, p.now.Add(-misfireThreshold)-1))
	switch {
	case settings.Broadcast:
		return lateUntil, reasonMisfireBroadcast
	case settings.Misfire == config.MisfireSkip:
		return lateUntil, reasonMisfireSkip
	case settings.Misfire == config.MisfireOnce:
		count, latest := p.currentVersion().countTicks(p.Cursor, lateUntil)
		if p.isOutsideMisfireWindow(cmp.Or(latest, p.NextTick)) {
			return lateUntil, reasonMisfireWindow
		}
		if count > 1 {
			return latest - 1, reasonMisfireOnce
		}
	case p.isOutsideMisfireWindow(p.NextTick):
		// An automatic window above the minimum ends before the next tick, so of the ticks that are
		// older than the minimum, only the last can still be inside its window.
		minWindow := cmp.Or(settings.MisfireWindow, minAutoMisfireWindow)
		until = p.excludeJitteredTick(min(lateUntil, p.now.Add(-minWindow)-1))
		if count, last := p.currentVersion().countTicks(p.Cursor, until); count > 1 && !p.isOutsideMisfireWindow(last) {
			until = last - 1
		}
		return until, reasonMisfireWindow
	}
	return 0, ""
}
