package admin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
)

var namedTokens = []admin.Token{
	{Name: "support", Secret: "viewer-secret", Roles: admin.Roles{"test": admin.Viewer, "*": admin.Operator}},
	{Name: "on-call", Secret: "operator-secret\n", Roles: admin.Roles{"test": admin.Operator}},
	{Name: "other-team", Secret: "other-secret", Roles: admin.Roles{"other": admin.Operator}},
	{
		Name: "sso", Secret: "proxy-secret", UserHeader: "X-Forwarded-User",
		Roles: admin.Roles{"*": admin.Viewer}, Users: map[string]admin.Roles{"值班": {"test": admin.Operator}},
	},
}

// The requests come from the route tables, so the test covers every route that is added. The fleet is
// down, so that any write to Redis is a request's.
func TestViewerCanChangeNothing(t *testing.T) {
	t.Parallel()
	rdb, cfg := redistest.Start(t).Client(), admin.Config{Tokens: namedTokens}
	stopReplica(t, startNamedFleet(t, rdb, "test"))
	readWriteCount := func() string {
		return rdb.InfoMap(t.Context(), "persistence").Item("Persistence", "rdb_changes_since_last_save")
	}
	initialCount := readWriteCount()

	console := newConsoleClient(t, cfg, admin.RedisServer{Name: "main", Client: rdb})
	for prefix, handler := range map[string]http.Handler{"": admin.New(client.New(rdb, "test"), cfg), "/fleets/test": console.handler} {
		for _, secret := range []string{"viewer-secret", "proxy-secret"} {
			c := apiClient{t, handler, secret}
			forEachRoute(func(method, target string) {
				response := c.sendRequest(method, prefix+target, "", "X-Forwarded-User", "someone")
				if method != http.MethodGet {
					c.expectResponse(response, http.StatusForbidden, "needs the operator role")
				} else if response.Code == http.StatusForbidden || response.Code >= http.StatusInternalServerError {
					t.Errorf("GET %s returned %d %s, expected a viewer to read it", target, response.Code, response.Body)
				}
			})
		}
	}
	console.token = "viewer-secret"
	for _, route := range admin.ListConsoleRoutes() {
		method, target, _ := strings.Cut(route, " ")
		if method == http.MethodGet {
			console.waitForResponse(target, `"app":"test"`)
		} else {
			console.expectResponse(console.sendRequest(method, target, ""), http.StatusForbidden, "")
		}
	}
	if actual := readWriteCount(); actual != initialCount {
		t.Errorf("Redis counts %s writes, expected %s as before", actual, initialCount)
	}

	console.token = "operator-secret"
	console.postAction("/fleets/test/api/pause", "", "")
	if readWriteCount() == initialCount {
		t.Error("Redis did not count an operator's write")
	}
}

func TestAuditLogNamesTheTokenOrTheProxyUser(t *testing.T) {
	withFixture(t, admin.Config{Tokens: namedTokens}, func(t *testing.T, s *fixture) {
		pauseAs := func(secret string, status int, headers ...string) {
			t.Helper()
			c := apiClient{t, s.handler, secret}
			c.expectResponse(c.sendRequest(http.MethodPost, "/api/tasks/tick/pause", `{"by": "someone else"}`, headers...), status, "")
		}
		pauseAs("operator-secret", http.StatusOK, "X-Forwarded-User", "not from the proxy")
		pauseAs("proxy-secret", http.StatusOK, "X-Forwarded-User", "值班")
		pauseAs("proxy-secret", http.StatusForbidden)
		s.expectResponse(apiClient{t, s.handler, "proxy-secret"}.sendRequest(http.MethodGet, "/api/tasks", "", "X-Forwarded-User", "a, b"), http.StatusForbidden, "one X-Forwarded-User")
		pauseAs("viewer-secret", http.StatusForbidden, "X-Forwarded-User", "值班")
		pauseAs("other-secret", http.StatusForbidden)
		pauseAs("", http.StatusUnauthorized, "X-Forwarded-User", "值班")

		s.token = "viewer-secret"
		s.expectResponse(s.sendRequest(http.MethodGet, "/api/session", ""), http.StatusOK, `"user":"support","readOnly":true}`)
		entries := getJSON[client.AuditPage](s.apiClient, "/api/audit-log?task=tick").Entries
		if len(entries) != 2 || entries[0].User != "值班" || entries[1].User != "on-call" || !entries[0].Authenticated || !entries[1].Authenticated {
			t.Errorf("the audit log has %+v, expected authenticated entries of 值班 and on-call", entries)
		}
	})
}

func TestInvalidTokensRejectEveryRequest(t *testing.T) {
	roles := admin.Roles{"*": admin.Viewer}
	for expected, invalid := range map[string]admin.Token{
		"needs a name":    {Secret: "s", Roles: roles},
		"empty secret":    {Name: "a", Secret: " ", Roles: roles},
		"same secret":     {Name: "a", Secret: token, Roles: roles},
		"no roles":        {Name: "a", Secret: "s"},
		"no user header":  {Name: "a", Secret: "s", Users: map[string]admin.Roles{"b": roles}},
		"expected viewer": {Name: "a", Secret: "s", Roles: admin.Roles{"*": "admin"}},
		"for a pattern":   {Name: "a", Secret: "s", Roles: admin.Roles{"orders-*": admin.Viewer}},
	} {
		c := apiClient{t, admin.New(newScheduler(), admin.Config{Token: token, Tokens: []admin.Token{invalid}}), token}
		c.expectResponse(c.sendRequest(http.MethodGet, "/api/session", ""), http.StatusForbidden, expected)
	}
}
