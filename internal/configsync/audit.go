package configsync

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	// maxAuditedSettings keeps one edit of thousands of tasks from displacing the rest of the audit log.
	maxAuditedSettings = 500
	maxAuditValueBytes = 512
	// maxPendingAuditBatches bounds what a replica holds while Redis is unavailable. It drops the oldest.
	maxPendingAuditBatches = 64
)

// auditBatch is the audit entries of one edit. Every replica derives the same id from it, so Redis stores them once.
type auditBatch struct {
	stream  string // only the replicas that have its tasks report a stream
	id      string
	entries []string
}

var auditStreams = [...]string{"tasks of every replica", "tasks of some replicas"}

// taskEdit is a task before and after an edit. One of the two may be nil.
type taskEdit struct {
	previous, current *resolve.Task
	hasNewSettings    bool // The settings in force are known to differ, even if they are written the same.
}

func (e taskEdit) getTask() *resolve.Task { return cmp.Or(e.current, e.previous) }

// auditChanges queues the audit entries for changes to previousTasks. The caller holds mu.
func (s *Syncer) auditChanges(previousTasks []*resolve.Task, changes []resolve.Change) {
	var edits []taskEdit
	for _, change := range changes {
		if change.IsRowEdit {
			continue // The edits of tenants would displace the actions of operators from the log.
		}
		previous, current := resolve.FindTask(previousTasks, change.Name), change.Task
		edits = append(edits, taskEdit{previous, current, previous != nil && current != nil && previous.Settings != current.Settings})
	}
	s.queueAuditBatches(edits)
}

// auditInitialTasks queues the audit entries for what differs from the fleet's newest snapshot, which is
// how an edit arrives that a deploy brings, or that was made while the fleet was down. The caller holds mu.
func (s *Syncer) auditInitialTasks() {
	if len(s.snapshots) == 0 {
		return
	}
	newest := s.snapshots[0]
	if _, digest := s.config.Resolver.EncodeSnapshot(); strings.HasPrefix(newest.Digest, digest) {
		return
	}
	stored, err := resolve.LoadSnapshotWithoutRows(newest.Chunks)
	if err != nil {
		return // There is nothing to compare with.
	}
	previousTasks, currentTasks := stored.Tasks(), s.config.Resolver.Tasks()
	var edits []taskEdit
	for _, task := range currentTasks {
		edits = append(edits, taskEdit{previous: resolve.FindTask(previousTasks, task.Name), current: task})
	}
	for _, task := range previousTasks {
		if resolve.FindTask(currentTasks, task.Name) == nil {
			edits = append(edits, taskEdit{previous: task})
		}
	}
	edits = slices.DeleteFunc(edits, func(edit taskEdit) bool { return edit.getTask().IsRow })
	if !s.isOwnSnapshot(newest) { // A task that only one task set has is a change of code, not of config.
		edits = slices.DeleteFunc(edits, func(edit taskEdit) bool { return edit.previous == nil || edit.current == nil })
	}
	s.queueAuditBatches(edits)
}

// queueAuditBatches gives the tasks that every active replica has a batch of their own, so that replicas
// with different task sets agree on it.
func (s *Syncer) queueAuditBatches(edits []taskEdit) {
	if !s.config.Resolver.AllowsHost(s.config.Host) {
		return // An observer's config is not in force anywhere.
	}
	var common, others []taskEdit
	members := s.config.Views.View().Members
	for _, edit := range edits {
		name := edit.getTask().RegisteredName()
		if slices.ContainsFunc(members, func(m lock.Member) bool { return m.TaskSet != nil && !m.TaskSet[name] }) {
			others = append(others, edit)
		} else {
			common = append(common, edit)
		}
	}
	for i, group := range [][]taskEdit{common, others} {
		if entries := s.buildAuditEntries(group); len(entries) > 0 {
			s.auditBatches = append(s.auditBatches[max(0, len(s.auditBatches)+1-maxPendingAuditBatches):], s.newAuditBatch(auditStreams[i], entries))
		}
	}
}

func (s *Syncer) buildAuditEntries(edits []taskEdit) []audit.Entry {
	var entries []audit.Entry
	for i, edit := range edits {
		if len(entries) >= maxAuditedSettings {
			reason := fmt.Sprintf("the log lists %d settings of one edit; up to %d more tasks changed", maxAuditedSettings, len(edits)-i)
			return append(entries, audit.Entry{Reason: reason})
		}
		changed := diffSettings(edit)
		if len(changed) > 0 {
			addSources(changed, s.config.Resolver.ExplainSettings(edit.getTask().Name))
		} else if edit.hasNewSettings {
			changed = []audit.Entry{{Task: edit.current.Name, Reason: "a variable or a calendar that its settings use has changed"}}
		}
		entries = append(entries, changed[:min(len(changed), maxAuditedSettings-1)]...)
	}
	return entries
}

// diffSettings returns an entry for each setting that edit changes, ordered by name.
func diffSettings(edit taskEdit) []audit.Entry {
	previous, current := collectSettings(edit.previous), collectSettings(edit.current)
	names := slices.AppendSeq(slices.Collect(maps.Keys(previous)), maps.Keys(current))
	slices.Sort(names)
	var entries []audit.Entry
	for _, name := range slices.Compact(names) {
		if previous[name] != current[name] {
			entries = append(entries, audit.Entry{Task: edit.getTask().Name, Setting: name, OldValue: previous[name], NewValue: current[name]})
		}
	}
	return entries
}

func collectSettings(task *resolve.Task) map[string]string {
	if task == nil {
		return nil
	}
	return maps.Collect(task.WrittenSettings())
}

func addSources(entries []audit.Entry, origins []resolve.Origin) {
	sources := make(map[string]string, len(origins))
	for _, origin := range origins {
		sources[origin.Name] = origin.Source
	}
	for i := range entries {
		entries[i].Source = sources[entries[i].Setting]
	}
}

func (s *Syncer) newAuditBatch(stream string, entries []audit.Entry) *auditBatch {
	batch, digest, now := &auditBatch{stream: stream}, sha256.New(), record.FromTime(s.readClock())
	for _, entry := range entries {
		fmt.Fprintf(digest, "%q%q%q%q", entry.Task, entry.Setting, entry.OldValue, entry.NewValue)
		entry.Action, entry.Time = audit.ConfigChange, now
		for _, text := range []*string{&entry.Setting, &entry.OldValue, &entry.NewValue} {
			*text = record.Truncate(*text, maxAuditValueBytes)
		}
		batch.entries = append(batch.entries, entry.Encode())
	}
	batch.id = fmt.Sprintf("%.12x", digest.Sum(nil))
	return batch
}

// saveAuditBatches appends the queued batches to the audit log, in order.
func (s *Syncer) saveAuditBatches(ctx context.Context) error {
	s.mu.Lock()
	batches := slices.Clone(s.auditBatches)
	s.mu.Unlock()
	for _, batch := range batches {
		if err := s.config.Session.AppendAuditEntriesOnce(ctx, batch.stream, batch.id, batch.entries); err != nil {
			return fmt.Errorf("append a config change to the audit log: %w", err)
		}
		s.mu.Lock()
		s.auditBatches = slices.DeleteFunc(s.auditBatches, func(queued *auditBatch) bool { return queued == batch })
		s.mu.Unlock()
	}
	return nil
}
