package resolve

import (
	"errors"
	"maps"
	"slices"

	"github.com/fleetcron/fleetcron/config"
)

// A rowContent is a row without its ID, packed into a string that is the same on every replica. It is a
// list of fields as in appendStrings: an error, which is empty for a well-formed row, and then the
// expression, the sorted settings and the sorted params. An empty rowContent stands for no row.
type rowContent string

func encodeRow(row *config.Row) rowContent {
	encodePairs := func(pairs map[string]string) string {
		var buffer []byte
		for _, name := range slices.Sorted(maps.Keys(pairs)) {
			buffer = appendStrings(buffer, name, pairs[name])
		}
		return string(buffer)
	}
	return rowContent(appendStrings(make([]byte, 0, 256), "", row.Cron, encodePairs(row.Settings), encodePairs(row.Params)))
}

// encodeRowError returns the content of a row whose own content is unusable, such as a duplicate.
func encodeRowError(err error) rowContent { return rowContent(appendStrings(nil, err.Error())) }

// decodeRow returns either the row or its error.
func (c rowContent) decodeRow(id string) (*config.Row, error) {
	decodePairs := func(fields fieldReader) (pairs map[string]string) {
		if fields != "" {
			pairs = map[string]string{}
		}
		for fields != "" {
			name := fields.readField()
			pairs[name] = fields.readField()
		}
		return pairs
	}
	fields := fieldReader(c)
	if message := fields.readField(); message != "" {
		return nil, errors.New(message)
	}
	return &config.Row{
		ID: id, Cron: fields.readField(), Settings: decodePairs(fieldReader(fields.readField())), Params: decodePairs(fieldReader(fields.readField())),
	}, nil
}

// matchesRow reports whether c equals encodeRow(row). Every poll calls it for every row, so it allocates nothing.
func (c rowContent) matchesRow(row *config.Row) bool {
	matchesPairs := func(fields fieldReader, pairs map[string]string) bool {
		count := 0
		for ; fields != ""; count++ {
			if value, ok := pairs[fields.readField()]; !ok || value != fields.readField() {
				return false
			}
		}
		return count == len(pairs)
	}
	fields := fieldReader(c)
	if fields.readField() != "" {
		return false
	}
	return fields.readField() == row.Cron &&
		matchesPairs(fieldReader(fields.readField()), row.Settings) && matchesPairs(fieldReader(fields.readField()), row.Params)
}
