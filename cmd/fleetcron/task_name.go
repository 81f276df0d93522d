package main

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

// validateTaskArgs extends count to reject an empty task name, as from an unset variable in a script.
func validateTaskArgs(count cobra.PositionalArgs) cobra.PositionalArgs {
	return cobra.MatchAll(count, func(_ *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "" {
			return errors.New("the task's name is empty")
		}
		return nil
	})
}

func buildTaskPath(name string) string { return "tasks/" + escapePathSegment(name) }

// escapePathSegment escapes dots too, because the names "." and ".." would be relative path segments.
func escapePathSegment(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), ".", "%2E")
}

// completeTask offers the fleet's task names for a command's first argument.
func (c *apiClient) completeTask(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), 2*time.Second) // completion blocks the shell
	defer cancel()
	page, err := c.listAllTasks(ctx, url.Values{"search": {prefix}})
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, task := range page.Tasks {
		if strings.HasPrefix(task.Name, prefix) && display.EscapeLine(task.Name) == task.Name {
			names = append(names, cobra.CompletionWithDesc(task.Name, display.EscapeLine(display.TruncateLine(task.Description))))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
