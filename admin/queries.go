package admin

import "github.com/fleetcron/fleetcron/client"

// maxTaskPageSize is the maximum of the parameter limit, as openapi.yaml states it.
const maxTaskPageSize = 10_000

func (h *handler) listTasks(r *request) (any, error) {
	q := newQueryParser(r)
	query := client.Query{
		Search:  q.getString("search"),
		State:   client.State(q.getString("state")),
		Errors:  q.parseBool("errors"),
		Failing: q.parseBool("failing"),
		Waiting: q.parseBool("waiting"),
		Parent:  q.getString("parent"),
		After:   q.getString("after"),
		Limit:   q.parseCount("limit", 0, maxTaskPageSize),

		GroupChildren: q.parseBool("groupChildren"),
	}
	if q.err != nil {
		return nil, q.err
	}
	page, err := h.fleet.Tasks(r.Context(), query)
	if r.anonymous {
		page.Tasks = redactAll(page.Tasks, redactTask)
	}
	return page, err
}

func (h *handler) getTask(r *request) (any, error) {
	detail, err := h.fleet.Task(r.Context(), r.taskName())
	if r.anonymous {
		detail = redactTaskDetail(detail)
	}
	return detail, err
}

func (h *handler) getGraph(r *request) (any, error) {
	q := newQueryParser(r)
	tick := client.TickRef{Scheduled: q.parseTime("scheduled"), Trigger: q.getString("trigger")}
	if q.err != nil {
		return nil, q.err
	}
	return h.fleet.Graph(r.Context(), r.taskName(), tick)
}

func (h *handler) previewTrigger(r *request) (any, error) {
	q := newQueryParser(r)
	times := client.TriggerTimes{Scheduled: q.parseTime("scheduled"), From: q.parseTime("from"), To: q.parseTime("to"), InTaskZone: q.parseBool("inTaskZone")}
	if q.err != nil {
		return nil, q.err
	}
	return h.fleet.PreviewTrigger(r.Context(), r.taskName(), times)
}

func (h *handler) listReplicas(r *request) (any, error) {
	replicas, err := h.fleet.Instances(r.Context())
	return map[string][]client.Replica{"replicas": replicas}, err
}

func (h *handler) listPools(r *request) (any, error) {
	pools, err := h.fleet.Pools(r.Context())
	return map[string][]client.Pool{"pools": pools}, err
}

func (h *handler) getSummary(r *request) (any, error) { return h.fleet.Summary(r.Context()) }

func (h *handler) getHealth(*request) (any, error) { return readHealth(h.fleet), nil }

// getSession tells the page which controls to show. It does not call Redis, so that signing in works
// during an outage.
func (h *handler) getSession(r *request) (any, error) {
	role := r.roles.findRole(fleetKey{h.fleet.App(), h.server})
	return struct {
		App       string `json:"app"`
		Server    string `json:"server,omitempty"`
		User      string `json:"user"`
		ReadOnly  bool   `json:"readOnly"`
		Anonymous bool   `json:"anonymous,omitempty"`
		CanSignIn bool   `json:"canSignIn,omitempty"`
	}{h.fleet.App(), h.server, r.user, role != Operator, r.anonymous, r.anonymous && h.access.hasTokens()}, nil
}
