package main

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/internal/env"
)

// target is where a command sends its requests: an admin handler, a fleet in a console, or, with --redis,
// a console in this process. Commands therefore know only the HTTP API.
type target struct {
	url, token, app string
	redisURLs       []string
	isAllFleets     bool // the command calls the console's own routes

	cmd        *cobra.Command
	serverName string            // of the first Redis
	transport  http.RoundTripper // nil unless the console is in this process
}

func (t *target) addFlags(cmd *cobra.Command) {
	t.cmd = cmd
	// The environment is read later: as a default, a secret would show in --help.
	cmd.Flags().StringVar(&t.url, "url", "", "where the admin handler or a console is mounted (default $"+urlVariable+")")
	cmd.Flags().StringVar(&t.token, "token", "", "the admin token (default $"+tokenVariable+")")
	cmd.Flags().StringArrayVar(&t.redisURLs, "redis", nil, "the `URL` of the fleet's Redis, instead of --url (default $"+redisVariable+")")
	cmd.Flags().StringVar(&t.app, "app", "", "the fleet's name, with --redis (default $"+appVariable+") or with a console's --url")
	cmd.MarkFlagsMutuallyExclusive("url", "redis")
}

// resolveRootURL returns the URL that "/api/" follows. A flag takes precedence over the environment. In
// the environment, an admin URL takes precedence over a Redis.
func (t *target) resolveRootURL() (root string, err error) {
	if err := rejectEmptyFlags(t.cmd, "app", "url"); err != nil {
		return "", err
	}
	if len(t.redisURLs) > 1 && !t.isAllFleets {
		// cobra parses the flags twice for a completion.
		if t.redisURLs = slices.Compact(t.redisURLs); len(t.redisURLs) > 1 {
			return "", newUsageError("--redis is given %d times, expected once", len(t.redisURLs))
		}
	}
	app := t.app
	switch address := strings.TrimSpace(cmp.Or(t.url, env.GetTrimmed(urlVariable))); {
	case address != "" && len(t.redisURLs) == 0:
		root, err = parseAdminURL(address)
	case len(t.redisURLs) == 0 && env.GetTrimmed(redisVariable) == "":
		err = newUsageError("no admin URL: give --url or set %s, or give --redis and --app", urlVariable)
	default:
		app = cmp.Or(app, env.GetTrimmed(appVariable))
		root, err = "http://redis", t.openConsole(app)
		if strings.Contains(app, "@") { // here that is part of the app's name, and does not name a server
			app += "@" + t.serverName
		}
	}
	if app != "" && !t.isAllFleets {
		root += "/fleets/" + escapePathSegment(app)
	}
	return root, err
}

func parseAdminURL(address string) (string, error) {
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return "", newUsageError("the admin URL must be of the form http://HOST:PORT/PREFIX, or https://…")
	}
	// A URL copied from the browser may end in the page's own query or fragment.
	root := url.URL{Scheme: base.Scheme, User: base.User, Host: base.Host, Path: base.Path, RawPath: base.RawPath}
	return strings.TrimRight(root.String(), "/"), nil
}

// openConsole sets transport. Whoever can reach Redis needs no token, so the audit log marks --by as only stated.
func (t *target) openConsole(app string) error {
	switch {
	case t.transport != nil:
		return nil
	case app == "" && !t.isAllFleets:
		return newUsageError(`no app: give --app or set %s; "fleetcron fleets" lists them`, appVariable)
	}
	servers, err := openRedisServers(t.cmd.Context(), t.redisURLs)
	if err != nil {
		return err
	}
	console, err := admin.NewConsole(servers, admin.Config{Authorize: func(*http.Request) (string, error) { return "", nil }})
	if err == nil {
		t.transport, t.serverName = handlerTransport{console}, servers[0].Name
	}
	return err
}
