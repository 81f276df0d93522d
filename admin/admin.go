// Package admin serves a fleet's JSON API and its web page. Any replica serves data for the whole fleet.
//
// The handler works under any path prefix that [http.StripPrefix] or a proxy removes, and describes
// its routes at /openapi.yaml. [NewConsole] serves the same for every fleet on some Redis servers.
//
// With a zero [Config] the handler rejects every request except the liveness probe, /healthz.
package admin

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
)

// Config defines who may use the API. If both a token and Authorize are set, a request must satisfy both.
type Config struct {
	// Token is the secret that requests send as "Authorization: Bearer …". Surrounding white space,
	// such as the trailing newline of a mounted secret, is ignored. It has the [Operator] role.
	Token string

	// Tokens are further secrets, each with a name for the audit log and a role in each fleet.
	Tokens []Token

	// Authorize allows an API request by returning a nil error. Reads use GET or HEAD, and actions use
	// POST. A non-empty user is recorded in the audit log as the authenticated author of an action.
	// The error is logged, but is not sent to the caller.
	Authorize func(r *http.Request) (user string, err error)

	// AllowAnonymousRead serves reads to callers that Token or Authorize would reject, or to everyone
	// if neither is set. An anonymous caller cannot perform actions, and does not receive params, the
	// audit log, or the logs, results and errors of task functions, which may contain customer data.
	AllowAnonymousRead bool

	// Logger receives one line per action. The default is the scheduler's logger; with a client,
	// nothing is logged by default.
	Logger *slog.Logger
}

// contentSecurityPolicy lets the page load only its own files, and forbids parsing strings as HTML.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

type handler struct {
	fleet  Fleet
	server string // in a console, the name of the fleet's Redis server
	logger *slog.Logger
	access *accessPolicy
	mux    *http.ServeMux
}

// New returns the API and the page for fleet. A scheduler does not need to be started yet.
func New(fleet Fleet, cfg Config) http.Handler {
	h := newAPIHandler(fleet, "", cmp.Or(cfg.Logger, getDefaultLogger(fleet)), newAccessPolicy(cfg))
	h.mux.HandleFunc("GET /healthz", h.serveLivenessProbe)
	registerStaticFiles(h.mux)
	return h
}

func newAPIHandler(fleet Fleet, server string, logger *slog.Logger, access *accessPolicy) *handler {
	h := &handler{fleet: fleet, server: server, logger: logger, access: access, mux: http.NewServeMux()}
	h.registerRoutes(h.listRoutes())
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentSecurityPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")

	if !strings.HasPrefix(r.URL.Path, "/") {
		if redirectToTrailingSlash(w, r) {
			return
		}
		r = prependSlash(r)
	}
	if err := h.access.checkConfigured(); err != nil && r.URL.Path != "/healthz" {
		writeError(w, err)
		return
	}
	h.mux.ServeHTTP(w, r)
}

// serveLivenessProbe fails only while the scheduler is stopped, because a restart does not fix an outage
// of Redis or of a config source. It needs no credentials, so its response contains no details.
func (h *handler) serveLivenessProbe(w http.ResponseWriter, _ *http.Request) {
	health := readHealth(h.fleet)
	status := http.StatusOK
	if !health.Live {
		status = http.StatusServiceUnavailable
	}
	writeJSON(w, status, map[string]bool{"live": health.Live, "healthy": health.Healthy})
}
