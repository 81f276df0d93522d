package client

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/history"
	"github.com/fleetcron/fleetcron/internal/record"
)

// HistoryQuery selects a page of a task's history. The zero HistoryQuery is the newest page.
type HistoryQuery struct {
	Outcome  Outcome
	From, To time.Time // Inclusive limits of the scheduled time. A tick range matches if it overlaps them.
	After    string    // The Next of the previous page.
	Limit    int       // 100 if zero, and at most 1,000.
}

// RunPage is a page of [Client.ListRuns].
type RunPage struct {
	Runs []Result `json:"runs"`
	Next string   `json:"next,omitempty"` // Empty on the last page.
}

// Runs returns a task's whole history, newest first: each attempt, each range of ticks that did not run, and
// each tick that an operator marked as succeeded. [Client.ListRuns] returns the same entries in pages.
func (c *Client) Runs(ctx context.Context, name string) ([]Result, error) {
	page, err := c.readRuns(ctx, name, history.Query{}, math.MaxInt)
	return page.Runs, err
}

// ListRuns returns a page of what [Client.Runs] returns.
func (c *Client) ListRuns(ctx context.Context, name string, query HistoryQuery) (RunPage, error) {
	filter, limit, err := query.parse()
	if err != nil {
		return RunPage{}, err
	}
	return c.readRuns(ctx, name, filter, limit)
}

func (c *Client) readRuns(ctx context.Context, name string, filter history.Query, limit int) (RunPage, error) {
	_, row, err := c.readDecodedRow(ctx, name)
	if err != nil {
		return RunPage{}, err
	}
	page := RunPage{Runs: []Result{}}
	var lastRevision record.Time
	for entry, err := range history.Scan(ctx, c.store.Session, row.Task.Name, row.Record, filter) {
		switch {
		case err != nil:
			return RunPage{}, err
		case !isListedAsRun(&entry):
		case len(page.Runs) == limit:
			page.Next = formatCursor(lastRevision)
			return page, nil
		default:
			page.Runs, lastRevision = append(page.Runs, NewResult(row.Task, &entry)), entry.Revision
		}
	}
	return page, nil
}

// isListedAsRun is false for the summary of a tick's runs, which repeats what their own entries say.
func isListedAsRun(entry *record.Entry) bool { return !entry.Summary || entry.Marked }

func (q *HistoryQuery) parse() (filter history.Query, limit int, err error) {
	cursor, limit, err := parsePageParameters(q.After, q.Limit)
	filter = history.Query{Before: record.Time(cursor), From: record.FromTime(q.From), To: record.FromTime(q.To)}
	for stored, outcome := range outcomes {
		if outcome == q.Outcome {
			filter.Outcome = stored
		}
	}
	switch {
	case q.Outcome != "" && filter.Outcome == 0:
		err = fmt.Errorf("%w: outcome is %.100q, expected one of %v", ErrBadRequest, q.Outcome, slices.Sorted(maps.Values(outcomes)))
	case !q.To.IsZero() && q.To.Before(q.From):
		err = fmt.Errorf("%w: to is %s, expected a time that is not before from, %s", ErrBadRequest, q.To.Format(time.RFC3339), q.From.Format(time.RFC3339))
	}
	return filter, limit, err
}
