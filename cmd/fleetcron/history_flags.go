package main

import (
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
)

const maxPageSize = 1000 // the API's maximum for the history and the audit log

var outcomes = []client.Outcome{
	client.Succeeded, client.Failed, client.TimedOut, client.Interrupted, client.Missed, client.Cancelled, client.Skipped,
}

// pageFlags select one page of a list that is ordered newest first.
type pageFlags struct {
	limit int
	after string
}

func (p *pageFlags) addPageFlags(cmd *cobra.Command) {
	cmd.Flags().IntVarP(&p.limit, "limit", "n", 50, "the maximum number of entries to show")
	cmd.Flags().StringVar(&p.after, "after", "", "the `cursor` that the previous page printed")
}

func (p *pageFlags) buildPageQuery() (url.Values, error) {
	if p.limit < 1 || p.limit > maxPageSize {
		return nil, newUsageError("--limit must be from 1 to %d", maxPageSize)
	}
	query := url.Values{"limit": {strconv.Itoa(p.limit)}}
	setTextParam(query, "after", p.after)
	return query, nil
}

// formatNextPageHint tells the user how to continue a list that was cut at --limit.
func formatNextPageHint(next string) string {
	if next == "" {
		return ""
	}
	return "\nFor older entries, add --after " + next + "\n"
}

// historyFlags select a page of a task's history.
type historyFlags struct {
	pageFlags
	outcome  string
	from, to time.Time
}

func addHistoryFlags(cmd *cobra.Command) *historyFlags {
	h, formats := new(historyFlags), []string{time.RFC3339}
	h.addPageFlags(cmd)
	cmd.Flags().StringVar(&h.outcome, "outcome", "", "only entries with this outcome")
	cmd.Flags().TimeVar(&h.from, "from", time.Time{}, formats, "only ticks at or after this time (RFC 3339)")
	cmd.Flags().TimeVar(&h.to, "to", time.Time{}, formats, "only ticks at or before this time (RFC 3339)")
	addFlagCompletion(cmd, "outcome", outcomes...)
	return h
}

func (h *historyFlags) buildHistoryQuery() (url.Values, error) {
	query, err := h.buildPageQuery()
	if err != nil {
		return nil, err
	}
	setTextParam(query, "outcome", h.outcome)
	setTimeParam(query, "from", h.from)
	setTimeParam(query, "to", h.to)
	return query, validateChoice("outcome", h.outcome, outcomes)
}
