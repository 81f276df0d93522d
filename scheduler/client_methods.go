package scheduler

import (
	"context"
	"time"

	"github.com/fleetcron/fleetcron/client"
)

// Tasks returns a page of the fleet's tasks. See [client.Client.Tasks].
func (s *Scheduler) Tasks(ctx context.Context, query Query) (TaskPage, error) {
	return callClient(s, func(c *client.Client) (TaskPage, error) { return c.Tasks(ctx, query) })
}

// Task returns one task, with its settings and upcoming ticks. See [client.Client.Task].
func (s *Scheduler) Task(ctx context.Context, name string) (TaskDetail, error) {
	return callClient(s, func(c *client.Client) (TaskDetail, error) { return c.Task(ctx, name) })
}

// Summary counts the fleet's tasks. See [client.Client.Summary].
func (s *Scheduler) Summary(ctx context.Context) (Summary, error) {
	return callClient(s, func(c *client.Client) (Summary, error) { return c.Summary(ctx) })
}

// Instances returns the fleet's live replicas. See [client.Client.Instances].
func (s *Scheduler) Instances(ctx context.Context) ([]Replica, error) {
	return callClient(s, func(c *client.Client) ([]Replica, error) { return c.Instances(ctx) })
}

// Pools returns the fleet's pools, with their holders and waiters. See [client.Client.Pools].
func (s *Scheduler) Pools(ctx context.Context) ([]Pool, error) {
	return callClient(s, func(c *client.Client) ([]Pool, error) { return c.Pools(ctx) })
}

// Runs returns a task's history, newest first. See [client.Client.Runs].
func (s *Scheduler) Runs(ctx context.Context, name string) ([]Result, error) {
	return callClient(s, func(c *client.Client) ([]Result, error) { return c.Runs(ctx, name) })
}

// ListRuns returns a page of a task's history. See [client.Client.ListRuns].
func (s *Scheduler) ListRuns(ctx context.Context, name string, query HistoryQuery) (RunPage, error) {
	return callClient(s, func(c *client.Client) (RunPage, error) { return c.ListRuns(ctx, name, query) })
}

// ListTicks returns a page of a task's history with one item for each tick. See [client.Client.ListTicks].
func (s *Scheduler) ListTicks(ctx context.Context, name string, query HistoryQuery) (TickPage, error) {
	return callClient(s, func(c *client.Client) (TickPage, error) { return c.ListTicks(ctx, name, query) })
}

// Logs returns the logs of a task's runs. See [client.Client.Logs].
func (s *Scheduler) Logs(ctx context.Context, name string, query LogQuery) (LogPage, error) {
	return callClient(s, func(c *client.Client) (LogPage, error) { return c.Logs(ctx, name, query) })
}

// Graph returns the dependencies around one tick of a task. See [client.Client.Graph].
func (s *Scheduler) Graph(ctx context.Context, name string, tick TickRef) (Graph, error) {
	return callClient(s, func(c *client.Client) (Graph, error) { return c.Graph(ctx, name, tick) })
}

// Statistics returns a task's daily counts and success rate. See [client.Client.Statistics].
func (s *Scheduler) Statistics(ctx context.Context, name string) (Statistics, error) {
	return callClient(s, func(c *client.Client) (Statistics, error) { return c.Statistics(ctx, name) })
}

// AuditLog returns a page of the fleet's audit log. See [client.Client.AuditLog].
func (s *Scheduler) AuditLog(ctx context.Context, query AuditQuery) (AuditPage, error) {
	return callClient(s, func(c *client.Client) (AuditPage, error) { return c.AuditLog(ctx, query) })
}

// ReadTimeline is Timeline with the times at which its history ends. See [client.Client.ReadTimeline].
func (s *Scheduler) ReadTimeline(ctx context.Context, limit int) (TimelinePage, error) {
	return callClient(s, func(c *client.Client) (TimelinePage, error) { return c.ReadTimeline(ctx, limit) })
}

// PreviewTrigger returns the ticks that a trigger would run. See [client.Client.PreviewTrigger].
func (s *Scheduler) PreviewTrigger(ctx context.Context, name string, times TriggerTimes) (TriggerPreview, error) {
	return callClient(s, func(c *client.Client) (TriggerPreview, error) { return c.PreviewTrigger(ctx, name, times) })
}

// Timeline returns the newest entries in the history of the whole fleet. See [client.Client.Timeline].
func (s *Scheduler) Timeline(ctx context.Context, limit int) ([]Result, error) {
	return callClient(s, func(c *client.Client) ([]Result, error) { return c.Timeline(ctx, limit) })
}

// Pause makes the fleet skip a task's ticks until it is resumed. See [client.Client.Pause].
func (s *Scheduler) Pause(ctx context.Context, name string, pause Pause) error {
	return s.runAction(func(c *client.Client) error { return c.Pause(ctx, name, pause) })
}

// Resume ends a task's pause. See [client.Client.Resume].
func (s *Scheduler) Resume(ctx context.Context, name string) error {
	return s.runAction(func(c *client.Client) error { return c.Resume(ctx, name) })
}

// PauseAll pauses every task of the fleet. See [client.Client.PauseAll].
func (s *Scheduler) PauseAll(ctx context.Context, pause Pause) error {
	return s.runAction(func(c *client.Client) error { return c.PauseAll(ctx, pause) })
}

// ResumeAll ends the fleet's pause. See [client.Client.ResumeAll].
func (s *Scheduler) ResumeAll(ctx context.Context) error {
	return s.runAction(func(c *client.Client) error { return c.ResumeAll(ctx) })
}

// Trigger requests a run outside the schedule, or a backfill. See [client.Client.Trigger].
func (s *Scheduler) Trigger(ctx context.Context, name string, trigger Trigger) (Triggered, error) {
	return callClient(s, func(c *client.Client) (Triggered, error) { return c.Trigger(ctx, name, trigger) })
}

// Cancel cancels a task's runs with [ErrCancelled], and drops those that wait. See [client.Client.Cancel].
func (s *Scheduler) Cancel(ctx context.Context, name string) (int, error) {
	return callClient(s, func(c *client.Client) (int, error) { return c.Cancel(ctx, name) })
}

// CancelRun cancels one run, or the runs of one tick. See [client.Client.CancelRun].
func (s *Scheduler) CancelRun(ctx context.Context, name, runID string) (int, error) {
	return callClient(s, func(c *client.Client) (int, error) { return c.CancelRun(ctx, name, runID) })
}

// Retry runs again what did not succeed in a finished tick. See [client.Client.Retry].
func (s *Scheduler) Retry(ctx context.Context, name string, tick TickRef) (int, error) {
	return callClient(s, func(c *client.Client) (int, error) { return c.Retry(ctx, name, tick) })
}

// MarkSucceeded changes the outcome of a finished tick to succeeded. See [client.Client.MarkSucceeded].
func (s *Scheduler) MarkSucceeded(ctx context.Context, name string, tick TickRef, reason string) error {
	return s.runAction(func(c *client.Client) error { return c.MarkSucceeded(ctx, name, tick, reason) })
}

// RemoveTask deletes a retired task with its history. See [client.Client.RemoveTask].
func (s *Scheduler) RemoveTask(ctx context.Context, name string) error {
	return s.runAction(func(c *client.Client) error { return c.RemoveTask(ctx, name) })
}

// ReloadSources makes every replica read its polled sources now. See [client.Client.ReloadSources].
func (s *Scheduler) ReloadSources(ctx context.Context) error {
	return s.runAction(func(c *client.Client) error { return c.ReloadSources(ctx) })
}

// Alerts returns the alerts that are firing. See [client.Client.Alerts].
func (s *Scheduler) Alerts(ctx context.Context) (AlertReport, error) {
	return callClient(s, func(c *client.Client) (AlertReport, error) { return c.Alerts(ctx) })
}

// Silence withholds a task's notifications for a time. See [client.Client.Silence].
func (s *Scheduler) Silence(ctx context.Context, name string, duration time.Duration) (Silence, error) {
	return callClient(s, func(c *client.Client) (Silence, error) { return c.Silence(ctx, name, duration) })
}

// Unsilence ends a task's silence. See [client.Client.Unsilence].
func (s *Scheduler) Unsilence(ctx context.Context, name string) error {
	return s.runAction(func(c *client.Client) error { return c.Unsilence(ctx, name) })
}

// SendTestAlert sends a test message to one notifier, or to all. See [client.Client.SendTestAlert].
func (s *Scheduler) SendTestAlert(ctx context.Context, notifier string) ([]TestDelivery, error) {
	return callClient(s, func(c *client.Client) ([]TestDelivery, error) { return c.SendTestAlert(ctx, notifier) })
}

// callClient calls method on the running replica's client, or returns [ErrNotRunning].
func callClient[T any](s *Scheduler, method func(*client.Client) (T, error)) (T, error) {
	r, err := s.getRunningReplica()
	if err != nil {
		return *new(T), err
	}
	return method(r.client)
}

// runAction is callClient for a method that returns only an error.
func (s *Scheduler) runAction(method func(*client.Client) error) error {
	_, err := callClient(s, func(c *client.Client) (struct{}, error) { return struct{}{}, method(c) })
	return err
}
