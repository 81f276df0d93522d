package merge

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxValueSize is the maximum number of bytes in a setting other than params.
const maxValueSize = 4096

// codeLayer is the layer of the defaults that a task is registered with.
var codeLayer = &Layer{Source: "code"}

// An assignment is the value that one layer gives to one setting or param.
type assignment struct {
	setting  *schema.Setting
	param    string // the path below params
	text     string // as written
	template string // the text to expand
	location
}

// An assignmentList collects the assignments of one task, lowest layer first.
type assignmentList struct {
	assignments []assignment
	blockStart  int           // the index of the first assignment of the block that is being added
	params      config.Params // the merged templates of the finished blocks
	isFound     bool          // some document has the task's key
	hasRow      bool          // one of the blocks is a row
	errorList

	ignoresUnknown bool // see Options.IgnoreUnknownSettings
}

// resetTo makes l a copy of base. It reuses the memory of l's assignments.
func (l *assignmentList) resetTo(base *assignmentList) {
	buffer := l.assignments[:0]
	buffer = append(buffer, base.assignments...)
	*l = *base
	l.assignments = buffer
}

// findLast returns the assignment in force for a setting, or nil.
func (l *assignmentList) findLast(setting *schema.Setting) *assignment {
	for i := range slices.Backward(l.assignments) {
		if l.assignments[i].setting == setting {
			return &l.assignments[i]
		}
	}
	return nil
}

// hasDefaultUpstreams reports whether the code sets depends-on, which configures a task as a default expression does.
func (l *assignmentList) hasDefaultUpstreams() bool {
	a := l.findLast(schema.FindSetting(schema.DependsOn))
	return a != nil && a.source == codeLayer.Source
}

// locateParam returns where a param was last assigned or, for an unknown path, where any param was.
func (l *assignmentList) locateParam(path string) location {
	for _, a := range slices.Backward(l.assignments) {
		if a.param != "" && document.NormalizeName(a.param) == document.NormalizeName(path) {
			return a.location
		}
	}
	return l.findLast(schema.FindSetting(schema.Params)).location
}

// addDefaults adds the defaults that a task has in code, each as a layer of its own.
func (l *assignmentList) addDefaults(defaults []Default) {
	for _, d := range defaults {
		l.addValue(codeLayer, d.Name, d.Value, location{source: codeLayer.Source, path: d.Name})
		l.finishBlock(false)
	}
}

// addEntries adds the entries of a block under key, except those of the tasks registered below it.
func (l *assignmentList) addEntries(b *block, key string, taskSet *TaskSet) {
	depth := document.CountSegments(key)
	var lists []listValue
	for i := range b.entries {
		entry := &b.entries[i]
		path := document.SkipSegments(entry.Path, depth)
		setting := schema.FindSetting(document.GetSegment(path, 0))
		if len(l.errorList) == maxErrors || entry.Kind == document.KindMissingSpace && path != "" || taskSet.belongsToOtherTask(entry.Key, key, setting) {
			continue
		}
		l.isFound = true
		at, isParam := b.locateEntry(entry), setting != nil && setting.Name == schema.Params
		listSetting, listIndex := parseListItem(path)
		isPartOfSetting := isParam || listSetting != nil || setting != nil && setting.Name == schema.Labels
		switch {
		case (isPartOfSetting || b.activationErr != nil) && b.checkEntry(i) != nil: // addValue finds the conflicts of whole settings
			l.addError(b.checkEntry(i))
		case entry.Kind == document.KindMissingSpace:
			l.addError(at.errorf(`expected "key: value", with a plain colon and a space after it`))
		case listSetting != nil:
			lists = appendListItem(lists, listSetting, listIndex, entry.Value, at)
		case path == "" && entry.Kind == document.KindEmptyMap:
		case path == "": // a value at the key itself is the cron setting
			l.addValue(b.Layer, schema.Cron, entry.Value, at)
		case isParam && entry.Kind == document.KindTruncated:
			l.addError(at.errorf(`the "#" may be text or begin a comment; put the value in quotes, or a space after the "#"`))
		default:
			l.addValue(b.Layer, path, entry.Value, at)
		}
	}
	l.addListValues(b.Layer, lists)
}

// addSibling adds the value of a sibling key in the block's section.
func (l *assignmentList) addSibling(b block, key, setting string) {
	b.entries = b.section.FindExact(key)
	for i, entry := range b.entries {
		if err := b.checkEntry(i); err != nil {
			l.addError(err)
		} else if entry.Kind != document.KindEmptyMap {
			l.addValue(b.Layer, setting, entry.Value, b.locateEntry(&entry))
		}
	}
}

// addValue adds the value at a path below the task's key, or an error.
func (l *assignmentList) addValue(layer *Layer, path, text string, at location) {
	name, param := document.CutSegment(path)
	setting := schema.FindSetting(name)
	isParam := setting != nil && setting.Name == schema.Params
	switch {
	case setting == nil && l.ignoresUnknown:
	case setting == nil:
		l.addError(newUnknownSettingError(name, at))
	case strings.ContainsRune(text, utf8.RuneError) || strings.ContainsRune(param, utf8.RuneError):
		l.addError(at.errorf("the text is not UTF-8; save the document as UTF-8"))
	case setting.Name == schema.Labels && param != "":
		l.addLabel(layer, param, text, at)
	case !isParam && param != "":
		l.addError(at.errorf("%s takes one value, not a list or block", setting.Name))
	case !isParam && len(text) > maxValueSize:
		l.addError(at.errorf("the value is longer than %d bytes", maxValueSize))
	case !isParam:
		text = strings.TrimSpace(text)
		for _, other := range l.assignments[l.blockStart:] {
			if other.setting == setting && other.text == text {
				return
			} else if other.setting == setting {
				l.addError(newConflictError(other.location, at))
			}
		}
		l.assignments = append(l.assignments, assignment{setting, "", text, layer.makeTemplate(text), at})
	case param == "" && text == "":
	case param == "" || startsWithIndex(param):
		l.addError(at.errorf("params are named: expected a block of names and values, such as params: {region: east}"))
	case strings.Count(param, ".")+strings.Count(param, "[") >= document.MaxDepth:
		l.addError(at.errorf("nested more than %d deep", document.MaxDepth))
	default:
		l.assignments = append(l.assignments, assignment{setting, param, text, layer.makeTemplate(text), at})
	}
}

// finishBlock merges the params of the block that was just added over those of the lower blocks.
func (l *assignmentList) finishBlock(isEnviron bool) {
	templates := map[string]string{}
	for _, a := range l.assignments[l.blockStart:] {
		if a.param != "" {
			templates[a.param] = a.template
		}
	}
	if l.blockStart = len(l.assignments); len(templates) == 0 {
		return
	}
	if isEnviron {
		templates = respellParams(templates, l.params)
	}
	l.params = l.params.With(config.NewParams(templates))
}

func startsWithIndex(path string) bool {
	_, isIndex := document.ParseIndex(document.GetSegment(path, 0))
	return isIndex
}

func newUnknownSettingError(name string, at location) error {
	if startsWithIndex(name) {
		return at.errorf("expected expressions or a block of settings, not a list of blocks")
	}
	if nearest, _ := schema.SuggestSetting(name); nearest != nil {
		return at.errorf("unknown setting %s; the nearest is %q", quoteValue(name), nearest.Name)
	}
	return at.errorf("unknown setting %s; a value for the task's function goes under params", quoteValue(name))
}
