package cronexpr

import (
	"iter"
	"math/big"
	"time"
)

// A wallTime is a local date and time, as seconds since 1970-01-01 00:00:00. Every day has 24 hours.
type wallTime int64

const (
	secondsPerDay          = 24 * 60 * 60
	noMatch       wallTime = 1 << 62
)

// A pattern is the set of wall times that an expression matches. It is independent of time zones.
type pattern struct {
	seconds, minutes, hours bitSet
	monthDays               monthDays
	months                  bitSet // empty if the pattern matches no day of any month
	weekdays                weekdays
	years                   *big.Int // bit 0 is yearField.min; nil for every year
	matchesEitherDay        bool     // a day matches by date or by weekday, rather than by both
	isRealTime              bool     // the hour field is a wildcard; see zonedSchedule
	differsFromRobfig       bool     // robfig/cron matches other days for the same five fields
}

// findNextMatch returns the first match at or after from, or noMatch.
func (p *pattern) findNextMatch(from wallTime) wallTime {
	for dayZero, days := range p.iterateMatchingDays(from, endSecond+secondsPerDay) {
		for day := range days.all() {
			midnight := dayZero + wallTime(day)*secondsPerDay
			if second, ok := p.findNextSecond(int(max(from-midnight, 0))); ok {
				return midnight + wallTime(second)
			}
		}
	}
	return noMatch
}

// countMatches returns the number of matches in [from, to) and the last of them.
func (p *pattern) countMatches(from, to wallTime) (n int64, last wallTime) {
	var lastMidnight wallTime
	var lastIndex int
	perDay := p.countSecondsBefore(secondsPerDay)
	for dayZero, days := range p.iterateMatchingDays(from, to) {
		for day := range days.all() {
			midnight := dayZero + wallTime(day)*secondsPerDay
			lo, hi := 0, perDay
			if midnight < from {
				lo = p.countSecondsBefore(int(from - midnight))
			}
			if to < midnight+secondsPerDay {
				hi = p.countSecondsBefore(int(to - midnight))
			}
			if lo < hi {
				n, lastMidnight, lastIndex = n+int64(hi-lo), midnight, hi-1
			}
		}
	}
	return n, lastMidnight + wallTime(p.findNthSecond(lastIndex))
}

// iterateMatchingDays yields, for each month, the midnight of its day 0 and its matching days
// between the days of from and to inclusive.
func (p *pattern) iterateMatchingDays(from, to wallTime) iter.Seq2[wallTime, bitSet] {
	return func(yield func(wallTime, bitSet) bool) {
		year, firstMonth, _ := time.Unix(int64(from), 0).UTC().Date()
		final := min(time.Unix(int64(to), 0).UTC().Year(), p.findLastYear())
		for months := p.months.keepFrom(int(firstMonth)); year <= final; year, months = year+1, p.months {
			if !p.hasYear(year) {
				continue
			}
			for number := range months.all() {
				dayZero, m := computeMonthLayout(year, time.Month(number))
				if dayZero+secondsPerDay > to {
					return
				}
				firstDay, lastDay := max(from-dayZero, 0)/secondsPerDay, min((to-dayZero)/secondsPerDay, 31)
				if !yield(dayZero, p.matchDays(m)&newRangeSet(int(firstDay), int(lastDay))) {
					return
				}
			}
		}
	}
}

// findLastYear returns a year after which nothing matches.
func (p *pattern) findLastYear() int {
	switch {
	case p.months == 0:
		return 0
	case p.years == nil:
		return lastYear
	}
	return yearField.min + p.years.BitLen() - 1
}

func (p *pattern) hasYear(year int) bool {
	return p.years == nil || year >= yearField.min && p.years.Bit(year-yearField.min) == 1
}

// computeMonthLayout returns the midnight of a month's day 0, which is the day before its first, and its layout.
func computeMonthLayout(year int, number time.Month) (wallTime, monthLayout) {
	first := time.Date(year, number, 1, 0, 0, 0, 0, time.UTC)
	following := time.Date(year, number+1, 1, 0, 0, 0, 0, time.UTC)
	length := int(following.Unix()-first.Unix()) / secondsPerDay
	return wallTime(first.Unix()) - secondsPerDay, monthLayout{length, first.Weekday()}
}

// matchDays returns the matching days of m.
func (p *pattern) matchDays(m monthLayout) bitSet {
	if p.matchesEitherDay {
		return p.monthDays.matchMonth(m) | p.weekdays.matchMonth(m)
	}
	return p.monthDays.matchMonth(m) & p.weekdays.matchMonth(m)
}

// hasDays reports whether the day fields ever match in the pattern's months. If they do, they do so at least once in
// forty years, which bounds the search.
func (p *pattern) hasDays() bool {
	return p.matchesAnyLayout(func(m monthLayout) bool { return p.matchDays(m) != 0 })
}

// matchesAnyLayout reports whether predicate holds for a layout that one of the pattern's months can have.
func (p *pattern) matchesAnyLayout(predicate func(monthLayout) bool) bool {
	for _, year := range [...]int{2000, 2001} { // a leap year and a common year
		for number := range p.months.all() {
			_, m := computeMonthLayout(year, time.Month(number))
			for m.firstWeekday = time.Sunday; m.firstWeekday <= time.Saturday; m.firstWeekday++ {
				if predicate(m) {
					return true
				}
			}
		}
	}
	return false
}

// findNextSecond returns the first matching second of a day at or after from.
func (p *pattern) findNextSecond(from int) (second int, ok bool) {
	h, m, s := from/3600, from/60%60, from%60
	switch {
	case p.hours.contains(h) && p.minutes.contains(m) && p.seconds.keepFrom(s) != 0:
		s = p.seconds.keepFrom(s).findMin()
	case p.hours.contains(h) && p.minutes.keepFrom(m+1) != 0:
		m, s = p.minutes.keepFrom(m+1).findMin(), p.seconds.findMin()
	case p.hours.keepFrom(h+1) != 0:
		h, m, s = p.hours.keepFrom(h+1).findMin(), p.minutes.findMin(), p.seconds.findMin()
	default:
		return 0, false
	}
	return h*3600 + m*60 + s, true
}

// countSecondsBefore returns the number of matching seconds of a day that precede second.
func (p *pattern) countSecondsBefore(second int) int {
	h, m, s := second/3600, second/60%60, second%60
	n := p.hours.keepBelow(h).len() * p.minutes.len() * p.seconds.len()
	if p.hours.contains(h) {
		n += p.minutes.keepBelow(m).len() * p.seconds.len()
		if p.minutes.contains(m) {
			n += p.seconds.keepBelow(s).len()
		}
	}
	return n
}

// findNthSecond returns the matching second of a day at a zero-based index.
func (p *pattern) findNthSecond(index int) int {
	minute := index / p.seconds.len()
	return p.hours.findNth(minute/p.minutes.len())*3600 + p.minutes.findNth(minute%p.minutes.len())*60 +
		p.seconds.findNth(index%p.seconds.len())
}
