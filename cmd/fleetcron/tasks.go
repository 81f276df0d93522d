package main

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

func newTasksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tasks [TASK]",
		Short: "List the fleet's tasks, or show one with its settings",
		Example: `  fleetcron tasks --failing
  fleetcron tasks --state running
  fleetcron tasks daily-report`,
		Args: validateTaskArgs(cobra.MaximumNArgs(1)),
	}
	api := newAPIClient(cmd)
	search := cmd.Flags().String("search", "", "only tasks with this in their name, key or description")
	state := cmd.Flags().String("state", "", "only tasks in this state")
	hasErrors := cmd.Flags().Bool("errors", false, "only tasks whose newest settings are invalid")
	failing := cmd.Flags().Bool("failing", false, "only tasks whose latest tick failed, timed out, was interrupted or was missed")
	waiting := cmd.Flags().Bool("waiting", false, "only tasks with runs that have not started, such as those that a pause holds")
	parent := cmd.Flags().String("parent", "", "only the children of this task")
	states := []client.State{
		client.Scheduled, client.Running, client.Paused, client.Disabled, client.Manual,
		client.Unconfigured, client.Invalid, client.Finished, client.Stalled, client.Unassigned, client.Blocked,
	}
	addFlagCompletion(cmd, "state", states...)
	cmd.ValidArgsFunction = api.completeTask

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := validateChoice("state", *state, states); err != nil {
			return err
		}
		query := url.Values{}
		setTextParam(query, "search", *search)
		setTextParam(query, "state", *state)
		setTextParam(query, "parent", *parent)
		for name, isSet := range map[string]bool{"errors": *hasErrors, "failing": *failing, "waiting": *waiting} {
			if isSet {
				query.Set(name, "true")
			}
		}
		if len(args) == 0 {
			page, err := api.listAllTasks(cmd.Context(), query)
			if err != nil {
				return err
			}
			return api.printResponse(cmd, page, func() string { return formatTaskTable(page.Tasks) })
		}

		if len(query) > 0 {
			return newUsageError("--search, --state, --errors, --failing, --waiting and --parent filter the list, and cannot be combined with a task's name")
		}
		return runQuery(cmd, api, buildTaskPath(args[0]), nil, func(task client.TaskDetail) string {
			return formatTaskDetail(task) + formatSettingTable(task.Settings)
		})
	}
	return cmd
}

func formatTaskTable(tasks []client.Task) string {
	t := display.NewTable("TASK", "STATE", "CRON", "NEXT", "LAST", "OWNER", "NOTE")
	failingCount := 0
	for _, task := range tasks {
		if task.Failing {
			failingCount++
		}
		var last client.Outcome
		if task.Last != nil {
			last = task.Last.Outcome
		}
		t.AddRow(task.Name, string(task.State), task.Cron, display.FormatTaskTime(task.Next), string(last), task.Owner, display.TruncateLine(strings.Join(listTaskNotes(task), "; ")))
	}
	if failingCount == 0 {
		return t.String()
	}
	return fmt.Sprintf("%s\nFailing: %d of %s.\n", t, failingCount, display.FormatCount(len(tasks), "listed task"))
}

// listTaskNotes returns the details that a task's state does not show, the most urgent first.
func listTaskNotes(task client.Task) []string {
	var notes []string
	if task.Error != "" {
		notes = append(notes, "invalid settings: "+task.Error)
	}
	if task.LabelsUnmatched {
		notes = append(notes, "no active replica has the labels "+formatLabels(task.Labels))
	}
	if task.Failing && task.Last != nil {
		note := "failing"
		if task.ConsecutiveFailures > 1 {
			note += fmt.Sprintf(" for %d ticks", task.ConsecutiveFailures)
		}
		notes = append(notes, note+": "+display.DescribeResult(*task.Last))
	}
	if len(task.BlockedBy) > 0 {
		notes = append(notes, "blocked by "+strings.Join(task.BlockedBy, ", "))
	}
	if task.Overdue > 0 {
		notes = append(notes, "overdue by "+display.FormatDuration(task.Overdue))
	}
	if pause := task.Pause; pause != nil {
		notes = append(notes, describePause(pause))
	}
	if task.Progress != nil {
		notes = append(notes, describeProgress(task.Progress))
	}
	for _, run := range task.Active {
		status := "running"
		if run.Stalled {
			status = "stalled"
		}
		if len(run.Shards) > 0 {
			status += fmt.Sprintf(" shards %v", run.Shards)
		}
		notes = append(notes, fmt.Sprintf("%s on %s since %s", status, run.Replica, display.FormatTaskTime(run.Started)))
	}
	if task.Waiting > 0 {
		notes = append(notes, display.FormatCount(task.Waiting, "run")+" waiting")
	}
	return notes
}

// describeProgress returns, for example, "40% (400 of 1000), about 2m0s left".
func describeProgress(progress *client.Progress) string {
	if progress.Total == 0 {
		return fmt.Sprint(progress.Completed, " completed")
	}
	text := fmt.Sprintf("%d%% (%d of %d)", int(min(100*float64(progress.Completed)/float64(progress.Total), 100)), progress.Completed, progress.Total)
	if progress.TimeLeft > 0 {
		text += ", about " + max(progress.TimeLeft.Round(time.Second), time.Second).String() + " left"
	}
	return text
}

func describePause(pause *client.Pause) string {
	return fmt.Sprintf("paused by %s since %s: %s", cmp.Or(pause.By, "someone"), display.FormatTime(pause.Since), cmp.Or(pause.Reason, "no reason given"))
}

func formatTaskDetail(task client.TaskDetail) string {
	t := display.NewTable("Task:", task.Name)
	addField := func(name, value string) {
		if value != "" {
			t.AddRow(name+":", value)
		}
	}
	addField("Description", task.Description)
	addField("Key", task.Key)
	addField("State", string(task.State))
	for _, note := range listTaskNotes(task.Task) {
		addField("Note", note)
	}
	for _, run := range task.Active {
		addField("Running", run.ID+" on "+run.Replica)
	}
	for _, run := range task.WaitingRuns {
		addField("Waiting", fmt.Sprintf("%s (%s)", run.ID, strings.Join(append([]string{run.Cause}, run.WaitsFor...), ", ")))
	}
	addField("Cron", task.Cron)
	addField("Depends on", strings.Join(task.DependsOn, ", "))
	addField("Triggers flow to", strings.Join(task.Dependants, ", "))
	addField("Time zone", task.Timezone)
	addField("Owner", task.Owner)
	if last := task.Last; last != nil {
		addField("Last", strings.TrimSpace(fmt.Sprintf("%s %s %s", display.FormatTaskTime(last.Scheduled), last.Outcome, display.DescribeResult(*last))))
	}
	addField("Last success", display.FormatTaskTime(task.LastSuccess))
	if task.Pause == nil {
		for _, tick := range task.Upcoming {
			addField("Next", display.FormatTaskTime(tick))
		}
	}
	return t.String()
}

func formatSettingTable(settings []client.Setting) string {
	if len(settings) == 0 {
		return ""
	}
	t := display.NewTable("SETTING", "VALUE", "FROM", "HIDES")
	for _, setting := range settings {
		var hidden []string
		for _, lower := range setting.Hides {
			hidden = append(hidden, fmt.Sprintf("%s (%s)", lower.Value, lower.Source))
		}
		t.AddRow(setting.Name, display.TruncateLine(setting.Value), setting.Source, display.TruncateLine(strings.Join(hidden, ", ")))
	}
	return "\n" + t.String()
}
