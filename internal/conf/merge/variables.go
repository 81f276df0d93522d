package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fleetcron/fleetcron/internal/conf/document"
)

const (
	maxVariableDepth     = 10
	maxVariablesPerValue = 1000
	maxExpandedSize      = 1 << 20   // bytes in one value, and in the params of one task
	maxTotalExpandedSize = 256 << 20 // bytes that variables contribute to all tasks
)

// ErrSourceUnavailable is wrapped by the errors of tasks that need something from an unavailable
// source that no config snapshot stores. Other replicas may not have the same error.
var ErrSourceUnavailable = errors.New("cannot be read")

// A variable is the result of looking up one name in the layers.
type variable struct {
	missingFrom []*Document // the documents that were searched and lack it
	foundIn     *Document   // nil if it is undefined
	value       string
	template    string // the text to expand, which is escaped if the source is literal
	isPublic    bool   // it is part of a valid setting, so it is no secret and snapshots may store it
	err         error
}

func (v *variable) isDefined() bool { return v.foundIn != nil }

func markPublic(variables []*variable) {
	for _, v := range variables {
		v.isPublic = true
	}
}

// ListStorableVariables returns the [Document.Variables] for an extract of doc: the names that
// were looked up and that doc lacks, and its public values.
func (m *MergedConfig) ListStorableVariables(doc *Document) map[string]*string {
	values := map[string]*string{}
	for name, found := range m.variables {
		if found.foundIn == doc && found.isPublic {
			values[name] = &found.value
		} else if slices.Contains(found.missingFrom, doc) {
			values[name] = nil
		}
	}
	return values
}

// expandTemplate replaces each ${name} and ${name:default}, and each \${ with ${.
// It also returns the variables that it looked up.
func (m *MergedConfig) expandTemplate(template string) (text string, used []*variable, err error) {
	text, err = m.expandNested(template, 0, &used)
	return text, used, err
}

func (m *MergedConfig) expandNested(template string, depth int, used *[]*variable) (string, error) {
	var output strings.Builder
	for {
		before, rest, hasVariable := strings.Cut(template, "${")
		if !hasVariable {
			return output.String() + template, nil
		}
		if before, isEscaped := strings.CutSuffix(before, `\`); isEscaped {
			output.WriteString(before + "${")
			template = rest
			continue
		}
		end := findClosingBrace(rest)
		if end < 0 {
			return "", errors.New(`a ${ has no closing brace; write \${ for the plain text`)
		}
		value, err := m.expandReference(rest[:end], depth, used)
		if err != nil {
			return "", err
		}
		if output.WriteString(before + value); output.Len() > maxExpandedSize {
			return "", fmt.Errorf("the value expands to more than %d MiB", maxExpandedSize>>20)
		}
		template = rest[end+1:]
	}
}

// findClosingBrace returns the index of the first unmatched closing brace, or -1.
func findClosingBrace(text string) int {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// expandReference expands the text between "${" and "}".
func (m *MergedConfig) expandReference(reference string, depth int, used *[]*variable) (string, error) {
	name, fallback, hasFallback := strings.Cut(reference, ":")
	name = strings.TrimSpace(name)
	if depth == maxVariableDepth || len(*used) == maxVariablesPerValue {
		return "", fmt.Errorf("${%s} refers to itself, or to too many other variables", formatKey(name))
	}
	if m.variables[name] == nil {
		m.variables[name] = m.lookUpVariable(name)
	}
	found := m.variables[name]
	*used = append(*used, found)
	switch {
	case found.err != nil:
		return "", fmt.Errorf("${%s}: %w", formatKey(name), found.err)
	case found.isDefined():
		if m.expandedSize += len(found.value); m.expandedSize > maxTotalExpandedSize {
			return "", fmt.Errorf("the variables of all tasks expand to more than %d MiB", maxTotalExpandedSize>>20)
		}
		return m.expandNested(found.template, depth+1, used)
	case hasFallback:
		return m.expandNested(fallback, depth+1, used)
	case strings.HasPrefix(name, "random."):
		return "", fmt.Errorf("${%s} is not supported, because all replicas must compute the same settings; "+
			"to spread start times, use a fixed expression and the jitter setting", formatKey(name))
	}
	return "", fmt.Errorf("${%s} is in no source and not in the environment, and has no default", formatKey(name))
}

// lookUpVariable searches the layers, highest first.
func (m *MergedConfig) lookUpVariable(name string) *variable {
	result := &variable{}
	for _, layer := range slices.Backward(m.layers) {
		i := slices.IndexFunc(layer.Documents, func(doc *Document) bool {
			_, isStored := doc.Variables[name]
			return doc.Keys == nil || isStored
		})
		if i < 0 && layer.IsOptional && len(layer.Documents) == 0 {
			continue
		} else if i < 0 {
			result.err = fmt.Errorf("%s %w, and config snapshots do not store this variable", layer.Source, ErrSourceUnavailable)
			break
		}
		doc := layer.Documents[i]
		value, err := m.readVariable(doc, name)
		if result.err = err; err != nil {
			break
		} else if value != nil {
			result.foundIn, result.value, result.template = doc, *value, layer.makeTemplate(*value)
			break
		}
		result.missingFrom = append(result.missingFrom, doc)
	}
	return result
}

// readVariable returns the value of a variable in one document, or nil.
func (m *MergedConfig) readVariable(doc *Document, name string) (*string, error) {
	if doc.Keys != nil {
		return doc.Variables[name], nil
	}
	if doc.IsEnviron {
		envNames, candidates := document.ListEnvNames(name), doc.environ.FindExact(document.NormalizeName(name))
		for _, spelling := range []string{name, envNames[0], envNames[1]} {
			if i := slices.IndexFunc(candidates, func(e document.Entry) bool { return e.Path == spelling }); i >= 0 {
				return &candidates[i].Value, nil
			}
		}
		return nil, nil
	}
	// An upper-case name needs an exact match, or report-cron: ${REPORT_CRON} would refer to itself.
	isUpperCase := name == strings.ToUpper(name)
	for _, b := range slices.Backward(m.sections[doc]) {
		b.entries = slices.DeleteFunc(slices.Clone(b.entries.FindExact(document.NormalizePath(name))), func(e document.Entry) bool {
			return e.Kind == document.KindEmptyMap || e.Kind == document.KindMissingSpace || isUpperCase && e.Path != name
		})
		for i := range b.entries {
			if err := b.checkEntry(i); err != nil {
				return nil, err
			} else if strings.ContainsRune(b.entries[i].Value, utf8.RuneError) {
				return nil, b.locateEntry(&b.entries[i]).errorf("the text is not UTF-8")
			}
		}
		if len(b.entries) > 0 {
			return &b.entries[0].Value, nil
		}
	}
	return nil, nil
}
