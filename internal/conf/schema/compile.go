package schema

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/datetime"
)

// RawSettings is all the text that determines a task's settings. Config snapshots store it as JSON.
type RawSettings struct {
	Values Values `json:"values"`
	// Written has the text before variable expansion, for those of Values that it differs from.
	Written Values `json:"written,omitempty"`
	Days    DaySet `json:"calendar,omitempty"` // of the calendar that Values names
	// PoolLimit is the limit of the pool that Values names.
	PoolLimit int `json:"poolLimit,omitempty"`
	// ParamTemplates are the params before variable expansion. Params may hold secrets, and are never stored.
	ParamTemplates config.Params `json:"params,omitzero"`
	Params         config.Params `json:"-"`
}

// Values holds the settings that some layer set, each as name=text and a NUL.
type Values string

// Append returns v with one more setting, whose text must not contain a NUL.
func (v Values) Append(setting *Setting, text string) Values {
	return v + Values(setting.Name) + "=" + Values(text) + "\x00"
}

// Lookup returns the text of a setting, and whether it is set.
func (v Values) Lookup(setting *Setting) (string, bool) {
	for pair := range strings.SplitSeq(string(v), "\x00") {
		if name, text, _ := strings.Cut(pair, "="); name == setting.Name {
			return text, true
		}
	}
	return "", false
}

// Compiled is valid raw settings and the result of compiling them.
type Compiled struct {
	RawSettings
	Settings *config.Settings
}

// A ValidationError is the reason why the value of one setting is invalid.
type ValidationError struct {
	Setting *Setting
	Err     error
}

// A Compiler compiles raw settings. Between calls of [Compiler.ClearCache], equal raw settings share
// one result and equal schedules share one value. It is not safe for concurrent use.
type Compiler struct {
	defaults  config.Settings
	zones     cronexpr.Zones
	locations map[string]*time.Location // by name
	results   map[RawSettings]*Compiled
	schedules map[scheduleKey]cronexpr.Schedule
}

type scheduleKey struct {
	fingerprint uint64
	location    *time.Location
}

// A draft is the settings of one task while they are being parsed.
type draft struct {
	config.Settings
	expression cronexpr.Schedule // the cron setting, without start, end and the calendar
	compiler   *Compiler
}

// NewCompiler returns a compiler whose default time zone is loc.
func NewCompiler(loc *time.Location) *Compiler {
	c := &Compiler{locations: map[string]*time.Location{}, defaults: config.Settings{Location: loc}}
	var values Values
	for _, setting := range Settings {
		if setting.Default != "" {
			values = values.Append(setting, setting.Default)
		}
	}
	defaults, _ := c.parseValues(values) // a test checks that every default is valid
	c.defaults = defaults.Settings
	c.ClearCache()
	return c
}

// ClearCache releases the cache, which is about as large as the results themselves.
func (c *Compiler) ClearCache() {
	c.results, c.schedules = map[RawSettings]*Compiled{}, map[scheduleKey]cronexpr.Schedule{}
}

// AddToCache makes [Compiler.Compile] reuse an earlier result and its schedule. It ignores nil.
func (c *Compiler) AddToCache(compiled *Compiled) {
	if compiled == nil {
		return
	}
	c.results[compiled.RawSettings] = compiled
	if s := compiled.Settings; s.Schedule != nil {
		c.schedules[scheduleKey{s.Fingerprint, s.Location}] = s.Schedule
	}
}

// Compile returns either the compiled settings or the validation errors.
// It ignores the values of settings that only a later release declares.
func (c *Compiler) Compile(raw RawSettings) (*Compiled, []ValidationError) {
	if compiled := c.results[raw]; compiled != nil {
		return compiled, nil
	}
	d, errs := c.parseValues(raw.Values)
	if !raw.Days.isWellFormed() {
		errs = append(errs, ValidationError{FindSetting(Calendar), errCorruptDaySet})
	}
	if errs == nil {
		errs = d.checkCombinations(raw.Days)
	}
	if errs != nil {
		return nil, errs
	}
	d.Params, d.PoolLimit = raw.Params, raw.PoolLimit
	if d.Enabled && d.expression != nil {
		d.Fingerprint = computeFingerprint(&d.Settings, raw.Days) ^ cronexpr.Revision(d.expression)
		d.Delay, d.At = cronexpr.FixedDelay(d.expression), cronexpr.OneTimeTick(d.expression).UTC()
		if d.Schedule = c.schedules[scheduleKey{d.Fingerprint, d.Location}]; d.Schedule == nil {
			d.Schedule = restrictSchedule(d.expression, raw.Days, d.Start, d.End)
		}
	}
	compiled := &Compiled{raw, new(d.Settings)}
	c.AddToCache(compiled)
	return compiled, nil
}

func (c *Compiler) parseValues(values Values) (d *draft, errs []ValidationError) {
	d = &draft{Settings: c.defaults, compiler: c}
	for _, isFirstPass := range []bool{true, false} {
		for _, setting := range Settings {
			if setting.parse == nil || setting.parseFirst != isFirstPass {
				continue
			}
			if text, isSet := values.Lookup(setting); isSet && !setting.IsZero(text) {
				if err := setting.parse(d, text); err != nil {
					errs = append(errs, ValidationError{setting, err})
				}
			}
		}
	}
	return d, errs
}

// computeFingerprint hashes everything that determines the ticks. Records in Redis store the result,
// and a different one starts a new schedule version without catch-up, so the input must never change.
func computeFingerprint(s *config.Settings, days DaySet) uint64 {
	offsets := datetime.ListZoneOffsets(s.Location)
	sum := sha256.Sum256(fmt.Appendf(make([]byte, 0, 128), "%s\n%s %d %d\n%s\n%d\n%d\n%s", strings.Join(strings.Fields(s.Cron), " "),
		s.Location, offsets[0], offsets[1], s.Dialect, s.Start.UnixMilli(), s.End.UnixMilli(), days))
	return max(binary.BigEndian.Uint64(sum[:]), 1)
}
