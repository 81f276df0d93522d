package main

import "github.com/spf13/cobra"

func newPauseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause (TASK | --all)",
		Short: "Pause a task or the fleet; runs in progress continue",
		Long: `Pause a task or the fleet. Ticks are skipped until the resume, and retries and
triggers that were already waiting are held. Runs in progress continue, and a
trigger or retry requested during the pause still runs.`,
		Example: `  fleetcron pause settlement --reason "the bank's file is late"`,
	}
	return configurePauseCommand(cmd, "Paused")
}

func newResumeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resume (TASK | --all)",
		Short: "Resume a task or the fleet; ticks skipped during the pause do not run",
	}
	return configurePauseCommand(cmd, "Resumed")
}

// configurePauseCommand makes cmd post to the route with the same name, for one task or
// for the fleet.
func configurePauseCommand(cmd *cobra.Command, confirmation string) *cobra.Command {
	var body operatorFields
	api := addActionFlags(cmd, &body)
	all := cmd.Flags().Bool("all", false, "the whole fleet, whose pause is independent of each task's own")
	cmd.Args = validateTaskArgs(cobra.MaximumNArgs(1))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// --all must be explicit, so that an empty variable in a script cannot pause every task.
		if *all == (len(args) == 1) {
			return newUsageError("give either a task or --all")
		}
		path, subject := cmd.Name(), "the fleet"
		if !*all {
			path, subject = buildTaskPath(args[0])+"/"+path, args[0]
		}
		return api.runAction(cmd, path, body, confirmation+" "+subject+".")
	}
	return cmd
}
