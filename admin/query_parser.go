package admin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// queryParser reads query parameters. It keeps the last error in err, so that a handler checks once.
type queryParser struct {
	values url.Values
	err    error
}

func newQueryParser(r *request) *queryParser {
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = newHTTPError(http.StatusBadRequest, "the query is malformed: %v", err)
	}
	return &queryParser{values, err}
}

func (q *queryParser) getString(name string) string { return q.values.Get(name) }

func (q *queryParser) rejectParameter(name, expected string) {
	q.err = newHTTPError(http.StatusBadRequest, "%s must be %s, not %q", name, expected, q.getString(name))
}

// parseBool treats a parameter without a value, as in "?errors", as true.
func (q *queryParser) parseBool(name string) bool {
	if q.getString(name) == "" {
		return q.values.Has(name)
	}
	value, err := strconv.ParseBool(q.getString(name))
	if err != nil {
		q.rejectParameter(name, "true or false")
	}
	return value
}

func (q *queryParser) parseCount(name string, defaultCount, maxCount int) int {
	if q.getString(name) == "" {
		return defaultCount
	}
	count, err := strconv.Atoi(q.getString(name))
	if err != nil || count < 1 || count > maxCount {
		q.rejectParameter(name, fmt.Sprintf("a number from 1 to %d", maxCount))
	}
	return count
}

// parseFence returns zero if the parameter is absent.
func (q *queryParser) parseFence(name string) int64 {
	if q.getString(name) == "" {
		return 0
	}
	fence, err := strconv.ParseInt(q.getString(name), 10, 64)
	if err != nil || fence < 1 {
		q.rejectParameter(name, "the fence of an attempt, which is a positive number")
	}
	return fence
}

// parseTime returns the zero time if the parameter is absent.
func (q *queryParser) parseTime(name string) time.Time {
	if q.getString(name) == "" {
		return time.Time{}
	}
	// The "+" of an offset is decoded as a space unless the caller escaped it.
	value, err := time.Parse(time.RFC3339, strings.ReplaceAll(q.getString(name), " ", "+"))
	if err != nil {
		q.rejectParameter(name, "a time with an offset, such as 2027-01-31T02:00:00+08:00")
	}
	return value
}

func (q *queryParser) parseZone(name string) *time.Location {
	zone, err := schema.ParseZone(cmp.Or(strings.TrimSpace(q.getString(name)), "UTC"))
	if err != nil {
		q.rejectParameter(name, "a time zone such as Asia/Shanghai")
	}
	return zone
}
