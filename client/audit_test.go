package client_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/client"
)

// formatAuditLog returns the non-empty fields of the entries in one page, except for their times and runs.
func (f *fleet) formatAuditLog(query client.AuditQuery) string {
	return joinFormatted(must(f.client.AuditLog(f.Context(), query)).Entries, func(e client.AuditEntry) string {
		fields := []string{e.Action, e.Task, e.User, e.Reason}
		if e.Authenticated {
			fields = append(fields, "(authenticated)")
		}
		if e.Setting != "" {
			fields = append(fields, fmt.Sprintf("%s %q to %q", e.Setting, e.OldValue, e.NewValue))
		}
		return strings.Join(strings.Fields(strings.Join(fields, " ")), " ")
	})
}

func TestAuditLogHasEveryAction(t *testing.T) {
	f := newFleet(t, "jobs.settle: '-'")
	replica := f.startReplica(taskFuncs{"settle": fail})
	start := time.Now().Add(-time.Second)
	ctx := client.WithOperator(t.Context(), client.Operator{User: "on-call", Authenticated: true, Reason: "incident"})

	tick := newTickRef(f.runTrigger("settle", client.Trigger{ID: "t1"}))
	must(f.client.Trigger(ctx, "settle", client.Trigger{ID: "t1"})) // A duplicate is not an action.
	must(replica.Retry(ctx, "settle", tick))
	f.waitUntil("the retry has ended", func() bool { return f.readTask("settle").Last.Attempt == 2 })
	f.requireNoError(errors.Join(
		f.client.MarkSucceeded(ctx, "settle", tick, "by hand"),
		f.client.Pause(t.Context(), "settle", client.Pause{By: "dba", Reason: "late file"}),
		replica.Pause(ctx, "settle", client.Pause{By: "root"}),
	))
	assertEqual(f, "author after a second pause", f.readTask("settle").Pause.By, "dba")
	f.requireNoError(errors.Join(
		f.client.Resume(ctx, "settle"), extractError(f.client.Cancel(ctx, "settle")), f.client.PauseAll(ctx, client.Pause{}), replica.ResumeAll(ctx),
	))
	f.assertError(f.client.Resume(ctx, "unknown"), client.ErrUnknownTask)
	f.assertError(f.client.Resume(client.WithOperator(ctx, client.Operator{User: strings.Repeat("x", 1025)}), "settle"), client.ErrBadRequest, "user")

	const byOnCall = " on-call incident (authenticated)"
	assertEqual(f, "audit log", f.formatAuditLog(client.AuditQuery{}), strings.Join([]string{
		"resume-all" + byOnCall, "pause-all" + byOnCall, "cancel settle" + byOnCall, "resume settle" + byOnCall, "pause settle" + byOnCall,
		"pause settle dba late file", "mark-succeeded settle on-call by hand (authenticated)", "retry settle" + byOnCall, "trigger settle",
	}, ", "))

	var pages []string
	for query := (client.AuditQuery{Task: "settle", Limit: 3}); len(pages) == 0 || query.After != ""; {
		page := must(replica.AuditLog(ctx, query))
		pages, query.After = append(pages, joinFormatted(page.Entries, func(e client.AuditEntry) string { return e.Action })), page.Next
		assertEqual(f, "the time is recent", page.Entries[0].Timestamp.After(start), true)
	}
	assertEqual(f, "pages", strings.Join(pages, " | "), "cancel, resume, pause | pause, mark-succeeded, retry | trigger")
}

func TestRetryRunsOnceIfItsSwapIsResentOrItsReplyIsLost(t *testing.T) {
	t.Parallel()
	for name, afterSwap := range map[string]func(resend func() error) error{
		"lost reply": func(func() error) error { return errors.New("the reply was lost") },
		"resent":     func(resend func() error) error { return resend() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, "jobs.settle: '-'")
			f.startReplica(taskFuncs{"settle": fail})
			tick := newTickRef(f.runTrigger("settle", client.Trigger{}))
			var isFaultInjected atomic.Bool
			faultyClient := f.newHookedClient(func(cmd redis.Cmder, send func() error) error {
				if err := send(); err != nil || !isSwap(cmd, `"retry"`) || isFaultInjected.Swap(true) {
					return err
				}
				// The tick has failed again, and so could be retried again, before the client learns anything.
				f.waitUntil("the retry has ended", func() bool { return f.readTask("settle").Last.Attempt == 2 })
				return afterSwap(send)
			})
			assertEqual(f, "retried runs", must(faultyClient.Retry(t.Context(), "settle", tick)), 1)
			assertEqual(f, "a fault was injected", isFaultInjected.Load(), true)
			assertEqual(f, "audit log", f.formatAuditLog(client.AuditQuery{}), "retry settle, trigger settle")
			f.runTrigger("settle", client.Trigger{})
			assertEqual(f, "calls of two triggers and the retry", len(f.listRuns("settle")), 3)
		})
	}
}
