package admin

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"
)

// requestTimeout bounds the wait for Redis, so that polling pages do not accumulate requests during an outage.
const requestTimeout = 10 * time.Second

// route is one operation of openapi.yaml.
type route struct {
	method, path string
	action       string                      // the action's name in the log; empty for a read
	handle       func(*request) (any, error) // returns the value to encode as JSON
}

func (h *handler) listRoutes() []route {
	return []route{
		{http.MethodGet, "/api/tasks", "", h.listTasks},
		{http.MethodGet, "/api/tasks/{name}", "", h.getTask},
		{http.MethodGet, "/api/tasks/{name}/runs", "", h.listRuns},
		{http.MethodGet, "/api/tasks/{name}/ticks", "", h.listTicks},
		{http.MethodGet, "/api/tasks/{name}/logs", "", h.listLogs},
		{http.MethodGet, "/api/tasks/{name}/statistics", "", h.getStatistics},
		{http.MethodGet, "/api/tasks/{name}/graph", "", h.getGraph},
		{http.MethodGet, "/api/tasks/{name}/trigger-preview", "", h.previewTrigger},
		{http.MethodGet, "/api/audit-log", "", h.listAuditEntries},
		{http.MethodGet, "/api/timeline", "", h.getTimeline},
		{http.MethodGet, "/api/replicas", "", h.listReplicas},
		{http.MethodGet, "/api/pools", "", h.listPools},
		{http.MethodGet, "/api/summary", "", h.getSummary},
		{http.MethodGet, "/api/alerts", "", h.listAlerts},
		{http.MethodGet, "/api/health", "", h.getHealth},
		{http.MethodGet, "/api/session", "", h.getSession},
		{http.MethodGet, "/api/next", "", previewExpression},
		{http.MethodPost, "/api/tasks/{name}/pause", "pause", newActionHandler(h.pauseTask)},
		{http.MethodPost, "/api/tasks/{name}/resume", "resume", newActionHandler(h.resumeTask)},
		{http.MethodPost, "/api/tasks/{name}/trigger", "trigger", newActionHandler(h.triggerTask)},
		{http.MethodPost, "/api/tasks/{name}/cancel", "cancel", newActionHandler(h.cancelRuns)},
		{http.MethodPost, "/api/tasks/{name}/retry", "retry", newActionHandler(h.retryTick)},
		{http.MethodPost, "/api/tasks/{name}/mark-succeeded", "mark-succeeded", newActionHandler(h.markTickSucceeded)},
		{http.MethodPost, "/api/tasks/{name}/remove", "remove", newActionHandler(h.removeTask)},
		{http.MethodPost, "/api/tasks/{name}/silence", "silence", newActionHandler(h.silenceTask)},
		{http.MethodPost, "/api/tasks/{name}/unsilence", "unsilence", newActionHandler(h.unsilenceTask)},
		{http.MethodPost, "/api/alerts/test", "test-alert", newActionHandler(h.sendTestAlert)},
		{http.MethodPost, "/api/pause", "pause-all", newActionHandler(h.pauseFleet)},
		{http.MethodPost, "/api/resume", "resume-all", newActionHandler(h.resumeFleet)},
		{http.MethodPost, "/api/reload-sources", "reload-sources", newActionHandler(h.reloadSources)},
	}
}

// registerRoutes serves routes, and answers any other request with a JSON error.
func (h *handler) registerRoutes(routes []route) {
	for _, route := range routes {
		h.mux.Handle(route.method+" "+route.path, h.newRouteHandler(route))
	}
	h.mux.Handle("/", h.newRouteHandler(route{handle: handleUnknownRoute}))
}

func handleUnknownRoute(r *request) (any, error) {
	return nil, newHTTPError(http.StatusNotFound, "there is no route %s %q: openapi.yaml lists the routes", r.Method, r.URL.Path)
}

// newRouteHandler wraps a route with the access check, the logging of actions and JSON encoding.
func (h *handler) newRouteHandler(route route) http.HandlerFunc {
	isAction := route.action != ""
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		ctx, cancel := context.WithTimeout(httpRequest.Context(), requestTimeout)
		defer cancel()
		r := &request{Request: httpRequest.WithContext(ctx)}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)

		var response any
		var err error
		if r.caller, err = h.checkAccess(r.Request, isAction); err == nil {
			response, err = route.handle(r)
		}
		if isAction {
			h.logAction(r, route.action, err)
		}
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, response)
	}
}

func (h *handler) logAction(r *request, action string, err error) {
	attrs := []slog.Attr{slog.String("action", action), slog.String("remote", r.RemoteAddr)}
	if r.taskName() != "" {
		attrs = append(attrs, slog.String("task", r.taskName()))
	}
	if r.user != "" {
		attrs = append(attrs, slog.String("user", r.user))
	}
	attrs = append(attrs, r.logAttrs...)
	if err == nil {
		h.logger.LogAttrs(r.Context(), slog.LevelInfo, "admin action", attrs...)
		return
	}
	if httpErr, ok := errors.AsType[*httpError](err); ok && httpErr.cause != nil {
		err = httpErr.cause
	}
	h.logger.LogAttrs(r.Context(), slog.LevelWarn, "admin action failed", append(attrs, slog.Any("error", err))...)
}
