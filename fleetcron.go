// Package fleetcron runs cron tasks once across the replicas of a service, on schedules that operators
// change live. This package only configures a scheduler from environment variables: tasks are defined in
// package registry and run by package scheduler.
//
// Importing it links the Nacos SDK and gRPC. A service without Nacos can fill in a [scheduler.Config] itself.
package fleetcron

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/conf/labels"
	"github.com/fleetcron/fleetcron/internal/env"
	"github.com/fleetcron/fleetcron/internal/redisurl"
	"github.com/fleetcron/fleetcron/scheduler"
)

// FromEnv returns a Config with App, Redis, Sources, Profiles, Labels, Notifiers and AdminURL set from the environment.
// The caller adds a Registry and any other fields, and closes the Redis client after the scheduler has stopped.
// Nothing is contacted until the scheduler starts.
//
//	FLEETCRON_APP              the fleet's name; required
//	FLEETCRON_REDIS            a redis://, redis+sentinel:// or redis+cluster:// URL; required
//	FLEETCRON_REDIS_PASSWORD   replaces the URL's password
//	FLEETCRON_FILE             a config file
//	FLEETCRON_PROFILES         the active Spring profiles, separated by commas
//	FLEETCRON_LABELS           this replica's labels, as in size=big,zone=east
//	FLEETCRON_NACOS_ADDR       Nacos servers, separated by commas
//	FLEETCRON_NACOS_DATA_ID    the document in Nacos
//
// The other fields of [github.com/fleetcron/fleetcron/nacoswatch.Config] are FLEETCRON_NACOS_GROUP, _NAMESPACE, _FORMAT, _USERNAME,
// _PASSWORD, _ACCESS_KEY, _SECRET_KEY, _CLOUD_CREDENTIALS, _TLS, _CA_FILE and _GRPC_PORT.
//
// A notifier is FLEETCRON_NOTIFIER_NAME_TYPE (webhook, dingtalk, feishu, wecom, slack or smtp) and _LANGUAGE, with
// _URL and _SECRET or, for smtp, _ADDR, _USERNAME, _PASSWORD, _FROM, _TO and _TLS. NAME is DEFAULT for the default
// notifier. If there is a notifier, its alerts link to FLEETCRON_ADMIN_URL.
//
// The sources are the file, Nacos and [config.Env], and a later one overrides an earlier one.
func FromEnv() (scheduler.Config, error) {
	cfg := scheduler.Config{App: env.GetTrimmed("FLEETCRON_APP")}
	cfg.Profiles = splitList(env.GetTrimmed("FLEETCRON_PROFILES"))
	url := env.GetTrimmed("FLEETCRON_REDIS")

	var errs []error
	if cfg.App == "" {
		errs = append(errs, errors.New("FLEETCRON_APP is not set: it names the fleet, as in orders-prod"))
	}
	if url == "" {
		errs = append(errs, errors.New("FLEETCRON_REDIS is not set: it is the address of Redis, as in redis://host:6379"))
	}
	var err error
	if cfg.Labels, err = labels.Parse(env.GetTrimmed("FLEETCRON_LABELS")); err != nil {
		errs = append(errs, fmt.Errorf("FLEETCRON_LABELS is %q: %w", env.GetTrimmed("FLEETCRON_LABELS"), err))
	}
	if cfg.Notifiers, err = newNotifiers(); err != nil {
		errs = append(errs, err)
	} else if cfg.Notifiers != nil { // otherwise the variable is there for the command, and must not fail New
		cfg.AdminURL = env.GetTrimmed("FLEETCRON_ADMIN_URL")
	}
	if file := env.GetTrimmed("FLEETCRON_FILE"); file != "" {
		cfg.Sources = append(cfg.Sources, config.File(file))
	}
	nacos, err := newNacosSources()
	if err := errors.Join(append(errs, err)...); err != nil {
		return scheduler.Config{}, fmt.Errorf("fleetcron: %w", err)
	}
	cfg.Sources = append(append(cfg.Sources, nacos...), config.Env())

	if cfg.Redis, err = redisurl.OpenWithPassword(url, env.GetSecret("FLEETCRON_REDIS_PASSWORD")); err != nil {
		return scheduler.Config{}, fmt.Errorf("fleetcron: FLEETCRON_REDIS: %w", err)
	}
	return cfg, nil
}

// serviceLinkPattern matches the variables that Kubernetes sets for a Service, which may be named fleetcron-nacos or fleetcron-notifier.
var serviceLinkPattern = regexp.MustCompile(`^(\w+_)?(SERVICE_(HOST|PORT)|PORT_\d+_|PORT=\w+://)`)

// splitList returns the items of a list that is separated by commas or white space.
func splitList(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }
