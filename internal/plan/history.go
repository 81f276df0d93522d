package plan

import (
	"slices"

	"github.com/fleetcron/fleetcron/internal/record"
)

// A task's history is a ring of HistoryCapacity indexes. In format 2 it also has a byte limit, and a new entry
// skips the indexes of the latest failures, which may fill up to half of either limit.

const (
	// entryOverheadBytes estimates an entry's numbers, its field name and Redis's memory for one hash field.
	entryOverheadBytes = 128
	// minErrorBytes is what remains of an error under any byte limit.
	minErrorBytes = 128
	// maxFormat1ErrorBytes is the length at which format 1 cut an error.
	maxFormat1ErrorBytes = 4096

	// maxProtectedSegments and maxHistorySegments bound the size of the record, and the cost of an entry.
	maxProtectedSegments = 20
	maxHistorySegments   = 64
)

// ensureHistoryCapacity grows the history ring to at least capacity entries. A new record gets the minimum capacity.
func (d *draft) ensureHistoryCapacity(capacity int) {
	if d.HistoryCapacity == 0 {
		d.HistoryCapacity = d.minHistoryCapacity
	}
	if capacity <= d.HistoryCapacity {
		return
	}
	if d.format >= record.Format2 {
		d.copyHistorySegments()
	} else if d.HistoryHead == 0 && d.RecentOutcomes != "" {
		d.HistoryHead = d.HistoryCapacity // continue after the newest entry instead of overwriting the oldest
	}
	d.HistoryCapacity = capacity
}

// copyHistorySegments makes HistorySegments the draft's own, and converts a ring of format 1.
func (d *draft) copyHistorySegments() {
	if !d.ownsHistorySegments {
		segments := d.original.ListHistorySegments()
		d.HistorySegments = append(make([]record.HistorySegment, 0, len(segments)+1), segments...)
		d.HistoryHead, d.ownsHistorySegments = 0, true
	}
}

// appendHistory stores e as the newest entry, and returns its index. It retains e, and does not modify it.
func (d *draft) appendHistory(e *record.Entry) int {
	d.ensureHistoryCapacity(0)
	write := HistoryWrite{d.HistoryHead, e}
	if d.format < record.Format2 {
		d.HistoryHead = (write.Index + 1) % d.HistoryCapacity
	} else {
		write.Entry = d.fitEntry(e)
		write.Index = d.allocateHistoryIndex(estimateEntryBytes(write.Entry), e.Outcome.IsFailure())
	}
	d.step.History = append(d.step.History, write)
	return write.Index
}

// fitEntry returns e, or a copy whose error and output are within the history's limits.
func (d *draft) fitEntry(e *record.Entry) *record.Entry {
	errorText := e.Error
	if maxBytes := max(d.historyByteLimit/2-entryOverheadBytes, minErrorBytes); d.historyByteLimit > 0 && len(e.Error) > maxBytes {
		errorText = record.Truncate(e.Error, maxBytes)
	}
	output := d.fitOutput(e)
	if output == nil && errorText == e.Error {
		return e
	}
	fitted := *e
	fitted.Error, fitted.Output = errorText, output
	return &fitted
}

// rewriteNewestHistory replaces the newest entry with e, which has the same size, and returns its index.
func (d *draft) rewriteNewestHistory(e *record.Entry) int {
	index := d.NewestHistoryIndexes(1)[0]
	d.step.History = append(d.step.History, HistoryWrite{index, e})
	return index
}

func estimateEntryBytes(e *record.Entry) int {
	size := entryOverheadBytes + len(e.Reason) + len(e.Error) + len(e.TriggerID) + len(e.Replica) +
		len(e.Params) + len(e.Author) + len(e.MarkedBy) + 3*len(e.FailedShards) + e.Output.ByteCount()
	for _, replica := range e.FailedReplicas {
		size += 2 + len(replica)
	}
	return size
}

// allocateHistoryIndex evicts entries as needed, lists a new one of the given size, and returns its index.
func (d *draft) allocateHistoryIndex(size int, failure bool) int {
	d.copyHistorySegments()
	index := 0
	if last := len(d.HistorySegments) - 1; last >= 0 {
		index = d.HistorySegments[last].LastIndex() + 1
	}
	evictedBefore := len(d.step.DeletedHistory)
	d.evictHistoryBytes(size, 0)
	// Under the byte limit the ring wraps early, since Redis overwrites a field faster than it replaces one.
	if len(d.step.DeletedHistory) > evictedBefore && !slices.ContainsFunc(d.HistorySegments, func(s record.HistorySegment) bool { return s.FirstIndex >= index }) {
		index = d.step.DeletedHistory[evictedBefore]
	}
	for {
		index %= d.HistoryCapacity
		position := d.findHistorySegment(index)
		if position < 0 {
			break
		}
		if !d.isHistoryProtected(position) {
			d.evictFirstEntry(position)
			continue
		}
		index = d.HistorySegments[position].LastIndex() + 1
	}
	d.addHistorySegment(record.HistorySegment{FirstIndex: index, Count: 1, Bytes: size, Failure: failure})
	return index
}

func (d *draft) findHistorySegment(index int) int {
	return slices.IndexFunc(d.HistorySegments, func(s record.HistorySegment) bool { return s.Contains(index) })
}

// isHistoryProtected reports whether the first entry of the segment at position is one of the latest failures.
func (d *draft) isHistoryProtected(position int) bool {
	if !d.HistorySegments[position].Failure {
		return false
	}
	var segmentCount, entryCount, byteCount int
	for _, s := range d.HistorySegments[position:] {
		if s.Failure {
			segmentCount, entryCount, byteCount = segmentCount+1, entryCount+s.Count, byteCount+s.Bytes
		}
	}
	fitsBytes := d.historyByteLimit == 0 || byteCount <= d.historyByteLimit/2 || entryCount == 1
	return segmentCount <= maxProtectedSegments && entryCount <= d.HistoryCapacity/2 && fitsBytes
}

// evictHistoryBytes evicts the oldest unprotected entries until extraBytes more fit in the byte limit.
// It keeps the newest keepCount entries, which is 0 or 1.
func (d *draft) evictHistoryBytes(extraBytes, keepCount int) {
	if d.historyByteLimit == 0 {
		return
	}
	excess := sumHistoryBytes(d.HistorySegments) + extraBytes - d.historyByteLimit
	for position := 0; excess > 0 && position < len(d.HistorySegments); {
		isKept := position == len(d.HistorySegments)-1 && d.HistorySegments[position].Count <= keepCount
		if isKept || d.isHistoryProtected(position) {
			position++
		} else {
			d.copyHistorySegments()
			excess -= d.evictFirstEntry(position)
		}
	}
}

func sumHistoryBytes(segments []record.HistorySegment) (total int) {
	for _, s := range segments {
		total += s.Bytes
	}
	return total
}

// evictFirstEntry removes the oldest entry of the segment at position, and returns its share of the segment's bytes.
func (d *draft) evictFirstEntry(position int) int {
	s := &d.HistorySegments[position]
	size := s.Bytes / s.Count
	d.step.DeletedHistory = append(d.step.DeletedHistory, s.FirstIndex)
	if s.FirstIndex, s.Count, s.Bytes = s.FirstIndex+1, s.Count-1, s.Bytes-size; s.Count == 0 {
		d.HistorySegments = slices.Delete(d.HistorySegments, position, position+1)
	}
	return size
}

// addHistorySegment appends the segment of one entry, as part of the newest segment if their entries are alike.
func (d *draft) addHistorySegment(added record.HistorySegment) {
	if last := len(d.HistorySegments) - 1; last >= 0 {
		newest := &d.HistorySegments[last]
		average := newest.Bytes / newest.Count
		if newest.LastIndex()+1 == added.FirstIndex && newest.Failure == added.Failure && 4*max(average-added.Bytes, added.Bytes-average) <= average {
			newest.Count, newest.Bytes = newest.Count+1, newest.Bytes+added.Bytes
			return
		}
	}
	if d.HistorySegments = append(d.HistorySegments, added); len(d.HistorySegments) > maxHistorySegments {
		d.mergeOldHistorySegments()
	}
}

// mergeOldHistorySegments merges the oldest two adjacent segments that have none of the latest failures.
func (d *draft) mergeOldHistorySegments() {
	segments, laterFailures := d.HistorySegments, 0
	for _, s := range segments {
		if s.Failure {
			laterFailures++
		}
	}
	previousMayMerge := false
	for i, s := range segments {
		mayMerge := !s.Failure || laterFailures > maxProtectedSegments
		if mayMerge && previousMayMerge && segments[i-1].LastIndex()+1 == s.FirstIndex {
			older := segments[i-1]
			merged := record.HistorySegment{FirstIndex: older.FirstIndex, Count: older.Count + s.Count, Bytes: older.Bytes + s.Bytes}
			d.HistorySegments = slices.Replace(segments, i-1, i+1, merged)
			return
		}
		if previousMayMerge = mayMerge; s.Failure {
			laterFailures--
		}
	}
}

// trimHistory applies the byte limit, which may have been lowered, to the existing entries.
//
// Format-1 entries have no known size, and so stay until new entries need their memory. Once Redis is out of
// memory they do, and the entries of a task that has failed recently then count as the largest possible.
func (d *draft) trimHistory(outOfMemory bool) {
	if outOfMemory && d.historyByteLimit > 0 {
		size := entryOverheadBytes
		if slices.ContainsFunc([]byte(d.RecentOutcomes), func(b byte) bool { return record.Outcome(b).IsFailure() }) {
			size += maxFormat1ErrorBytes
		}
		d.copyHistorySegments()
		for i := range d.HistorySegments {
			if s := &d.HistorySegments[i]; s.Bytes == 0 {
				s.Bytes = s.Count * size
			}
		}
	}
	d.evictHistoryBytes(0, 1)
}

// pruneHistoryChanges drops the deletions of indexes that the step has reused, and the writes that it has evicted.
func (d *draft) pruneHistoryChanges() {
	d.step.DeletedHistory = slices.DeleteFunc(d.step.DeletedHistory, func(index int) bool { return d.findHistorySegment(index) >= 0 })
	if len(d.step.DeletedHistory) > 0 {
		d.step.History = slices.DeleteFunc(d.step.History, func(w HistoryWrite) bool { return d.findHistorySegment(w.Index) < 0 })
	}
}
