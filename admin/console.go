package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/lock"
)

// RedisServer is a Redis, a Sentinel group or a Cluster whose fleets a console serves.
type RedisServer struct {
	// Name distinguishes fleets with the same app, in URLs and in [Roles]. It must not contain "@".
	Name string
	// Client is used as it is, and is not closed.
	Client redis.UniversalClient
}

type console struct {
	servers []*consoleServer
	root    *handler       // serves the routes about all fleets; its fleet is nil
	page    *http.ServeMux // the static files of a fleet's page
}

// NewConsole returns a handler that finds every fleet on servers. It lists them at / and /api/fleets, and
// serves what [New] does for each at /fleets/{app}/. It is a member of no fleet, and stores nothing.
//
// It contacts Redis only for requests. A scan that a request has started continues in the background,
// until it is complete or the server's client is closed.
func NewConsole(servers []RedisServer, cfg Config) (http.Handler, error) {
	if err := errors.Join(validateServers(servers), cfg.Validate(), validateRoleServers(cfg.Tokens, servers)); err != nil {
		return nil, err
	}
	c := &console{page: http.NewServeMux(), root: &handler{
		logger: cmp.Or(cfg.Logger, slog.New(slog.DiscardHandler)), access: newAccessPolicy(cfg), mux: http.NewServeMux(),
	}}
	for _, server := range servers {
		c.servers = append(c.servers, newConsoleServer(server))
	}
	mux := c.root.mux
	c.root.registerRoutes(c.listRoutes())
	mux.HandleFunc("GET /healthz", c.root.serveLivenessProbe)
	mux.HandleFunc("/fleets/{fleet}", func(w http.ResponseWriter, r *http.Request) {
		// The redirect is relative, because a proxy may have removed a prefix.
		w.Header().Set("Location", "./"+url.PathEscape(r.PathValue("fleet"))+"/")
		w.WriteHeader(http.StatusTemporaryRedirect)
	})
	mux.HandleFunc("/fleets/{fleet}/", func(w http.ResponseWriter, r *http.Request) { c.page.ServeHTTP(w, stripFleetPrefix(r)) })
	mux.HandleFunc("/fleets/{fleet}/api/", c.serveFleetAPI)
	registerStaticFiles(mux, `src="js/main.js"`, `src="js/console/main.js"`, `</head>`, `<link rel="stylesheet" href="css/console.css">`+"\n</head>")
	registerStaticFiles(c.page, `</head>`, `<link rel="up" href="../../">`+"\n</head>")
	return c.root, nil
}

func validateServers(servers []RedisServer) error {
	if len(servers) == 0 {
		return errors.New("a console needs at least one Redis server")
	}
	for i, server := range servers {
		if server.Name == "" || strings.Contains(server.Name, "@") {
			return fmt.Errorf("a Redis server's name is %q, expected a non-empty name without @", server.Name)
		}
		if slices.ContainsFunc(servers[:i], func(other RedisServer) bool { return other.Name == server.Name }) {
			return fmt.Errorf("two Redis servers have the name %q", server.Name)
		}
		if err := lock.CheckClient(server.Client); err != nil {
			return fmt.Errorf("the client of the Redis server %q is invalid: %w", server.Name, err)
		}
	}
	return nil
}

// validateRoleServers rejects a role for a misspelled server, in whose place a broader role would apply.
func validateRoleServers(tokens []Token, servers []RedisServer) error {
	for _, token := range tokens {
		for _, roles := range token.listRoles() {
			for key := range roles {
				if strings.Contains(key, "@") && !slices.ContainsFunc(servers, func(s RedisServer) bool { return strings.HasSuffix(key, "@"+s.Name) }) {
					return fmt.Errorf("the token %q has a role for %q, but no Redis server has the name after the @", token.Name, key)
				}
			}
		}
	}
	return nil
}

func (c *console) listRoutes() []route {
	return []route{
		{method: http.MethodGet, path: "/api/fleets", handle: c.listFleets},
		{method: http.MethodGet, path: "/api/search", handle: c.searchTasks},
	}
}

// stripFleetPrefix removes "/fleets/{fleet}" from the request's path.
func stripFleetPrefix(r *http.Request) *http.Request {
	prefixLength := len("/fleets/" + r.PathValue("fleet"))
	r = r.Clone(r.Context())
	r.URL.Path, r.URL.RawPath = r.URL.Path[prefixLength:], "/"+strings.SplitN(r.URL.EscapedPath(), "/", 4)[3]
	return r
}

// serveFleetAPI authenticates before it looks the fleet up, so that an unauthenticated caller causes no call to Redis.
// The fleet's own handler then checks the caller's role.
func (c *console) serveFleetAPI(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
	defer cancel()
	isAction := r.Method == http.MethodPost
	identity, err := c.root.access.checkRequest(r, isAction)
	var fleet *consoleFleet
	if err == nil {
		fleet, err = c.resolveFleet(ctx, r.PathValue("fleet"), identity, isAction)
	}
	if err != nil {
		if isAction {
			c.root.logAction(&request{Request: r, caller: identity}, r.URL.Path, err)
		}
		writeError(w, err)
		return
	}
	fleet.handlerOnce.Do(func() {
		logger := c.root.logger.With(slog.String("app", fleet.app), slog.String("server", fleet.server))
		fleet.handler = newAPIHandler(fleet.client, fleet.server, logger, c.root.access).mux
	})
	fleet.handler.ServeHTTP(w, stripFleetPrefix(r).WithContext(context.WithValue(ctx, callerKey{}, identity)))
}

// formatFleetID returns the fleet's segment in URLs. With several servers it always names the server, so
// that it cannot come to mean another fleet.
func (c *console) formatFleetID(fleet fleetKey) string {
	if len(c.servers) == 1 && !strings.Contains(fleet.app, "@") && fleet.app != "." && fleet.app != ".." {
		return fleet.app
	}
	return fleet.app + "@" + fleet.server
}

// parseFleetID returns the app that id names, and the servers that may hold it.
func (c *console) parseFleetID(id string) (app string, servers []*consoleServer) {
	for _, server := range c.servers {
		if app, found := strings.CutSuffix(id, "@"+server.Name); found {
			return app, []*consoleServer{server}
		}
	}
	return id, c.servers
}

// resolveFleet returns the fleet that id names, among those in which the caller has a role.
func (c *console) resolveFleet(ctx context.Context, id string, identity caller, isAction bool) (*consoleFleet, error) {
	app, servers := c.parseFleetID(id)
	servers = slices.DeleteFunc(slices.Clone(servers), func(s *consoleServer) bool { return identity.roles.findRole(fleetKey{app, s.Name}) == "" })
	if len(servers) == 0 {
		return nil, identity.checkRole(fleetKey{app: app}, false)
	}
	type lookup struct {
		fleet *consoleFleet
		err   error
	}
	lookups := mapConcurrently(servers, func(s *consoleServer) (result lookup) {
		if len(servers) > 1 && s.getFleet(app) == nil {
			if _, result.err = s.checkReachable(ctx); result.err != nil {
				return result
			}
		}
		result.fleet, result.err = s.findFleet(ctx, app)
		return result
	})
	var found []*consoleFleet
	var firstErr error
	for _, result := range lookups {
		if firstErr = cmp.Or(firstErr, result.err); result.fleet != nil {
			found = append(found, result.fleet)
		}
	}
	switch len(found) {
	case 0:
		return nil, cmp.Or(firstErr, newHTTPError(http.StatusNotFound, "Redis holds no fleet %q: check the name and the database number", id))
	case 1:
		if isAction && firstErr != nil { // the server that cannot be asked may hold the intended fleet
			return nil, newHTTPError(http.StatusConflict, "an unreachable Redis server may hold the app %q too: name the server, as in %q",
				app, c.formatFleetID(found[0].fleetKey))
		}
		return found[0], nil
	default:
		return nil, newHTTPError(http.StatusConflict, "several Redis servers hold the app %q: name one, as in %q or %q",
			app, c.formatFleetID(found[0].fleetKey), c.formatFleetID(found[1].fleetKey))
	}
}
