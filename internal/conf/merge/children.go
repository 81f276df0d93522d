package merge

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// NormalizeChild returns the name of a child as the last segment of a key. The name may contain dots.
func NormalizeChild(name string) string { return document.NormalizePath("[" + name + "]") }

// listChildKeys returns the keys one segment below key. A scalar in place of the children is an
// error, because it would otherwise remove them all.
func listChildKeys(blocks []block, key string) (childKeys []string, err error) {
	for _, b := range blocks {
		hasChild := false
		for _, entry := range b.entries[len(b.entries.FindExact(key)):] {
			childKeys = append(childKeys, entry.Key[:len(key)+strings.Index(entry.Key[len(key):], terminator)+1])
			hasChild = hasChild || entry.Kind != document.KindMissingSpace
		}
		if !hasChild && len(b.entries) > 0 && b.entries[0].Value != "" {
			return nil, b.locateEntry(&b.entries[0]).errorf(`expected a block with "child: settings" on each line`)
		}
	}
	slices.Sort(childKeys)
	return slices.Compact(childKeys), nil
}

// resolveChild returns false if all the entries under key belong to other tasks.
// The lowest block that has the child determines the spelling of its name.
func (m *MergedConfig) resolveChild(binding *Binding, key string, blocks []block) (Result, bool) {
	blocks = deleteEmptyBlocks(blocks)
	list := m.collectAssignments(binding, key, blocks)
	if !list.isFound {
		return Result{}, false
	}
	getSegment := func(entry document.Entry) string {
		return document.GetSegment(entry.Path, document.CountSegments(key)-1)
	}
	for _, b := range blocks {
		// Tenants 1-11 and 11-1 have the same key, and must not silently be merged.
		name := document.TrimBrackets(getSegment(b.entries[0]))
		i := slices.IndexFunc(b.entries, func(e document.Entry) bool { return document.TrimBrackets(getSegment(e)) != name })
		if i >= 0 && !b.isEnviron {
			list.addError(fmt.Errorf("%w (names that differ only in case, - and _ are one child)",
				newConflictError(b.locateEntry(&b.entries[0]), b.locateEntry(&b.entries[i]))))
		}
	}

	segment, at := getSegment(blocks[0].entries[0]), blocks[0].locateEntry(&blocks[0].entries[0])
	result := Result{Binding: binding, Child: document.TrimBrackets(segment)}
	if err := schema.ValidateName(result.Child); err != nil {
		list.addError(at.errorf("%w", err))
		result.Child = fmt.Sprintf("%.16q#%08x", result.Child, crc32.ChecksumIEEE([]byte(result.Child))) // printable and distinct
	} else if startsWithIndex(segment) {
		list.addError(at.errorf("expected a block of named children, not a list"))
	}
	result.Compiled, result.Err = m.compileTask(list)
	return result, true
}
