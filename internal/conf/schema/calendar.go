package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
)

// A DaySet is the days of a calendar, encoded as text so that it can be compared, hashed and stored.
// It has one flag for each weekday from Sunday, then a date and a flag for each exception in date
// order: "-+++++-2026-10-01-2026-10-10+". The empty DaySet contains every day.
type DaySet string

const (
	included, excluded = '+', '-'
	daysPerWeek        = 7
	exceptionSize      = len(time.DateOnly) + 1
	maxExceptions      = 10_000
)

var errCorruptDaySet = errors.New("the stored calendar is corrupt")

// A DaySetBuilder collects the items of a calendar. Its zero value contains every day.
type DaySetBuilder struct {
	weekdays   []byte
	exceptions map[date]byte
}

// AddWeekdays includes a weekday or a range such as MON-FRI, or nothing for "none".
// The first call excludes all other weekdays.
func (b *DaySetBuilder) AddWeekdays(item string) error {
	if b.weekdays == nil {
		b.weekdays = slices.Repeat([]byte{excluded}, daysPerWeek)
	}
	if strings.EqualFold(item, "none") {
		return nil
	}
	first, last, ok := parseRange(item, "-", parseWeekday)
	if !ok {
		return errors.New("expected names such as MON-FRI or SAT,SUN, or none")
	}
	for i := range (last-first+daysPerWeek)%daysPerWeek + 1 {
		b.weekdays[(first+i)%daysPerWeek] = included
	}
	return nil
}

// IncludeDates includes a date or a range such as 2026-10-01..2026-10-07, on any weekday.
func (b *DaySetBuilder) IncludeDates(item string) error { return b.addExceptions(item, included) }

// ExcludeDates excludes a date or a range.
func (b *DaySetBuilder) ExcludeDates(item string) error { return b.addExceptions(item, excluded) }

func (b *DaySetBuilder) addExceptions(item string, flag byte) error {
	first, last, ok := parseRange(strings.ReplaceAll(item, "~", ".."), "..", parseDate)
	if !ok || last < first {
		return errors.New("expected a date such as 2026-10-01, or a range such as 2026-10-01..2026-10-07")
	}
	if b.exceptions == nil {
		b.exceptions = map[date]byte{}
	}
	for day := first; day <= last; day++ {
		if previous, ok := b.exceptions[day]; ok && previous != flag {
			return fmt.Errorf("%s is both included and excluded", day)
		}
		if b.exceptions[day] = flag; len(b.exceptions) > maxExceptions {
			return fmt.Errorf("a calendar lists at most %d dates", maxExceptions)
		}
	}
	return nil
}

// CountDates returns the number of dates that have been included or excluded.
func (b *DaySetBuilder) CountDates() int { return len(b.exceptions) }

// Build returns the set of the collected days.
func (b *DaySetBuilder) Build() DaySet {
	text := slices.Clone(b.weekdays)
	if text == nil {
		text = slices.Repeat([]byte{included}, daysPerWeek)
	}
	for _, day := range slices.Sorted(maps.Keys(b.exceptions)) {
		text = append(append(text, day.String()...), b.exceptions[day])
	}
	return DaySet(text)
}

// parseRange parses two values around separator, or a single value as both ends.
func parseRange[T any](text, separator string, parse func(string) (T, bool)) (first, last T, ok bool) {
	ends := strings.SplitN(text, separator, 2)
	first, isFirstValid := parse(strings.TrimSpace(ends[0]))
	last, isLastValid := parse(strings.TrimSpace(ends[len(ends)-1]))
	return first, last, isFirstValid && isLastValid
}

func parseWeekday(name string) (int, bool) {
	for i := range daysPerWeek {
		if fullName := time.Weekday(i).String(); strings.EqualFold(name, fullName) || strings.EqualFold(name, fullName[:3]) {
			return i, true
		}
	}
	return 0, false
}

func (s DaySet) isWellFormed() bool {
	return s == "" || len(s) >= daysPerWeek && (len(s)-daysPerWeek)%exceptionSize == 0
}

// findExceptions returns the exceptions on and after day, and whether the first is on day itself.
func (s DaySet) findExceptions(day date) (exceptions string, isException bool) {
	var buffer [exceptionSize]byte
	text, all := string(day.toUTC().AppendFormat(buffer[:0], time.DateOnly)), string(s[daysPerWeek:])
	i := sort.Search(len(all)/exceptionSize, func(i int) bool { return all[i*exceptionSize:(i+1)*exceptionSize] >= text })
	return all[i*exceptionSize:], strings.HasPrefix(all[i*exceptionSize:], text)
}

func (s DaySet) containsDay(day date) bool {
	if exceptions, isException := s.findExceptions(day); isException {
		return exceptions[exceptionSize-1] == included
	}
	return s[day.toUTC().Weekday()] == included
}

// findNextDay returns the first day in the set on or after day, and whether there is one.
func (s DaySet) findNextDay(day date) (date, bool) {
	if strings.IndexByte(string(s[:daysPerWeek]), included) >= 0 {
		for !s.containsDay(day) {
			day++
		}
		return day, true
	}
	exceptions, _ := s.findExceptions(day)
	end := strings.IndexByte(exceptions, included)
	if end < len(time.DateOnly) {
		return 0, false
	}
	t, err := time.Parse(time.DateOnly, exceptions[end-len(time.DateOnly):end])
	return getDate(t), err == nil
}

// A date is the number of days since 1970-01-01. It has no time zone.
type date int64

const secondsPerDay = 24 * 60 * 60

func parseDate(text string) (date, bool) {
	value, _ := datetime.Parse(text)
	return getDate(value.Time), value.IsDate
}

// getDate returns the date of t in t's own zone.
func getDate(t time.Time) date {
	year, month, day := t.Date()
	return date(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

func (d date) toUTC() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }
func (d date) String() string   { return d.toUTC().Format(time.DateOnly) }

// findStart returns the first instant of the date in loc.
func (d date) findStart(loc *time.Location) time.Time {
	return datetime.FindFirstInstant(d.toUTC(), loc)
}
