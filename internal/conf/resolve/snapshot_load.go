package resolve

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// LoadSnapshot returns a resolver with the tasks of the replica that saved a snapshot. They are for
// display and must not be run, because params keep the variables that snapshots omit.
func LoadSnapshot(chunks [][]byte) (*Resolver, error) { return loadSnapshot(chunks, true) }

// LoadSnapshotWithoutRows is [LoadSnapshot] as if every row source were empty.
func LoadSnapshotWithoutRows(chunks [][]byte) (*Resolver, error) { return loadSnapshot(chunks, false) }

func loadSnapshot(chunks [][]byte, includesRows bool) (*Resolver, error) {
	snap, err := decodeSnapshot(chunks)
	if err != nil {
		return nil, err
	}
	if snap.Zone.Name == localZoneName {
		snap.displayZone = snap.resolveLocalZone(time.Local)
	}
	for _, stored := range snap.Sources {
		if stored.Rows != nil && !includesRows {
			stored.Rows.chunks = nil
		}
	}
	invalidTasks, err := snap.InvalidTasks.decodeRecords()
	if err != nil {
		return nil, err
	}
	// Since format 2, a snapshot has its replica's errors, and its release may know more settings than this one.
	r, err := snap.newResolver(merge.Options{KeepUnavailableParams: true, IgnoreUnknownSettings: snap.Format > 1})
	if err != nil {
		return nil, err
	}
	r.resolveTasks(0)
	for _, good := range invalidTasks {
		if state, ok := r.states[r.getTaskID(good)]; ok && good.Error != "" {
			r.updateTask(&state, r.taskSet.FindBinding(state.task.RegisteredName()), good.Child, nil, errors.New(good.Error))
			r.setState(r.getTaskID(good), state)
		}
	}
	r.adoptLastGood([]*snapshot{snap})
	r.collectChanges()
	return r, nil
}

// newResolver returns a resolver with the snapshot's task set and documents, which has resolved nothing yet.
func (s *snapshot) newResolver(options merge.Options) (*Resolver, error) {
	taskSet, err := s.decodeTaskSet()
	if err != nil {
		return nil, err
	}
	r := &Resolver{taskSet: taskSet, mergeOptions: options}
	for _, stored := range s.Sources {
		if stored.Rows != nil {
			r.loadRows(&stored)
			continue
		}
		documents, err := stored.decodeDocuments(taskSet.Keys)
		if err != nil {
			return nil, err
		}
		layer := merge.Layer{Source: stored.Name, IsOptional: stored.IsOptional, IsLiteral: stored.IsLiteral, Documents: documents}
		r.sources = append(r.sources, &source{Layer: layer})
	}
	return r, nil
}

func (s *snapshot) decodeTaskSet() (*merge.TaskSet, error) {
	stored, err := s.Bindings.decodeRecords()
	if err != nil {
		return nil, err
	}
	bindings := make([]Binding, len(stored))
	for i := range stored {
		bindings[i] = Binding(stored[i])
	}
	loc, err := schema.ParseZone(s.Zone.Name) // replicas that use their local zone must all have the same one
	if err != nil {
		loc = time.FixedZone(s.Zone.Name, s.Zone.Offset)
	}
	return merge.NewTaskSet(bindings, cmp.Or(s.displayZone, loc), s.Profiles), nil
}

// decodeDocuments is the inverse of listRecords. allKeys are those of the snapshot's task set.
func (s *storedSource) decodeDocuments(allKeys merge.KeySet) ([]*merge.Document, error) {
	records, err := s.Documents.decodeRecords()
	if err != nil {
		return nil, err
	}
	var documents []*merge.Document
	var doc *merge.Document
	for _, record := range records {
		switch stored := record.Document; {
		case stored != nil && len(documents) < len(s.ConfirmedAt):
			doc = &merge.Document{Keys: stored.Keys, IsEnviron: stored.IsEnviron, Variables: stored.Variables, ConfirmedAt: s.ConfirmedAt[len(documents)]}
			if documents = append(documents, doc); doc.Keys == nil {
				doc.Keys = allKeys
			}
		case stored == nil && doc != nil && (record.Section != nil || len(doc.Sections) > 0):
			if record.Section != nil {
				doc.Sections = append(doc.Sections, merge.Section{Activation: *record.Section})
			}
			entries := &doc.Sections[len(doc.Sections)-1].Entries // stored in sorted order
			*entries = append(*entries, document.Entry{
				Key: document.NormalizePath(record.Path), Path: record.Path, Value: record.Value, Line: record.Line, Kind: record.Kind,
			})
		default:
			return nil, newCorruptError(fmt.Errorf("the records of %s are out of order", s.Name))
		}
	}
	if len(documents) < len(s.ConfirmedAt) {
		return nil, newCorruptError(fmt.Errorf("%s has %d documents, expected %d", s.Name, len(documents), len(s.ConfirmedAt)))
	}
	return documents, nil
}
