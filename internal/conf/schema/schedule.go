package schema

import (
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
)

// restrictSchedule returns the ticks of schedule that fall on days and in the interval [start, end).
func restrictSchedule(schedule cronexpr.Schedule, days DaySet, start, end time.Time) cronexpr.Schedule {
	if delay := cronexpr.FixedDelay(schedule); delay != 0 {
		// The limits apply to every millisecond, so a tick outside them is postponed to the first time that they allow.
		everyMillisecond := &shiftedSchedule{schedule, time.Nanosecond - delay}
		return &shiftedSchedule{restrictSchedule(everyMillisecond, days, start, end), delay - time.Nanosecond}
	}
	if days != "" {
		schedule = &calendarSchedule{schedule, days}
	}
	if !start.IsZero() || !end.IsZero() {
		schedule = &boundedSchedule{schedule, start, end}
	}
	return schedule
}

// AllowsTick reports whether tick is within the start and the end of settings, and on one of days.
func AllowsTick(settings *config.Settings, days DaySet, tick time.Time) bool {
	return !tick.Before(settings.Start) && (settings.End.IsZero() || tick.Before(settings.End)) &&
		(days == "" || days.containsDay(getDate(tick.In(settings.Location))))
}

// A shiftedSchedule adds offset to the argument of Next. It wraps only a @delay, which has no ticks to count.
type shiftedSchedule struct {
	cronexpr.Schedule
	offset time.Duration
}

func (s *shiftedSchedule) Next(t time.Time) time.Time { return s.Schedule.Next(t.Add(s.offset)) }

// A boundedSchedule has the ticks in the interval [start, end). A zero time is no bound.
type boundedSchedule struct {
	cronexpr.Schedule
	start, end time.Time
}

func (b *boundedSchedule) Next(t time.Time) time.Time {
	next := b.Schedule.Next(clampToStart(t, b.start))
	if !b.end.IsZero() && !next.Before(b.end) {
		return time.Time{}
	}
	return next
}

func (b *boundedSchedule) Count(after, until time.Time) (int, time.Time) {
	if !b.end.IsZero() && !until.Before(b.end) {
		until = b.end.Add(-time.Nanosecond)
	}
	return b.Schedule.Count(clampToStart(after, b.start), until)
}

// clampToStart returns t, or the instant before start if that is later. The ticks after the result
// are therefore those after t that are not before start.
func clampToStart(t, start time.Time) time.Time {
	if t.Before(start) {
		return start.Add(-time.Nanosecond)
	}
	return t
}

// A calendarSchedule has the ticks whose date in the schedule's zone is in days.
type calendarSchedule struct {
	cronexpr.Schedule
	days DaySet
}

// maxExcludedTicks ends the search if the weekdays exclude every tick, such as Saturday's under MON-FRI.
// It is 40 years in weeks, the longest interval between two 29 Februaries on the same weekday.
const maxExcludedTicks = 2100

func (c *calendarSchedule) Next(t time.Time) time.Time {
	for excludedCount := 0; excludedCount < maxExcludedTicks; {
		tick := c.Schedule.Next(t)
		if tick.IsZero() || c.days.containsDay(getDate(tick)) {
			return tick
		}
		if exceptions, _ := c.days.findExceptions(getDate(tick)); exceptions == "" {
			excludedCount++
		}
		day, ok := c.days.findNextDay(getDate(tick) + 1)
		if !ok {
			break
		}
		t = clampToStart(tick, day.findStart(c.Location()))
	}
	return time.Time{}
}

// Count sums the ticks of each range of consecutive included days.
func (c *calendarSchedule) Count(after, until time.Time) (total int, last time.Time) {
	for {
		first := c.Next(after)
		if first.IsZero() || first.After(until) {
			return total, last
		}
		day, lastDay := getDate(first), getDate(until.In(c.Location()))
		for day <= lastDay && c.days.containsDay(day) {
			day++
		}
		if after = clampToStart(first, day.findStart(c.Location())); after.After(until) {
			after = until
		}
		count, tick := c.Schedule.Count(first.Add(-time.Nanosecond), after)
		total, last = total+count, tick
	}
}
