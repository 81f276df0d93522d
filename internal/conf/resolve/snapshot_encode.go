package resolve

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
)

// An encodedSnapshot is cached until the next change. Only its documents' times advance meanwhile.
type encodedSnapshot struct {
	snapshot
	documents [][]*merge.Document // of each source
	digest    string
}

// EncodeSnapshot returns this replica's config snapshot, and a digest of everything in it except times.
// It has only the entries under the registered and the reserved keys, and the variables that are
// part of a valid setting. Call it after ResolveInitial.
func (r *Resolver) EncodeSnapshot() (chunks [][]byte, digest string) {
	snap := r.getSnapshot()
	return snap.encodeChunks(), snap.digest
}

// getSnapshot returns the current snapshot with current times.
func (r *Resolver) getSnapshot() *encodedSnapshot {
	if r.encoded == nil {
		r.encoded = r.buildSnapshot()
	}
	for i, documents := range r.encoded.documents {
		for j, doc := range documents {
			r.encoded.Sources[i].ConfirmedAt[j] = doc.ConfirmedAt
		}
	}
	return r.encoded
}

func (r *Resolver) buildSnapshot() *encodedSnapshot {
	if r.storedBindings == nil {
		r.storedBindings = new(encodeSection(func(yield func(storedBinding) bool) {
			for _, binding := range r.taskSet.Bindings {
				if !yield(storedBinding(binding)) {
					return
				}
			}
		}))
	}
	_, offset := time.Unix(0, 0).In(r.taskSet.Location).Zone()
	snap := &encodedSnapshot{snapshot: snapshot{
		Format: snapshotFormat, Zone: storedZone{r.taskSet.Location.String(), offset}, Profiles: r.taskSet.Profiles,
		Bindings: *r.storedBindings, InvalidTasks: encodeSection(r.listInvalidTasks), Hosts: r.hosts, StorageNames: listStorageNames(r.taskSet.Bindings),
		FormerSchedules: r.formerSchedules.encodeSchedules(),
	}}
	if snap.Zone.Name == localZoneName {
		snap.LocalOffsets = new(datetime.ListZoneOffsets(r.taskSet.Location))
	}
	keysDigest := computeDigest(r.taskSet.Keys...)
	taskSetParts := []string{snap.Bindings.digest, fmt.Sprint(snap.Zone, snap.Profiles)}
	contentParts := []string{r.Digest()}
	for _, s := range r.sources {
		var documents []*merge.Document
		for doc := range r.taskSet.AssignKeys(s.Documents) {
			documents = append(documents, doc)
		}
		stored := storedSource{Name: s.Source, IsOptional: s.IsOptional, IsLiteral: s.IsLiteral, ConfirmedAt: make([]int64, len(documents))}
		if s.rows != nil {
			stored.Rows, stored.Digest = s.rows.encodeRows()
		} else {
			if s.storedDocuments == nil {
				s.storedDocuments = new(encodeSection(r.listRecords(documents)))
			}
			stored.Documents, stored.Digest = *s.storedDocuments, computeDigest(keysDigest, s.storedDocuments.digest)
		}
		snap.Sources = append(snap.Sources, stored)
		snap.documents = append(snap.documents, documents)
		taskSetParts, contentParts = append(taskSetParts, fmt.Sprint(s.Source, s.IsLiteral)), append(contentParts, stored.Digest)
	}
	for good := range r.listInvalidTasks {
		contentParts = append(contentParts, good.Error)
	}
	names := []string{fmt.Sprint(snapshotFormat)} // a snapshot of format 1 never makes this one redundant
	for _, binding := range r.taskSet.Bindings {
		names = append(names, binding.DisplayName())
	}
	snap.NamesDigest, snap.TaskSetDigest = computeDigest(names...), computeDigest(taskSetParts...)
	snap.digest = computeDigest(append(contentParts, snap.TaskSetDigest)...)
	return snap
}

// listRecords yields the parts of a source's documents that may be stored.
func (r *Resolver) listRecords(documents []*merge.Document) iter.Seq[storedRecord] {
	return func(yield func(storedRecord) bool) {
		for doc, keys := range r.taskSet.AssignKeys(documents) {
			stored := &storedDocument{IsEnviron: doc.IsEnviron, Variables: r.merged.ListStorableVariables(doc)}
			if len(keys) < len(r.taskSet.Keys) {
				stored.Keys = keys
			}
			if !yield(storedRecord{Document: stored}) {
				return
			}
			for _, section := range doc.Sections {
				activation := &section.Activation
				for entry := range r.taskSet.ExtractEntries(section.Entries, keys) {
					if !yield(storedRecord{Section: activation, Path: entry.Path, Value: entry.Value, Kind: entry.Kind}) {
						return
					}
					activation = nil
				}
			}
		}
	}
}

// isAheadOf reports whether this replica should save its snapshot. Of two replicas that differ, only
// the one with newer input is ahead, or they would overwrite each other's snapshot forever.
func (r *Resolver) isAheadOf(snapshots []*snapshot) bool {
	current := r.getSnapshot()
	index := slices.IndexFunc(snapshots, func(s *snapshot) bool { return s.TaskSetDigest == current.TaskSetDigest })
	if index < 0 {
		return !slices.ContainsFunc(snapshots, func(s *snapshot) bool {
			return s.NamesDigest == current.NamesDigest && s.getConfirmedAt() >= current.getConfirmedAt()
		})
	}
	stored := snapshots[index]
	for i, s := range r.sources {
		currentSource, storedSource := &current.Sources[i], cmp.Or(stored.findSource(s.Source), &storedSource{})
		if currentSource.getConfirmedAt() > storedSource.getConfirmedAt() && currentSource.Digest != storedSource.Digest {
			return true
		}
		// If an edit was undone after another task set saved it, the unchanged document needs a newer time.
		if slices.ContainsFunc(snapshots, func(other *snapshot) bool {
			confirmedAt := other.findSource(s.Source).getConfirmedAt()
			return storedSource.getConfirmedAt() < confirmedAt && confirmedAt < s.localSince
		}) {
			return true
		}
	}
	if r.hosts.ConfirmedAt > stored.getHosts().ConfirmedAt && !slices.Equal(r.hosts.Patterns, stored.Hosts.Patterns) {
		return true
	}
	if len(current.InvalidTasks.chunks) == 0 {
		return false
	}
	storedTasks, err := stored.InvalidTasks.decodeRecords()
	return err != nil || slices.ContainsFunc(storedTasks, func(storedGood lastGood) bool {
		state := r.states[r.getTaskID(storedGood)]
		return state.isInvalid() && state.getLastGood().isNewerThan(storedGood) &&
			!slices.Equal(state.getLastGood().encodeContent(), storedGood.encodeContent())
	})
}
