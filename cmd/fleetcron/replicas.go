package main

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newReplicasCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "replicas",
		Short:             "List the fleet's live replicas",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	api := newAPIClient(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		type response struct {
			Replicas []client.Replica `json:"replicas"`
		}
		return runQuery(cmd, api, "replicas", nil, func(r response) string { return formatReplicaTable(r.Replicas) })
	}
	return cmd
}

func formatReplicaTable(replicas []client.Replica) string {
	t := display.NewTable("REPLICA", "HOST", "VERSION", "STATE", "UPTIME", "TASKS", "CLOCK", "CONFIG", "LABELS", "NOTE")
	for _, r := range replicas {
		state, config := "inactive", "differs"
		if r.Active {
			state = "active"
		}
		if r.ConfigCurrent {
			config = "current"
		}
		t.AddRow(r.ID, r.Host, r.Version, state, display.FormatDuration(r.Uptime), strconv.Itoa(r.Tasks), display.FormatDuration(r.ClockOffset), config,
			formatLabels(r.Labels), display.TruncateLine(strings.Join(r.ConfigErrors, "; ")))
	}
	return t.String()
}

func formatLabels(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, name+"="+labels[name])
	}
	return strings.Join(pairs, ",")
}
