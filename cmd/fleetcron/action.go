package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

// operatorFields are the fields of every action's request body that go into the audit log.
type operatorFields struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// addActionFlags adds the flags and the completion that all commands for actions share.
func addActionFlags(cmd *cobra.Command, operator *operatorFields) *apiClient {
	api := newAPIClient(cmd)
	cmd.Flags().StringVar(&operator.By, "by", cmp.Or(os.Getenv("USER"), os.Getenv("USERNAME")), "your name, for the audit log")
	cmd.Flags().StringVar(&operator.Reason, "reason", "", "the reason, for the audit log")
	cmd.ValidArgsFunction = api.completeTask
	return api
}

// runAction posts body to an action whose response has no fields, and prints confirmation as one line.
func (c *apiClient) runAction(cmd *cobra.Command, path string, body any, confirmation string) error {
	if err := c.postJSON(cmd.Context(), path, body, nil); err != nil {
		return err
	}
	return c.printResponse(cmd, struct{}{}, func() string { return display.EscapeLine(confirmation) + "\n" })
}
