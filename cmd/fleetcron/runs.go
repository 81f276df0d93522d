package main

import (
	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newRunsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "runs [TASK]",
		Short:   "List the attempts of a task or of the whole fleet, newest first",
		Example: "  fleetcron runs daily-report --outcome failed -n 5",
		Args:    validateTaskArgs(cobra.MaximumNArgs(1)),
	}
	api, flags := newAPIClient(cmd), addHistoryFlags(cmd)
	cmd.ValidArgsFunction = api.completeTask

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query, err := flags.buildHistoryQuery()
		if err != nil {
			return err
		}
		path := "timeline"
		if len(args) == 1 {
			path = buildTaskPath(args[0]) + "/runs"
		} else if len(query) > 1 { // the timeline takes only a limit
			return newUsageError("--outcome, --from, --to and --after need a task's name")
		}
		return runQuery(cmd, api, path, query, func(page client.RunPage) string {
			return formatRunTable(page.Runs) + formatNextPageHint(page.Next)
		})
	}
	return cmd
}

func formatRunTable(runs []client.Result) string {
	t := display.NewTable("TASK", "SCHEDULED", "OUTCOME", "REPLICA", "LATE", "TOOK", "NOTE")
	for _, run := range runs {
		lateness, duration := formatTimings(run)
		t.AddRow(run.Task, display.FormatTaskTime(run.Scheduled), string(run.Outcome), run.Replica, lateness, duration, display.DescribeResult(run))
	}
	return t.String()
}

// formatTimings returns "" for a value that is unknown: nothing started, or the replica never
// reported the run's end.
func formatTimings(run client.Result) (lateness, duration string) {
	if run.Started.IsZero() {
		return "", ""
	}
	if run.Outcome != client.Interrupted {
		duration = display.FormatDuration(run.Duration)
	}
	if run.Counts == nil { // each run of a sharded tick has its own lateness
		lateness = display.FormatDuration(run.Lateness)
	}
	return lateness, duration
}
