package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newTestAlertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test-alert [NOTIFIER]",
		Short: "Have the fleet send a test message to one notifier, or to all",
		Long: `Have the fleet send a test message to one notifier, or to all. It waits up to 8s,
and exits with 1 unless each notifier has accepted the message by then.`,
		Args: cobra.MaximumNArgs(1),
	}
	var body struct {
		operatorFields
		Notifier string `json:"notifier,omitempty"`
	}
	api := addActionFlags(cmd, &body.operatorFields)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			if body.Notifier = args[0]; body.Notifier == "" {
				return newUsageError("the notifier's name is empty: give a name, or none to test all notifiers")
			}
		}
		var response struct {
			Deliveries []client.TestDelivery `json:"deliveries"`
		}
		if err := api.postJSON(cmd.Context(), "alerts/test", body, &response); err != nil {
			return err
		}
		table, undeliveredCount := display.NewTable("NOTIFIER", "STATUS", "ERROR"), 0
		for _, delivery := range response.Deliveries {
			table.AddRow(delivery.Notifier, string(delivery.Status), delivery.Error)
			if delivery.Status != client.Delivered {
				undeliveredCount++
			}
		}
		if err := api.printResponse(cmd, response, table.String); err != nil || undeliveredCount == 0 {
			return err
		}
		return fmt.Errorf("the message has not reached %s", display.FormatCount(undeliveredCount, "notifier"))
	}
	return cmd
}
