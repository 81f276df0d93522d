// Package resolve is the entry point of the config pipeline. A [Resolver] computes the settings of
// every task, and keeps them current as sources change, fail and recover. It does no I/O and reads no clock.
//
// It follows two rules. Invalid input never replaces valid input: an unreadable document leaves the
// previous one in force, and an invalid value leaves its task on its last good settings. And older
// input never replaces newer input: every document and all last good settings have the logical time
// at which they were last confirmed, which decides between this replica and the fleet's snapshots.
//
// A logical time is in Unix microseconds, advanced if necessary past every time that the replica has seen.
package resolve

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
)

// Binding associates a registered task with its key.
type Binding = merge.Binding

// Config describes a [Resolver].
type Config struct {
	Bindings []Binding       // the resolver takes ownership
	Sources  []config.Source // lowest first
	Location *time.Location  // nil is the local zone
	Profiles []string        // the active Spring profiles
}

// A SourceError is a source that cannot be read. If Partial is set, the source is read, but has an
// error that belongs to no single task.
type SourceError struct {
	Source       string
	Err          error
	Since        time.Time
	Partial      bool
	IsUnparsable bool // the last document that the source delivered cannot be parsed
}

// A Resolver is not safe for concurrent use.
type Resolver struct {
	taskSet           *merge.TaskSet
	mergeOptions      merge.Options
	sources           []*source       // lowest first, starting with the process's environment
	rowSources        []*source       // those of sources that have rows
	clock             int64           // the latest logical time that this replica has assigned or seen
	initialSnapshots  []*snapshot     // those that were applied before ResolveInitial
	fleetStorageNames StorageNames    // from initialSnapshots
	formerSchedules   formerSchedules // from initialSnapshots

	merged        *merge.MergedConfig  // nil before ResolveInitial
	states        map[string]taskState // by makeTaskID
	tasks         []*Task              // those of states, sorted by name
	hosts         hostList
	problemsSince time.Time
	invalidIDs    map[string]bool // of the states that are invalid
	rowsDigest    uint64          // the sum of hashRowSettings over the states
	editedRows    []Change        // see collectRowChanges
	hasGraph      bool            // some task has a GraphNode

	// These are computed on demand. Only storedBindings outlives a change of a document.
	digest         string // of the tasks that have no row source
	encoded        *encodedSnapshot
	storedBindings *section[storedBinding]
}

// A source's Documents are those from snapshots that are newer than local, followed by local.
type source struct {
	merge.Layer
	local      *merge.Document // the last valid document that this replica read itself
	localSince int64           // the logical time since which local has been in force without interruption
	failure    *SourceError

	contentHash [sha256.Size]byte // of the last content that was delivered
	parseErr    error             // of that content

	rows            *rowTable              // nil unless it is a row source
	storedDocuments *section[storedRecord] // computed on demand, so that a row's edit encodes no document
}

func (s *source) recordFailure(err error, now time.Time) {
	s.failure = cmp.Or(s.failure, &SourceError{Source: s.Source, Since: now})
	s.failure.Err = err
}

// getConfirmedAt returns the logical time of the newest document, or zero if there is none.
func (s *source) getConfirmedAt() int64 {
	if len(s.Documents) == 0 {
		return 0
	}
	return s.Documents[0].ConfirmedAt
}

// New validates the sources and profiles, and returns a resolver that has read nothing yet.
func New(cfg Config) (*Resolver, error) {
	if err := checkRenames(cfg.Bindings); err != nil {
		return nil, err
	}
	process := merge.NewProcessLayer()
	r := &Resolver{
		taskSet: merge.NewTaskSet(cfg.Bindings, cfg.Location, cfg.Profiles),
		sources: []*source{{Layer: process, local: process.Documents[0]}},
	}
	for i, src := range cfg.Sources {
		if src == nil {
			return nil, fmt.Errorf("config source %d is nil", i)
		}
		if r.findSource(src.Name()) != nil {
			return nil, fmt.Errorf("two config sources are named %q", src.Name())
		}
		optional, hasOptional := src.(interface{ Optional() bool })
		variables, hasVariables := src.(interface{ ExpandsVariables() bool })
		r.sources = append(r.sources, &source{Layer: merge.Layer{
			Source: src.Name(), IsOptional: hasOptional && optional.Optional(), IsLiteral: !hasVariables || !variables.ExpandsVariables(),
		}})
		if rows := findRowSource(src); rows != nil {
			if err := r.addRowSource(r.sources[i+1], rows); err != nil {
				return nil, err
			}
		}
	}
	for _, profile := range cfg.Profiles {
		if err := merge.ValidateProfile(profile); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Resolver) findSource(name string) *source {
	if i := slices.IndexFunc(r.sources, func(s *source) bool { return s.Source == name }); i >= 0 {
		return r.sources[i]
	}
	return nil
}

// JoinNamespaces returns the distinct namespaces of sources, joined by commas.
func JoinNamespaces(sources []config.Source) string {
	var names []string
	for _, src := range sources {
		if src, ok := src.(interface{ Namespace() string }); ok && src.Namespace() != "" {
			names = append(names, src.Namespace())
		}
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ",")
}

// UpdateSource applies what the source with this index delivered, and returns the tasks that changed.
func (r *Resolver) UpdateSource(index int, content config.Document, err error, now time.Time) []Change {
	s, previousTime := r.sources[index+1], r.getConfirmedAt()
	doc := s.local
	if err == nil {
		if hash := sha256.Sum256(append([]byte(content.Format+"\n"), content.Content...)); hash != s.contentHash {
			s.contentHash = hash
			doc, s.parseErr = r.taskSet.ParseDocument(content)
		}
		err = s.parseErr
	}
	if err != nil {
		s.recordFailure(err, now)
		s.failure.IsUnparsable = s.parseErr != nil
		return nil
	}

	r.clock = max(r.clock+1, now.UnixMicro())
	isChanged := !slices.Equal(s.Documents, []*merge.Document{doc})
	if isChanged || s.failure != nil {
		s.localSince = r.clock
	}
	s.local, s.Documents, s.failure, doc.ConfirmedAt = doc, []*merge.Document{doc}, nil, r.clock
	if !isChanged || r.merged == nil {
		return nil
	}
	r.resolveTasks(previousTime)
	return r.collectChanges()
}

// ResolveInitial returns every task as a change. Call it once, after the first UpdateSource of each
// source and after ApplySnapshots. It fails if a required source has no document from either.
func (r *Resolver) ResolveInitial() ([]Change, error) {
	var errs []error
	for _, s := range r.sources {
		if !s.IsOptional && len(s.Documents) == 0 {
			failure := cmp.Or(s.failure, &SourceError{Err: errors.New("it has not answered")})
			errs = append(errs, fmt.Errorf("config source %s: %w, and the fleet has no config snapshot of it", s.Source, failure.Err))
		}
	}
	if errs != nil {
		return nil, errors.Join(errs...)
	}
	r.resolveTasks(0)
	r.adoptRows(r.initialSnapshots)
	r.adoptLastGood(r.initialSnapshots)
	changes := r.collectChanges()
	r.collectFormerSchedules(r.initialSnapshots)
	r.initialSnapshots = nil
	return changes, nil
}

// getConfirmedAt returns the latest logical time at which a document in use was confirmed.
func (r *Resolver) getConfirmedAt() (latest int64) {
	for _, s := range r.sources {
		latest = max(latest, s.getConfirmedAt())
	}
	return latest
}

// SourceErrors returns the current errors of the sources. An optional source may lack a document that it never had.
func (r *Resolver) SourceErrors() (errs []SourceError) {
	for _, s := range r.sources {
		if s.failure == nil {
			continue
		}
		isAbsent := errors.Is(s.failure.Err, config.ErrAbsent) || errors.Is(s.failure.Err, document.ErrEmpty)
		if !s.IsOptional || !isAbsent || len(s.Documents) > 0 {
			errs = append(errs, *s.failure)
		}
	}
	if r.merged != nil {
		for _, problem := range r.merged.Problems {
			errs = append(errs, SourceError{Source: problem.Source, Err: problem.Err, Since: r.problemsSince, Partial: true})
		}
	}
	return errs
}

// Warnings describes what is valid, but may not have the intended effect. Call it after ResolveInitial.
func (r *Resolver) Warnings() []string { return r.merged.Warnings }
