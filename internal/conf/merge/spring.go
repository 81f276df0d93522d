package merge

import (
	"errors"
	"fmt"
	"go/build/constraint"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fleetcron/fleetcron/internal/conf/document"
)

var (
	activateKey      = document.NormalizePath("spring.config.activate")
	onProfileKey     = document.NormalizePath("spring.config.activate.on-profile")
	legacyProfileKey = document.NormalizePath("spring.profiles") // before Spring Boot 2.4
	importKey        = document.NormalizePath("spring.config.import")
)

// Activation is the conditions under which Spring Boot uses a section. The zero value has none.
type Activation struct {
	// Profiles are profile expressions separated by commas, of which one must match.
	Profiles string `json:"profiles,omitempty"`
	// HasUnknownCondition marks a condition that fleetcron cannot evaluate, such as on-cloud-platform.
	// A format-1 snapshot sets it for every section that has a condition.
	HasUnknownCondition bool `json:"profiled,omitempty"`
}

func readActivation(entries document.Entries) Activation {
	profiles := slices.Concat(findListItems(entries, onProfileKey), findListItems(entries, legacyProfileKey))
	var expressions []string
	for _, entry := range profiles {
		expressions = append(expressions, document.SplitList(entry.Value)...)
	}
	conditionCount := len(entries.FindSubtree(activateKey))
	return Activation{strings.Join(expressions, ","), conditionCount > len(findListItems(entries, onProfileKey))}
}

// findListItems returns the non-empty value at key, or the items of the list at key.
func findListItems(entries document.Entries, key string) document.Entries {
	return slices.DeleteFunc(slices.Clone(entries.FindSubtree(key)), func(entry document.Entry) bool {
		return entry.Value == "" || entry.Key != key && !isNumber(strings.TrimSuffix(entry.Key[len(key):], terminator))
	})
}

const profilePattern = `[^\s!&|(),${}]+`

var (
	profileName      = regexp.MustCompile(profilePattern)
	wholeProfileName = regexp.MustCompile("^" + profilePattern + "$")
	profileOperators = strings.NewReplacer("&", "&&", "|", "||", ",", "||")
)

// ValidateProfile returns an error if no profile expression could refer to name.
func ValidateProfile(name string) error {
	if !wholeProfileName.MatchString(name) {
		return fmt.Errorf("profile %q is invalid: expected one name, without spaces or any of !&|(),${}", name)
	}
	return nil
}

// checkActive reports whether a section is active. If that cannot be determined, it returns true and the reason.
func (a Activation) checkActive(profiles []string) (bool, error) {
	if a.Profiles != "" {
		if len(profiles) == 0 {
			return true, errors.New("this section is for a Spring profile, and no active profile is set; " +
				"set Config.Profiles (FLEETCRON_PROFILES, or --profile for fleetcron check)")
		}
		// Apart from the names, the grammar is that of a Go build constraint.
		text := profileName.ReplaceAllStringFunc(a.Profiles, func(name string) string { return strconv.FormatBool(slices.Contains(profiles, name)) })
		expression, err := constraint.Parse("//go:build " + profileOperators.Replace(text))
		if err != nil {
			return true, fmt.Errorf("this section has the invalid profile expression %s", quoteValue(a.Profiles))
		}
		if !expression.Eval(func(tag string) bool { return tag == "true" }) {
			return false, nil
		}
	}
	if a.HasUnknownCondition {
		return true, errors.New("this section has a spring.config.activate condition that fleetcron cannot evaluate; " +
			"move the key to a section without one, or to a source of its own")
	}
	return true, nil
}

var (
	urlCredentials = regexp.MustCompile(`//\S*@`)
	importSuffix   = regexp.MustCompile(`\?.*|\[\.\w+]$`) // a query or a format hint
)

// checkImports warns of each document in spring.config.import that is not among the sources.
// Spring lets such a document override keys, while fleetcron does not read it.
func (m *MergedConfig) checkImports() {
	for _, b := range m.findGlobalBlocks(importKey) {
		for _, entry := range findListItems(b.entries, importKey) {
			for _, item := range document.SplitList(urlCredentials.ReplaceAllString(entry.Value, "//")) {
				item = importSuffix.ReplaceAllString(item, "")
				expanded, _, _ := m.expandTemplate(b.makeTemplate(item)) // after an error, no source matches
				isSource := slices.ContainsFunc(m.layers, func(l Layer) bool { return getBaseName(l.Source) == getBaseName(expanded) })
				if !isSource {
					m.addWarning(fmt.Sprintf("%v: %s is not among the config sources, so task settings in it "+
						"do not apply; add it as a source if it has any", b.locateEntry(&entry), quoteValue(item)))
				}
			}
		}
	}
}

// getBaseName returns the file name or Nacos data ID at the end of a location.
func getBaseName(location string) string {
	return path.Base(strings.NewReplacer(":", "/", `\`, "/").Replace(location))
}
