package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/magiconair/properties"
)

var (
	newlineNormalizer  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	yamlParentKey      = regexp.MustCompile(`^[^\s=:]+:(\s+[#&].*)?$`)
	sectionHeader      = regexp.MustCompile(`^\[\[?[^\]]*\]\]?\s*([#;].*)?$`)
	listStart          = regexp.MustCompile(`^(-\s|\[\s*($|[{"]))`)
	escapeSequence     = regexp.MustCompile(`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|\\u[[:xdigit:]]{4}|\\.`)
	fullWidthSeparator = regexp.MustCompile(`^([^\s=:＝：]+)\s*[＝：]`)
)

// A logicalLine is a line joined with its continuation lines, without its indentation.
type logicalLine struct {
	text           string
	number, indent int
}

func readProperties(b *builder, content []byte) error {
	sections := splitLogicalLines(strings.Split(newlineNormalizer.Replace(string(content)), "\n"))
	if err := checkPropertiesSyntax(slices.Concat(sections...)); err != nil {
		return err
	}
	for _, lines := range sections {
		if err := addProperties(b, lines); err != nil {
			return err
		}
	}
	return nil
}

// splitLogicalLines returns the logical lines of each section, without comments and blank lines.
func splitLogicalLines(lines []string) (sections [][]logicalLine) {
	var section []logicalLine
	for i := 0; i < len(lines); i++ {
		number, indent := i+1, measureIndent(lines[i])
		text := lines[i][indent:]
		if trimmed := strings.TrimSpace(text); len(section) > 0 && (trimmed == "#---" || trimmed == "!---") {
			sections, section = append(sections, section), nil
		}
		if text == "" || text[0] == '#' || text[0] == '!' {
			continue
		}
		var joined strings.Builder
		for hasContinuation(text) {
			joined.WriteString(text[:len(text)-1])
			if i, text = i+1, ""; i < len(lines) {
				text = strings.TrimLeftFunc(lines[i], unicode.IsSpace)
			}
		}
		if text = joined.String() + text; text != "" {
			section = append(section, logicalLine{text, number, indent})
		}
	}
	return append(sections, section)
}

// hasContinuation reports whether line ends in an unescaped backslash.
func hasContinuation(line string) bool { return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 }

// checkPropertiesSyntax rejects other formats. Almost any text is valid as properties, and would be
// parsed as a document from which every task has been removed.
func checkPropertiesSyntax(lines []logicalLine) error {
	hasAssignment := false
	for i, line := range lines {
		var actualFormat string
		switch text := line.text; {
		case strings.ContainsRune(text, 0):
			return fmt.Errorf("line %d: expected text in UTF-8, found a NUL byte", line.number)
		case i == 0 && listStart.MatchString(text):
			return newListError(line.number)
		case text[0] == '[' && sectionHeader.MatchString(text):
			actualFormat = "a TOML or INI section"
		case strings.HasPrefix(text, "{{") || strings.HasPrefix(text, "{%") || strings.HasPrefix(text, "<%"):
			return newAssignmentError(line.number)
		case i == 0 && (text[0] == '{' || text[0] == '<'):
			actualFormat = "JSON or HTML"
		case i > 0 && line.indent > lines[i-1].indent && yamlParentKey.MatchString(strings.TrimSpace(lines[i-1].text)):
			actualFormat = "nested YAML"
		default:
			hasAssignment = hasAssignment || strings.ContainsAny(text, "=:＝：") || strings.Contains(strings.Fields(text)[0], ".")
			continue
		}
		return fmt.Errorf("line %d: read as properties, but this looks like %s; give the document's name the right suffix, or set its format",
			line.number, actualFormat)
	}
	if len(lines) > 0 && !hasAssignment {
		return newAssignmentError(lines[0].number)
	}
	return nil
}

func newAssignmentError(line int) error {
	return fmt.Errorf(`not valid properties: line %d: expected "key=value"`, line)
}

// addProperties adds one section. The library splits keys from values and decodes escape sequences,
// but reports neither lines nor duplicates, so each key is prefixed with its line number.
func addProperties(b *builder, lines []logicalLine) error {
	var numbered bytes.Buffer
	for _, line := range lines {
		fmt.Fprintf(&numbered, "%d.%s\n", line.number, normalizeLine(line.text))
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	loaded, err := loader.LoadBytes(numbered.Bytes())
	if err != nil {
		return fmt.Errorf("not valid properties: %w", err)
	}
	loaded.DisableExpansion = true
	b.entries = make(Entries, 0, loaded.Len())
	for _, key := range loaded.Keys() {
		number, path, _ := strings.Cut(key, ".")
		line, _ := strconv.Atoi(number)
		value, _ := loaded.Get(key)
		value, kind := trimQuotesAndComment(value)
		if err := b.addEntry(joinKey("", restorePlaceholders(path)), restorePlaceholders(value), line, kind); err != nil {
			return err
		}
	}
	return b.endSection()
}

// normalizeLine rewrites the separators and escape sequences that the library would misread.
func normalizeLine(line string) string {
	if strings.Contains(line, "＝") || strings.Contains(line, "：") { // typed by Chinese input methods
		line = fullWidthSeparator.ReplaceAllString(line, "$1=")
	}
	if !strings.Contains(line, `\`) {
		return line
	}
	return escapeSequence.ReplaceAllStringFunc(line, func(sequence string) string {
		switch {
		case sequence == `\#` || sequence == `\u0023`: // never starts a comment
			return string(getPlaceholder('#'))
		case sequence == `\u`: // C:\users in an unrelated key must not fail the document
			return `\\u`
		case len(sequence) == len(`\uD83D\uDE00`): // a surrogate pair, as Java writes it
			high, _ := strconv.ParseUint(sequence[2:6], 16, 16)
			low, _ := strconv.ParseUint(sequence[8:], 16, 16)
			return string(utf16.DecodeRune(rune(high), rune(low)))
		}
		return sequence
	})
}

// trimQuotesAndComment removes the quotes around value and the comment and spaces after it, as YAML does.
func trimQuotesAndComment(value string) (string, Kind) {
	if inner, rest, ok := cutQuoted(value); ok && (rest == "" || rest[0] == '#') {
		return inner, KindText
	}
	kind := KindText
	for i := 1; i < len(value); i++ {
		if value[i] == '#' && (value[i-1] == ' ' || value[i-1] == '\t') {
			if comment := value[i+1:]; comment != "" && measureIndent(comment) == 0 {
				kind = KindTruncated
			}
			value = value[:i]
			break
		}
	}
	return strings.TrimRight(value, " \t\u00a0\u3000"), kind
}
