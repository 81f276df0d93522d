package main

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "graph TASK",
		Short: "Print a task's upstreams and dependants as a tree, with their outcomes for one tick",
		Long: `Print a task's upstreams and dependants as a tree, with their outcomes for one tick.

Each task is below its upstreams. One that has several is listed below each, and its
own dependants only the first time.`,
		Example: "  fleetcron graph post --scheduled 2027-01-03T01:00:00+08:00",
		Args:    validateTaskArgs(cobra.ExactArgs(1)),
	}
	api := newAPIClient(cmd)
	scheduled := cmd.Flags().Time("scheduled", time.Time{}, []string{time.RFC3339}, "the tick's time (default the latest tick)")
	trigger := cmd.Flags().String("trigger", "", "the trigger's `ID`, if the run was triggered")
	cmd.ValidArgsFunction = api.completeTask

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		query := url.Values{"trigger": {*trigger}}
		setTimeParam(query, "scheduled", *scheduled)
		return runQuery(cmd, api, buildTaskPath(args[0])+"/graph", query, formatGraphTree)
	}
	return cmd
}

func formatGraphTree(graph client.Graph) string {
	t, isListed := display.NewTable("TASK", "SCHEDULED", "STATUS", "NOTE"), map[string]bool{}
	var addSubtree func(node client.GraphNode, branch, indent string)
	addSubtree = func(node client.GraphNode, branch, indent string) {
		if isListed[node.Task] {
			t.AddRow(branch+node.Task, "", "", "see above")
			return
		}
		isListed[node.Task] = true
		t.AddRow(append([]string{branch + node.Task}, describeGraphNode(node)...)...)
		dependants := slices.DeleteFunc(slices.Clone(graph.Nodes), func(n client.GraphNode) bool { return !slices.Contains(n.DependsOn, node.Task) })
		for i, dependant := range dependants {
			if i < len(dependants)-1 {
				addSubtree(dependant, indent+"├─ ", indent+"│  ")
			} else {
				addSubtree(dependant, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, node := range graph.Nodes { // in order of level, so a task is reached from its upstreams first
		if !isListed[node.Task] {
			addSubtree(node, "", "")
		}
	}
	if graph.Truncated {
		return fmt.Sprintf("%s\nOnly the nearest %d tasks are listed.\n", t, len(graph.Nodes))
	}
	return t.String()
}

// describeGraphNode returns the cells that follow a node's name.
func describeGraphNode(node client.GraphNode) []string {
	var scheduled string
	if !node.Scheduled.IsZero() {
		scheduled = display.FormatTick(node.Scheduled)
	}
	status := node.Status
	if status == "finished" {
		status = string(node.Outcome)
	}
	var notes []string
	if node.BlockedBy != "" {
		notes = append(notes, "blocked by "+node.BlockedBy)
	}
	if len(node.FailedShards) > 0 {
		notes = append(notes, fmt.Sprint("failed shards ", node.FailedShards))
	}
	if node.Trigger != "" {
		notes = append(notes, "trigger "+node.Trigger)
	}
	return []string{scheduled, status, display.TruncateLine(strings.Join(notes, "; "))}
}
