package configsync

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/record"
)

// maxListedTasks is the number of tasks that the log or the status names one by one. The rest are counted.
const maxListedTasks = 20

// Status summarizes a replica's config for heartbeats and health checks, which must not wait while a large
// document is parsed. It is immutable.
type Status struct {
	HostAllowed   bool      // fleetcron.hosts lets this host run tasks
	UsesLocalZone bool      // some task that the replica started with runs in the machine's time zone
	Digest        string    // of the settings in force
	ChangedAt     time.Time // when Digest last changed, by Redis's clock

	Problems    []string  // a message for each failing source, and for the first refused tasks
	ErrorCount  int       // failing sources and refused tasks
	InvalidRows int       // tasks whose row is refused, which are not among the problems
	UnreadSince time.Time // since when a source has been unreadable, by this machine's clock; zero if none is

	AlertSourceErrors []alerting.SourceError // the first unreadable source, and the first rejected one

	sourceErrors []resolve.SourceError
	warnings     []string
}

// Status returns the current status without blocking.
func (s *Syncer) Status() *Status { return s.status.Load() }

// computeStatus returns the status after changes, and updates taskErrors with them. The caller holds mu.
func (s *Syncer) computeStatus(previous *Status, changes []resolve.Change) *Status {
	for _, change := range changes {
		delete(s.taskErrors, change.Name)
		delete(s.invalidRows, change.Name)
		if change.Task != nil && change.Task.HasInvalidRow() {
			s.invalidRows[change.Name] = true
		} else if change.Task != nil && change.Task.Err != nil {
			s.taskErrors[change.Name] = fmt.Errorf("task %s: %w", change.Task.DisplayName(), change.Task.Err)
		}
	}
	resolver := s.config.Resolver
	status := &Status{
		HostAllowed: resolver.AllowsHost(s.config.Host), UsesLocalZone: previous.UsesLocalZone,
		Digest: resolver.Digest(), ChangedAt: previous.ChangedAt, sourceErrors: resolver.SourceErrors(), warnings: resolver.Warnings(),
	}
	if status.Digest != previous.Digest {
		status.ChangedAt = s.readClock()
	}

	status.ErrorCount, status.InvalidRows = len(status.sourceErrors)+len(s.taskErrors), len(s.invalidRows)
	for _, sourceError := range status.sourceErrors {
		status.Problems = append(status.Problems, wrapSourceError(sourceError).Error())
		status.addAlertSourceError(sourceError)
		since := sourceError.Since.Add(s.config.Views.Clock().Offset())
		if !sourceError.Partial && (status.UnreadSince.IsZero() || since.Before(status.UnreadSince)) {
			status.UnreadSince = since
		}
	}
	names := slices.Sorted(maps.Keys(s.taskErrors))
	for _, name := range names[:min(len(names), maxListedTasks)] {
		status.Problems = append(status.Problems, s.taskErrors[name].Error())
	}
	if len(names) > maxListedTasks {
		status.Problems = append(status.Problems, fmt.Sprintf("and %d more tasks have refused settings", len(names)-maxListedTasks))
	}
	return status
}

func (s *Status) addAlertSourceError(sourceError resolve.SourceError) {
	const maxMessageBytes = 500
	isRejected := sourceError.Partial || sourceError.IsUnparsable
	if !slices.ContainsFunc(s.AlertSourceErrors, func(listed alerting.SourceError) bool { return listed.IsRejected == isRejected }) {
		message := record.Truncate(wrapSourceError(sourceError).Error(), maxMessageBytes)
		s.AlertSourceErrors = append(s.AlertSourceErrors, alerting.SourceError{Message: message, Since: record.FromTime(sourceError.Since), IsRejected: isRejected})
	}
}

// wrapSourceError returns the error with its source's name in front, unless the message already has it.
func wrapSourceError(sourceError resolve.SourceError) error {
	if strings.Contains(sourceError.Err.Error(), sourceError.Source) {
		return sourceError.Err
	}
	return fmt.Errorf("%s: %w", sourceError.Source, sourceError.Err)
}
