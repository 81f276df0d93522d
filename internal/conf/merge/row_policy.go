package merge

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxRowSize is the maximum number of bytes in a row's expression, settings and params together.
const maxRowSize = 16 << 10

// A RowError is an error that the author of a row has to fix, rather than an operator. Its message
// names the row's field, and no source.
type RowError struct {
	Err error
	// ViolatesPolicy says that the row's values are valid, but that its source does not allow them.
	ViolatesPolicy bool
}

func (e *RowError) Error() string { return e.Err.Error() }

func (e *RowError) Unwrap() error { return e.Err }

// AsRowError returns the [*RowError] in err, or nil.
func AsRowError(err error) *RowError {
	rowErr, _ := errors.AsType[*RowError](err)
	return rowErr
}

// ValidateRowPolicy returns an error if policy names an unknown setting or has a limit out of range.
func ValidateRowPolicy(policy config.RowPolicy) error {
	for _, name := range policy.Settings {
		if setting := schema.FindSetting(name); setting == nil || slices.Contains([]string{schema.Cron, schema.Params, schema.DependsOn}, setting.Name) {
			return fmt.Errorf("config.WithRowSettings has %s, expected a setting other than cron, params and depends-on", quoteValue(name))
		}
	}
	if policy.MinInterval < 0 {
		return fmt.Errorf("config.WithMinInterval has %v, expected a value >= 0", policy.MinInterval)
	}
	if policy.MaxRows <= 0 {
		return fmt.Errorf("config.WithMaxRows has %d, expected a value > 0", policy.MaxRows)
	}
	return nil
}

// ValidateRowID returns an error if id cannot identify a row. Unlike a registered name it may be "..",
// because it is only ever the end of a task's name.
func ValidateRowID(id string) error {
	switch {
	case id == "":
		return errors.New("the ID is empty")
	case len(id) > schema.MaxNameSize:
		return fmt.Errorf("the ID has %d bytes, expected at most %d", len(id), schema.MaxNameSize)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsGraphic(r) }):
		return errors.New("the ID has a character that is not printable UTF-8")
	}
	return nil
}

// ValidateRowSize returns an error if row is too large to be stored in a config snapshot.
func ValidateRowSize(row *config.Row) error {
	size := len(row.Cron)
	for _, fields := range [...]map[string]string{row.Settings, row.Params} {
		for name, value := range fields {
			size += 1 + len(name) + len(value)
		}
	}
	if size > maxRowSize {
		return fmt.Errorf("the expression, settings and params total %d bytes, expected at most %d", size, maxRowSize)
	}
	return nil
}

// addRow adds the values of a row as one block, or their errors.
func (l *assignmentList) addRow(layer *Layer, row *config.Row) {
	addSetting := func(name, text string) {
		switch at := (location{layer.Source, name, rowLine}); {
		case strings.TrimSpace(text) == "":
		case strings.ContainsRune(text, utf8.RuneError):
			l.addError(at.errorf("the text is not UTF-8"))
		default:
			l.addValue(layer, name, text, at)
		}
	}
	addSetting(schema.Cron, row.Cron)
	for _, name := range slices.Sorted(maps.Keys(row.Settings)) {
		if setting := schema.FindSetting(name); setting != nil {
			addSetting(setting.Name, row.Settings[name])
		}
	}
	pathsByKey := map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(row.Params)) {
		text, key := row.Params[path], document.NormalizePath(path)
		switch at := (location{layer.Source, schema.Params + "." + path, rowLine}); {
		case !isValidParamPath(path):
			l.addError(at.errorf("expected a name such as region, db.host or to[0]"))
		case !utf8.ValidString(text):
			l.addError(at.errorf("the text is not UTF-8"))
		case pathsByKey[key] != "":
			l.addError(at.errorf("it is another spelling of %s; keep one", formatKey(pathsByKey[key])))
		default:
			l.assignments = append(l.assignments, assignment{setting: schema.FindSetting(schema.Params), param: path, text: text, template: layer.makeTemplate(text), location: at})
		}
		pathsByKey[key] = path
	}
	l.hasRow = true
	l.finishBlock(false)
}

// isValidParamPath reports whether path survives JSON, in which params are stored and shown.
func isValidParamPath(path string) bool {
	if path != "" && !strings.ContainsFunc(path, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }) {
		return true
	}
	var decoded config.Params
	params := config.NewParams(map[string]string{path: "value"})
	return path != "" && !startsWithIndex(path) && decoded.UnmarshalJSON([]byte(params.String())) == nil && decoded == params
}

// checkRowSettings returns an error for the first setting of row that policy does not list.
func checkRowSettings(policy *config.RowPolicy, row *config.Row) error {
	isAllowed := func(name string) bool {
		return slices.ContainsFunc(policy.Settings, func(allowed string) bool { return schema.FindSetting(allowed) == schema.FindSetting(name) })
	}
	for _, name := range slices.Sorted(maps.Keys(row.Settings)) {
		switch {
		case strings.TrimSpace(row.Settings[name]) == "" || isAllowed(name):
		case len(policy.Settings) == 0:
			return fmt.Errorf("%s cannot be set here", quoteValue(name))
		default:
			return fmt.Errorf("%s cannot be set here; the settings are %s", quoteValue(name), strings.Join(policy.Settings, ", "))
		}
	}
	// A prefix of the expression would otherwise set the zone. Only a prefix has an equals sign.
	if strings.ContainsAny(row.Cron, "=＝") && !isAllowed(schema.Timezone) {
		return errors.New("cron: a time zone cannot be set here")
	}
	return nil
}

// checkRowInterval returns an error if the expression in settings fires more often than policy allows.
func (m *MergedConfig) checkRowInterval(policy *config.RowPolicy, settings *config.Settings) error {
	if policy.MinInterval <= time.Second && !strings.ContainsAny(settings.Cron, "@＠") {
		return nil // cron fields have a resolution of one second, so the expression need not be parsed again
	}
	if expression := m.taskSet.Compiler.ParseExpression(settings); expression != nil && cronexpr.HasIntervalBelow(expression, policy.MinInterval) {
		return fmt.Errorf("cron: %s runs too often; expected at least %v between runs", quoteValue(settings.Cron), policy.MinInterval)
	}
	return nil
}
