package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fleetcron/fleetcron/internal/conf/document"
)

const (
	// MaxNotifiers is the maximum number of notifiers of a replica, and of names in notify.
	MaxNotifiers = 20
	// DefaultNotifier is the notifier of a task that does not set notify.
	DefaultNotifier = "default"
	// NoNotifier is the value of notify that selects none.
	NoNotifier = "none"

	maxNotifierNameSize = 64
	maxUpstreams        = 100 // names in depends-on
)

// splitNames returns the distinct names in text, sorted so that reordering them is not an edit.
func splitNames(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(document.SplitList(text))))
}

func (d *draft) parseDependsOn(text string) error {
	names := splitNames(text)
	if len(names) > maxUpstreams {
		return fmt.Errorf("it has %d upstreams, expected at most %d", len(names), maxUpstreams)
	}
	d.DependsOn = strings.Join(names, ",")
	return nil
}

// ValidateNotifierName returns an error if notify could not select a notifier by name.
func ValidateNotifierName(name string) error {
	isForbidden := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	switch {
	case name == "" || len(name) > maxNotifierNameSize || strings.ContainsFunc(name, isForbidden):
		return errors.New(`expected a notifier name of 1 to 64 bytes, with only letters, digits, "-", "_" and "."`)
	case strings.EqualFold(name, NoNotifier):
		return errors.New(`"none" selects no notifier, so it cannot be a notifier's name or part of a list`)
	}
	return nil
}

func (d *draft) parseNotify(text string) error {
	names := splitNames(text)
	if len(names) == 1 && strings.EqualFold(names[0], NoNotifier) {
		d.Notify = NoNotifier
		return nil
	}
	if len(names) == 0 || len(names) > MaxNotifiers {
		return fmt.Errorf("it has %d notifiers, expected 1 to %d, or none", len(names), MaxNotifiers)
	}
	for _, name := range names {
		if err := ValidateNotifierName(name); err != nil {
			return err
		}
	}
	if d.Notify = strings.Join(names, ","); d.Notify == DefaultNotifier {
		d.Notify = ""
	}
	return nil
}
