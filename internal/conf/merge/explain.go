package merge

import (
	"slices"

	"github.com/fleetcron/fleetcron/internal/conf/document"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// The sources of an [Origin] that is not in any layer.
const (
	DefaultSource  = "default"
	lastGoodSource = "last good"
)

// An Origin is one setting in force and the layer that it comes from. The name of a param starts
// with "params.", and its value is not expanded, because a variable may hold a secret.
type Origin struct {
	Name, Value, Source string
	Hides               []Origin // the overridden values of lower layers, highest first
}

// ExplainSettings returns the origin of each setting of a task. inForce is nil if it has no valid
// settings. With isLastGood, a value that the layers no longer have hides the values that they have.
func (m *MergedConfig) ExplainSettings(binding *Binding, child string, inForce *schema.Compiled, isLastGood bool) []Origin {
	key := NormalizeKey(binding.Key)
	blocks, _ := m.findBlocks(key)
	if child != "" {
		key += NormalizeChild(child)
	}
	return m.explainAssignments(m.collectAssignments(binding, key, narrowBlocks(nil, blocks, key)), inForce, isLastGood)
}

func (m *MergedConfig) explainAssignments(list *assignmentList, inForce *schema.Compiled, isLastGood bool) (origins []Origin) {
	layered, templates := map[string][]Origin{}, map[string]string{} // by normalized name
	for i, a := range list.assignments {
		origin := Origin{Name: document.JoinPath(a.setting.Name, a.param), Value: a.text, Source: a.source}
		if i < len(m.defaults.assignments) {
			origin.Source += " (fleetcron.defaults)"
		}
		name := document.NormalizeName(origin.Name)
		layered[name], templates[name] = slices.Insert(layered[name], 0, origin), a.template
	}
	addOrigin := func(name, value string) {
		hidden, source := layered[document.NormalizeName(name)], lastGoodSource
		if len(hidden) > 0 && templates[document.NormalizeName(name)] == value {
			value = hidden[0].Value // without the escapes of a literal source
		}
		if len(hidden) > 0 && (!isLastGood || hidden[0].Value == value) {
			hidden, source = append([]Origin(nil), hidden[1:]...), hidden[0].Source
		}
		origins = append(origins, Origin{name, value, source, hidden})
	}

	params := list.params
	if inForce != nil {
		params = inForce.ParamTemplates
	}
	for _, setting := range schema.Settings {
		if inForce == nil {
			if a := list.findLast(setting); a != nil && a.param == "" {
				addOrigin(setting.Name, a.text)
			}
			continue
		}
		value, isSet := inForce.Values.Lookup(setting)
		defaultValue := setting.Default
		if setting.Name == schema.Timezone {
			defaultValue = inForce.Settings.Location.String()
		}
		if isSet {
			addOrigin(setting.Name, value)
		} else if defaultValue != "" {
			origins = append(origins, Origin{setting.Name, defaultValue, DefaultSource, layered[document.NormalizeName(setting.Name)]})
		}
	}
	for path, template := range params.All() {
		addOrigin(document.JoinPath(schema.Params, path), template)
	}
	return origins
}
