package fleettest

import (
	"time"

	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/test/internal/service"
)

// Tick is one scheduled second of one task.
type Tick struct {
	Task string
	Unix int64
}

// TickCounts are the results of the ticks of some every-second tasks.
type TickCounts struct {
	Due    int
	Latest JournalEntry // The start with the highest lateness.
	// NotRun has the ticks for which no run started, with their outcome in the history, or "" if they have none.
	NotRun map[Tick]scheduler.Outcome
}

// CountNotRunByOutcome counts the ticks that did not run by their outcome in the history.
func (t TickCounts) CountNotRunByOutcome() map[scheduler.Outcome]int {
	counts := map[scheduler.Outcome]int{}
	for _, outcome := range t.NotRun {
		counts[outcome]++
	}
	return counts
}

// CountTicks counts the ticks from first to last of the tasks of a kind, which must fire every second.
// It waits until each task has started a later tick, and so fails if any is stuck. It reads the history
// through reader.
func (f *Fleet) CountTicks(kind string, first, last time.Time, reader *Replica) TickCounts {
	f.t.Helper()
	time.Sleep(time.Until(last.Add(time.Second + 300*time.Millisecond))) // Reading earlier would compete with the tick's runs for CPU.
	var starts Journal
	f.WaitUntil("every "+kind+" task has started a tick after "+last.Format(time.TimeOnly), func() bool {
		starts = f.ReadJournal(service.RunStarted, kind)
		past := map[string]bool{}
		for _, e := range starts {
			if e.Scheduled.After(last) {
				past[e.Task] = true
			}
		}
		return len(past) == f.Spec.Tasks[kind]
	})

	tickCounts, ran := TickCounts{NotRun: map[Tick]scheduler.Outcome{}}, map[Tick]bool{}
	for _, e := range starts {
		if !e.Scheduled.Before(first) && !e.Scheduled.After(last) {
			if ran[Tick{e.Task, e.Scheduled.Unix()}] = true; e.Lateness() > tickCounts.Latest.Lateness() {
				tickCounts.Latest = e
			}
		}
	}
	for i := range f.Spec.Tasks[kind] {
		var history []scheduler.Result
		for tick := (Tick{service.FormatTaskName(kind, i), first.Unix()}); tick.Unix <= last.Unix(); tick.Unix++ {
			if tickCounts.Due++; ran[tick] {
				continue
			}
			if history == nil {
				history = reader.GetHistory(tick.Task)
			}
			tickCounts.NotRun[tick] = FindOutcome(history, time.Unix(tick.Unix, 0))
		}
	}
	return tickCounts
}

// FindOutcome returns the outcome of the newest entry about tick in history, or "".
func FindOutcome(history []scheduler.Result, tick time.Time) scheduler.Outcome {
	for _, entry := range history {
		if tick.Equal(entry.Scheduled) || tick.After(entry.Scheduled) && !tick.After(entry.Through) {
			return entry.Outcome
		}
	}
	return ""
}
