package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
)

// findRowSource returns the row source that src is or wraps, or nil.
func findRowSource(src config.Source) *config.RowSource {
	if wrapper, ok := src.(interface{ Unwrap() config.Source }); ok {
		return findRowSource(wrapper.Unwrap())
	}
	rows, _ := src.(*config.RowSource)
	return rows
}

// addRowSource makes s the source of the rows under the key of src.
func (r *Resolver) addRowSource(s *source, src *config.RowSource) error {
	if err := merge.ValidateRowPolicy(src.Policy()); err != nil {
		return fmt.Errorf("%s: %w", s.Source, err)
	}
	if r.findRowTable(src.Key()) != nil {
		return fmt.Errorf("two row sources have the key %q", src.Key())
	}
	if r.addRowTable(s, src.Key(), src.Policy()); len(s.rows.bindings) == 0 {
		return fmt.Errorf("%s: no task is registered under the key %q", s.Source, s.rows.key+".*")
	}
	return nil
}

func (r *Resolver) addRowTable(s *source, key string, policy config.RowPolicy) {
	key, _ = merge.CutWildcard(key)
	s.rows, r.rowSources = &rowTable{key: key, policy: policy, rows: map[string]*rowState{}}, append(r.rowSources, s)
	for i := range r.taskSet.Bindings {
		if binding := &r.taskSet.Bindings[i]; binding.IsWildcard() && s.rows.hasKey(binding.Key) {
			s.rows.bindings = append(s.rows.bindings, binding)
		}
	}
}

// hasKey accepts any spelling of the table's key, with or without ".*".
func (t *rowTable) hasKey(key string) bool {
	return merge.NormalizeKey(key) == merge.NormalizeKey(t.key)
}

func (r *Resolver) findRowTable(key string) *rowTable {
	if i := slices.IndexFunc(r.rowSources, func(s *source) bool { return s.rows.hasKey(key) }); i >= 0 {
		return r.rowSources[i].rows
	}
	return nil
}

// findRowBinding returns the table that supplies the children of a registered task, or nil, and the task's index in it.
func (r *Resolver) findRowBinding(registeredName string) (*rowTable, int) {
	for _, s := range r.rowSources {
		if i := slices.IndexFunc(s.rows.bindings, func(b *Binding) bool { return b.Name == registeredName }); i >= 0 {
			return s.rows, i
		}
	}
	return nil, 0
}

func (r *Resolver) hasRows(registeredName string) bool {
	table, _ := r.findRowBinding(registeredName)
	return table != nil
}

// setConfirmedAt dates the rows of a row source. It has one empty document, so that the rules for the
// times of documents apply to it too.
func (s *source) setConfirmedAt(logicalTime int64) {
	if len(s.Documents) == 0 {
		s.Documents = []*merge.Document{{}}
	}
	s.Documents[0].ConfirmedAt = logicalTime
}

// updateRows is [Resolver.UpdateSource] for a row source. Apart from comparing the rows, its work is
// proportional to those that differ. isEdited says that there were some, even if no task changed.
func (r *Resolver) updateRows(index int, rows []config.Row, err error, now time.Time) (changes []Change, isEdited bool) {
	s := r.sources[index+1]
	if limit := s.rows.policy.MaxRows; err == nil && len(rows) > limit {
		err = fmt.Errorf("%s: the read returned %d rows, and the limit is %d; see config.WithMaxRows", s.Source, len(rows), limit)
	}
	if err != nil {
		s.recordFailure(err, now)
		return nil, false
	}
	ids, updates := s.rows.diffRows(rows)
	previousTime := s.getConfirmedAt()
	r.clock = max(r.clock+1, now.UnixMicro())
	if len(ids) > 0 || s.failure != nil {
		s.localSince = r.clock
	}
	if len(s.Documents) == 0 {
		r.encoded = nil
	}
	s.setConfirmedAt(r.clock)
	s.local, s.failure = s.Documents[0], nil
	for _, id := range ids {
		s.rows.setRow(id, updates[id], previousTime)
	}
	r.resolveRows(s.rows, ids, previousTime)
	return r.collectRowChanges(), len(ids) > 0
}

// PreviewRow returns the first error that row would give a task under key, or else up to count ticks of
// the first such task after the given time. It changes nothing. Call it after ResolveInitial.
func (r *Resolver) PreviewRow(key string, row config.Row, after time.Time, count int) (ticks []time.Time, err error) {
	table := r.findRowTable(key)
	if table == nil {
		return nil, fmt.Errorf("no row source has the key %q", key)
	}
	if err := cmp.Or(merge.ValidateRowID(row.ID), merge.ValidateRowSize(&row)); err != nil {
		return nil, err
	}
	defer r.taskSet.Compiler.ClearCache()
	var settings *config.Settings
	for _, compiler := range table.compilers {
		compiled, err := compiler.CompileRow(&row)
		if err != nil {
			return nil, err
		}
		settings = cmp.Or(settings, compiled.Settings)
	}
	for settings.Schedule != nil && len(ticks) < count {
		if after = settings.Schedule.Next(after); after.IsZero() {
			break
		}
		ticks = append(ticks, after)
	}
	return ticks, nil
}
