package configsync

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/resolve"
)

// Event is a change of a task's settings or, if Err is set, a refusal of them.
// With no Task, it reports a source that cannot be used.
type Event struct {
	Task, Parent string
	Err          error
}

// logStatusChange logs the sources that started or stopped failing, and returns an event for each new failure.
func (s *Syncer) logStatusChange(previous, current *Status, initial bool) []Event {
	var events []Event
	logger := s.config.Logger
	for _, failure := range current.sourceErrors {
		isSame := func(other resolve.SourceError) bool {
			return other.Source == failure.Source && other.Partial == failure.Partial && other.Err.Error() == failure.Err.Error()
		}
		if !slices.ContainsFunc(previous.sourceErrors, isSame) {
			logger.Error("fleetcron: a source cannot be used; the last good settings stay in force", "source", failure.Source, "error", failure.Err)
			events = append(events, Event{Err: wrapSourceError(failure)})
		}
	}
	for _, failure := range previous.sourceErrors {
		if !slices.ContainsFunc(current.sourceErrors, func(other resolve.SourceError) bool { return other.Source == failure.Source }) {
			logger.Info("fleetcron: a source is usable again", "source", failure.Source)
		}
	}
	for _, warning := range current.warnings {
		if !slices.Contains(previous.warnings, warning) {
			logger.Warn("fleetcron: a source may not have the intended effect", "warning", warning)
		}
	}
	if !current.HostAllowed && (initial || previous.HostAllowed) {
		logger.Warn("fleetcron: this host is not among fleetcron.hosts, so it only observes", "host", s.config.Host)
	}
	return events
}

// logTaskChanges logs the first changes at each level, counts the rest, and returns the events for all.
// The initial tasks are not changes, so only their errors become events.
func (s *Syncer) logTaskChanges(changes []resolve.Change, initial bool) []Event {
	var events []Event
	ctx, logger, now := context.Background(), s.config.Logger, s.readClock()
	countByLevel := map[slog.Level]int{}
	for _, change := range changes {
		var event Event
		event.Task, event.Parent = s.config.Resolver.FormatDisplayNames(change)
		if change.Task != nil {
			event.Err = change.Task.Err
		}
		if !initial || event.Err != nil {
			events = append(events, event)
		}
		level := selectLogLevel(change.Task)
		if countByLevel[level]++; countByLevel[level] <= maxListedTasks {
			message, attributes := describeTask(change.Task, now)
			logger.LogAttrs(ctx, level, "fleetcron: "+message, append(attributes, slog.String("task", event.Task))...)
		}
	}
	for level, count := range countByLevel {
		if count > maxListedTasks {
			logger.Log(ctx, level, "fleetcron: further tasks are omitted from the log at this level", "more", count-maxListedTasks)
		}
	}
	return events
}

func selectLogLevel(task *resolve.Task) slog.Level {
	switch {
	case task != nil && task.HasInvalidRow():
		return slog.LevelWarn
	case task != nil && task.Err != nil:
		return slog.LevelError
	case task != nil && task.Settings == nil:
		return slog.LevelWarn
	default:
		return slog.LevelInfo
	}
}

// describeTask returns the log line for a task's new state. task is nil if it was removed.
func describeTask(task *resolve.Task, now time.Time) (message string, attributes []slog.Attr) {
	switch {
	case task == nil:
		return "task removed", nil
	case task.Err != nil && task.Settings != nil:
		return "settings refused; the last good ones stay in force", []slog.Attr{slog.Any("error", task.Err)}
	case task.Err != nil:
		return "settings refused; the task does not run until they are valid", []slog.Attr{slog.Any("error", task.Err)}
	case task.Settings == nil:
		return "no source has the task's key, so it does not run", []slog.Attr{slog.String("key", task.Key)}
	case !task.Settings.Enabled:
		return "task disabled", nil
	case task.Settings.Schedule == nil && task.Settings.DependsOn != "":
		return "task runs after its upstreams", []slog.Attr{slog.String("depends-on", task.Settings.DependsOn)}
	case task.Settings.Schedule == nil:
		return "task runs only when triggered", nil
	}
	schedule := task.Settings.Schedule
	attributes = []slog.Attr{slog.String("cron", task.Settings.Cron), slog.String("zone", schedule.Location().String())}
	next := schedule.Next(now.Add(-task.Settings.Delay))
	switch {
	case next.IsZero() && !task.Settings.At.IsZero():
		return "task's time has passed; it runs now if it has not run yet and is within misfire-window", attributes
	case !next.IsZero() && task.Settings.Delay > 0:
		return "task scheduled", attributes
	case next.IsZero():
		return "task's schedule never fires again", attributes
	}
	return "task scheduled", append(attributes, slog.Time("next", next))
}
