package cronexpr

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// weekdays is a day-of-week field: for each time.Weekday, which of its occurrences in a month match.
// Bits 0 to 4 are the first to the fifth.
type weekdays [7]uint8

const (
	everyWeek = 1<<5 - 1
	lastWeek  = 1 << 5
)

var allWeekdays = weekdays{everyWeek, everyWeek, everyWeek, everyWeek, everyWeek, everyWeek, everyWeek}

// The dialects number the weekdays in three ways. robfig/cron cannot parse any of them, because it rejects 7.
var (
	weekdayNames = []string{"SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"}

	unixWeekdayField = field{
		name: "day of week", max: 7, fullRange: valueRange{0, 6, 1}, cycleLength: 7, names: weekdayNames,
		expected: "0-7 (0 and 7 are Sunday), SUN-SAT, ? alone, or a form like FRIL or FRI#3",
	}
	springWeekdayField = field{
		name: "day of week", max: 7, fullRange: valueRange{1, 7, 1}, cycleLength: 7, nameBase: 1,
		names:    []string{"MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"},
		expected: unixWeekdayField.expected,
	}
	quartzWeekdayField = field{
		name: "day of week", min: 1, max: 7, fullRange: valueRange{1, 7, 1}, cycleLength: 7, names: weekdayNames, nameBase: 1,
		expected: "1-7 (1 is Sunday), SUN-SAT, ? or L alone, or a form like FRIL or FRI#3",
	}
)

func parseWeekdays(text string, d Dialect) (weekdays, error) {
	f, sunday := &unixWeekdayField, 0
	switch d {
	case Spring:
		f = &springWeekdayField
	case Quartz:
		f, sunday = &quartzWeekdayField, 1
	default:
	}

	var w weekdays
	switch {
	case text == "*" || text == "?":
		return allWeekdays, nil
	case d == Quartz && strings.EqualFold(text, "L"):
		w[time.Saturday] = everyWeek
		return w, nil
	}
	terms, err := f.splitTerms(text)
	if err != nil {
		return w, err
	}
	for _, term := range terms {
		day, weeks, err := cutOccurrence(f, term)
		if err != nil {
			return w, err
		}
		if weeks != everyWeek {
			v, ok := f.parseValue(day)
			if !ok {
				return w, f.newError(term, f.expected)
			}
			w[(v-sunday)%7] |= weeks
			continue
		}
		r, err := f.parseRange(term, d)
		if err != nil {
			return w, err
		}
		if from, to, isRange := strings.Cut(term, "-"); isRange {
			if d == Quartz && unicode.IsLetter(rune(from[0])) != unicode.IsLetter(rune(to[0])) {
				return w, f.newError(term, "two names or two numbers")
			}
			if d == Spring && r.first == 7 && r.last == 7 && to[0] != '0' {
				r.first = 0 // Spring counts a range from Sunday from 0, so its SUN-SUN and 7-7 are the whole week
			}
		}
		for v := range f.expandRange(r) {
			w[(v-sunday)%7] |= everyWeek
		}
	}
	return w, nil
}

// cutOccurrence splits "dL" or "d#n" into the day and its occurrence bits. Any other term matches every week.
func cutOccurrence(f *field, term string) (day string, weeks uint8, err error) {
	if day, ok := strings.CutSuffix(strings.ToUpper(term), "L"); ok {
		return day, lastWeek, nil
	}
	day, nth, ok := strings.Cut(term, "#")
	if !ok {
		return term, everyWeek, nil
	}
	n, ok := parseNumber(nth, 1, 5)
	if !ok {
		return "", 0, f.newError(term, "1 to 5 after #")
	}
	return day, 1 << (n - 1), nil
}

// String formats w with weekday names, which mean the same in every dialect.
func (w weekdays) String() string {
	var terms []string
	for day, weeks := range w {
		name := weekdayNames[day]
		if weeks&everyWeek == everyWeek {
			terms = append(terms, name)
			continue
		}
		for n := range bitSet(weeks & everyWeek).all() {
			terms = append(terms, fmt.Sprintf("%s#%d", name, n+1))
		}
		if weeks&lastWeek != 0 {
			terms = append(terms, name+"L")
		}
	}
	return strings.Join(terms, ",")
}

// matchMonth returns the matching days of m.
func (w weekdays) matchMonth(m monthLayout) bitSet {
	if w == allWeekdays {
		return m.listDays()
	}
	var days bitSet
	for weekday, weeks := range w {
		first := 1 + (weekday-int(m.firstWeekday)+7)%7
		if weeks&lastWeek != 0 {
			days |= 1 << (first + (m.length-first)/7*7)
		}
		for n := range bitSet(weeks & everyWeek).all() {
			days |= 1 << (first + 7*n)
		}
	}
	return days & m.listDays()
}
