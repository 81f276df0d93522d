package main

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newPoolsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "pools",
		Short:             "List the fleet's pools, with the runs that hold their permits or wait for one",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	api := newAPIClient(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		type response struct {
			Pools []client.Pool `json:"pools"`
		}
		return runQuery(cmd, api, "pools", nil, func(r response) string { return formatPoolTables(r.Pools) })
	}
	return cmd
}

func formatPoolTables(pools []client.Pool) string {
	if len(pools) == 0 {
		return "No task names a pool.\n"
	}
	summary := display.NewTable("POOL", "LIMIT", "RUNNING", "WAITING", "LONGEST WAIT")
	details, runCount := display.NewTable("POOL", "STATE", "TASK", "RUNS", "PRIORITY", "SCHEDULED", "SINCE", "REPLICA"), 0
	for _, pool := range pools {
		summary.AddRow(pool.Name, strconv.Itoa(pool.Limit), strconv.Itoa(pool.Running), strconv.Itoa(pool.Waiting), display.FormatDuration(pool.LongestWait))
		addRuns := func(state string, runs []client.PoolRun) {
			runCount += len(runs)
			for _, run := range runs {
				details.AddRow(pool.Name, state, run.Task, strconv.Itoa(run.Runs), strconv.Itoa(run.Priority),
					display.FormatTaskTime(run.Scheduled), display.FormatTime(run.Since), run.Replica)
			}
		}
		addRuns("running", pool.Holders)
		addRuns("waiting", pool.Waiters)
	}
	if runCount == 0 {
		return summary.String()
	}
	return summary.String() + "\n" + details.String()
}
