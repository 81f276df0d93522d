package plan

import (
	"slices"

	"github.com/fleetcron/fleetcron/internal/record"
)

// draft is a mutable copy of a record, and the step that its changes produce. It owns the slices Jobs and
// OpenTicks. Every other slice is shared with the original, and must be copied before it is changed.
type draft struct {
	record.Record
	original            *record.Record
	now                 record.Time
	format              int
	minHistoryCapacity  int
	historyByteLimit    int  // zero for none
	ownsHistorySegments bool // see copyHistorySegments
	fleetPause          *record.Pause
	fleetGeneration     int64
	step                Step
	buffers             *Buffers

	// succeededShards is subtracted from the open ticks once per step, which keeps the cost linear in shards.
	succeededShards map[record.TickRef][]int
}

// Buffers is working memory that one decision leaves to the next, because garbage collection is the largest
// cost of a burst of ticks. It never affects a result. The zero value is ready to use, by one goroutine.
type Buffers struct {
	jobs     []record.Job
	spareJob *record.Job // for filterJobs
	encoder  record.Encoder
}

func newDraft(req Request, original *record.Record) draft {
	return new(Buffers).newDraft(req, original)
}

func (b *Buffers) newDraft(req Request, original *record.Record) draft {
	d := draft{
		Record: *original, original: original, buffers: b,
		now: req.Now, format: req.Format, minHistoryCapacity: req.MinHistoryCapacity, fleetPause: req.FleetPause, fleetGeneration: req.Generation,
	}
	b.jobs = append(b.jobs[:0], original.Jobs...)
	d.Jobs, d.OpenTicks = b.jobs, slices.Clone(original.OpenTicks)
	if original.Format() == record.Format1 {
		d.inferFormat1Fields()
	}
	return d
}

// nextRevision raises the revision and returns it, so each result exceeds all earlier ones for the task.
func (d *draft) nextRevision() record.Time {
	d.Revision = max(d.Revision+1, d.now)
	return d.Revision
}

func (d *draft) requestWake(at record.Time) {
	if d.step.WakeAt == 0 || at < d.step.WakeAt {
		d.step.WakeAt = at
	}
}

// buildStep returns the step, with an encoded record if the draft differs from the original.
func (d *draft) buildStep() *Step {
	d.closeFinishedTicks()
	d.updateRunData()
	d.pruneHistoryChanges()
	step := d.step
	if d.Revision == d.original.Revision {
		if d.EqualInFormat(d.original, d.format) {
			return &step
		}
		d.nextRevision()
	}
	d.ensureHistoryCapacity(0)
	var storedJobs []record.Job
	if len(d.Jobs) == 1 && len(step.Start) == 1 && step.Start[0].FencingToken == d.Revision && d.Jobs[0].FencingToken == d.Revision {
		storedJobs = step.Start[:0:1] // the claim was the last change, so the record and the step share one copy of it
	}
	d.buffers.jobs, d.Jobs = d.Jobs, append(storedJobs, d.Jobs...)
	step.Record = d.buffers.encoder.EncodeRecord(&d.Record, d.format)
	return &step
}

// addJob appends j in the given state, with a new fencing token.
func (d *draft) addJob(j record.Job, state record.JobState) {
	j.State, j.FencingToken, j.StateSince = state, d.nextRevision(), d.now
	d.Jobs = append(d.Jobs, j)
}

func (d *draft) removeJob(index int) record.Job {
	job := d.Jobs[index]
	d.Jobs = slices.Delete(d.Jobs, index, index+1)
	return job
}

// filterJobs calls keep with a copy of each job. It stores the copy if keep returns true, and removes the job
// otherwise. keep may append jobs, which are not visited, and must not retain the pointer.
func (d *draft) filterJobs(keep func(*record.Job) bool) {
	if len(d.Jobs) == 0 {
		return
	}
	j := d.buffers.spareJob
	if d.buffers.spareJob = nil; j == nil { // keep may call filterJobs, which then needs a copy of its own
		j = new(record.Job)
	}
	for i, remaining := 0, len(d.Jobs); remaining > 0; remaining-- {
		if *j = d.Jobs[i]; keep(j) {
			d.Jobs[i] = *j
			i++
		} else {
			d.removeJob(i)
		}
	}
	d.buffers.spareJob = j
}

// hasJob reports whether any job satisfies matches.
func (d *draft) hasJob(matches func(*record.Job) bool) bool {
	for i := range d.Jobs {
		if matches(&d.Jobs[i]) {
			return true
		}
	}
	return false
}

// appendBounded returns the last limit-1 items of list followed by item. It does not modify list.
func appendBounded[T any](list []T, limit int, item T) []T {
	return append(slices.Clip(list[max(0, len(list)+1-limit):]), item)
}

// withoutItems is slices.DeleteFunc for a list that must not be modified.
func withoutItems[T any](list []T, matches func(T) bool) []T {
	if !slices.ContainsFunc(list, matches) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), matches)
}
