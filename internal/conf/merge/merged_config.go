package merge

import (
	"fmt"
	"iter"
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// A MergedConfig is the settings of a task set for one state of the layers. It is not safe for concurrent use.
type MergedConfig struct {
	// Problems are the errors under the fleetcron key that belong to no single task.
	Problems []Problem
	// Warnings describe what is valid, but may not have the intended effect.
	Warnings []string
	// Hosts are the patterns of fleetcron.hosts, unless HasInvalidHosts is set.
	Hosts           []string
	HasInvalidHosts bool

	taskSet       *TaskSet
	layers        []Layer
	options       Options
	sections      map[*Document][]block // the active sections of each document
	defaults      assignmentList
	scratch       assignmentList       // reused for every task
	calendars     map[string]*calendar // by key
	calendarNames string               // for the error about an unknown calendar
	pools         map[string]pool      // by normalized name
	poolNames     string               // for the error about an unknown pool
	variables     map[string]*variable // every name that has been looked up
	expandedSize  int                  // the bytes that variables have contributed
}

// A Problem is an error in a source.
type Problem struct {
	Source string
	Err    error
}

// A Result is what the layers say about one task.
type Result struct {
	Binding *Binding
	// Child is empty for a plain task, and for a wildcard task whose children are unknown because of Err.
	Child string
	// Compiled and Err are both nil for an unconfigured task.
	Compiled *schema.Compiled
	Err      error
}

// Options relax validation in order to reproduce another replica's config. Such settings must not be run.
type Options struct {
	KeepUnavailableParams bool // a param whose variable no snapshot stores keeps its template
	IgnoreUnknownSettings bool // they may be those of a later release
}

// MergeLayers reads the reserved keys from layers, which are lowest first.
func (t *TaskSet) MergeLayers(layers []Layer, options Options) *MergedConfig {
	m := &MergedConfig{taskSet: t, layers: layers, options: options, sections: map[*Document][]block{}, variables: map[string]*variable{}}
	for i := range layers {
		for _, doc := range layers[i].Documents {
			for _, section := range doc.Sections {
				if isActive, err := section.checkActive(t.Profiles); isActive {
					m.sections[doc] = append(m.sections[doc], block{&layers[i], section.Entries, section.Entries, doc.IsEnviron, err})
				}
			}
		}
	}
	m.readDefaults()
	m.readHosts()
	m.readCalendars()
	m.readPools()
	m.checkUnknownGlobalKeys()
	m.checkImports()
	return m
}

func (m *MergedConfig) addProblem(b *block, err error) {
	if err != nil && len(m.Problems) < maxErrors {
		m.Problems = append(m.Problems, Problem{b.Source, err})
	}
}

func (m *MergedConfig) addWarning(warning string) {
	if len(m.Warnings) < maxErrors && !slices.Contains(m.Warnings, warning) {
		m.Warnings = append(m.Warnings, warning)
	}
}

// findBlocks returns a block for every active section, lowest first. It fails if nothing is known
// about key in a required source, because the lower layers alone would give wrong settings.
func (m *MergedConfig) findBlocks(key string) (blocks []block, err error) {
	for _, layer := range m.layers {
		if i := slices.IndexFunc(layer.Documents, func(doc *Document) bool { return doc.coversKey(key) }); i >= 0 {
			blocks = narrowBlocks(blocks, m.sections[layer.Documents[i]], key)
		} else if !layer.IsOptional {
			err = fmt.Errorf("%s %w, and the fleet's config snapshots do not cover this task's key", layer.Source, ErrSourceUnavailable)
		}
	}
	return blocks, err
}

// ResolveTasks yields the result of every task, in the order of the bindings.
func (m *MergedConfig) ResolveTasks() iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for i, key := range m.taskSet.bindingKeys {
			result := Result{Binding: &m.taskSet.Bindings[i]}
			isWildcard := result.Binding.IsWildcard()
			blocks, err := m.findBlocks(key)
			var childKeys []string
			if result.Err = err; err == nil && isWildcard {
				childKeys, result.Err = listChildKeys(blocks, key)
			} else if err == nil {
				result.Compiled, result.Err = m.compileTask(m.collectAssignments(result.Binding, key, blocks))
			}
			if (!isWildcard || result.Err != nil) && !yield(result) {
				return
			}
			for _, childKey := range childKeys {
				if child, ok := m.resolveChild(result.Binding, childKey, narrowBlocks(nil, blocks, childKey)); ok && !yield(child) {
					return
				}
			}
		}
	}
}

// collectAssignments layers fleetcron.defaults, the task's defaults in code, and the blocks under key.
// The result is valid until the next call.
func (m *MergedConfig) collectAssignments(binding *Binding, key string, blocks []block) *assignmentList {
	list := &m.scratch
	list.resetTo(&m.defaults)
	list.addDefaults(binding.Defaults)
	for i := range blocks {
		for _, sibling := range listSiblings(binding.Key) {
			if siblingKey := document.NormalizePath(sibling.path); m.taskSet.siblingKeys[siblingKey] != "" {
				list.addSibling(blocks[i], siblingKey, sibling.setting)
			}
		}
		list.addEntries(&blocks[i], key, m.taskSet)
		list.finishBlock(blocks[i].isEnviron)
	}
	return list
}
