package main

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/internal/wait"
)

const logPollInterval = 500 * time.Millisecond

func newLogsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logs TASK",
		Short: "Print what a task's runs wrote to Run.Logger",
		Long: `Print the last lines that a task's runs wrote to Run.Logger: those of the runs in progress, and of
the latest tick that has a log. With --follow, it goes on with later lines and later runs until it is interrupted.`,
		Example: "  fleetcron logs export --follow\n  fleetcron logs export --run export@2027-01-04T02:00:00Z",
		Args:    validateTaskArgs(cobra.ExactArgs(1)),
	}
	api := newAPIClient(cmd)
	cmd.ValidArgsFunction = api.completeTask
	runID := cmd.Flags().String("run", "", "the ID of a run, or of a whole tick")
	follow := cmd.Flags().BoolP("follow", "f", false, "keep printing new lines")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, query, follower, isUnavailable := cmd.Context(), url.Values{"run": {*runID}}, logFollower{}, false
		for {
			var page client.LogPage
			err := api.getJSON(ctx, buildTaskPath(args[0])+"/logs?"+query.Encode(), &page)
			switch isFirstPage := !query.Has("after"); {
			case *follow && wait.IsClosed(ctx.Done()):
				return nil
			case !isFirstPage && errors.As(err, new(unavailableError)): // a deploy restarts the server too
				if !isUnavailable {
					cmd.PrintErrln("fleetcron: retrying:", err)
				}
				isUnavailable = true
			case err != nil:
				return err
			default:
				if page.Omitted > 0 && page.Omitted != follower.omitted {
					cmd.PrintErrf("fleetcron: %s omitted; select one with --run\n", display.FormatCount(page.Omitted, "log"))
				}
				page, isUnavailable = follower.removeSeenLines(page), false
				query.Set("after", page.Next)
				if *follow && len(page.Logs) == 0 {
					break
				}
				if err := api.printResponse(cmd, page, func() string { return follower.formatLogs(page.Logs) }); err != nil || !*follow {
					return err
				}
			}
			if !wait.ForDuration(ctx, logPollInterval) {
				return nil
			}
		}
	}
	return cmd
}

// attemptKey identifies one attempt.
type attemptKey struct {
	id    string
	fence int64
}

// logFollower turns successive pages, which overlap, into one stream of lines.
type logFollower struct {
	lineCounts  map[attemptKey]int // how many lines of each attempt have been seen
	missedLines map[attemptKey]int // between those and the first line of the latest page
	lastPrinted attemptKey
	omitted     int
}

// removeSeenLines returns page without what earlier pages had.
func (f *logFollower) removeSeenLines(page client.LogPage) client.LogPage {
	if f.lineCounts == nil {
		f.lineCounts = map[attemptKey]int{}
	}
	f.missedLines, f.omitted = map[attemptKey]int{}, page.Omitted
	logs := []client.RunLog{}
	for _, log := range page.Logs {
		key := attemptKey{log.ID, log.Fence}
		seenCount := f.lineCounts[key]
		f.missedLines[key], f.lineCounts[key] = max(0, log.FirstLine-seenCount), max(seenCount, log.FirstLine+len(log.Lines))
		if log.Outcome != "" && log.Outcome != client.Interrupted { // an interrupted attempt may still report more lines
			delete(f.lineCounts, key)
		}
		repeatedCount := min(max(0, seenCount-log.FirstLine), len(log.Lines))
		if log.FirstLine, log.Lines = log.FirstLine+repeatedCount, log.Lines[repeatedCount:]; len(log.Lines) > 0 || log.Outcome != "" {
			logs = append(logs, log)
		}
	}
	page.Logs = logs
	return page
}

// formatLogs formats the result of the latest removeSeenLines, with a heading wherever the attempt changes.
func (f *logFollower) formatLogs(logs []client.RunLog) string {
	if len(logs) == 0 {
		return "No log is stored. A task has one if it writes to Run.Logger.\n"
	}
	var text strings.Builder
	for _, log := range logs {
		key := attemptKey{log.ID, log.Fence}
		if key != f.lastPrinted {
			fmt.Fprintf(&text, "==> %s, attempt %d on %s\n", display.EscapeLine(log.ID), log.Attempt, display.EscapeLine(log.Replica))
		}
		if f.lastPrinted = key; f.missedLines[key] > 0 {
			fmt.Fprintf(&text, "[%s no longer stored]\n", display.FormatCount(f.missedLines[key], "line"))
		}
		for _, line := range log.Lines {
			fmt.Fprintln(&text, display.EscapeLine(line))
		}
		if log.Outcome != "" {
			fmt.Fprintf(&text, "[%s]\n", log.Outcome)
		}
	}
	return text.String()
}
