package cronexpr

import (
	"math"
	"time"
)

// A zonedSchedule applies a pattern to the wall time of a time zone.
//
// A real-time pattern ticks whenever the wall time matches: never in a skipped hour, and twice in a repeated hour.
// A pattern with fixed hours ticks when the wall time first reaches or passes a match: once at the end of a skipped
// hour for all the matches in it, and only in the first occurrence of a repeated hour.
type zonedSchedule struct {
	pattern
	loc *time.Location
}

// maxOffsetChange exceeds any change of a zone's offset. The largest, a move across the date line, is a day.
const maxOffsetChange = 26 * 60 * 60

// An offsetPeriod is the Unix seconds [start, end), in which the zone's UTC offset is constant.
type offsetPeriod struct {
	start, end     int64
	offset         int64
	firstUnreached wallTime // the earliest wall time not reached before start
}

func (p offsetPeriod) toWallTime(at int64) wallTime { return wallTime(at + p.offset) }
func (p offsetPeriod) toUnix(w wallTime) int64      { return int64(w) - p.offset }

func (z *zonedSchedule) Location() *time.Location { return z.loc }

func (z *zonedSchedule) Next(t time.Time) time.Time {
	from := clampTime(t).Unix() + 1
	for from < endSecond {
		period := z.findPeriod(from)
		tick := max(period.toUnix(z.findNextMatch(z.findSearchStart(period))), from)
		if tick < period.end {
			return time.Unix(tick, 0).In(z.loc)
		}
		// The offset changes before the tick. After a short period the wall time may return to before the range just
		// searched. After a long period it cannot, so the search skips to within maxOffsetChange of the tick.
		if period.end-from > maxOffsetChange {
			from = max(period.end, tick-maxOffsetChange)
		} else {
			from = period.end
		}
	}
	return time.Time{}
}

func (z *zonedSchedule) Count(after, until time.Time) (int, time.Time) {
	var total, last int64
	for from, to := clampTime(after).Unix()+1, clampTime(until).Unix()+1; from < to; {
		period := z.findPeriod(from)
		period.end = min(period.end, to)
		searchStart := z.findSearchStart(period)
		if wallStart := period.toWallTime(from); searchStart < wallStart { // a skipped hour ends here, and its matches become one tick
			if n, _ := z.countMatches(searchStart, wallStart+1); n > 0 {
				total, last = total+1, from
			}
			searchStart = wallStart + 1
		}
		if n, w := z.countMatches(searchStart, period.toWallTime(period.end)); n > 0 {
			total, last = total+n, period.toUnix(w)
		}
		from = period.end
	}
	if total == 0 {
		return 0, time.Time{}
	}
	return int(min(total, math.MaxInt)), time.Unix(last, 0).In(z.loc)
}

// findSearchStart returns the earliest wall time whose match would tick in period or later.
func (z *zonedSchedule) findSearchStart(period offsetPeriod) wallTime {
	if z.isRealTime {
		return period.toWallTime(period.start)
	}
	return period.firstUnreached
}

// findPeriod returns the period that begins at start. It scans from maxOffsetChange earlier to find the latest wall time
// already reached, because the start that ZoneBounds reports is not always the last transition.
func (z *zonedSchedule) findPeriod(start int64) offsetPeriod {
	period := offsetPeriod{end: start - maxOffsetChange, firstUnreached: -noMatch}
	for period.end <= start {
		period.start = period.end
		period.offset, period.end = z.findOffset(period.start)
		if period.start < start {
			period.firstUnreached = max(period.firstUnreached, period.toWallTime(min(period.end, start)))
		}
	}
	period.start = start
	return period
}

// findOffset returns the zone's UTC offset at a Unix second, and a later second until which it is constant.
func (z *zonedSchedule) findOffset(at int64) (offset, end int64) {
	t := time.Unix(at, 0).In(z.loc)
	_, seconds := t.Zone()
	_, bound := t.ZoneBounds()
	switch end = bound.Unix(); {
	case bound.IsZero():
		end = endSecond
	case end <= at:
		// After the transitions that a zone lists, ZoneBounds ends each year after 365 days, even a leap year.
		end += secondsPerDay
	}
	return int64(seconds), min(end, endSecond)
}
