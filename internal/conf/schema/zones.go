package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/fleetcron/fleetcron/cronexpr"
)

// parseTimezone reuses one *time.Location per zone, so that settings can be compared with ==.
func (d *draft) parseTimezone(text string) error {
	loc, err := loadZone(text, &d.compiler.zones)
	if err != nil {
		return err
	}
	if d.compiler.locations[loc.String()] == nil {
		d.compiler.locations[loc.String()] = loc
	}
	d.Location = d.compiler.locations[loc.String()]
	return nil
}

// ParseZone accepts the values of the timezone setting, and also the local zone. The setting
// rejects "Local", which can be a different zone on each replica.
func ParseZone(text string) (*time.Location, error) {
	if text == "Local" || text == time.Local.String() {
		return time.Local, nil
	}
	return loadZone(text, nil)
}

var utcOffset = regexp.MustCompile(`^(?i:GMT|UTC)?([+-])(\d\d?)(?::?([0-5]\d))?$`)

// loadZone accepts an IANA name, or a UTC offset in Java's notation.
func loadZone(text string, zones *cronexpr.Zones) (*time.Location, error) {
	if match := utcOffset.FindStringSubmatch(text); match != nil {
		sign := match[1]
		hours, _ := strconv.Atoi(match[2])
		minutes, _ := strconv.Atoi("0" + match[3])
		offset := hours*3600 + minutes*60
		if sign == "-" {
			offset = -offset
		}
		if hours <= 14 {
			return time.FixedZone(fmt.Sprintf("UTC%s%02d:%02d", sign, hours, minutes), offset), nil
		}
	} else if loc, err := zones.Load(text); err == nil {
		return loc, nil
	}
	return nil, errors.New("expected an IANA name such as Asia/Shanghai or UTC, or an offset such as GMT+8")
}
