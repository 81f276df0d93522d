package cronexpr

import (
	"strings"
	"time"
)

// monthDays is a parsed day-of-month field.
type monthDays struct {
	plain          bitSet // n
	nearest        bitSet // nW
	fromEnd        bitSet // L-n, where L is L-0
	nearestFromEnd bitSet // L-nW, where LW is L-0W
}

// extractSpecialTerms stores the terms with an L or a W, which robfig/cron does not support, and returns the others.
func (d *monthDays) extractSpecialTerms(terms []string) ([]string, error) {
	rest := terms[:0]
	for _, term := range terms {
		day, isNearest := strings.CutSuffix(strings.ToUpper(term), "W")
		offset, isFromEnd := strings.CutPrefix(day, "L-")
		if day == "L" {
			offset, isFromEnd = "0", true
		}
		var n int
		var ok bool
		switch {
		case isFromEnd && isNearest:
			n, ok = parseNumber(offset, 0, 30)
			d.nearestFromEnd |= 1 << n
		case isFromEnd:
			n, ok = parseNumber(offset, 0, 30)
			d.fromEnd |= 1 << n
		case isNearest:
			n, ok = monthDayField.parseValue(day)
			d.nearest |= 1 << n
		default:
			rest, ok = append(rest, term), true
		}
		if !ok {
			return nil, monthDayField.newError(term, monthDayField.expected)
		}
	}
	return rest, nil
}

// matchMonth returns the matching days of m.
func (d *monthDays) matchMonth(m monthLayout) bitSet {
	days := d.plain&m.listDays() | m.findDaysFromEnd(d.fromEnd)
	for day := range (d.nearest&m.listDays() | m.findDaysFromEnd(d.nearestFromEnd)).all() {
		days |= 1 << m.findNearestWeekday(day)
	}
	return days
}

// A monthLayout holds the properties of a month on which the day fields depend.
type monthLayout struct {
	length       int
	firstWeekday time.Weekday
}

func (m monthLayout) listDays() bitSet { return newRangeSet(1, m.length) }

// findDaysFromEnd returns the last day minus each of offsets, omitting offsets for which the month is too short.
func (m monthLayout) findDaysFromEnd(offsets bitSet) bitSet {
	var days bitSet
	for n := range (offsets & newRangeSet(0, m.length-1)).all() {
		days |= 1 << (m.length - n)
	}
	return days
}

// findNearestWeekday returns the Monday to Friday nearest to day within the month.
func (m monthLayout) findNearestWeekday(day int) int {
	switch weekday := (m.firstWeekday + time.Weekday(day-1)) % 7; {
	case weekday == time.Saturday && day == 1:
		return 3
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == m.length:
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}
