package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

// tickRequest is the request body of an action on one finished tick or trigger.
type tickRequest struct {
	operatorFields
	Scheduled time.Time `json:"scheduled"`
	Trigger   string    `json:"trigger,omitempty"`
}

func addTickFlags(cmd *cobra.Command, body *tickRequest) *apiClient {
	cmd.Args = validateTaskArgs(cobra.ExactArgs(1))
	cmd.Flags().TimeVar(&body.Scheduled, "scheduled", time.Time{}, []string{time.RFC3339}, `the tick's time, as "fleetcron ticks" shows it`)
	cmd.Flags().StringVar(&body.Trigger, "trigger", "", "the trigger's `ID`, if the run was triggered")
	cobra.CheckErr(cmd.MarkFlagRequired("scheduled"))
	return addActionFlags(cmd, &body.operatorFields)
}

func newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry TASK --scheduled TIME",
		Short: "Run the shards of a tick that did not succeed again",
		Long: `Run the shards of a tick that did not succeed again, with the same run IDs and
params, and update the tick's outcome. It also runs a missed or skipped tick.`,
		Example: "  fleetcron retry settlement --scheduled 2027-01-03T02:00:00+08:00",
	}
	var body tickRequest
	api := addTickFlags(cmd, &body)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var response struct {
			Runs int `json:"runs"`
		}
		if err := api.postJSON(cmd.Context(), buildTaskPath(args[0])+"/retry", body, &response); err != nil {
			return err
		}
		return api.printResponse(cmd, response, func() string {
			return fmt.Sprintf("Retrying %s of %s.\n", display.FormatCount(response.Runs, "run"), display.EscapeLine(args[0]))
		})
	}
	return cmd
}

func newMarkSucceededCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "mark-succeeded TASK --scheduled TIME --reason TEXT",
		Short:   "Record a tick as succeeded without running it",
		Example: `  fleetcron mark-succeeded settlement --scheduled 2027-01-03T02:00:00+08:00 --reason "settled manually"`,
	}
	var body tickRequest
	api := addTickFlags(cmd, &body)
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		confirmation := fmt.Sprintf("Marked the tick %s of %s as succeeded.", display.FormatTime(body.Scheduled), args[0])
		return api.runAction(cmd, buildTaskPath(args[0])+"/mark-succeeded", body, confirmation)
	}
	return cmd
}
