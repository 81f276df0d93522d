package resolve

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/cespare/xxhash/v2"
)

const (
	linesPerChunk     = 128      // on average
	maxChunkSize      = 64 << 10 // bytes before compression
	minCompressedSize = 2 << 10  // smaller chunks stay readable in redis-cli
	maxInflatedSize   = 1 << 30
	minSharedSize     = 128 // bytes in a value that records refer to instead of repeating it

	plainChunk, deflatedChunk = 'p', 'z' // the first byte of a chunk
	referencePrefix           = "#"
)

// A record is an item of a section. mapValues returns a copy in which convert has replaced each
// string that may be long.
type record[T any] interface {
	mapValues(convert func(string) string) T
}

// A section is a list of records, and a table that holds each of their long values once.
type section[T record[T]] struct {
	stream
	Values stream `json:"values,omitzero"` // pairs of a reference and its value
	digest string
}

// A stream is lines of JSON. The content of a line decides whether a chunk ends after it, so editing
// or inserting a line changes only the chunk that holds it.
type stream struct {
	FirstChunk int `json:"first,omitempty"`
	ChunkCount int `json:"count,omitempty"`
	chunks     [][]byte

	// Format 1 has no chunks, and stores Size bytes after the header.
	Size       int  `json:"size,omitempty"`
	IsDeflated bool `json:"deflated,omitempty"`
	inline     []byte
}

func encodeSection[T record[T]](records iter.Seq[T]) section[T] {
	var recordWriter, valueWriter chunkWriter
	references := map[string]string{}
	makeReference := func(value string) string {
		if len(value) < minSharedSize && !strings.HasPrefix(value, referencePrefix) {
			return value
		}
		if references[value] == "" {
			references[value] = referencePrefix + computeDigest(value)
			valueWriter.writeLine([2]string{references[value], value})
		}
		return references[value]
	}
	hash := sha256.New()
	for item := range records {
		hash.Write(recordWriter.writeLine(item.mapValues(makeReference)))
	}
	recordWriter.flushChunks()
	valueWriter.flushChunks()
	return section[T]{stream{chunks: recordWriter.chunks}, stream{chunks: valueWriter.chunks}, fmt.Sprintf("%.12x", hash.Sum(nil))}
}

func (s *section[T]) decodeRecords() ([]T, error) {
	pairs, valuesErr := decodeStream[[2]string](&s.Values)
	records, err := decodeStream[T](&s.stream)
	if err := errors.Join(valuesErr, err); err != nil {
		return nil, newCorruptError(err)
	}
	values := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		values[pair[0]] = pair[1]
	}
	for i := range records {
		records[i] = records[i].mapValues(func(text string) string {
			if value, isReference := values[text]; isReference {
				return value
			}
			return text
		})
	}
	return records, nil
}

type chunkWriter struct {
	chunks     [][]byte
	pending    []byte
	compressor *flate.Writer // reused, because it allocates about 1 MiB
}

// writeLine appends value as a line of JSON, and returns that JSON.
func (w *chunkWriter) writeLine(value any) []byte {
	line, _ := json.Marshal(value) // strings and numbers always encode
	w.pending = append(append(w.pending, line...), '\n')
	if xxhash.Sum64(line)%linesPerChunk == 0 || len(line) >= minCompressedSize {
		w.flushChunks()
	}
	return line
}

func (w *chunkWriter) flushChunks() {
	for buffer := bytes.NewBuffer(w.pending); buffer.Len() > 0; {
		data := buffer.Next(maxChunkSize)
		if len(data) < minCompressedSize {
			w.chunks = append(w.chunks, append([]byte{plainChunk}, data...))
			continue
		}
		// The level is valid and the output is in memory, so none of these calls can fail.
		output := bytes.NewBuffer([]byte{deflatedChunk})
		if w.compressor == nil {
			w.compressor, _ = flate.NewWriter(nil, flate.BestSpeed)
		}
		w.compressor.Reset(output)
		_, _ = w.compressor.Write(data)
		_ = w.compressor.Close()
		w.chunks = append(w.chunks, bytes.Clone(output.Bytes()))
	}
	w.pending = w.pending[:0]
}

func decodeStream[T any](s *stream) (values []T, err error) {
	var text bytes.Buffer
	appendData := func(data []byte, isDeflated bool) error {
		var reader io.Reader = bytes.NewReader(data)
		if isDeflated {
			reader = flate.NewReader(reader)
		}
		_, err := text.ReadFrom(io.LimitReader(reader, int64(maxInflatedSize-text.Len())))
		return err
	}
	err = appendData(s.inline, s.IsDeflated)
	for _, chunk := range s.chunks {
		data, isDeflated := bytes.CutPrefix(chunk, []byte{deflatedChunk})
		if !isDeflated {
			data = bytes.TrimPrefix(chunk, []byte{plainChunk})
		}
		err = errors.Join(err, appendData(data, isDeflated))
	}
	for line := range bytes.Lines(text.Bytes()) {
		if values = append(values, *new(T)); err == nil {
			err = json.Unmarshal(line, &values[len(values)-1])
		}
	}
	return values, err
}
