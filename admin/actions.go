package admin

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
)

// emptyObject is the response of an action without a result.
type emptyObject struct{}

// actionBody has the fields that the body of every action accepts.
type actionBody struct {
	By     string `json:"by"`
	Reason string `json:"reason"`
}

// toOperator prefers the authenticated user to the name that the caller states.
func (b actionBody) toOperator(c caller) client.Operator {
	return client.Operator{User: cmp.Or(c.user, b.By), Authenticated: c.user != "", Reason: b.Reason}
}

func (b actionBody) toPause(c caller) client.Pause {
	return client.Pause{By: b.toOperator(c).User, Reason: b.Reason}
}

// newActionHandler decodes a body of type B, and calls perform with a context that names the operator
// for the audit log.
func newActionHandler[B interface{ toOperator(caller) client.Operator }](
	perform func(ctx context.Context, r *request, body B) (any, error),
) func(*request) (any, error) {
	return func(r *request) (any, error) {
		body, err := readBody[B](r)
		if err != nil {
			return nil, err
		}
		operator := body.toOperator(r.caller)
		r.addLogAttrs(slog.String("by", operator.User), slog.String("reason", operator.Reason))
		return perform(client.WithOperator(r.Context(), operator), r, body)
	}
}

func (h *handler) pauseTask(ctx context.Context, r *request, body actionBody) (any, error) {
	return emptyObject{}, h.fleet.Pause(ctx, r.taskName(), body.toPause(r.caller))
}

func (h *handler) pauseFleet(ctx context.Context, r *request, body actionBody) (any, error) {
	return emptyObject{}, h.fleet.PauseAll(ctx, body.toPause(r.caller))
}

func (h *handler) resumeTask(ctx context.Context, r *request, _ actionBody) (any, error) {
	return emptyObject{}, h.fleet.Resume(ctx, r.taskName())
}

func (h *handler) resumeFleet(ctx context.Context, _ *request, _ actionBody) (any, error) {
	return emptyObject{}, h.fleet.ResumeAll(ctx)
}

func (h *handler) reloadSources(ctx context.Context, _ *request, _ actionBody) (any, error) {
	return emptyObject{}, h.fleet.ReloadSources(ctx)
}

func (h *handler) removeTask(ctx context.Context, r *request, _ actionBody) (any, error) {
	return emptyObject{}, h.fleet.RemoveTask(ctx, r.taskName())
}

type triggerBody struct {
	actionBody
	ID        string        `json:"id"`
	Params    config.Params `json:"params"`
	Scheduled timestamp     `json:"scheduled"`
	From      timestamp     `json:"from"`
	To        timestamp     `json:"to"`

	SkipDependants bool `json:"skipDependants"`
}

func (h *handler) triggerTask(ctx context.Context, r *request, body triggerBody) (any, error) {
	receipt, err := h.fleet.Trigger(ctx, r.taskName(), client.Trigger{
		ID:        body.ID,
		Params:    body.Params,
		Scheduled: time.Time(body.Scheduled),
		From:      time.Time(body.From),
		To:        time.Time(body.To),

		SkipDependants: body.SkipDependants,
	})
	r.addLogAttrs(slog.String("trigger", receipt.ID), slog.Int("runs", receipt.Runs))
	return receipt, err
}

type cancelBody struct {
	actionBody
	// Run is a pointer, so that an empty ID, as from an unset variable, does not cancel every run.
	Run *string `json:"run"`
}

func (h *handler) cancelRuns(ctx context.Context, r *request, body cancelBody) (any, error) {
	var runCount int
	var err error
	switch {
	case body.Run == nil:
		runCount, err = h.fleet.Cancel(ctx, r.taskName())
	case *body.Run == "":
		err = newHTTPError(http.StatusBadRequest, "run is empty: give a run's ID, or omit the field to cancel all runs")
	default:
		r.addLogAttrs(slog.String("run", *body.Run))
		runCount, err = h.fleet.CancelRun(ctx, r.taskName(), *body.Run)
	}
	r.addLogAttrs(slog.Int("cancelled", runCount))
	return map[string]int{"cancelled": runCount}, err
}

// tickBody is the body of an action on one finished tick or trigger.
type tickBody struct {
	actionBody
	Scheduled timestamp `json:"scheduled"`
	Trigger   string    `json:"trigger"`
}

func parseTickRef(r *request, body tickBody) (client.TickRef, error) {
	tick := client.TickRef{Scheduled: time.Time(body.Scheduled), Trigger: body.Trigger}
	if tick.Scheduled.IsZero() {
		return tick, newHTTPError(http.StatusBadRequest, "scheduled is required: give the tick's time, as the history shows it")
	}
	r.addLogAttrs(slog.Time("scheduled", tick.Scheduled), slog.String("trigger", tick.Trigger))
	return tick, nil
}

func (h *handler) retryTick(ctx context.Context, r *request, body tickBody) (any, error) {
	tick, err := parseTickRef(r, body)
	if err != nil {
		return nil, err
	}
	runCount, err := h.fleet.Retry(ctx, r.taskName(), tick)
	r.addLogAttrs(slog.Int("runs", runCount))
	return map[string]int{"runs": runCount}, err
}

func (h *handler) markTickSucceeded(ctx context.Context, r *request, body tickBody) (any, error) {
	tick, err := parseTickRef(r, body)
	if err != nil {
		return nil, err
	}
	return emptyObject{}, h.fleet.MarkSucceeded(ctx, r.taskName(), tick, body.Reason)
}
