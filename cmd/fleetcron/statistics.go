package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newStatisticsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "statistics TASK",
		Aliases: []string{"stats"},
		Short:   "Count a task's ticks by day and outcome, for the last 30 days",
		Args:    validateTaskArgs(cobra.ExactArgs(1)),
	}
	api := newAPIClient(cmd)
	cmd.ValidArgsFunction = api.completeTask
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return runQuery(cmd, api, buildTaskPath(args[0])+"/statistics", nil, formatStatistics)
	}
	return cmd
}

func formatStatistics(statistics client.Statistics) string {
	header := []string{"DATE (UTC)"}
	for _, outcome := range outcomes {
		header = append(header, strings.ToUpper(string(outcome)))
	}
	t := display.NewTable(append(header, "MEAN", "MAX")...)
	for _, day := range statistics.Days {
		row := []string{day.Date}
		for _, outcome := range outcomes {
			row = append(row, strconv.Itoa(day.Outcomes[outcome]))
		}
		t.AddRow(append(row, display.FormatDuration(day.MeanDuration), display.FormatDuration(day.MaxDuration))...)
	}
	if statistics.SuccessRate == nil {
		return t.String()
	}
	// The rate is rounded down, so that 100% means that no tick failed.
	return fmt.Sprintf("%s\nSuccess rate: %g%%\n", t, math.Floor(*statistics.SuccessRate*1000)/10)
}
