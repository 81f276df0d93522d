package main

import "github.com/spf13/cobra"

func newRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove TASK",
		Short: "Delete an unassigned task with its history",
		Long: `Delete an unassigned task with its history, pause and waiting runs. It fails
while a replica has the task registered.`,
		Args: validateTaskArgs(cobra.ExactArgs(1)),
	}
	var body operatorFields
	api := addActionFlags(cmd, &body)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return api.runAction(cmd, buildTaskPath(args[0])+"/remove", body, "Removed "+args[0]+".")
	}
	return cmd
}
