package client_test

import (
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// withRenamedTask registers only the task "invoice", whose storage name is "bill".
func withRenamedTask(key string) func(*scheduler.Config) {
	return func(cfg *scheduler.Config) {
		cfg.Registry = registry.New()
		cfg.Registry.MustAdd("invoice", key, succeed, registry.WithPreviousName("bill"))
	}
}

func TestAuditLogUsesTheDisplayNameOfARenamedParent(t *testing.T) {
	f := newFleet(t, `tenants.acme: "-"`)
	replica := f.startReplica(nil, withRenamedTask("tenants.*"))
	f.requireNoError(extractError(replica.Silence(f.Context(), "invoice", time.Hour)))

	for _, name := range []string{"", "invoice", "bill"} {
		page := must(replica.AuditLog(f.Context(), client.AuditQuery{Task: name}))
		actual := joinFormatted(page.Entries, func(entry client.AuditEntry) string { return entry.Action + " " + entry.Task })
		assertEqual(f, "the entries for the task "+name, actual, "silence invoice")
	}
}

func TestErrorUsesTheDisplayNameOfARenamedTask(t *testing.T) {
	f := newFleet(t, `jobs.invoice: {cron: "-", enabled: false}`)
	replica := f.startReplica(nil, withRenamedTask("jobs.invoice"))
	f.assertError(extractError(replica.Trigger(f.Context(), "invoice", client.Trigger{})), client.ErrConflict, `task "invoice" is disabled`)
}
