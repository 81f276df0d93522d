package fleettest

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/test/internal/service"
)

// JournalEntry is an entry with the replica that wrote it.
type JournalEntry struct {
	service.Entry
	Replica *Replica `json:"-"`
}

// Kind returns the kind of the entry's task.
func (e JournalEntry) Kind() string {
	kind, _, _ := strings.Cut(e.Task, "-")
	return kind
}

// formatShardName returns the entry's task with its shard index, which is empty for an unsharded task.
func (e JournalEntry) formatShardName() string {
	_, shardIndex, _ := strings.Cut(e.ID, "#")
	return e.Task + "#" + shardIndex
}

// Lateness returns how long after its tick the entry was written.
func (e JournalEntry) Lateness() time.Duration { return e.At.Sub(e.Scheduled) }

// Journal is a list of entries, in the order in which they were written.
type Journal []JournalEntry

// Filter returns the entries that keep accepts.
func (j Journal) Filter(keep func(JournalEntry) bool) (kept Journal) {
	for _, e := range j {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// ForTask returns the entries about one task.
func (j Journal) ForTask(task string) Journal {
	return j.Filter(func(e JournalEntry) bool { return e.Task == task })
}

// ForReplica returns the entries of one replica.
func (j Journal) ForReplica(r *Replica) Journal {
	return j.Filter(func(e JournalEntry) bool { return e.Replica == r })
}

// After returns the entries written after t.
func (j Journal) After(t time.Time) Journal {
	return j.Filter(func(e JournalEntry) bool { return e.At.After(t) })
}

// ForTick returns the entries about one tick.
func (j Journal) ForTick(tick time.Time) Journal {
	return j.Filter(func(e JournalEntry) bool { return e.Scheduled.Equal(tick) })
}

// ReadJournal returns the entries of one type about one kind of task, from all replicas, including stopped ones.
func (f *Fleet) ReadJournal(entryType service.EntryType, kind string) Journal {
	return f.filterJournals(func(e JournalEntry) bool { return e.Type == entryType && e.Kind() == kind })
}

func (f *Fleet) filterJournals(keep func(JournalEntry) bool) Journal {
	var all Journal
	for _, r := range f.replicas {
		r.requireNoError(r.journal.readNewEntries(r))
		all = append(all, r.journal.entries.Filter(keep)...)
	}
	slices.SortStableFunc(all, func(a, b JournalEntry) int { return a.At.Compare(b.At) })
	return all
}

// journalReader reads a file that is still being written.
type journalReader struct {
	path    string
	offset  int64 // The number of bytes that entries were parsed from.
	entries Journal
}

func (j *journalReader) readNewEntries(replica *Replica) error {
	file, err := os.Open(j.path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.NewSectionReader(file, j.offset, math.MaxInt32))
	if err != nil {
		return err
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	j.offset += int64(len(text))
	for line := range bytes.Lines(text) {
		entry := JournalEntry{Replica: replica}
		if err := json.Unmarshal(line, &entry); err != nil {
			return err
		}
		j.entries = append(j.entries, entry)
	}
	return nil
}
