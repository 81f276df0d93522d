// Package schema declares the settings of a task, and compiles their text into a [config.Settings].
//
// To add a setting, add a field to [config.Settings] and a row to [Settings]. Key lookup in every
// format, typo suggestions, defaults, display, change detection and snapshots all use that table.
package schema

import (
	"errors"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/document"
)

// A Setting is one row of [Settings].
type Setting struct {
	Name string
	// Default is the value when no layer sets one. "none" and "auto" stand for the field's zero value.
	Default string
	// ListSeparator joins the items if the setting accepts a list, and is otherwise empty.
	ListSeparator string

	synonyms []string // other schedulers' names, which an error message maps to this one
	// parse validates text and stores the value. Settings are parsed in table order, so it may read
	// the fields of earlier rows. Except for cron, its error must omit text, which may be a secret.
	parse      func(d *draft, text string) error
	parseFirst bool // parse before the other rows, because cron depends on it
}

// The names of the settings that other packages refer to.
const (
	Cron     = "cron"
	Enabled  = "enabled"
	Timezone = "timezone"
	Calendar = "calendar"
	Params   = "params"
	Pool     = "pool"
	Labels   = "labels"

	DependsOn = "depends-on"
)

const (
	oneDay      = 24 * time.Hour
	maxDuration = 3650 * oneDay
)

// Settings lists every setting, in the order in which they are displayed.
var Settings = []*Setting{
	{Name: Cron, ListSeparator: cronexpr.ListSeparator + " ", synonyms: []string{"schedule", "expression", "cronexpression"}, parse: (*draft).parseCron},
	{Name: Enabled, Default: "true", synonyms: []string{"disabled", "suspend"}, parse: func(d *draft, text string) error {
		return parseBool(&d.Enabled, text)
	}},
	{Name: Timezone, synonyms: []string{"zone", "tz"}, parseFirst: true, parse: (*draft).parseTimezone},
	{Name: "dialect", Default: "auto", parseFirst: true, parse: func(d *draft, text string) error {
		return parseEnum(&d.Dialect, text, cronexpr.Unix, cronexpr.Spring, cronexpr.Quartz)
	}},
	{Name: "overlap", Default: "skip", parse: func(d *draft, text string) error {
		return parseEnum(&d.Overlap, text, config.OverlapSkip, config.OverlapQueue, config.OverlapReplace, config.OverlapAllow)
	}},
	{Name: "misfire", Default: "once", parse: func(d *draft, text string) error {
		return parseEnum(&d.Misfire, text, config.MisfireOnce, config.MisfireAll, config.MisfireSkip)
	}},
	{Name: "misfire-window", Default: "auto", parse: func(d *draft, text string) error {
		return parseAutoDuration(&d.MisfireWindow, text)
	}},
	{Name: "timeout", Default: "none", parse: func(d *draft, text string) error {
		return parseDuration(&d.Timeout, text, maxDuration)
	}},
	{Name: "retries", Default: "0", synonyms: []string{"retry", "maxretries", "retrycount"}, parse: func(d *draft, text string) error {
		return parseInt(&d.Retries, text, 0, 1000)
	}},
	{Name: "backoff", Default: "1s", parse: func(d *draft, text string) error {
		return parseDuration(&d.Backoff, text, maxDuration)
	}},
	{Name: "recover", Default: "false", parse: func(d *draft, text string) error {
		return parseBool(&d.Recover, text)
	}},
	{Name: "grace", Default: "auto", parse: func(d *draft, text string) error {
		return parseDuration(&d.Grace, text, oneDay)
	}},
	{Name: "jitter", Default: "0s", parse: func(d *draft, text string) error {
		return parseDuration(&d.Jitter, text, maxDuration)
	}},
	{Name: "shards", Default: "1", parse: func(d *draft, text string) error {
		return parseInt(&d.Shards, text, 1, 10_000)
	}},
	{Name: "broadcast", Default: "false", parse: func(d *draft, text string) error {
		if err := parseBool(&d.Broadcast, text); !d.Broadcast || d.Shards == 1 {
			return err
		}
		return errors.New("a task cannot have both shards and broadcast")
	}},
	{Name: "mutex", Default: "none", parse: func(d *draft, text string) error {
		d.Mutex = text
		return ValidateName(text)
	}},
	{Name: Pool, Default: "none", parse: func(d *draft, text string) error {
		d.Pool = text
		return ValidateName(text)
	}},
	{Name: "priority", Default: "0", parse: func(d *draft, text string) error {
		return parseInt(&d.Priority, text, -maxPriority, maxPriority)
	}},
	{Name: Labels, Default: "none", synonyms: []string{"nodeselector"}, parse: (*draft).parseLabels},
	{Name: DependsOn, Default: "none", ListSeparator: ", ", synonyms: []string{"dependencies", "upstreams"}, parse: (*draft).parseDependsOn},
	{Name: "dependency-timeout", Default: "auto", parse: func(d *draft, text string) error {
		return parseAutoDuration(&d.DependencyTimeout, text)
	}},
	{Name: "deadline", Default: "none", synonyms: []string{"sla"}, parse: func(d *draft, text string) error {
		return parseDuration(&d.Deadline, text, maxDuration)
	}},
	{Name: "warn-after", Default: "none", parse: func(d *draft, text string) error {
		return parseDuration(&d.WarnAfter, text, maxDuration)
	}},
	{Name: "notify", Default: DefaultNotifier, ListSeparator: ", ", synonyms: []string{"notifiers"}, parse: (*draft).parseNotify},
	{Name: "start", Default: "none", parse: func(d *draft, text string) error {
		return parseBound(&d.Start, text, d.Location, 0)
	}},
	{Name: "end", Default: "none", parse: func(d *draft, text string) error {
		if err := parseBound(&d.End, text, d.Location, 1); err != nil || d.End.After(d.Start) {
			return err
		}
		return errors.New("expected a time after start")
	}},
	// These two have no parse function, because RawSettings holds their content in separate fields.
	{Name: Calendar, Default: "none"},
	{Name: Params},
}

// IsZero reports whether text selects the setting's zero value, as "timeout: none" does.
func (s *Setting) IsZero(text string) bool {
	return (s.Default == "none" || s.Default == "auto") && (text == "" || strings.EqualFold(text, s.Default))
}

// settingsByName has each setting under its name and under its normalized name.
var settingsByName = func() map[string]*Setting {
	byName := map[string]*Setting{}
	for _, setting := range Settings {
		byName[setting.Name], byName[document.NormalizeName(setting.Name)] = setting, setting
	}
	return byName
}()

// FindSetting returns the setting that has any spelling of name, or nil.
func FindSetting(name string) *Setting {
	if setting := settingsByName[name]; setting != nil {
		return setting
	}
	return settingsByName[document.NormalizeName(name)]
}
