package main

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/alert"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

func TestStatusFailsWhileAnAlertFires(t *testing.T) {
	t.Parallel()
	tasks := registry.New()
	tasks.MustAdd("sync", "sync", func(context.Context, registry.Run) error { return errors.New("bank closed\ncall later") })
	s := startService(t, tasks, `sync: "-"`)
	s.runCommand("status").expectOutput(`\ANo alert is firing.\n\z`)

	s.runCommand("trigger", "sync").expectOutput()
	s.waitForOutput(`^sync .* failed `, "tasks")
	s.runCommand("silence", "sync", "--for", "2h", "--by", "on-call", "--reason", "known").expectOutput(`^Silenced sync until 20`)
	status := s.runCommand("status").expectFailure(exitFailed, "1 alert firing")
	status.expectMatch(exitFailed, status.stdout, []string{`^failing \(silenced\) +sync +20.* the function failed: bank closed …$`, `^sync +20.* on-call +known$`})

	s.runCommand("unsilence", "sync").expectOutput("^Ended the silence of sync")
	s.runCommand("status", "--json").expectFailure(exitFailed).expectAbsent("silenced")
	s.runCommand("silence", "sync", "--for", "soon").expectFailure(exitUsage, `--for is "soon"`)
	s.runCommand("test-alert", "").expectFailure(exitUsage, "the notifier's name is empty")
	s.runCommand("test-alert").expectFailure(exitFailed, "no live replica has a notifier")
}

type fixedNotifier struct{ err error }

func (n fixedNotifier) Notify(context.Context, []alert.Alert) error { return n.err }

func TestTestAlertFailsUnlessDelivered(t *testing.T) {
	t.Parallel()
	tasks := registry.New()
	tasks.MustAdd("sync", "sync", returnNil)
	s := &service{t: t, Fleet: schedulertest.Start(t, 1, tasks, `sync: "-"`, func(c *scheduler.Config) {
		c.Lease, c.Notifiers = 500*time.Millisecond, map[string]scheduler.Notifier{"default": fixedNotifier{}, "mail": fixedNotifier{errors.New("status 502")}}
	})}
	s.url = s.startProxy(http.StripPrefix("/cron", admin.New(s.Replicas[0], admin.Config{Token: token})).ServeHTTP)
	s.waitForOutput(`^default +delivered$`, "test-alert", "default")
	result := s.runCommand("test-alert", "mail").expectFailure(exitFailed, "has not reached 1 notifier")
	result.expectMatch(exitFailed, result.stdout, []string{`^mail +(failed +status 502|pending)$`}) // it is pending on a very slow machine
}
