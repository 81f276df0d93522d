package merge

import (
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxCalendarDates is the maximum number of dates in all calendars together.
const maxCalendarDates = 1_000_000

// A calendar is one entry of fleetcron.calendars. Its days are valid unless err is set.
type calendar struct {
	builder schema.DaySetBuilder
	days    schema.DaySet
	err     error
}

// readCalendars reads each of a calendar's three lists from the highest block that has it.
func (m *MergedConfig) readCalendars() {
	m.calendars = map[string]*calendar{}
	var names []string
	isRead, dateCount := map[string]bool{}, 0
	for _, b := range slices.Backward(m.findGlobalBlocks(calendarsKey)) {
		for _, entry := range b.entries {
			name, listName := document.GetSegment(entry.Path, 2), document.GetSegment(entry.Path, 3)
			key := calendarsKey + document.NormalizePath(name)
			listKey := key + document.NormalizePath(listName)
			if name == "" || entry.Kind == document.KindMissingSpace || isRead[listKey] {
				continue
			}
			if isRead[listKey] = true; m.calendars[key] == nil {
				m.calendars[key], names = &calendar{}, append(names, name)
			}
			c, list := m.calendars[key], b.narrowTo(listKey)
			addItem := map[string]func(string) error{
				"weekdays": c.builder.AddWeekdays, "exclude": c.builder.ExcludeDates, "include": c.builder.IncludeDates,
			}[document.NormalizeName(listName)]
			switch {
			case c.err != nil:
				continue
			case dateCount > maxCalendarDates:
				c.err = b.locateEntry(&entry).errorf("the calendars list more than %d dates", maxCalendarDates)
			case addItem == nil:
				c.err = b.locateEntry(&entry).errorf("a calendar is a block with weekdays, exclude or include")
			default:
				previousCount := c.builder.CountDates()
				c.err = m.readList(&list, listKey, addItem)
				dateCount += c.builder.CountDates() - previousCount
			}
			m.addProblem(&b, c.err)
		}
	}
	for _, c := range m.calendars {
		*c = calendar{days: c.builder.Build(), err: c.err}
	}
	m.calendarNames = formatNames(names)
}

// findCalendar returns the days of the calendar that an assignment names.
func (m *MergedConfig) findCalendar(name string, a *assignment) (schema.DaySet, error) {
	if c := m.calendars[calendarsKey+document.NormalizePath(name)]; c != nil {
		return c.days, c.err
	}
	return "", a.errorf("%s: unknown calendar; fleetcron.calendars has %s", quoteValue(a.text), m.calendarNames)
}
