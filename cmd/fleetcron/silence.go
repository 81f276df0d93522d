package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/internal/conf/duration"
)

func newSilenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "silence TASK --for DURATION",
		Short:   "Stop sending the alerts of a task, or of a parent's children, for a time",
		Example: `  fleetcron silence settlement --for 2h --reason "the bank is down for maintenance"`,
		Args:    validateTaskArgs(cobra.ExactArgs(1)),
	}
	var body struct {
		operatorFields
		Duration string `json:"duration"`
	}
	api := addActionFlags(cmd, &body.operatorFields)
	cmd.Flags().StringVar(&body.Duration, "for", "", "how long, such as 30m, 2h or 7d; at most 30d")
	cobra.CheckErr(cmd.MarkFlagRequired("for"))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if _, err := duration.Parse(body.Duration); err != nil {
			return newUsageError("--for is %q, expected a duration such as 30m, 2h or 7d", body.Duration)
		}
		var silence client.Silence
		if err := api.postJSON(cmd.Context(), buildTaskPath(args[0])+"/silence", body, &silence); err != nil {
			return err
		}
		return api.printResponse(cmd, silence, func() string {
			return fmt.Sprintf("Silenced %s until %s.\n", display.EscapeLine(silence.Task), display.FormatTime(silence.Until))
		})
	}
	return cmd
}

func newUnsilenceCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "unsilence TASK",
		Short: "End a task's silence; alerts that still fire are then sent",
		Args:  validateTaskArgs(cobra.ExactArgs(1)),
	}
	var body operatorFields
	api := addActionFlags(cmd, &body)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return api.runAction(cmd, buildTaskPath(args[0])+"/unsilence", body, "Ended the silence of "+args[0]+".")
	}
	return cmd
}
