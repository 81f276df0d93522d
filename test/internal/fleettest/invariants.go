package fleettest

import (
	"time"

	"github.com/fleetcron/fleetcron/test/internal/service"
)

// ListRepeatedStarts returns the starts of an attempt at a tick that had started before.
func (f *Fleet) ListRepeatedStarts() Journal {
	type attempt struct {
		id     string
		number int
	}
	seen := map[attempt]bool{}
	return f.listStarts().Filter(func(e JournalEntry) bool {
		a := attempt{e.formatShardName() + e.Scheduled.UTC().String(), e.Attempt}
		defer func() { seen[a] = true }()
		return seen[a]
	})
}

func (f *Fleet) listStarts() Journal {
	return f.filterJournals(func(e JournalEntry) bool { return e.Type == service.RunStarted })
}

// checkInvariants checks what must hold under any fault.
func (f *Fleet) checkInvariants() {
	fences := map[string]int64{}
	for violation, entries := range map[string]Journal{
		"repeat an earlier one": f.ListRepeatedStarts(),
		"precede their tick":    f.listStarts().Filter(func(e JournalEntry) bool { return e.Lateness() < -time.Millisecond }),
		"have a fence no higher than the one before": f.listStarts().Filter(func(e JournalEntry) bool {
			defer func() { fences[e.formatShardName()] = e.Fence }()
			return e.Fence <= fences[e.formatShardName()]
		}),
	} {
		if len(entries) > 0 {
			f.t.Errorf("%d starts %s; the first is %s on %s at %s", len(entries), violation, entries[0].ID, entries[0].Replica.ID, entries[0].At.Format(time.StampMilli))
		}
	}
}
