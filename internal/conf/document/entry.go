package document

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// An Entry is one value in a document.
type Entry struct {
	Key   string // NormalizePath(Path)
	Path  string // as written, with nested keys joined: jobs.report.params.to[0]
	Value string
	Line  int32 // zero for an environment variable
	Kind  Kind
}

// Kind distinguishes plain values from empty maps and from ambiguous syntax.
type Kind uint8

// The kinds of entry. Config snapshots store these numbers.
const (
	KindText         Kind = iota
	KindEmptyMap          // {}
	KindMissingSpace      // "key:value", which YAML parses as text although a key may be intended
	KindTruncated         // a properties value whose trailing "#word" was removed as a comment but may be text
)

// A Section holds the entries between two --- separators. Later sections override earlier ones.
type Section struct {
	Entries Entries
}

// Entries are sorted by key, then by line.
type Entries []Entry

// Sort establishes the order that the Find methods require.
func (es Entries) Sort() {
	slices.SortFunc(es, func(a, b Entry) int {
		if order := strings.Compare(a.Key, b.Key); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Line, b.Line), strings.Compare(a.Path, b.Path))
	})
}

// FindSubtree returns the entries at the normalized key and below it.
func (es Entries) FindSubtree(key string) Entries {
	es = es[sort.Search(len(es), func(i int) bool { return es[i].Key >= key }):]
	return es[:sort.Search(len(es), func(i int) bool { return !strings.HasPrefix(es[i].Key, key) })]
}

// FindExact returns the entries at the normalized key.
func (es Entries) FindExact(key string) Entries {
	es = es[sort.Search(len(es), func(i int) bool { return es[i].Key >= key }):]
	return es[:sort.Search(len(es), func(i int) bool { return es[i].Key > key })]
}
