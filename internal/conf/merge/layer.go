package merge

import (
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
)

// A Layer is the known content of one source.
type Layer struct {
	Source     string
	IsOptional bool
	IsLiteral  bool // ${…} in its values is plain text
	// Documents are newest first, and each key is read from the first that covers it. There is more
	// than one only while the source is unavailable and snapshots of other task sets stand in for it.
	Documents []*Document
}

// NewProcessLayer returns the lowest layer, which has the process's environment variables and no settings.
func NewProcessLayer() Layer {
	doc := &Document{IsEnviron: true, environ: document.ParseEnviron(os.Environ())}
	return Layer{Source: "the process's environment", IsOptional: true, Documents: []*Document{doc}}
}

// A Document is a parsed document, or the extract of one that a config snapshot stores.
type Document struct {
	Sections  []Section
	IsEnviron bool
	// ConfirmedAt is the logical time at which the source was last known to have this content.
	ConfirmedAt int64

	// Keys are the keys that an extract covers. They are nil for a whole document.
	Keys KeySet
	// Variables are the variables that an extract knows. A nil value means that the document lacks it.
	Variables map[string]*string

	environ document.Entries // every variable of a whole environment
}

// A Section is the entries between two "---" lines.
type Section struct {
	Entries document.Entries
	Activation
}

// ParseDocument parses the content that a source delivered.
func (t *TaskSet) ParseDocument(content config.Document) (*Document, error) {
	if content.Format == config.Environ {
		environ := document.ParseEnviron(strings.Split(string(content.Content), "\x00"))
		return &Document{Sections: []Section{{Entries: t.mapEnviron(environ)}}, IsEnviron: true, environ: environ}, nil
	}
	sections, err := document.Parse(content.Content, string(content.Format))
	if err != nil {
		return nil, err
	}
	doc := &Document{}
	for _, section := range sections {
		doc.Sections = append(doc.Sections, Section{section.Entries, readActivation(section.Entries)})
	}
	return doc, nil
}

// coversKey reports whether the document knows what is under key, even if that is nothing.
func (d *Document) coversKey(key string) bool { return d.Keys == nil || d.Keys.findPrefix(key) != "" }

// AssignKeys yields each of docs that is the first to cover some of the task set's keys, with those keys.
func (t *TaskSet) AssignKeys(docs []*Document) iter.Seq2[*Document, KeySet] {
	return func(yield func(*Document, KeySet) bool) {
		remaining := t.Keys
		for _, doc := range docs {
			covered, uncovered := remaining, KeySet(nil)
			if doc.Keys != nil && !slices.Equal(doc.Keys, remaining) {
				covered = slices.DeleteFunc(slices.Clone(remaining), func(key string) bool { return !doc.coversKey(key) })
				uncovered = slices.DeleteFunc(slices.Clone(remaining), doc.coversKey)
			}
			if remaining = uncovered; len(covered) > 0 && !yield(doc, covered) {
				return
			}
		}
	}
}

// ExtractEntries yields the entries that a config snapshot may store: those under keys, and their
// siblings. An unknown key under fleetcron loses its value, which may be a password of the service.
func (t *TaskSet) ExtractEntries(entries document.Entries, keys KeySet) iter.Seq[document.Entry] {
	return func(yield func(document.Entry) bool) {
		for _, entry := range entries {
			prefix := max(keys.findPrefix(entry.Key), keys.findPrefix(t.siblingKeys[entry.Key]))
			if prefix == globalKey && entry.Value != "" {
				entry.Value = "…"
			}
			if prefix != "" && !yield(entry) {
				return
			}
		}
	}
}

// A block is the entries under one key in one active section of one source.
type block struct {
	*Layer
	entries   document.Entries
	section   document.Entries // all the entries of the section
	isEnviron bool
	// activationErr says why it is unknown whether the section is active. Using any entry is then an error.
	activationErr error
}

func (b *block) locateEntry(entry *document.Entry) location {
	if b.isEnviron {
		return location{b.Source, document.ListEnvNames(entry.Path)[1], 0}
	}
	return location{b.Source, entry.Path, entry.Line}
}

// checkEntry returns an error if the section may be inactive, or if entries[i] and its predecessor
// have the same key and different values.
func (b *block) checkEntry(i int) error {
	if b.activationErr != nil {
		return b.locateEntry(&b.entries[i]).errorf("%w", b.activationErr)
	}
	if i == 0 || b.entries[i-1].Key != b.entries[i].Key || b.entries[i-1].Value == b.entries[i].Value {
		return nil
	}
	return newConflictError(b.locateEntry(&b.entries[i-1]), b.locateEntry(&b.entries[i]))
}

// narrowTo returns a copy of b with only its entries under key.
func (b *block) narrowTo(key string) block {
	narrowed := *b
	narrowed.entries = b.entries.FindSubtree(key)
	return narrowed
}

// narrowBlocks appends to result each of blocks with only its entries under key.
func narrowBlocks(result, blocks []block, key string) []block {
	for i := range blocks {
		result = append(result, blocks[i].narrowTo(key))
	}
	return result
}

func deleteEmptyBlocks(blocks []block) []block {
	return slices.DeleteFunc(blocks, func(b block) bool { return len(b.entries) == 0 })
}

// makeTemplate returns the template that a value of this layer stands for. That of a literal
// layer has every "${" escaped, so it expands to exactly text.
func (l *Layer) makeTemplate(text string) string {
	if l.IsLiteral {
		return strings.ReplaceAll(text, "${", `\${`)
	}
	return text
}
