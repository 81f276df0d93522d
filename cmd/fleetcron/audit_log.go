package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/internal/audit"
)

func newAuditLogCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit-log [TASK]",
		Short: "List the actions and config changes of a task or of the whole fleet, newest first",
		Long: `List the actions and config changes of a task or of the whole fleet, newest first.

IDENTITY is "authenticated" if the admin handler verified the user's name, and
"stated" if the caller supplied it.`,
		Args: validateTaskArgs(cobra.MaximumNArgs(1)),
	}
	api := newAPIClient(cmd)
	var flags pageFlags
	flags.addPageFlags(cmd)
	cmd.ValidArgsFunction = api.completeTask

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := flags.buildPageQuery()
		if err != nil {
			return err
		}
		if len(args) == 1 {
			query.Set("task", args[0])
		}
		return runQuery(cmd, api, "audit-log", query, func(page client.AuditPage) string {
			return formatAuditTable(page.Entries) + formatNextPageHint(page.Next)
		})
	}
	return cmd
}

func formatAuditTable(entries []client.AuditEntry) string {
	t := display.NewTable("TIME", "USER", "IDENTITY", "ACTION", "TASK", "NOTE")
	for _, entry := range entries {
		var identity string
		if entry.Authenticated {
			identity = "authenticated"
		} else if entry.User != "" {
			identity = "stated"
		}
		t.AddRow(display.FormatTime(entry.Timestamp), entry.User, identity, entry.Action, entry.Task, describeAuditEntry(entry))
	}
	return t.String()
}

func describeAuditEntry(entry client.AuditEntry) string {
	var change string
	switch {
	case entry.Action == audit.Silence:
		change = "until " + entry.NewValue
	case entry.Action == audit.TestAlert:
		change = "notifier " + entry.NewValue
	case entry.Setting != "":
		formatValue := func(value string) string { return cmp.Or(display.TruncateLine(value), "(unset)") }
		change = fmt.Sprintf("%s: %s -> %s", entry.Setting, formatValue(entry.OldValue), formatValue(entry.NewValue))
	}
	notes := []string{change, entry.Source, entry.Run, display.TruncateLine(entry.Reason)}
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}
