package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

var (
	yamlErrorPattern = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// keyWithoutSpace finds the keys in a block whose lines all lack the space after the colon.
	// YAML parses such a block as one string, so its tasks would appear to have been removed.
	keyWithoutSpace = regexp.MustCompile(`(?:^|\s)([\pL\d_.-]+)\s?[:：=]`)
	// keyBeforeOtherSpace matches a key whose colon is followed by a space that YAML treats as a letter.
	keyBeforeOtherSpace = regexp.MustCompile(`^\s*[\pL\d_.-]+:[\x{a0}\x{3000}]`)
)

func readYAML(b *builder, content []byte) error {
	content = escapeCronChars(content)
	lines := strings.Split(yamlLineBreaks.Replace(string(content)), "\n")
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	sizes := sizeCache{}
	totalBytes := 0
	for {
		var parsed yaml.Node
		if err := decoder.Decode(&parsed); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return convertYAMLError(err, lines)
		}
		root := parsed.Content[0]
		switch {
		case root.Tag == "!!null":
			continue
		case root.Kind == yaml.SequenceNode:
			return newListError(root.Line)
		case root.Kind != yaml.MappingNode:
			return fmt.Errorf(`line %d: expected "key: value", with a space after the colon`, root.Line)
		}
		size, err := sizes.measureNode(root, 0)
		if err != nil {
			return err
		}
		if totalBytes += size.byteCount; totalBytes > maxExpandedSize {
			return errExpansionTooLarge
		}
		if err := checkDelimiters(lines, root, -1, math.MaxInt); err != nil {
			return err
		}
		b.entries = make(Entries, 0, size.entryCount)
		if err := addMapping(b, "", root, nil); err != nil {
			return err
		}
		if err := b.endSection(); err != nil {
			return err
		}
	}
}

// convertYAMLError adds the line number where the parser omits it, and removes the value where the parser quotes it.
func convertYAMLError(err error, lines []string) error {
	match := yamlErrorPattern.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	message := match[2]
	// The parser reports such a key on its own line or on the next.
	for i := max(line-2, 0); i < min(line, len(lines)); i++ {
		if keyBeforeOtherSpace.MatchString(lines[i]) {
			return fmt.Errorf("line %d: a no-break or full-width space follows the colon; use a plain space", i+1)
		}
	}
	switch {
	case strings.Contains(message, "exceeded max depth"):
		return errTooDeep
	case strings.Contains(message, "unknown anchor '"):
		alias := "*" + strings.Split(message, "'")[1]
		line = 1 + slices.IndexFunc(lines, func(text string) bool { return strings.Contains(text, alias) })
		message = "a value starts with * and names no anchor; put it in quotes"
	case strings.Contains(message, "control characters"):
		isForbidden := func(r rune) bool { return unicode.IsControl(r) && r != '\t' }
		line = 1 + slices.IndexFunc(lines, func(text string) bool { return strings.ContainsFunc(text, isForbidden) })
	case strings.Contains(message, "cannot start any token"):
		message += " (indent with spaces, not tabs, and quote a value that starts with % or `)"
	}
	return fmt.Errorf("not valid YAML: line %d: %s", max(line, 1), message) // the parser omits line 1
}

func addNode(b *builder, path string, node *yaml.Node, line int) error {
	node = resolveAlias(node)
	switch {
	case node.Kind == yaml.MappingNode && len(node.Content) == 0:
		return b.addEntry(path, "", line, KindEmptyMap)
	case node.Kind == yaml.MappingNode:
		return addMapping(b, path, node, nil)
	case node.Kind == yaml.SequenceNode && len(node.Content) > 0:
		for i, item := range node.Content {
			if err := addNode(b, path+FormatIndex(i), item, item.Line); err != nil {
				return err
			}
		}
		return nil
	case node.Tag == "!!null":
		return b.addEntry(path, "", line, KindText)
	}
	value := restorePlaceholders(node.Value)
	if node.Style == 0 && node.Line > line {
		for _, match := range keyWithoutSpace.FindAllStringSubmatch(value, -1) {
			if err := b.addEntry(JoinPath(path, match[1]), "", node.Line, KindMissingSpace); err != nil {
				return err
			}
		}
	}
	return b.addEntry(path, value, line, KindText)
}

// addMapping adds the keys of node, then those of the mappings that it merges with <<.
// When node is itself being merged, overridden holds the normalized keys that take precedence over it.
func addMapping(b *builder, path string, node *yaml.Node, overridden map[string]bool) error {
	var merged []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], resolveAlias(pair[1])
		name := restorePlaceholders(resolveAlias(key).Value)
		switch {
		case key.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle != 0: // {{ name }}
			return fmt.Errorf("line %d: a key is a map, expected a name", key.Line)
		case key.Style == 0 && strings.TrimLeft(name, "\u00a0\u3000") != name:
			// YAML treats these as letters, so the key would leave its block and its task would appear removed.
			return fmt.Errorf("line %d: indented with a no-break or full-width space; use plain spaces", key.Line)
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case overridden == nil || !overridden[NormalizePath(name)]:
			if err := addNode(b, joinKey(path, name), value, key.Line); err != nil {
				return err
			}
		}
	}
	if overridden == nil {
		if merged == nil {
			return nil
		}
		overridden = map[string]bool{}
	}
	for pair := range slices.Chunk(node.Content, 2) {
		overridden[NormalizePath(restorePlaceholders(resolveAlias(pair[0]).Value))] = true
	}
	for _, other := range merged {
		if resolveAlias(other).Kind != yaml.MappingNode {
			return fmt.Errorf("not valid YAML: line %d: << merges blocks only", other.Line)
		}
		if err := addMapping(b, path, resolveAlias(other), overridden); err != nil {
			return err
		}
	}
	return nil
}

func resolveAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
