package merge

import (
	"cmp"
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxPools bounds the work of the script that deletes unused pools from Redis.
const maxPools = 100

// A pool is one entry of fleetcron.pools. Its limit is valid unless err is set.
type pool struct {
	limit int
	err   error
}

// readPools reads the limit of each pool from the highest block that has the pool.
func (m *MergedConfig) readPools() {
	m.pools = map[string]pool{}
	var names []string
	for _, b := range slices.Backward(m.findGlobalBlocks(poolsKey)) {
		for _, entry := range b.entries {
			segment := document.GetSegment(entry.Path, 2)
			name := document.NormalizeName(segment)
			if _, isRead := m.pools[name]; isRead || segment == "" && entry.Value == "" {
				continue
			}
			var p pool
			switch at := b.locateEntry(&entry); {
			case segment == "" || startsWithIndex(segment):
				m.addProblem(&b, at.errorf("expected a block of named pools, such as db: {limit: 3}"))
				continue
			case len(names) >= maxPools:
				p.err = at.errorf("there are more than %d pools", maxPools)
			default:
				p.limit, p.err = m.readPoolLimit(new(b.narrowTo(poolsKey + document.NormalizePath(segment))))
			}
			m.pools[name], names = p, append(names, segment)
			m.addProblem(&b, p.err)
		}
	}
	m.poolNames = formatNames(names)
}

// readPoolLimit reads the block of one pool.
func (m *MergedConfig) readPoolLimit(b *block) (limit int, err error) {
	for i, entry := range b.entries {
		at := b.locateEntry(&entry)
		if document.NormalizeName(document.SkipSegments(entry.Path, 3)) != "limit" {
			return 0, at.errorf("a pool is a block with only a limit, such as {limit: 3}")
		} else if err := b.checkEntry(i); err != nil {
			return 0, err
		}
		text, used, expandErr := m.expandTemplate(b.makeTemplate(entry.Value))
		limit, err = schema.ParsePoolLimit(text)
		if err = cmp.Or(expandErr, err); err != nil {
			return 0, at.errorf("%s: %w", quoteValue(entry.Value), err)
		}
		markPublic(used)
	}
	return limit, nil
}

// findPoolLimit returns the limit of the pool that an assignment names.
func (m *MergedConfig) findPoolLimit(name string, a *assignment) (int, error) {
	if p, found := m.pools[document.NormalizeName(name)]; found {
		return p.limit, p.err
	}
	return 0, a.errorf("%s: unknown pool; fleetcron.pools has %s", quoteValue(a.text), m.poolNames)
}

// RefreshPoolLimit returns a task's last good settings, if any, with the current limit of their pool if that
// is valid. All the tasks of a pool then have the same limit, whether or not their newest settings are valid.
func (m *MergedConfig) RefreshPoolLimit(lastGood *schema.Compiled) *schema.Compiled {
	if lastGood == nil || lastGood.PoolLimit == 0 {
		return lastGood
	}
	limit := m.pools[document.NormalizeName(lastGood.Settings.Pool)].limit
	if limit == 0 || limit == lastGood.PoolLimit {
		return lastGood
	}
	raw := lastGood.RawSettings
	raw.PoolLimit = limit
	refreshed, _ := m.taskSet.Compiler.Compile(raw) // the other values have been validated
	return refreshed
}
