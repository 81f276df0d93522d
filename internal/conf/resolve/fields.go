package resolve

import (
	"encoding/binary"
	"strings"
)

// appendStrings appends each string after its length, so that different lists give different bytes.
func appendStrings(buffer []byte, list ...string) []byte {
	for _, text := range list {
		buffer = append(binary.AppendUvarint(buffer, uint64(len(text))), text...)
	}
	return buffer
}

// A fieldReader is the unread part of a result of appendStrings.
type fieldReader string

// readField returns the next field. If it is truncated, readField returns "" and discards the rest.
func (r *fieldReader) readField() string {
	size, width := binary.Uvarint([]byte((*r)[:min(len(*r), binary.MaxVarintLen32)]))
	if width <= 0 || size > uint64(len(*r)-width) {
		*r = ""
		return ""
	}
	field := (*r)[width:][:size]
	*r = (*r)[width:][size:]
	return string(field)
}

// readCopy is readField for a field that outlives the reader's memory.
func (r *fieldReader) readCopy() string { return strings.Clone(r.readField()) }
