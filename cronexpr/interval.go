package cronexpr

import (
	"fmt"
	"math"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/duration"
)

const minInterval = 100 * time.Millisecond

// An intervalSchedule ticks at each multiple of its interval since the Unix epoch, so all replicas agree across restarts.
type intervalSchedule struct {
	intervalMillis int64
	loc            *time.Location
}

func parseInterval(text string, loc *time.Location) (Schedule, error) {
	d, err := parseDuration("@every", text)
	if err != nil {
		return nil, err
	}
	return intervalSchedule{d.Milliseconds(), loc}, nil
}

// parseDuration parses the duration that follows macro.
func parseDuration(macro, text string) (time.Duration, error) {
	d, err := duration.Parse(text)
	if err != nil || d < minInterval || d%time.Millisecond != 0 {
		return 0, fmt.Errorf("%s %q: expected a duration such as 90s, 1h30m, 2d or PT10M, in whole milliseconds and at least %v",
			macro, text, minInterval)
	}
	return d, nil
}

func (s intervalSchedule) Location() *time.Location { return s.loc }

func (s intervalSchedule) Next(t time.Time) time.Time { return findNextTick(s, t) }

func (s intervalSchedule) Count(after, until time.Time) (int, time.Time) {
	return countTicks(s, after, until)
}

// findTickIndex returns the index of the last tick at or before t.
func (s intervalSchedule) findTickIndex(t time.Time) int64 {
	ms := clampTime(t).UnixMilli()
	if ms%s.intervalMillis < 0 { // before the epoch, division rounds up
		return ms/s.intervalMillis - 1
	}
	return ms / s.intervalMillis
}

func (s intervalSchedule) computeTick(index int64) time.Time {
	return time.UnixMilli(index * s.intervalMillis).In(s.loc)
}

// An indexedSchedule numbers its ticks consecutively, so it finds and counts them by arithmetic.
type indexedSchedule interface {
	findTickIndex(t time.Time) int64 // of the last tick at or before t
	computeTick(index int64) time.Time
}

func findNextTick[S indexedSchedule](s S, t time.Time) time.Time {
	next := s.computeTick(s.findTickIndex(t) + 1)
	if next.Unix() >= endSecond {
		return time.Time{}
	}
	return next
}

func countTicks[S indexedSchedule](s S, after, until time.Time) (int, time.Time) {
	first, last := s.findTickIndex(after), s.findTickIndex(until)
	if last <= first {
		return 0, time.Time{}
	}
	return int(min(last-first, math.MaxInt)), s.computeTick(last)
}
