package cronexpr

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A field describes one position of an expression: a list of terms, each a value or a range with an optional step.
type field struct {
	name        string
	min, max    int        // the values that may be written
	fullRange   valueRange // the range of *; "a/n" ends at its last value too
	cycleLength int        // the number of distinct values; 0 if ranges cannot wrap
	names       []string   // names[0] has the value nameBase
	nameBase    int
	expected    string // describes the valid values in errors
}

var (
	secondField   = field{name: "second", max: 59, fullRange: valueRange{0, 59, 1}, cycleLength: 60, expected: "0-59"}
	minuteField   = field{name: "minute", max: 59, fullRange: valueRange{0, 59, 1}, cycleLength: 60, expected: "0-59"}
	hourField     = field{name: "hour", max: 23, fullRange: valueRange{0, 23, 1}, cycleLength: 24, expected: "0-23"}
	monthDayField = field{
		name: "day of month", min: 1, max: 31, fullRange: valueRange{1, 31, 1}, cycleLength: 31,
		expected: "1-31, ? alone, L, L-1 to L-30, LW or 1W to 31W",
	}
	monthField = field{
		name: "month", min: 1, max: 12, fullRange: valueRange{1, 12, 1}, cycleLength: 12, expected: "1-12 or JAN-DEC", nameBase: 1,
		names: []string{"JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"},
	}
	yearField = field{name: "year", min: 1970, max: lastYear, fullRange: valueRange{1970, lastYear, 1}, expected: "1970-9999"}
)

// A valueRange is the values from first to last in steps. In a range that wraps, last exceeds the field's maximum.
type valueRange struct{ first, last, step int }

// newError returns the error for an invalid term.
func (f *field) newError(term, expected string) error {
	return fmt.Errorf("%s %q: expected %s", f.name, term, expected)
}

// splitTerms splits a comma-separated list. It rejects an empty term, which robfig/cron would ignore.
func (f *field) splitTerms(text string) ([]string, error) {
	terms := strings.Split(text, ",")
	if slices.Contains(terms, "") {
		return nil, f.newError(text, "a value on both sides of each comma, with no space")
	}
	return terms, nil
}

// parseValue parses a number or a name.
func (f *field) parseValue(text string) (int, bool) {
	if i := slices.Index(f.names, strings.ToUpper(text)); i >= 0 {
		return f.nameBase + i, true
	}
	return parseNumber(text, f.min, f.max)
}

// parseNumber parses an unsigned decimal number from lo to hi inclusive.
func parseNumber(text string, lo, hi int) (int, bool) {
	n, err := strconv.ParseUint(text, 10, 31)
	return int(n), err == nil && lo <= int(n) && int(n) <= hi
}

// parseRange parses "*", "a" or "a-b", each with an optional "/step", and Quartz's "/step" for "0/step".
func (f *field) parseRange(term string, d Dialect) (valueRange, error) {
	base, step, hasStep := strings.Cut(term, "/")
	r := f.fullRange
	if base != "*" {
		from, to, isRange := strings.Cut(cmp.Or(base, "0"), "-")
		first, ok := f.parseValue(from)
		last := first
		if ok && isRange {
			last, ok = f.parseValue(to)
		} else if hasStep {
			last = max(first, f.fullRange.last)
		}
		if !ok {
			return valueRange{}, f.newError(term, f.expected)
		}
		if last < first {
			if f.cycleLength == 0 {
				return valueRange{}, f.newError(term, "the earlier year first")
			}
			last += f.cycleLength
		}
		r = valueRange{first, last, 1}
	}
	if hasStep {
		// Unix and Spring read a step longer than the cycle as the first value alone. Quartz rejects it.
		maxStep := lastYear
		if d == Quartz && f.cycleLength > 0 {
			maxStep = f.cycleLength
		}
		var ok bool
		if r.step, ok = parseNumber(step, 1, maxStep); !ok {
			return valueRange{}, f.newError(term, fmt.Sprintf("a step from 1 to %d", maxStep))
		}
	}
	return r, nil
}

// expandRange yields the values of r, wrapping those above the field's maximum.
func (f *field) expandRange(r valueRange) iter.Seq[int] {
	return func(yield func(int) bool) {
		for v := r.first; v <= r.last; v += r.step {
			wrapped := v
			if v > f.max {
				wrapped -= f.cycleLength
			}
			if !yield(wrapped) {
				return
			}
		}
	}
}

// formatForRobfig validates terms and joins them, expanding those that robfig/cron does not support. It overwrites terms.
func (f *field) formatForRobfig(terms []string, d Dialect) (string, error) {
	for i, term := range terms {
		r, err := f.parseRange(term, d)
		if err != nil {
			return "", err
		}
		if r.last > f.max || term[0] == '/' {
			var list []string
			for v := range f.expandRange(r) {
				list = append(list, strconv.Itoa(v))
			}
			terms[i] = strings.Join(list, ",")
		}
	}
	return strings.Join(terms, ","), nil
}
