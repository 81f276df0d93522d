package main

import "github.com/spf13/cobra"

func newReloadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reload",
		Short: "Make every replica read its polled sources now",
		Long: `Make every replica read its polled sources now, such as a table of schedules.
It does not wait for the reads.`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	api := newAPIClient(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return api.runAction(cmd, "reload-sources", struct{}{}, "Asked every replica to read its polled sources.")
	}
	return cmd
}
