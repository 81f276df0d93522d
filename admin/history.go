package admin

import (
	"net/http"

	"github.com/fleetcron/fleetcron/client"
)

// The defaults and limits of query parameters, as openapi.yaml states them.
const (
	maxHistoryPageSize   = 1000
	defaultTimelineSize  = 200
	defaultAuditPageSize = 100
)

func parseHistoryQuery(r *request) (client.HistoryQuery, error) {
	q := newQueryParser(r)
	query := client.HistoryQuery{
		Outcome: client.Outcome(q.getString("outcome")),
		From:    q.parseTime("from"),
		To:      q.parseTime("to"),
		After:   q.getString("after"),
		Limit:   q.parseCount("limit", maxHistoryPageSize, maxHistoryPageSize),
	}
	return query, q.err
}

func (h *handler) listRuns(r *request) (any, error) {
	query, err := parseHistoryQuery(r)
	if err != nil {
		return nil, err
	}
	page, err := h.fleet.ListRuns(r.Context(), r.taskName(), query)
	if r.anonymous {
		page.Runs = redactAll(page.Runs, redactResult)
	}
	return page, err
}

func (h *handler) listTicks(r *request) (any, error) {
	query, err := parseHistoryQuery(r)
	if err != nil {
		return nil, err
	}
	page, err := h.fleet.ListTicks(r.Context(), r.taskName(), query)
	if r.anonymous {
		page.Ticks = redactAll(page.Ticks, redactTick)
	}
	return page, err
}

// listLogs rejects anonymous callers, because a function may log anything.
func (h *handler) listLogs(r *request) (any, error) {
	if r.anonymous {
		return nil, newHTTPError(http.StatusForbidden, "anonymous callers may not read the logs of runs: it needs the Token or Authorize of admin.Config")
	}
	q := newQueryParser(r)
	query := client.LogQuery{Run: q.getString("run"), Fence: q.parseFence("fence"), After: q.getString("after")}
	if q.err != nil {
		return nil, q.err
	}
	return h.fleet.Logs(r.Context(), r.taskName(), query)
}

func (h *handler) getStatistics(r *request) (any, error) {
	return h.fleet.Statistics(r.Context(), r.taskName())
}

func (h *handler) getTimeline(r *request) (any, error) {
	q := newQueryParser(r)
	limit := q.parseCount("limit", defaultTimelineSize, maxHistoryPageSize)
	if q.err != nil {
		return nil, q.err
	}
	page, err := h.fleet.ReadTimeline(r.Context(), limit)
	if r.anonymous {
		page.Runs = redactAll(page.Runs, redactResult)
	}
	return page, err
}

// listAuditEntries rejects anonymous callers, because config changes include the values of params.
func (h *handler) listAuditEntries(r *request) (any, error) {
	if r.anonymous {
		return nil, newHTTPError(http.StatusForbidden, "anonymous callers may not read the audit log: it needs the Token or Authorize of admin.Config")
	}
	q := newQueryParser(r)
	query := client.AuditQuery{
		Task:  q.getString("task"),
		After: q.getString("after"),
		Limit: q.parseCount("limit", defaultAuditPageSize, maxHistoryPageSize),
	}
	if q.err != nil {
		return nil, q.err
	}
	return h.fleet.AuditLog(r.Context(), query)
}
