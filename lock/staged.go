package lock

import (
	"context"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
)

// The layout of the tag in front of a staged value. lua/staged.lua describes it.
const (
	stagedPrefix = "\x00"
	batchIDBytes = 12
	// tagNumberLimit exceeds maxCallBytes. Adding it gives every number the same number of digits.
	tagNumberLimit  = 10_000_000
	tagNumberDigits = 7
)

// stagingFieldPrefix starts the names of the fields of the records hash that describe the staged batches.
const stagingFieldPrefix = "\n"

// A StagedBatch is a batch of changes that can be sent to Redis before it is due. The expensive part of the
// swap then happens ahead of time, and the changes take effect through a call of constant cost. Until that call
// they are invisible, and any other swap of one of their records discards them.
type StagedBatch struct {
	id      string
	changes []Change
}

// NewStagedBatch returns nil unless the changes fit in one call and do nothing but replace existing records.
func NewStagedBatch(changes []Change) *StagedBatch {
	if countFittingChanges(changes) < len(changes) || slices.ContainsFunc(changes, func(c Change) bool { return !c.canBeStaged() }) {
		return nil
	}
	return &StagedBatch{id: rand.Text()[:batchIDBytes], changes: changes}
}

// canBeStaged reports whether c does nothing but replace an existing record of a task.
func (c *Change) canBeStaged() bool {
	return c.Task != FleetRecordName && c.Expected != "" && c.Replacement != "" && !c.Publish && c.countArgs() == baseArgCount
}

// StageBatch sends the batch ahead of [Session.CommitBatch]. It is only an optimisation, so it reports no result.
func (s *Session) StageBatch(ctx context.Context, view *View, batch *StagedBatch) {
	const runsWithoutMemory = false
	var expectedBytes, replacementBytes int
	for i := range batch.changes {
		expectedBytes, replacementBytes = expectedBytes+len(batch.changes[i].Expected), replacementBytes+len(batch.changes[i].Replacement)
	}
	undoLog, lengths := make([]byte, 0, expectedBytes), append(make([]byte, 0, 4*len(batch.changes)+1), '[')
	var allValues strings.Builder // one allocation for all
	allValues.Grow(replacementBytes + len(batch.changes)*(len(stagedPrefix)+batchIDBytes+2*tagNumberDigits))
	values := make([]string, len(batch.changes))
	for i := range batch.changes {
		c, start := &batch.changes[i], allValues.Len()
		allValues.WriteString(stagedPrefix)
		allValues.WriteString(batch.id)
		for _, number := range [...]int{len(undoLog), len(c.Expected)} {
			var digits [tagNumberDigits + 1]byte
			allValues.Write(strconv.AppendInt(digits[:0], int64(tagNumberLimit+number), 10)[1:])
		}
		allValues.WriteString(c.Replacement)
		values[i], undoLog = allValues.String()[start:], append(undoLog, c.Expected...)
		lengths = append(strconv.AppendInt(lengths, int64(len(c.Expected)), 10), ',')
	}
	lengths[len(lengths)-1] = ']'

	args := append(s.buildHeaderArgs(view, 5+2*len(values)), view.Epoch, runsWithoutMemory, batch.id, undoLog, lengths)
	for i := range batch.changes {
		args = append(args, &batch.changes[i].Task, &values[i])
	}
	_, _ = s.runViewScript(ctx, s.requestTimeout(), view, stageScript, args)
}

// CommitBatch has the effect and the results of [Session.SwapRecords] with the batch's changes, which it
// falls back on if the batch is not staged.
func (s *Session) CommitBatch(ctx context.Context, view *View, batch *StagedBatch) (map[string]string, error) {
	const runsWithoutMemory = true // the staging has passed the check, and the commit frees its undo log
	args := append(s.buildHeaderArgs(view, 3), view.Epoch, runsWithoutMemory, batch.id)
	reply, err := s.runViewScript(ctx, s.requestTimeout(), view, commitScript, args)
	if err != nil || reply[0] == "1" {
		return nil, err
	}
	return s.SwapRecords(ctx, view, batch.changes)
}

// resolveStagedValues replaces each of values that has a tag by the record that it resolves to.
func (s *Session) resolveStagedValues(ctx context.Context, tasks, values []string) error {
	var indexes []int
	for i, value := range values {
		if strings.HasPrefix(value, stagedPrefix) {
			indexes = append(indexes, i)
		}
	}
	for chunk := range slices.Chunk(indexes, BatchSize) {
		args := s.buildHeaderArgs(nil, len(chunk))
		for _, i := range chunk {
			args = append(args, &tasks[i])
		}
		records, err := s.runScriptForStrings(ctx, 2*s.requestTimeout(), readUnguardedScript, args)
		if err != nil {
			return err
		}
		for k, i := range chunk {
			values[i] = records[k]
		}
	}
	return nil
}
