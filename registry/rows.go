package registry

import (
	"fmt"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
)

// CheckRow returns the error that row would have in a [config.NewRowSource] with this key and these options,
// in words that can be shown to the row's author. It knows the defaults in code, but no document; a running
// scheduler's CheckRow knows those too.
func (r *Registry) CheckRow(key string, row config.Row, options ...config.RowOption) error {
	_, err := r.PreviewRow(key, row, time.Time{}, 0, options...)
	return err
}

// PreviewRow is [Registry.CheckRow], and also returns up to count ticks of the row after the given time.
// The location of that time is the zone of a row that sets none, so it should be the scheduler's.
func (r *Registry) PreviewRow(key string, row config.Row, after time.Time, count int, options ...config.RowOption) ([]time.Time, error) {
	resolver, err := resolve.New(resolve.Config{
		Bindings: r.listWildcardBindings(), Sources: []config.Source{config.Optional(config.NewRowSource(key, 0, nil, options...))}, Location: after.Location(),
	})
	if err != nil {
		return nil, fmt.Errorf("registry: %w", err)
	}
	_, _ = resolver.ResolveInitial() // it fails only for a required source
	return resolver.PreviewRow(key, row, after, count)
}

func (r *Registry) listWildcardBindings() (bindings []resolve.Binding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, task := range r.tasks {
		if _, isWildcard := merge.CutWildcard(task.Key); isWildcard {
			bindings = append(bindings, newBinding(task))
		}
	}
	return bindings
}
