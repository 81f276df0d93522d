package cronexpr

import (
	"errors"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
)

// A oneTimeSchedule has a single tick.
type oneTimeSchedule struct{ tick time.Time }

// OneTimeTick returns the time of an @at schedule, and the zero time for any other.
func OneTimeTick(schedule Schedule) time.Time {
	s, _ := schedule.(oneTimeSchedule)
	return s.tick
}

func parseOneTime(text string, loc *time.Location) (Schedule, error) {
	tick, _, err := parseInstant(text, loc)
	if err != nil {
		return nil, fmt.Errorf("@at %q: %w", text, err)
	}
	return oneTimeSchedule{tick}, nil
}

// parseInstant returns the instant that text names, to the millisecond, and its wall time in loc as a time in UTC.
func parseInstant(text string, loc *time.Location) (instant, wall time.Time, err error) {
	value, err := datetime.Parse(text)
	if err != nil {
		return instant, wall, err
	}
	value.Time = value.Time.Truncate(time.Millisecond)
	if instant, wall = value.FindInstant(loc), value.Time.UTC(); value.HasOffset {
		_, offset := instant.Zone()
		wall = wall.Add(time.Duration(offset) * time.Second)
	}
	if instant.Unix() <= 0 || instant.Unix() >= endSecond {
		err = errors.New("expected a time after 1970-01-01 00:00 UTC and before 9999-12-31")
	}
	return instant, wall, err
}

func (s oneTimeSchedule) Location() *time.Location { return s.tick.Location() }

func (s oneTimeSchedule) Next(t time.Time) time.Time {
	if t.Before(s.tick) {
		return s.tick
	}
	return time.Time{}
}

func (s oneTimeSchedule) Count(after, until time.Time) (int, time.Time) {
	if after.Before(s.tick) && !until.Before(s.tick) {
		return 1, s.tick
	}
	return 0, time.Time{}
}
