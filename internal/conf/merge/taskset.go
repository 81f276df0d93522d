// Package merge layers code defaults and documents, and computes each task's settings or its
// validation errors. It keeps no earlier document: package resolve tracks last good settings.
//
// A key is a path in the form of [document.NormalizePath], unless a comment says otherwise.
package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

const terminator = document.SegmentTerminator

// The keys that fleetcron reserves.
const (
	globalKey    = "fleetcron" + terminator
	calendarsKey = globalKey + "calendars" + terminator
	defaultsKey  = globalKey + "defaults" + terminator
	hostsKey     = globalKey + "hosts" + terminator
	poolsKey     = globalKey + "pools" + terminator
)

// reservedKeys are the keys below globalKey that no task may use.
var reservedKeys = KeySet{calendarsKey, defaultsKey, hostsKey, poolsKey}

// A Binding associates a registered task with its key, as the program spells it.
type Binding struct {
	Name        string    `json:"name"`
	Key         string    `json:"key"`
	Description string    `json:"description,omitempty"`
	Defaults    []Default `json:"defaults,omitempty"`
	Rename      *Rename   `json:"rename,omitempty"` // nil unless Name is only the storage name of a renamed task
}

// A Rename has the names under which a renamed task is registered.
type Rename struct {
	DisplayName  string `json:"name"`
	PreviousName string `json:"previous,omitempty"` // empty if only the fleet remembers the rename
}

// DisplayName returns the name under which the task is registered.
func (b *Binding) DisplayName() string {
	if b.Rename == nil {
		return b.Name
	}
	return b.Rename.DisplayName
}

// IsWildcard reports whether the task's key ends in ".*".
func (b *Binding) IsWildcard() bool {
	_, isWildcard := CutWildcard(b.Key)
	return isWildcard
}

// A Default is the value of a setting in code. Later ones override earlier ones.
type Default struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// CutWildcard returns a registered key without its ".*" suffix, and whether it had one.
func CutWildcard(key string) (path string, isWildcard bool) { return strings.CutSuffix(key, ".*") }

// NormalizeKey returns the normalized form of a registered key, without its ".*" suffix.
func NormalizeKey(key string) string {
	path, _ := CutWildcard(key)
	return document.NormalizePath(path)
}

// ValidateKey returns an error if a task cannot be registered under key.
func ValidateKey(key string) error {
	path, _ := CutWildcard(key)
	normalized := document.NormalizePath(path)
	switch {
	case key == "":
		return errors.New("the key is empty")
	case len(key) > schema.MaxNameSize:
		return fmt.Errorf("the key is longer than %d bytes", schema.MaxNameSize)
	case strings.ContainsAny(path, " *?${}=:,") || path == "" || schema.ValidateName(key) != nil ||
		strings.HasSuffix(path, ".") || strings.Contains(terminator+normalized, terminator+terminator):
		return errors.New("expected names joined by dots, such as jobs.report or tenants.*; an expression goes in registry.Default")
	case normalized == globalKey || reservedKeys.findPrefix(normalized) != "":
		return errors.New("the key is reserved for fleetcron's own settings")
	}
	return nil
}

// A TaskSet is the tasks that one program registered, and the options that apply to all of them.
type TaskSet struct {
	Bindings []Binding // sorted by name
	Keys     KeySet    // the bindings' keys and the reserved keys
	Location *time.Location
	Profiles []string
	Compiler *schema.Compiler

	bindingKeys []string          // by index in Bindings
	siblingKeys map[string]string // the task key that each key from listSiblings applies to
}

// NewTaskSet takes ownership of bindings. A nil loc is the local zone.
func NewTaskSet(bindings []Binding, loc *time.Location, profiles []string) *TaskSet {
	loc = cmp.Or(loc, time.Local)
	slices.SortFunc(bindings, func(a, b Binding) int { return strings.Compare(a.Name, b.Name) })
	t := &TaskSet{Bindings: bindings, Location: loc, Profiles: profiles, Compiler: schema.NewCompiler(loc), siblingKeys: map[string]string{}}
	t.bindingKeys = make([]string, len(bindings))
	for i, binding := range bindings {
		t.bindingKeys[i] = NormalizeKey(binding.Key)
		for _, sibling := range listSiblings(binding.Key) {
			t.siblingKeys[document.NormalizePath(sibling.path)] = t.bindingKeys[i]
		}
	}
	t.Keys = slices.Concat(t.bindingKeys, KeySet{globalKey}, reservedKeys)
	slices.Sort(t.Keys)
	t.Keys = slices.Compact(t.Keys)
	for _, key := range t.Keys {
		delete(t.siblingKeys, key) // a registered key is never another task's setting
	}
	return t
}

// FindBinding returns the binding with this name, or nil.
func (t *TaskSet) FindBinding(name string) *Binding {
	i, ok := slices.BinarySearchFunc(t.Bindings, name, func(b Binding, name string) int { return strings.Compare(b.Name, name) })
	if !ok {
		return nil
	}
	return &t.Bindings[i]
}

// belongsToOtherTask reports whether the entry at entryKey is not for the task at taskKey, although it is below that key.
// setting is the one that the entry would otherwise set, or nil. Tasks may share cron and params, as order and order.cron do.
func (t *TaskSet) belongsToOtherTask(entryKey, taskKey string, setting *schema.Setting) bool {
	if setting != nil && (setting.Name == schema.Cron || setting.Name == schema.Params) {
		return false
	}
	return len(t.Keys.findPrefix(entryKey)) > len(taskKey) || setting == nil && t.siblingKeys[entryKey] != ""
}

// A sibling is a path beside a task's key that holds one of the task's settings.
type sibling struct{ path, setting string }

// listSiblings returns the siblings of a registered key. Only a key whose last segment is "cron" has
// any: Spring services keep the other arguments of @Scheduled beside the expression.
func listSiblings(key string) []sibling {
	parent := key[:strings.LastIndexByte(key, '.')+1]
	if !strings.EqualFold(key[len(parent):], schema.Cron) {
		return nil
	}
	return []sibling{{parent + "enabled", schema.Enabled}, {parent + "time-zone", schema.Timezone}, {parent + "zone", schema.Timezone}}
}

// A KeySet is a sorted list of keys.
type KeySet []string

// findPrefix returns the longest key in the set that is key or an ancestor of key, or "".
func (s KeySet) findPrefix(key string) string {
	key = key[:strings.LastIndex(key[:min(len(key), 2*schema.MaxNameSize)], terminator)+1]
	for key != "" {
		if _, ok := slices.BinarySearch(s, key); ok {
			break
		}
		key = key[:strings.LastIndex(key[:len(key)-1], terminator)+1]
	}
	return key
}
