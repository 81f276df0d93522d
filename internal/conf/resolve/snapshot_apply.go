package resolve

import (
	"cmp"
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/merge"
)

// ApplySnapshots takes the chunks of each of the fleet's snapshots, and ignores those that it cannot
// decode. Their documents stand in for unavailable sources, and invalid tasks adopt their last good settings.
//
// snapshotsAreStale means that this replica has newer input than the snapshots, and should save its own even
// if the digest is unchanged. It is false before ResolveInitial.
func (r *Resolver) ApplySnapshots(encoded [][][]byte) (changes []Change, snapshotsAreStale bool) {
	var snapshots []*snapshot
	for _, chunks := range encoded {
		if snap, err := decodeSnapshot(chunks); err == nil {
			snapshots = append(snapshots, snap)
			r.clock = max(r.clock, snap.getConfirmedAt())
		}
	}
	previousTime, isChanged := r.getConfirmedAt(), false
	for _, s := range r.sources {
		if s.rows == nil && (s.local == nil || s.failure != nil) {
			isChanged = r.adoptDocuments(s, snapshots) || isChanged
		}
	}
	hasNewerRows := r.adoptRows(snapshots)
	if r.merged == nil {
		r.initialSnapshots, r.fleetStorageNames = snapshots, collectStorageNames(snapshots)
		return nil, false
	}
	if isChanged {
		r.resolveTasks(previousTime)
	}
	if r.adoptLastGood(snapshots) || isChanged {
		changes = r.collectChanges()
	} else {
		changes = r.collectRowChanges()
	}
	return changes, hasNewerRows || r.isAheadOf(snapshots)
}

// adoptDocuments gives an unavailable source the newest document for each key, and reports whether any changed.
func (r *Resolver) adoptDocuments(s *source, snapshots []*snapshot) bool {
	// Once every key is covered, documents older than the oldest one in use are not worth decoding.
	minTime, coveredCount := int64(0), 0
	for doc, keys := range r.taskSet.AssignKeys(s.Documents) {
		if coveredCount += len(keys); coveredCount == len(r.taskSet.Keys) {
			minTime = doc.ConfirmedAt
		}
	}
	candidates := slices.Clone(s.Documents)
	for _, snap := range snapshots {
		if stored := snap.findSource(s.Source); stored.getConfirmedAt() > minTime {
			if taskSet, err := snap.decodeTaskSet(); err == nil {
				documents, _ := stored.decodeDocuments(taskSet.Keys) // a corrupt snapshot has none
				candidates = append(candidates, documents...)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *merge.Document) int { return cmp.Compare(b.ConfirmedAt, a.ConfirmedAt) })
	previous := s.Documents
	s.Documents = nil
	for doc := range r.taskSet.AssignKeys(candidates) {
		s.Documents = append(s.Documents, doc)
	}
	if s.local != nil && !slices.Contains(s.Documents, s.local) {
		s.Documents = append(s.Documents, s.local) // it has the variables that snapshots omit
	}
	return !slices.Equal(s.Documents, previous)
}
