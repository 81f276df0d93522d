package resolve

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"

	"github.com/fleetcron/fleetcron/config"
)

// storedRows is a source's rows in a snapshot. Each chunk is the index of a bucket in two bytes, and then
// four fields for each row: its ID, its content and, if that is invalid, the content and time of its last good one.
// The chunks are not compressed, so that an edit changes only the row's own bytes, and only those are sent to Redis.
type storedRows struct {
	stream
	Key    string           `json:"key"`
	Policy config.RowPolicy `json:"policy"`
}

const bucketHeaderSize = 2

// encodeBucket brings the encoded form of a bucket up to date, and returns the bucket.
func (t *rowTable) encodeBucket(index int) *rowBucket {
	bucket := &t.buckets[index]
	if bucket.isEncoded {
		return bucket
	}
	*bucket = rowBucket{rows: bucket.rows, isEncoded: true}
	hash, chunk := sha256.New(), binary.BigEndian.AppendUint16(nil, uint16(index))
	for i, state := range bucket.rows {
		goodContent, confirmedAt := "", ""
		if good := state.lastGood; good != nil {
			goodContent, confirmedAt, bucket.hasInvalidRows = string(good.content), strconv.FormatInt(good.confirmedAt, 10), true
		}
		start := len(chunk)
		chunk = appendStrings(chunk, state.id, string(state.content), goodContent)
		hash.Write(chunk[start:]) // without the time, which differs between replicas
		if chunk = appendStrings(chunk, confirmedAt); len(chunk) > maxChunkSize/2 || i == len(bucket.rows)-1 {
			bucket.chunks, chunk = append(bucket.chunks, bytes.Clone(chunk)), chunk[:bucketHeaderSize]
		}
	}
	hash.Sum(bucket.digest[:0])
	return bucket
}

func (t *rowTable) encodeRows() (stored *storedRows, digest string) {
	stored = &storedRows{Key: t.key, Policy: t.policy}
	hash := sha256.New()
	for index := range t.buckets {
		bucket := t.encodeBucket(index)
		stored.chunks = append(stored.chunks, bucket.chunks...)
		hash.Write(bucket.digest[:])
	}
	fmt.Fprint(hash, t.policy)
	return stored, fmt.Sprintf("%.12x", hash.Sum(nil))
}

// groupChunks returns the chunks of each bucket.
func (s *storedRows) groupChunks() [][][]byte {
	groups := make([][][]byte, rowBucketCount)
	for _, chunk := range s.chunks {
		if len(chunk) >= bucketHeaderSize {
			index := binary.BigEndian.Uint16(chunk) % rowBucketCount
			groups[index] = append(groups[index], chunk)
		}
	}
	return groups
}

// decodeBucket returns the rows in the chunks of a bucket, by ID.
func decodeBucket(chunks [][]byte) map[string]rowState {
	rows := map[string]rowState{}
	for _, chunk := range chunks {
		for fields := fieldReader(chunk[bucketHeaderSize:]); fields != ""; {
			state := rowState{id: fields.readField(), content: rowContent(fields.readCopy())}
			goodContent := rowContent(fields.readCopy())
			if confirmedAt, err := strconv.ParseInt(fields.readField(), 10, 64); err == nil {
				state.lastGood = &goodRow{goodContent, confirmedAt}
			}
			rows[state.id] = state
		}
	}
	return rows
}

// replaceRows makes the table equal to stored, and returns the IDs of the rows that differed.
func (t *rowTable) replaceRows(stored *storedRows, previousTime int64) (ids []string) {
	for index, chunks := range stored.groupChunks() {
		bucket := t.encodeBucket(index)
		if slices.EqualFunc(chunks, bucket.chunks, bytes.Equal) {
			continue
		}
		rows := decodeBucket(chunks)
		for _, state := range bucket.rows {
			if _, isStored := rows[state.id]; !isStored {
				rows[state.id] = rowState{}
			}
		}
		for id, row := range rows {
			if state := t.rows[id]; state == nil || state.content != row.content {
				t.setRow(id, row.content, previousTime)
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// adoptGoodRows gives invalid rows the last good content in source if that is newer than their own, and returns
// their IDs. isAhead says that source has older last good content for a row, so that this replica should save its own.
func (t *rowTable) adoptGoodRows(source *storedSource) (ids []string, isAhead bool) {
	for index, chunks := range source.Rows.groupChunks() {
		bucket := t.encodeBucket(index)
		if !bucket.hasInvalidRows || slices.EqualFunc(chunks, bucket.chunks, bytes.Equal) {
			continue
		}
		rows := decodeBucket(chunks)
		for _, state := range bucket.rows {
			stored, isStored := rows[state.id]
			if !isStored || state.lastGood == nil {
				continue
			}
			good := goodRow{stored.content, source.getConfirmedAt()}
			if stored.lastGood != nil {
				good = *stored.lastGood
			}
			isDifferent := good.content != state.lastGood.content
			if !good.isNewerThan(*state.lastGood) {
				isAhead = isAhead || isDifferent
			} else if t.setLastGood(state, &good); isDifferent {
				ids = append(ids, state.id)
			}
		}
	}
	return ids, isAhead
}

// findNewestRows returns the newest stored rows of the named source, or nil.
func findNewestRows(snapshots []*snapshot, sourceName string) (newest *storedSource) {
	for _, snap := range snapshots {
		if stored := snap.findSource(sourceName); stored.getConfirmedAt() > newest.getConfirmedAt() && stored.Rows != nil {
			newest = stored
		}
	}
	return newest
}

// adoptRows gives each unavailable row source the newest stored rows, and each invalid row its newest last good
// content. It resolves the rows that change, and reports whether the snapshots lack a last good row.
func (r *Resolver) adoptRows(snapshots []*snapshot) (isAhead bool) {
	for _, s := range r.rowSources {
		stored, previousTime := findNewestRows(snapshots, s.Source), s.getConfirmedAt()
		if stored == nil {
			continue
		}
		if (s.local == nil || s.failure != nil) && stored.getConfirmedAt() > previousTime {
			ids := s.rows.replaceRows(stored.Rows, previousTime)
			s.setConfirmedAt(stored.getConfirmedAt())
			r.resolveRows(s.rows, ids, previousTime)
		}
		if r.merged != nil { // before that, it is unknown which rows are invalid
			ids, isTableAhead := s.rows.adoptGoodRows(stored)
			r.resolveRows(s.rows, ids, 0) // their previous settings were not confirmed
			isAhead = isAhead || isTableAhead
		}
	}
	return isAhead
}

// loadRows adds the row source of a snapshot to a resolver that reproduces that snapshot.
func (r *Resolver) loadRows(stored *storedSource) {
	s := &source{}
	s.Source, s.IsOptional, s.IsLiteral = stored.Name, stored.IsOptional, true
	r.sources = append(r.sources, s)
	r.addRowTable(s, stored.Rows.Key, stored.Rows.Policy)
	s.setConfirmedAt(stored.getConfirmedAt())
	for _, chunks := range stored.Rows.groupChunks() {
		for id, row := range decodeBucket(chunks) {
			if row.content != "" {
				s.rows.setRow(id, row.content, 0)
				s.rows.rows[id].lastGood = row.lastGood
			}
		}
	}
}
