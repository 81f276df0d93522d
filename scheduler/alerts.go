package scheduler

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/internal/conf/schema"
)

// Notifier delivers alerts to one receiver. Package notify has implementations.
type Notifier = alert.Notifier

func validateNotifiers(notifiers map[string]Notifier) error {
	if len(notifiers) > schema.MaxNotifiers {
		return fmt.Errorf("scheduler: Config.Notifiers has %d notifiers, expected at most %d", len(notifiers), schema.MaxNotifiers)
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(notifiers)) {
		if err := schema.ValidateNotifierName(name); err != nil {
			errs = append(errs, fmt.Errorf("scheduler: Config.Notifiers has the name %q: %w", name, err))
		} else if notifiers[name] == nil {
			errs = append(errs, fmt.Errorf("scheduler: Config.Notifiers[%q] is nil", name))
		} else if validator, ok := notifiers[name].(interface{ Validate() error }); ok {
			if err := validator.Validate(); err != nil {
				errs = append(errs, fmt.Errorf("scheduler: Config.Notifiers[%q] is invalid: %w", name, err))
			}
		}
	}
	return errors.Join(errs...)
}

// validateAdminURL rejects credentials, which every alert would disclose. Its error omits address for the same reason.
func validateAdminURL(address string) error {
	parsed, err := url.Parse(address)
	if address == "" || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" && parsed.User == nil {
		return nil
	}
	return errors.New(`scheduler: Config.AdminURL is invalid, expected an http or https URL without credentials, such as "https://ops.example.com/cron/"`)
}
