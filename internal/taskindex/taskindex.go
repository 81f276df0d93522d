// Package taskindex defines the task index, with which a query of a large fleet reads only the records that may match.
//
// Each replica publishes the flags of the tasks that it owns, from its cached records. The index only selects
// candidates for display: no decision about a tick depends on it.
package taskindex

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/fleetcron/fleetcron/internal/record"
)

const (
	// MinTaskCount is the size from which a fleet has an index. All records of a smaller one are read fast enough.
	MinTaskCount = 10_001
	// MaxEntryCount limits a replica's index to 2 MiB.
	MaxEntryCount = 1 << 18

	wordBytes   = 8
	headerWords = 4
)

// Flags is all that a filter of the task list tests of a record.
type Flags uint8

// The flags of a task.
const (
	HasJob  Flags = 1 << iota // in any state
	Running                   // a job has started
	Stalled                   // a job that has started is stalled
	Waiting                   // a job has not started, or a tick waits for upstreams
	Paused                    // by a pause of its own
	Failing
	Blocked
	Unknown // the record has to be read, and the other flags mean nothing
)

// ComputeFlags returns the flags of rec.
func ComputeFlags(rec *record.Record) (flags Flags) {
	for i := range rec.Jobs {
		switch job := &rec.Jobs[i]; {
		case !job.HasStarted():
			flags |= HasJob | Waiting
		case job.Stalled:
			flags |= HasJob | Running | Stalled
		default:
			flags |= HasJob | Running
		}
	}
	if slices.ContainsFunc(rec.PendingTicks(), func(tick record.PendingTick) bool { return !tick.IsRecorded }) {
		flags |= Waiting
	}
	if rec.Pause.Active() {
		flags |= Paused
	}
	if rec.IsFailing() {
		flags |= Failing
	}
	if len(rec.ListBlockingUpstreams()) > 0 {
		flags |= Blocked
	}
	return flags
}

// Has reports whether f includes flag.
func (f Flags) Has(flag Flags) bool { return f&flag != 0 }

// NameHash identifies a task in an index. Its low byte is zero, and holds the flags in an [Entry].
type NameHash uint64

// HashName returns the hash of a storage name.
func HashName(name string) NameHash { return NameHash(xxhash.Sum64String(name) &^ 0xff) }

// Entry is a task with at least one flag.
type Entry struct {
	NameHash NameHash
	Flags    Flags
}

// Index is one replica's part of the task index.
type Index struct {
	Version    int64 // Increases with each write by that replica.
	Generation int64
	// FeedPosition is the sequence number up to which Entries reflects the change feed.
	FeedPosition int64
	// OwnedSum is the sum of the name hashes of all tasks that the replica owns. If the sums of all replicas add up
	// to that of a task list, each task has exactly one owner, so a task without an entry has no flag.
	OwnedSum NameHash
	Entries  []Entry
}

// Encode returns the index as little-endian words: those of the header, and then one for each entry.
func (x *Index) Encode() []byte {
	data := make([]byte, 0, wordBytes*(headerWords+len(x.Entries)))
	for _, word := range [headerWords]uint64{uint64(x.Version), uint64(x.Generation), uint64(x.FeedPosition), uint64(x.OwnedSum)} {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	for _, entry := range x.Entries {
		data = binary.LittleEndian.AppendUint64(data, uint64(entry.NameHash)|uint64(entry.Flags))
	}
	return data
}

// Decode is the inverse of [Index.Encode]. It reports whether data has the length of an index.
func Decode(data []byte) (Index, bool) {
	if len(data) < wordBytes*headerWords || len(data)%wordBytes != 0 {
		return Index{}, false
	}
	readWord := func(i int) uint64 { return binary.LittleEndian.Uint64(data[wordBytes*i:]) }
	index := Index{
		Version: int64(readWord(0)), Generation: int64(readWord(1)), FeedPosition: int64(readWord(2)), OwnedSum: NameHash(readWord(3)),
		Entries: make([]Entry, len(data)/wordBytes-headerWords),
	}
	for i := range index.Entries {
		word := readWord(headerWords + i)
		index.Entries[i] = Entry{NameHash: NameHash(word &^ 0xff), Flags: Flags(word)}
	}
	return index, true
}
