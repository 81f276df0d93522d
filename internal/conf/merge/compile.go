package merge

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// compileTask expands the variables of the assignments in force, and compiles the result.
// It returns nil and no error for an unconfigured task.
func (m *MergedConfig) compileTask(list *assignmentList) (*schema.Compiled, error) {
	if !list.isFound && list.findLast(schema.FindSetting(schema.Cron)) == nil && !list.hasDefaultUpstreams() {
		return nil, nil
	}
	raw := schema.RawSettings{ParamTemplates: list.params}
	var usedVariables []*variable
	isCronSecret := false
	for _, setting := range schema.Settings {
		a := list.findLast(setting)
		if a == nil || setting.Name == schema.Params {
			continue
		}
		text, used, err := m.expandTemplate(a.template)
		if err == nil && strings.Contains(text, "\x00") {
			err = errors.New("the value has a NUL character")
		}
		if err != nil {
			list.addError(a.errorf("%w", err))
			continue
		}
		text, usedVariables = strings.TrimSpace(text), append(usedVariables, used...)
		if raw.Values = raw.Values.Append(setting, text); text != a.text {
			raw.Written = raw.Written.Append(setting, a.text)
		}
		switch {
		case setting.Name == schema.Cron:
			isCronSecret = slices.ContainsFunc(used, (*variable).isDefined) && !schema.LooksLikeCron(text)
		case setting.Name == schema.Calendar && !setting.IsZero(text):
			raw.Days, err = m.findCalendar(text, a)
			list.addError(err)
		case setting.Name == schema.Pool && !setting.IsZero(text):
			raw.PoolLimit, err = m.findPoolLimit(text, a)
			list.addError(err)
		}
	}
	if path, err := m.expandParams(&raw); err != nil {
		list.addError(list.locateParam(path).errorf("%w", err))
	}

	compiled, invalid := m.taskSet.Compiler.Compile(raw)
	list.addValidationErrors(invalid, isCronSecret)
	if list.errorList != nil {
		return nil, errors.Join(list.errorList...)
	}
	markPublic(usedVariables)
	if warning := schema.DescribeMisleadingStart(compiled.Settings); warning != "" && !list.hasRow {
		m.addWarning(list.findLast(schema.FindSetting("start")).errorf("%s", warning).Error())
	}
	return compiled, nil
}

// addValidationErrors quotes each value as it is written, so that no error has the value of a
// variable. Only the cron parser's errors quote the expanded text.
func (l *assignmentList) addValidationErrors(invalid []schema.ValidationError, isCronSecret bool) {
	for _, e := range invalid {
		switch a := l.findLast(e.Setting); {
		case e.Setting.Name != schema.Cron:
			l.addError(a.errorf("%s: %w", quoteValue(a.text), e.Err))
		case isCronSecret:
			l.addError(a.errorf("%s does not expand to a cron expression", quoteValue(a.text)))
		default:
			l.addError(a.errorf("%w", e.Err))
		}
	}
}

// CompileStored compiles raw settings from a config snapshot with this config's variables.
// It returns nil if a variable is missing or a value is invalid in this release.
func (m *MergedConfig) CompileStored(raw schema.RawSettings) *schema.Compiled {
	if _, err := m.expandParams(&raw); err != nil {
		return nil
	}
	compiled, _ := m.taskSet.Compiler.Compile(raw)
	return m.RefreshPoolLimit(compiled)
}

// expandParams sets raw.Params from raw.ParamTemplates. With an error it returns the param's path.
func (m *MergedConfig) expandParams(raw *schema.RawSettings) (string, error) {
	values, totalSize, isChanged := map[string]string{}, 0, false
	for path, template := range raw.ParamTemplates.All() {
		value, _, err := m.expandTemplate(template)
		if m.options.KeepUnavailableParams && errors.Is(err, ErrSourceUnavailable) {
			value, err = template, nil
		}
		if totalSize += len(path) + max(len(value), len(template)); totalSize > maxExpandedSize {
			err = fmt.Errorf("the task's params total more than %d MiB", maxExpandedSize>>20)
		}
		if err != nil {
			return path, err
		}
		values[path], isChanged = value, isChanged || value != template
	}
	if raw.Params = raw.ParamTemplates; isChanged {
		raw.Params = config.NewParams(values)
	}
	return "", nil
}

// ValidateDefaults returns the errors in a task's defaults in code. It skips variables and
// calendars, which only a source can define.
func ValidateDefaults(compiler *schema.Compiler, defaults []Default) error {
	var list assignmentList
	list.addDefaults(defaults)
	var raw schema.RawSettings
	for _, setting := range schema.Settings {
		if a := list.findLast(setting); a != nil && a.param == "" && !strings.Contains(a.text, "${") {
			raw.Values = raw.Values.Append(setting, a.text)
		}
	}
	_, invalid := compiler.Compile(raw)
	list.addValidationErrors(invalid, false)
	return errors.Join(list.errorList...)
}
