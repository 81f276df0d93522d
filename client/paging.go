package client

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/fleetcron/fleetcron/internal/record"
)

// The page sizes of the history and of the audit log.
const (
	defaultEntryLimit = 100
	maxEntryLimit     = 1000
)

// resolveLimit validates the page size of a query, and replaces zero with defaultLimit.
func resolveLimit(limit, defaultLimit, maxLimit int) (int, error) {
	if limit < 0 || limit > maxLimit {
		return 0, fmt.Errorf("%w: limit is %d, expected a value between 1 and %d", ErrBadRequest, limit, maxLimit)
	}
	return cmp.Or(limit, defaultLimit), nil
}

// parsePageParameters returns the cursor, which is zero for the first page, and the size of a page of entries.
func parsePageParameters(after string, requestedLimit int) (cursor int64, limit int, err error) {
	if after != "" {
		if cursor, err = strconv.ParseInt(after, 10, 64); err != nil || cursor <= 0 {
			return 0, 0, fmt.Errorf("%w: after is %.100q, expected the value of next in the previous page", ErrBadRequest, after)
		}
	}
	limit, err = resolveLimit(requestedLimit, defaultEntryLimit, maxEntryLimit)
	return cursor, limit, err
}

func formatCursor(revision record.Time) string { return strconv.FormatInt(int64(revision), 10) }
