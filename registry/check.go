package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/merge"
	"github.com/fleetcron/fleetcron/internal/conf/resolve"
)

// A Report is the result of [Registry.Check].
type Report struct {
	// Tasks are sorted by name, with one for each child of a ".*" key.
	// There are none if a source could not be read.
	Tasks []Checked
	// Problems belong to no single task: an unreadable source, or an error under the fleetcron key.
	Problems []error
	// Warnings describe what is valid, but may not have the intended effect. Err ignores them.
	Warnings []string
}

// Checked is the settings of one task, or the reason why it has none.
type Checked struct {
	Name, Key string
	Settings  *config.Settings // nil if Err is not
	Values    []Value          // the settings that some layer sets, in the order of the reference
	Err       error            // one line for each error, with its source, line, key and cause

	DependsOn []string // the names of its upstreams
	// Level is its position in the order of the dependencies, from 1. It is zero without upstreams or dependants.
	Level int
}

// Value is one setting and the layer that sets it.
type Value struct {
	Name, Value, Source string
}

// Err joins all the errors in the report. It is nil if the configuration is valid.
func (r Report) Err() error {
	errs := slices.Clone(r.Problems)
	for _, task := range r.Tasks {
		errs = append(errs, task.Err)
	}
	return errors.Join(errs...)
}

// Check reads each source once and resolves every task's settings as a scheduler would, without
// Redis. loc is the zone of tasks that set none; nil means the local zone.
// A task whose key is in no source and that has no default is an error here.
func (r *Registry) Check(ctx context.Context, loc *time.Location, sources ...config.Source) Report {
	return r.CheckWithProfiles(ctx, loc, nil, sources...)
}

// CheckWithProfiles is [Registry.Check] with active Spring profiles, as in a scheduler's Config.Profiles.
func (r *Registry) CheckWithProfiles(ctx context.Context, loc *time.Location, profiles []string, sources ...config.Source) (report Report) {
	var bindings []resolve.Binding
	for _, task := range r.Tasks() {
		bindings = append(bindings, newBinding(&task))
	}
	resolver, err := resolve.New(resolve.Config{Bindings: bindings, Sources: sources, Location: loc, Profiles: profiles})
	if err != nil {
		return Report{Problems: []error{err}}
	}
	for i, source := range sources {
		readOnce(ctx, source, func(delivery resolve.Delivery) { resolver.ApplyDelivery(i, delivery, time.Time{}) })
	}
	for _, sourceError := range resolver.SourceErrors() {
		report.Problems = append(report.Problems, fmt.Errorf("%s: %w", sourceError.Source, sourceError.Err))
	}
	if report.Problems != nil {
		return report
	}

	_, _ = resolver.ResolveInitial() // it fails only after a source error
	report.Warnings = resolver.Warnings()
	for _, sourceError := range resolver.SourceErrors() {
		report.Problems = append(report.Problems, sourceError.Err)
	}
	levels := map[string]int{}
	for _, task := range resolver.Tasks() {
		checked := newChecked(resolver, task)
		if task.Graph != nil {
			checked.DependsOn, checked.Level = task.Upstreams(), resolve.ComputeLevel(resolver.FindTask, levels, task.Name)
		}
		report.Tasks = append(report.Tasks, checked)
	}
	return report
}

func newBinding(task *Task) resolve.Binding {
	return resolve.Binding{Name: task.Name, Key: task.Key, Defaults: task.Defaults}
}

func newChecked(resolver *resolve.Resolver, task *resolve.Task) Checked {
	checked := Checked{Name: task.Name, Key: task.Key, Settings: task.Settings, Err: task.Err}
	if task.Unconfigured {
		checked.Err = fmt.Errorf("%s: no source has this key, and the task has no default", task.Key)
	} else if task.Err == nil {
		for _, origin := range resolver.ExplainSettings(task.Name) {
			if origin.Source != merge.DefaultSource {
				checked.Values = append(checked.Values, Value{origin.Name, origin.Value, origin.Source})
			}
		}
	}
	return checked
}

// readOnce calls apply with the first delivery of a source.
func readOnce(ctx context.Context, source config.Source, apply func(resolve.Delivery)) {
	watchCtx, stop := context.WithCancel(ctx)
	defer stop()
	isDelivered := false
	resolve.WatchSource(watchCtx, source, func(delivery resolve.Delivery) {
		if stop(); !isDelivered {
			isDelivered = true
			apply(delivery)
		}
	})
	if !isDelivered {
		apply(resolve.Delivery{Err: cmp.Or(ctx.Err(), errors.New("the source delivered nothing"))})
	}
}
