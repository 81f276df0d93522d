package resolve

import (
	"time"

	"github.com/fleetcron/fleetcron/internal/conf/datetime"
)

// A replica's local time zone has no portable name, so a snapshot identifies it by its UTC offsets. A
// process in another zone, such as a console, must not read "Local" as its own.

const (
	localZoneName   = "Local"
	unknownZoneName = "unknown"
)

// resolveLocalZone returns the local zone of the replica that saved s, for a process whose own zone is local.
// The rules of another zone's daylight saving are unknown.
func (s *snapshot) resolveLocalZone(local *time.Location) *time.Location {
	_, epochOffset := time.Unix(0, 0).In(local).Zone()
	switch offsets := s.LocalOffsets; {
	case offsets == nil && s.Zone.Offset == epochOffset:
		return local
	case offsets == nil: // format 1 has only the offset in 1970
		return time.FixedZone(unknownZoneName, s.Zone.Offset)
	case offsets[0] == offsets[1] && (*offsets != datetime.ListZoneOffsets(local) || local.String() != localZoneName):
		return time.FixedZone(localZoneName, offsets[0]) // the name is part of a schedule's fingerprint
	case *offsets == datetime.ListZoneOffsets(local):
		return local
	default:
		return time.FixedZone(unknownZoneName, offsets[0])
	}
}

// HasUnknownZone reports whether the task uses its replicas' local zone, and this process cannot compute its ticks.
func (t *Task) HasUnknownZone() bool { return t.Location().String() == unknownZoneName }

// ZoneName returns the name of [Task.Location]. The local zone of another machine is named by its offset.
func (t *Task) ZoneName() string {
	if loc := t.Location(); loc.String() == localZoneName && loc != time.Local {
		return time.Unix(0, 0).In(loc).Format("UTC-07:00")
	}
	return t.Location().String()
}
