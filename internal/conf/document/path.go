package document

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A path is segments joined by dots. A segment in brackets needs no dot before it and may hold
// dots: it is a list index, or a key such as [example.com].

// SegmentTerminator ends each segment of a normalized key. It sorts first, so a key's descendants follow it directly.
const SegmentTerminator = "\x00"

// CutSegment splits path after its first segment, which keeps its brackets.
func CutSegment(path string) (segment, rest string) {
	end := 0
	if strings.HasPrefix(path, "[") {
		end = strings.IndexByte(path, ']') + 1
		if end == 0 {
			return path, ""
		}
	} else {
		for end < len(path) && path[end] != '.' && path[end] != '[' {
			end++
		}
	}
	return path[:end], strings.TrimPrefix(path[end:], ".")
}

// SkipSegments returns a path without its first n segments.
func SkipSegments(path string, n int) string {
	for range n {
		_, path = CutSegment(path)
	}
	return path
}

// GetSegment returns the segment of path at a zero-based index, or "" if path has too few.
func GetSegment(path string, index int) string {
	segment, _ := CutSegment(SkipSegments(path, index))
	return segment
}

// JoinPath returns the path of key inside parent.
func JoinPath(parent, key string) string {
	if parent == "" || key == "" || key[0] == '[' {
		return parent + key
	}
	return parent + "." + key
}

// joinKey is JoinPath for a map key, which may be empty.
func joinKey(parent, key string) string {
	return JoinPath(parent, cmp.Or(strings.TrimSpace(key), "[]"))
}

// TrimBrackets returns a segment without its brackets.
func TrimBrackets(segment string) string {
	if len(segment) >= 2 && segment[0] == '[' && segment[len(segment)-1] == ']' {
		return segment[1 : len(segment)-1]
	}
	return segment
}

// FormatIndex returns the segment of the list item at index i.
func FormatIndex(i int) string { return "[" + strconv.Itoa(i) + "]" }

// ParseIndex returns the list index in segment, and whether segment is one.
func ParseIndex(segment string) (int, bool) {
	if !strings.HasPrefix(segment, "[") {
		return 0, false
	}
	i, err := strconv.ParseUint(TrimBrackets(segment), 10, 31)
	return int(i), err == nil
}

// NormalizePath returns the key of path, which is the same in kebab, camel, snake and upper case.
func NormalizePath(path string) string {
	key := make([]byte, 0, 64)
	for path != "" {
		var segment string
		segment, path = CutSegment(path)
		for _, r := range TrimBrackets(segment) {
			switch {
			case r == '-', r == '_', r == 0:
			case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
				key = append(key, byte(r))
			case r < utf8.RuneSelf || !unicode.Is(unicode.Cf, r): // pasted text can contain invisible format characters
				key = append(key, string(unicode.ToLower(r))...)
			}
		}
		key = append(key, SegmentTerminator...)
	}
	return string(key)
}

// CountSegments returns the number of segments in a normalized key.
func CountSegments(key string) int { return strings.Count(key, SegmentTerminator) }

// NormalizeName is NormalizePath without segment boundaries, which an environment variable cannot express.
func NormalizeName(path string) string {
	return strings.ReplaceAll(NormalizePath(path), SegmentTerminator, "")
}
