package client

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/internal/history"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// maxLogsPerPage bounds a page at about 3 MiB.
const maxLogsPerPage = 100

// LogQuery selects logs of a task's attempts. The zero LogQuery selects the latest tick that has one.
type LogQuery struct {
	Run   string // A Run.ID, or the ID of a whole tick for all its shards.
	Fence int64  // Only the attempts with this Run.Fence.
	// After is the Next of an earlier page. It selects the attempts that are in progress or have ended since, of any tick.
	After string
}

// LogPage is the result of a [LogQuery].
type LogPage struct {
	Logs    []RunLog `json:"logs"`              // Oldest first.
	Omitted int      `json:"omitted,omitempty"` // How many more match. A page has the newest 100.
	Next    string   `json:"next"`              // For following the task's logs.
}

// RunLog is the last lines that one attempt wrote to Run.Logger.
type RunLog struct {
	ID      string    `json:"id"`
	Attempt int       `json:"attempt"`
	Fence   int64     `json:"fence"`
	Replica string    `json:"replica"`
	Started time.Time `json:"started"`
	Outcome Outcome   `json:"outcome,omitempty"` // Empty while the attempt is in progress.
	// FirstLine is the number of earlier lines, which are no longer stored. Lines[i] keeps the number FirstLine+i
	// as the log grows.
	FirstLine int      `json:"firstLine"`
	Lines     []string `json:"lines"` // In the format of slog.TextHandler.
}

// storedLog is an attempt that has a log, and the field that holds it.
type storedLog struct {
	record.Entry
	field string
}

// Logs returns the logs of a task's runs, from any replica and also after it has gone. The log of a run in progress
// is up to a second behind. Logs returns [ErrUnknownRun] if query names a run that the task does not know.
func (c *Client) Logs(ctx context.Context, name string, query LogQuery) (LogPage, error) {
	after, _, err := parsePageParameters(query.After, 0)
	if err != nil {
		return LogPage{}, err
	}
	_, row, err := c.readDecodedRow(ctx, name)
	if err != nil {
		return LogPage{}, err
	}
	selector := logSelector{task: row.Task.Name, query: query}
	if err := selector.selectLogs(ctx, c.store.Session, row.Record, record.Time(after)); err != nil {
		return LogPage{}, err
	}
	if _, isPending := findRun(row, query.Run); query.Run != "" && query.After == "" && !selector.hasMatch && !isPending {
		return LogPage{}, fmt.Errorf("%w: task %q has no run %.300q in progress or in its history", ErrUnknownRun, name, query.Run)
	}
	page := LogPage{Omitted: max(0, len(selector.logs)-maxLogsPerPage), Next: formatCursor(max(row.Record.Revision, 1))}
	page.Logs, err = c.readLogs(ctx, row, selector.logs[:len(selector.logs)-page.Omitted])
	return page, err
}

// logSelector collects the attempts that match a query, newest first.
type logSelector struct {
	task     string
	query    LogQuery
	logs     []storedLog
	hasMatch bool // An attempt matches, whether or not it has a log.
}

func (s *logSelector) selectLogs(ctx context.Context, session *lock.Session, rec *record.Record, after record.Time) error {
	for _, job := range slices.Backward(rec.Jobs) {
		for shardIndex := range rec.RunData.FindClaim(job.FencingToken).Tails.Intersect(job.Shards).All() {
			s.addAttempt(&record.Entry{
				Tick: job.Tick, TriggerID: job.TriggerID, Replica: job.Holder, Broadcast: job.TargetReplica != "", Started: job.StateSince,
				Attempt: job.Attempt, FencingToken: job.FencingToken, ShardIndex: shardIndex, ShardCount: job.ShardCount,
			}, record.FormatTailField(job.FencingToken, shardIndex))
		}
	}
	if rec.Revision <= after {
		return nil
	}
	for entry, err := range history.Scan(ctx, session, s.task, rec, history.Query{}) {
		if err != nil || entry.Revision <= after {
			return err
		}
		s.addAttempt(&entry, entry.LogField())
	}
	return nil
}

// addAttempt adds the log in field, unless field is empty or the attempt does not match.
func (s *logSelector) addAttempt(e *record.Entry, field string) {
	ref := record.TickRef{Tick: e.Tick, TriggerID: e.TriggerID}
	switch q := s.query; {
	case q.Run != "" && q.Run != formatRunID(s.task, e) && q.Run != formatTickID(s.task, ref), q.Fence != 0 && q.Fence != int64(e.FencingToken):
		return
	case q.Run == "" && q.After == "" && e.Outcome != 0 && len(s.logs) > 0 && (e.Tick != s.logs[0].Tick || e.TriggerID != s.logs[0].TriggerID):
		return
	}
	if s.hasMatch = true; field != "" {
		s.logs = append(s.logs, storedLog{*e, field})
	}
}

// readLogs reads logs, which are ordered newest first, and returns them in the order in which their attempts started.
func (c *Client) readLogs(ctx context.Context, row fleetstore.Row, logs []storedLog) ([]RunLog, error) {
	compareAttempts := func(a, b storedLog) int {
		return cmp.Or(cmp.Compare(a.FencingToken, b.FencingToken), cmp.Compare(a.ShardIndex, b.ShardIndex))
	}
	slices.SortStableFunc(logs, compareAttempts)
	// An attempt that was recorded as interrupted may have reported later, with a longer log.
	logs = slices.CompactFunc(logs, func(a, b storedLog) bool { return compareAttempts(a, b) == 0 })
	refs := make([]lock.FieldRef, len(logs))
	for i := range logs {
		refs[i] = lock.FieldRef{Task: row.Task.Name, Name: logs[i].field}
	}
	values, err := c.store.Session.ReadFields(ctx, refs)
	result := []RunLog{}
	for i, value := range values {
		// The field may have been deleted or reused since the record was read.
		e := &logs[i].Entry
		if tail, ok := record.DecodeLogTail(value); ok && tail.FencingToken == e.FencingToken && tail.ShardIndex == e.ShardIndex {
			result = append(result, RunLog{
				ID: formatRunID(row.Task.Name, e), Attempt: e.Attempt, Fence: int64(e.FencingToken), Replica: e.Replica,
				Started: e.Started.In(row.Task.Location()), Outcome: outcomes[e.Outcome],
				FirstLine: tail.FirstLine, Lines: strings.Split(strings.TrimSuffix(tail.Text, "\n"), "\n"),
			})
		}
	}
	return result, err
}
