package resolve

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// A Task is immutable, and the resolver keeps the same pointer until the task changes.
//
// A child of a wildcard task is named Parent:Child. While the children are unknown because of an
// error, the wildcard task itself is listed, with that error.
type Task struct {
	Name, Parent, Child string
	Key, Description    string
	Rename              *merge.Rename // nil unless Name and Parent are only storage names; see [Task.DisplayName]

	Settings     *config.Settings // the last good ones; nil if it never had any, or is unconfigured
	Unconfigured bool             // no source has its key, and it has no default expression
	IsRow        bool             // it is a child of a key that has a row source
	Err          error            // why the newest settings are invalid
	Graph        *GraphNode       // nil unless it has upstreams or dependants

	raw *schema.RawSettings // of Settings
}

// RegisteredName returns the name under which the task's function is registered, which for a child
// is that of its wildcard task.
func (t *Task) RegisteredName() string { return cmp.Or(t.Parent, t.Name) }

// HasInvalidRow reports whether Err is caused by the task's row, rather than by a document or the code.
func (t *Task) HasInvalidRow() bool { return merge.AsRowError(t.Err) != nil }

// Location returns the time zone in which the task's times are shown, or UTC if it has no settings.
func (t *Task) Location() *time.Location {
	if t.Settings == nil {
		return time.UTC
	}
	return t.Settings.Location
}

// WrittenSettings yields the settings in force that some layer sets, named as in [Origin], with their
// variables unexpanded.
func (t *Task) WrittenSettings() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		raw := cmp.Or(t.raw, &schema.RawSettings{})
		values := raw.Written + raw.Values // Lookup returns the first match
		for _, setting := range schema.Settings {
			if text, isSet := values.Lookup(setting); isSet && !yield(setting.Name, text) {
				return
			}
		}
		if raw.PoolLimit > 0 && !yield("pool.limit", strconv.Itoa(raw.PoolLimit)) {
			return
		}
		for path, template := range raw.ParamTemplates.All() {
			if !yield(document.JoinPath(schema.Params, path), template) {
				return
			}
		}
	}
}

// makeTaskID returns an ID that all the spellings of a child's name share. The ID of a row has only one spelling.
func (r *Resolver) makeTaskID(registeredName, child string) string {
	if child == "" {
		return registeredName
	}
	if r.hasRows(registeredName) {
		return registeredName + ":" + child
	}
	return registeredName + ":" + merge.NormalizeChild(child)
}

// formatKey returns the key of a plain task, or that of a child.
func formatKey(binding *Binding, child string) string {
	path, _ := merge.CutWildcard(binding.Key)
	switch {
	case child == "":
		return binding.Key
	case strings.ContainsAny(child, ".["):
		return path + "[" + child + "]"
	}
	return path + "." + child
}

// A Change is a task that was added or changed or, if Task is nil, removed.
type Change struct {
	Name, Parent string
	Task         *Task
	IsRowEdit    bool // the cause is an edit of the task's row
}
