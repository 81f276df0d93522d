package main

import (
	"cmp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newTicksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ticks TASK",
		Short: "List a task's ticks and triggers with their overall outcomes, newest first",
		Long: `List a task's ticks and triggers with their overall outcomes, newest first.

A tick has succeeded only if all its shards have. The shards and attempts that did
not succeed are listed below their tick; --all-runs lists the others too.`,
		Example: "  fleetcron ticks settlement --outcome failed --from 2027-01-01T00:00:00+08:00",
		Args:    validateTaskArgs(cobra.ExactArgs(1)),
	}
	api, flags := newAPIClient(cmd), addHistoryFlags(cmd)
	allRuns := cmd.Flags().Bool("all-runs", false, "list successful shards and attempts too")
	cmd.ValidArgsFunction = api.completeTask

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := flags.buildHistoryQuery()
		if err != nil {
			return err
		}
		return runQuery(cmd, api, buildTaskPath(args[0])+"/ticks", query, func(page client.TickPage) string {
			return formatTickTable(page.Ticks, *allRuns) + formatNextPageHint(page.Next)
		})
	}
	return cmd
}

func formatTickTable(ticks []client.TickResult, allRuns bool) string {
	t := display.NewTable("SCHEDULED", "OUTCOME", "REPLICA", "LATE", "TOOK", "NOTE")
	addResultRow := func(label string, result client.Result) {
		lateness, duration := formatTimings(result)
		t.AddRow(label, cmp.Or(string(result.Outcome), "in progress"), result.Replica, lateness, duration, display.DescribeResult(result))
	}
	for _, tick := range ticks {
		if tick.Pending {
			tick.Outcome = "" // a retry will replace it
		}
		// The time has full precision, because "retry --scheduled" must match it exactly.
		addResultRow(display.FormatTick(tick.Scheduled), tick.Result)
		if len(tick.Runs) == 1 && tick.Runs[0].Outcome == tick.Outcome {
			continue // the tick's row already describes its only run
		}
		for _, run := range slices.Backward(tick.Runs) {
			if (allRuns || run.Outcome != client.Succeeded) && !run.Marked {
				run.Trigger = "" // shown in the tick's row
				addResultRow("  run", run)
			}
		}
	}
	return t.String()
}
