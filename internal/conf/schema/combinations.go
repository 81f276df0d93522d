package schema

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
)

// checkCombinations returns an error for each setting that contradicts the task's kind of schedule.
func (d *draft) checkCombinations(days DaySet) (errs []ValidationError) {
	rejectIf := func(isInvalid bool, setting, message string) {
		if isInvalid {
			errs = append(errs, ValidationError{FindSetting(setting), errors.New(message)})
		}
	}
	if cronexpr.FixedDelay(d.expression) != 0 {
		rejectIf(d.Overlap != config.OverlapSkip, "overlap", "cron is @delay, which has no tick while a run is in progress; set overlap to skip, or use @every")
		rejectIf(d.Misfire != config.MisfireOnce, "misfire", "cron is @delay, whose one pending run starts however late it is; set misfire to once, or use @every")
		rejectIf(d.DependsOn != "", DependsOn, "cron is @delay, which has no tick that could wait for an upstream; remove cron, or use @every")
		rejectIf(d.Broadcast, "broadcast", "cron is @delay, which counts from one run in the fleet; set broadcast to false, or use @every")
	}
	if tick := cronexpr.OneTimeTick(d.expression); !tick.IsZero() {
		rejectIf(tick.Before(d.Start), "start", "cron is @at a time before start, so the task would never run; set start to none")
		rejectIf(!d.End.IsZero() && !tick.Before(d.End), "end", "cron is @at a time that is not before end, so the task would never run; set end to none")
		rejectIf(days != "" && !days.containsDay(getDate(tick)), Calendar, "cron is @at a day that the calendar excludes, so the task would never run; set calendar to none")
	}
	return errs
}

// DescribeMisleadingStart returns a warning if start looks like the first tick of an @every, and is not one of its ticks.
// Otherwise it returns "".
func DescribeMisleadingStart(s *config.Settings) string {
	if s.Start.IsZero() || s.Schedule == nil {
		return ""
	}
	words := strings.Fields(strings.ToLower(s.Cron))
	first := s.Schedule.Next(s.Start.Add(-time.Nanosecond))
	if len(words) != 2 || words[0] != "@every" || first.Sub(s.Start) < time.Minute {
		return ""
	}
	const layout = "2006-01-02 15:04:05"
	return fmt.Sprintf("@every counts from the Unix epoch and not from start, so the first tick is on %s; to count from start, set cron to %q",
		first.In(s.Location).Format("Monday "+layout), "@every "+words[1]+" from "+strings.TrimSuffix(s.Start.In(s.Location).Format(layout), ":00"))
}
