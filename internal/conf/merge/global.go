package merge

import (
	"errors"
	"path"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// maxDefaultParamsSize bounds the bytes of the params in fleetcron.defaults, which are copied into every task that adds a param.
const maxDefaultParamsSize = 16 << 10

// findGlobalBlocks returns the non-empty blocks under key in the sources that cover it.
func (m *MergedConfig) findGlobalBlocks(key string) []block {
	blocks, _ := m.findBlocks(key)
	return deleteEmptyBlocks(blocks)
}

func (m *MergedConfig) readDefaults() {
	list := &m.defaults
	list.ignoresUnknown = m.options.IgnoreUnknownSettings
	for _, b := range m.findGlobalBlocks(defaultsKey) {
		if len(b.entries) > 1 || b.entries[0].Key != defaultsKey || b.entries[0].Value != "" {
			list.addEntries(&b, defaultsKey, m.taskSet)
			list.finishBlock(b.isEnviron)
		}
	}
	size := 0
	for path, template := range list.params.All() {
		size += len(path) + len(template)
	}
	if list.isFound = false; size > maxDefaultParamsSize {
		list.addError(list.locateParam("").errorf("the params in fleetcron.defaults total more than %d KiB", maxDefaultParamsSize>>10))
		list.assignments, list.blockStart, list.params = nil, 0, config.Params{}
	}
}

// checkUnknownGlobalKeys reports the unknown keys under fleetcron. One that was probably meant as a
// default invalidates every task, because a typo would otherwise change their time zone.
func (m *MergedConfig) checkUnknownGlobalKeys() {
	for _, b := range m.findGlobalBlocks(globalKey) {
		for _, entry := range b.entries {
			name := document.GetSegment(entry.Path, 1)
			if m.taskSet.Keys.findPrefix(entry.Key) != globalKey || m.taskSet.siblingKeys[entry.Key] != "" || name == "" && entry.Value == "" {
				continue
			}
			err := b.locateEntry(&entry).errorf("expected defaults, hosts, calendars or pools under fleetcron")
			switch {
			case document.NormalizeName(name) == schema.Pool: // more likely a typo of pools than a default
			case schema.FindSetting(name) != nil:
				err = b.locateEntry(&entry).errorf("a setting for every task goes under fleetcron.defaults")
				m.defaults.addError(err)
			case name == "" || schema.IsTypo(name, "defaults"):
				m.defaults.addError(err)
			case schema.IsTypo(name, "hosts"):
				m.HasInvalidHosts = true
			}
			m.addProblem(&b, err)
		}
	}
}

// readList calls addItem with each item of the list at key, which may also be text with commas.
func (m *MergedConfig) readList(b *block, key string, addItem func(item string) error) error {
	var usedVariables []*variable
	for i, entry := range b.entries {
		at := b.locateEntry(&entry)
		segment, rest := document.CutSegment(document.SkipSegments(entry.Path, document.CountSegments(key)))
		if entry.Kind == document.KindMissingSpace {
			continue
		} else if err := b.checkEntry(i); err != nil {
			return err
		} else if rest != "" || segment != "" && !isNumber(document.TrimBrackets(segment)) {
			return at.errorf("expected a list, not a block")
		}
		text, used, err := m.expandTemplate(b.makeTemplate(entry.Value))
		if err != nil {
			return at.errorf("%w", err)
		}
		usedVariables = append(usedVariables, used...)
		for _, item := range document.SplitList(text) {
			if err := addItem(item); err != nil {
				if used != nil {
					item = entry.Value // the expanded item may be a secret
				}
				return at.errorf("%s: %w", quoteValue(item), err)
			}
		}
	}
	markPublic(usedVariables)
	return nil
}

// readHosts reads fleetcron.hosts from the highest block that has it.
func (m *MergedConfig) readHosts() {
	blocks := m.findGlobalBlocks(hostsKey)
	if len(blocks) == 0 {
		return
	}
	highest := &blocks[len(blocks)-1]
	err := m.readList(highest, hostsKey, func(pattern string) error {
		if _, err := path.Match(pattern, ""); err != nil || strings.ContainsAny(pattern, " \t;") {
			return errors.New("expected a host name or a pattern such as orders-*, with commas between them")
		}
		m.Hosts = append(m.Hosts, strings.ToLower(pattern))
		return nil
	})
	m.HasInvalidHosts = err != nil
	m.addProblem(highest, err)
}
