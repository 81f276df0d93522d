package main

import (
	"regexp"
	"testing"

	"github.com/fleetcron/fleetcron/client"
)

func TestTickTableShowsARetryAsInProgress(t *testing.T) {
	failure := client.Result{Outcome: client.Failed, Error: "declined"}
	actual := formatTickTable([]client.TickResult{{Result: failure, Runs: []client.Result{failure}, Pending: true}}, false)
	if expected := `\n\S+.* in progress .*\n  run +failed .*declined\n\z`; !regexp.MustCompile(expected).MatchString(actual) {
		t.Errorf("the table is\n%s\nexpected a match of %q", actual, expected)
	}
}

func TestAuditNoteHasTheEndOfASilenceAndTheTestedNotifier(t *testing.T) {
	for expected, entry := range map[string]client.AuditEntry{
		"until 2027-01-03T02:00:00Z; known": {Action: "silence", NewValue: "2027-01-03T02:00:00Z", Reason: "known"},
		"notifier chat":                     {Action: "test-alert", NewValue: "chat"},
		"timeout: (unset) -> 1m":            {Action: "config-change", Setting: "timeout", NewValue: "1m"},
	} {
		if actual := describeAuditEntry(entry); actual != expected {
			t.Errorf("the note is %q, expected %q", actual, expected)
		}
	}
}
