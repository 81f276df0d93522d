package cronexpr

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// ListSeparator separates the expressions of a list.
const ListSeparator = ";"

// A listSchedule has the ticks of all of its items. Ticks that coincide are one.
type listSchedule struct {
	items []Schedule
	loc   *time.Location
}

// parseList parses each of texts. The list has the zone of its items if they all have the same, and otherwise that of opts.
func parseList(texts []string, opts Options) (Schedule, error) {
	list := &listSchedule{}
	for i, text := range texts {
		item, err := parseExpression(strings.Fields(text), opts)
		switch {
		case FixedDelay(item) != 0:
			err = errors.New("@delay cannot be in a list, because it counts from the end of the previous run")
		case !OneTimeTick(item).IsZero():
			err = errors.New(`@at cannot be in a list; for several dates, write each with a year, as in "0 0 9 1 3 ? 2027"`)
		}
		if err != nil {
			return nil, fmt.Errorf("expression %d of the list: %w", i+1, err)
		}
		list.items = append(list.items, item)
	}
	list.loc = list.items[0].Location()
	if slices.ContainsFunc(list.items, func(item Schedule) bool { return item.Location().String() != list.loc.String() }) {
		list.loc = opts.getLocation()
	}
	return list, nil
}

func (s *listSchedule) Location() *time.Location { return s.loc }

func (s *listSchedule) Next(t time.Time) time.Time {
	var earliest time.Time
	for _, item := range s.items {
		if next := item.Next(t); !next.IsZero() && (earliest.IsZero() || next.Before(earliest)) {
			earliest = next.In(s.loc)
		}
	}
	return earliest
}

// Count visits the ticks of 24 hours at a time, and reuses the result for every later period that has the same
// layout. After a long outage, it would otherwise take seconds to count the ticks of a frequent schedule.
func (s *listSchedule) Count(after, until time.Time) (total int, last time.Time) {
	const day = secondsPerDay * time.Second
	after, until = clampTime(after), clampTime(until)
	for _, item := range s.items {
		if _, itemLast := item.Count(after, until); itemLast.After(last) {
			last = itemLast.In(s.loc)
		}
	}
	countsByLayout := map[string]int{}
	for ; until.Sub(after) > day; after = after.Add(day) {
		layout := s.encodeLayout(after, after.Add(day))
		count, isKnown := countsByLayout[layout]
		if !isKnown {
			count = s.countEachTick(after, after.Add(day))
			countsByLayout[layout] = count
		}
		total += count
	}
	return total + s.countEachTick(after, until), last
}

func (s *listSchedule) countEachTick(after, until time.Time) (count int) {
	for t := s.Next(after); !t.IsZero() && !t.After(until); t = s.Next(t) {
		count++
	}
	return count
}

// encodeLayout returns text that is equal for two periods (after, until] only if their ticks are at the same offsets.
// Under a constant UTC offset, the number of an item's ticks and the last of them determine the others.
func (s *listSchedule) encodeLayout(after, until time.Time) string {
	var layout []byte
	for _, item := range s.items {
		_, offset := until.In(item.Location()).Zone()
		if _, earlierOffset := after.Add(-maxOffsetChange * time.Second).In(item.Location()).Zone(); earlierOffset != offset {
			return after.String()
		}
		count, last := item.Count(after, until)
		for _, number := range [...]int64{int64(offset), int64(count), int64(max(last.Sub(after), 0))} {
			layout = binary.AppendVarint(layout, number)
		}
	}
	return string(layout)
}
