package main

import (
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

// printTriggerPreview prints the ticks that req would run.
func (c *apiClient) printTriggerPreview(cmd *cobra.Command, name string, req triggerRequest) error {
	query := url.Values{}
	setTimeParam(query, "scheduled", req.Scheduled)
	setTimeParam(query, "from", req.From)
	setTimeParam(query, "to", req.To)
	return runQuery(cmd, c, buildTaskPath(name)+"/trigger-preview", query, func(preview client.TriggerPreview) string {
		return fmt.Sprintf("Would trigger %s of %s, from %s through %s (%s).\n", display.FormatCount(preview.Runs, "run"), display.EscapeLine(name),
			preview.First.Format(time.RFC3339), preview.Last.Format(time.RFC3339), display.EscapeLine(preview.Timezone))
	})
}
