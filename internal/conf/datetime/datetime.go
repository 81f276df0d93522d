// Package datetime parses the dates and times that settings and expressions contain.
package datetime

import (
	"errors"
	"strings"
	"time"
)

// A Value is a date, or a date and time, as it is written.
type Value struct {
	Time      time.Time // in UTC unless HasOffset is set
	IsDate    bool      // the text has no time of day
	HasOffset bool      // the text has a UTC offset
}

// Parse parses a date, or a date and time. Its error omits text, which may come from a variable that holds a secret.
func Parse(text string) (Value, error) {
	text = strings.ReplaceAll(strings.ToUpper(text), "/", "-")
	text = strings.ReplaceAll(strings.Replace(text, " ", "T", 1), " ", "")
	for _, timeLayout := range []string{"", "T15:04", "T15:04:05"} {
		for _, offsetLayout := range []string{"", "Z07:00", "Z0700"} {
			if t, err := time.ParseInLocation("2006-1-2"+timeLayout+offsetLayout, text, time.UTC); err == nil {
				return Value{Time: t, IsDate: timeLayout == "", HasOffset: offsetLayout != ""}, nil
			}
		}
	}
	return Value{}, errors.New("expected a date or time such as 2027-03-01, 2027-03-01 09:00 or 2027-03-01T09:00:00+08:00")
}

// FindInstant returns the instant that v names, in loc. A value without a UTC offset is a wall time in loc.
// If loc skips that wall time, the instant is the end of the gap, and if loc repeats it, the first occurrence.
func (v Value) FindInstant(loc *time.Location) time.Time {
	if v.HasOffset {
		return v.Time.In(loc)
	}
	return FindFirstInstant(v.Time, loc)
}

// FindFirstInstant returns the first instant at which the clock in loc reaches or passes wallTime, whose fields are
// read in UTC. It does not use time.Date, whose result is unspecified for a time that loc skips or repeats.
func FindFirstInstant(wallTime time.Time, loc *time.Location) time.Time {
	for t := wallTime.Add(-24 * time.Hour).In(loc); ; {
		_, offset := t.Zone()
		_, offsetEnd := t.ZoneBounds()
		candidate := wallTime.Add(-time.Duration(offset) * time.Second).In(loc)
		switch {
		case candidate.Before(t):
			return t
		case !offsetEnd.After(t) || candidate.Before(offsetEnd):
			return candidate
		}
		t = offsetEnd
	}
}

// ListZoneOffsets returns the UTC offsets of loc in seconds, in January and in July of a fixed year. They identify a zone
// whose name does not, such as "Local". Fingerprints and config snapshots store them, so the dates must never change.
func ListZoneOffsets(loc *time.Location) (offsets [2]int) {
	for i, month := range []time.Month{time.January, time.July} {
		_, offsets[i] = time.Date(2024, month, 1, 0, 0, 0, 0, loc).Zone()
	}
	return offsets
}
