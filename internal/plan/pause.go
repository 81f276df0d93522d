package plan

import (
	"slices"

	"github.com/fleetcron/fleetcron/internal/record"
)

const maxPauseSpans = 4

// ApplyPause returns the step that pauses a task or the fleet. It changes nothing if a pause is active.
func ApplyPause(req Request, rec *record.Record, by, reason string) *Step {
	if rec.Pause.Active() {
		return &Step{}
	}
	var pause record.Pause
	if rec.Pause != nil {
		pause = *rec.Pause
	}
	pause.By, pause.Reason = by, reason
	pause.Spans = appendBounded(pause.Spans, maxPauseSpans, record.Span{From: max(req.Now, pause.ChangedAt()+1)})
	d := newDraft(req, rec)
	d.Pause = &pause
	return d.buildStep()
}

// ApplyResume returns the step that ends the active pause, if there is one.
func ApplyResume(req Request, rec *record.Record) *Step {
	if !rec.Pause.Active() {
		return &Step{}
	}
	pause := *rec.Pause
	pause.By, pause.Reason, pause.Spans = "", "", slices.Clone(pause.Spans)
	pause.Spans[len(pause.Spans)-1].Until = max(req.Now, pause.Since()+1)
	d := newDraft(req, rec)
	d.Pause = &pause
	return d.buildStep()
}

// isHeld reports whether a pause prevents j from starting. A held job stays in the record until the resume.
func (d *draft) isHeld(j *record.Job) bool { return j.IsHeldBy(d.Pause, d.fleetPause) }

// isHeldEverywhere reports whether no replica can start j, which then does not delay a trigger that is made
// during the pause. Format-1 replicas claim a claimable job despite a pause.
func (d *draft) isHeldEverywhere(j *record.Job) bool {
	return d.isHeld(j) && (d.format >= record.Format2 || j.State < record.Claimable)
}

// excludePauses returns since, or the time of the latest resume if that is later. Time that a job spends
// held by a pause does not make it late.
func (d *draft) excludePauses(since record.Time) record.Time {
	if resumedAt := max(d.Pause.ChangedAt(), d.fleetPause.ChangedAt()); !d.isInFuture(resumedAt) {
		return max(since, resumedAt)
	}
	return since
}

// findPause returns why tick is skipped and up to when, if a pause is active or tick fell in one.
func (d *draft) findPause(tick record.Time) (until record.Time, reason string) {
	reasons := [...]string{reasonTaskPaused, reasonFleetPaused}
	pauses := [...]*record.Pause{d.Pause, d.fleetPause}
	if i := slices.IndexFunc(pauses[:], (*record.Pause).Active); i >= 0 {
		return maxTime, reasons[i]
	}
	for i, pause := range pauses {
		if pause == nil {
			continue
		}
		for _, span := range pause.Spans {
			// A span that ends in the future was written before the clock was set back, and is ignored.
			if span.Contains(tick) && !d.isInFuture(span.Until) {
				return span.Until, reasons[i]
			}
		}
	}
	return 0, ""
}
