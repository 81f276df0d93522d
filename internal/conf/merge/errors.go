package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A location is where a value is written. line is zero in code, an environment or a snapshot.
type location struct {
	source string
	path   string
	line   int32
}

// rowLine is the line of a value in a row. The row's author knows of no source, so an error names only the field.
const rowLine = -1

func (l location) String() string {
	if l.line == rowLine {
		return formatKey(l.path)
	}
	if l.line == 0 {
		return l.source + ": " + formatKey(l.path)
	}
	return fmt.Sprintf("%s: line %d: %s", l.source, l.line, formatKey(l.path))
}

// errorf returns an error that starts with the location.
func (l location) errorf(format string, args ...any) error {
	return fmt.Errorf("%v: %w", l, fmt.Errorf(format, args...))
}

// newConflictError reports two values for one key, at the later of their locations.
func newConflictError(first, second location) error {
	if first.line > second.line {
		first, second = second, first
	}
	if first.line <= 0 {
		return second.errorf("it conflicts with another value for %s; keep one", formatKey(first.path))
	}
	return second.errorf("it conflicts with %s on line %d; keep one", formatKey(first.path), first.line)
}

const maxQuotedSize = 200

// formatKey quotes text only if it is too long or unsafe for a log or a terminal.
func formatKey(text string) string {
	if len(text) > maxQuotedSize || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return quoteValue(text)
	}
	return text
}

// formatNames sorts names, and joins them for an error message.
func formatNames(names []string) string {
	slices.Sort(names)
	return cmp.Or(formatKey(strings.Join(names, ", ")), "none")
}

func quoteValue(text string) string {
	if len(text) > maxQuotedSize {
		return strconv.Quote(strings.ToValidUTF8(text[:maxQuotedSize], "")) + "…"
	}
	return strconv.Quote(text)
}

const maxErrors = 10

// An errorList holds the first maxErrors errors of a task. Appending to a copy leaves the original unchanged.
type errorList []error

func (l *errorList) addError(err error) {
	if err != nil && len(*l) < maxErrors {
		*l = append(slices.Clip(*l), err)
	}
}
