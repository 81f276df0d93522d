package cronexpr

import (
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
)

const millisPerDay = 1000 * secondsPerDay

// An anchoredSchedule ticks at its anchor, and at each multiple of its interval after that.
// An interval of whole days is counted in wall time, and any other in real time.
type anchoredSchedule struct {
	intervalMillis int64
	anchor         time.Time
	wallAnchor     time.Time // the anchor's wall time, as a time in UTC
}

func parseAnchoredInterval(intervalText, anchorText string, loc *time.Location) (Schedule, error) {
	interval, err := parseDuration("@every", intervalText)
	if err != nil {
		return nil, err
	}
	anchor, wallAnchor, err := parseInstant(anchorText, loc)
	if err != nil {
		return nil, fmt.Errorf("from %q: %w", anchorText, err)
	}
	return &anchoredSchedule{interval.Milliseconds(), anchor, wallAnchor}, nil
}

func (s *anchoredSchedule) Location() *time.Location { return s.anchor.Location() }

func (s *anchoredSchedule) Next(t time.Time) time.Time { return findNextTick(s, t) }

func (s *anchoredSchedule) Count(after, until time.Time) (int, time.Time) {
	return countTicks(s, after, until)
}

// findTickIndex returns the index of the last tick at or before t, or -1 if t is before the anchor.
func (s *anchoredSchedule) findTickIndex(t time.Time) int64 {
	if t = clampTime(t); t.Before(s.anchor) {
		return -1
	}
	// The quotient is an estimate, because a change of the UTC offset moves the ticks that follow wall time.
	index := (t.UnixMilli() - s.anchor.UnixMilli()) / s.intervalMillis
	for s.computeTick(index).After(t) {
		index--
	}
	for !s.computeTick(index + 1).After(t) {
		index++
	}
	return index
}

func (s *anchoredSchedule) computeTick(index int64) time.Time {
	elapsedMillis := index * s.intervalMillis
	if index > 0 && s.intervalMillis%millisPerDay == 0 {
		return datetime.FindFirstInstant(time.UnixMilli(s.wallAnchor.UnixMilli()+elapsedMillis), s.Location())
	}
	return time.UnixMilli(s.anchor.UnixMilli() + elapsedMillis).In(s.Location())
}
