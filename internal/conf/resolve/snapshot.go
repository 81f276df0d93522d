package resolve

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// snapshotFormat is the format that this release writes. Readers ignore unknown JSON fields and
// chunks, so a later release can add both without changing it.
const snapshotFormat = 2

// A snapshot is the config of one replica: its bindings, the entries under their keys in each source,
// and its invalid tasks. It is encoded as a list of chunks, of which the first is this struct as JSON.
// Everything that grows with the number of tasks is in sections, which a healthy replica never decodes.
//
// Format 1 has the same JSON fields, and is a single chunk: this struct, a newline, and the sections.
type snapshot struct {
	Format        int                    `json:"version"`
	NamesDigest   string                 `json:"names"`   // of the tasks' names
	TaskSetDigest string                 `json:"catalog"` // of Bindings, Zone, Profiles and the sources' names
	Zone          storedZone             `json:"zone"`
	Profiles      []string               `json:"profiles,omitempty"`
	Bindings      section[storedBinding] `json:"bindings"`
	Sources       []storedSource         `json:"sources"`
	InvalidTasks  section[lastGood]      `json:"held"`
	Hosts         hostList               `json:"hosts"`
	StorageNames  StorageNames           `json:"renames,omitempty"`
	LocalOffsets  *[2]int                `json:"localOffsets,omitempty"` // set if Zone is the machine's own

	FormerSchedules section[storedSchedule] `json:"formerSchedules,omitzero"`

	displayZone *time.Location // replaces Zone if it is set
}

type storedZone struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
}

type storedBinding merge.Binding

type storedSource struct {
	Name        string                `json:"name"`
	IsOptional  bool                  `json:"optional,omitempty"`
	IsLiteral   bool                  `json:"literal,omitempty"`
	Digest      string                `json:"digest"` // of Documents and the keys that they cover
	ConfirmedAt []int64               `json:"times"`  // of each document
	Documents   section[storedRecord] `json:"readings"`
	Rows        *storedRows           `json:"rows,omitempty"`
}

// A storedRecord is either the start of a document or one of its entries.
type storedRecord struct {
	Document *storedDocument `json:"reading,omitempty"`

	Section *merge.Activation `json:"part,omitempty"` // set in the first entry of each section
	Path    string            `json:"p,omitempty"`
	Value   string            `json:"v,omitempty"`
	Kind    document.Kind     `json:"k,omitempty"`
	Line    int32             `json:"l,omitempty"` // only in format 1, since an inserted line would change every chunk
}

type storedDocument struct {
	Keys      merge.KeySet       `json:"keys,omitempty"` // nil for all the task set's keys
	IsEnviron bool               `json:"environ,omitempty"`
	Variables map[string]*string `json:"variables,omitempty"`
}

func (b storedBinding) mapValues(convert func(string) string) storedBinding {
	b.Description, b.Defaults = convert(b.Description), slices.Clone(b.Defaults)
	for i := range b.Defaults {
		b.Defaults[i].Value = convert(b.Defaults[i].Value)
	}
	return b
}

func (r storedRecord) mapValues(convert func(string) string) storedRecord {
	r.Value = convert(r.Value)
	return r
}

func (g lastGood) mapValues(convert func(string) string) lastGood {
	if g.Error = convert(g.Error); g.Raw != nil {
		templates := map[string]string{}
		for path, template := range g.Raw.ParamTemplates.All() {
			templates[path] = convert(template)
		}
		g.Raw = new(*g.Raw)
		g.Raw.Days, g.Raw.ParamTemplates = schema.DaySet(convert(string(g.Raw.Days))), config.NewParams(templates)
	}
	return g
}

// listStreams returns the streams of all sections, in the order in which format 1 stores them.
func (s *snapshot) listStreams() []*stream {
	streams := []*stream{&s.Bindings.stream, &s.Bindings.Values, &s.InvalidTasks.stream, &s.InvalidTasks.Values}
	for i := range s.Sources {
		streams = append(streams, &s.Sources[i].Documents.stream, &s.Sources[i].Documents.Values)
		if rows := s.Sources[i].Rows; rows != nil {
			streams = append(streams, &rows.stream)
		}
	}
	return append(streams, &s.FormerSchedules.stream, &s.FormerSchedules.Values)
}

func (s *snapshot) encodeChunks() [][]byte {
	chunks := [][]byte{nil}
	for _, stream := range s.listStreams() {
		stream.FirstChunk, stream.ChunkCount = len(chunks), len(stream.chunks)
		chunks = append(chunks, stream.chunks...)
	}
	chunks[0], _ = json.Marshal(s) // strings and numbers always encode
	return chunks
}

// decodeSnapshot decodes the first chunk, and assigns the others to their sections.
func decodeSnapshot(chunks [][]byte) (*snapshot, error) {
	if len(chunks) == 0 {
		return nil, newCorruptError(errors.New("it has no chunks"))
	}
	header, rest, _ := bytes.Cut(chunks[0], []byte("\n"))
	var s snapshot
	err := json.Unmarshal(header, &s)
	if s.Format > snapshotFormat {
		return nil, fmt.Errorf("the config snapshot has format %d, and this release reads formats up to %d", s.Format, snapshotFormat)
	} else if err != nil {
		return nil, newCorruptError(err)
	}
	for _, stream := range s.listStreams() {
		end := stream.FirstChunk + stream.ChunkCount
		if stream.FirstChunk < 0 || end < stream.FirstChunk || end > len(chunks) || stream.Size < 0 || stream.Size > len(rest) {
			return nil, newCorruptError(io.ErrUnexpectedEOF)
		}
		stream.chunks, stream.inline, rest = chunks[stream.FirstChunk:end], rest[:stream.Size], rest[stream.Size:]
	}
	return &s, nil
}

func newCorruptError(cause error) error {
	return fmt.Errorf("the config snapshot is corrupt: %w", cause)
}

func (s *snapshot) findSource(name string) *storedSource {
	if i := slices.IndexFunc(s.Sources, func(source storedSource) bool { return source.Name == name }); i >= 0 {
		return &s.Sources[i]
	}
	return nil
}

func (s *snapshot) expandsVariables(sourceName string) bool {
	source := s.findSource(sourceName)
	return source != nil && !source.IsLiteral
}

// getHosts returns the host list with the logical time at which it was last confirmed.
func (s *snapshot) getHosts() hostList {
	hosts := s.Hosts
	hosts.ConfirmedAt = cmp.Or(hosts.ConfirmedAt, s.getConfirmedAt())
	return hosts
}

func (s *snapshot) getConfirmedAt() (latest int64) {
	for i := range s.Sources {
		latest = max(latest, s.Sources[i].getConfirmedAt())
	}
	return latest
}

// getConfirmedAt returns the logical time of the newest document, or zero if s is nil or has none.
func (s *storedSource) getConfirmedAt() int64 {
	if s == nil || len(s.ConfirmedAt) == 0 {
		return 0
	}
	return s.ConfirmedAt[0]
}
