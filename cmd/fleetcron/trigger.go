package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

const (
	maxTriggerAttempts = 3
	resendDelay        = 300 * time.Millisecond
)

type triggerRequest struct {
	operatorFields
	ID        string          `json:"id"`
	Params    json.RawMessage `json:"params,omitempty"`
	Scheduled time.Time       `json:"scheduled,omitzero"`
	From      time.Time       `json:"from,omitzero"`
	To        time.Time       `json:"to,omitzero"`

	SkipDependants bool `json:"skipDependants,omitempty"`
}

func newTriggerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trigger TASK",
		Short: "Start a new run now, or backfill past ticks",
		Long: `Start a new run now, or backfill past ticks. It works on a paused or manual task too.

The request carries an ID, and a task accepts each ID once. So a request whose
response is lost is sent again, and a script that gives --id may be repeated.
Reusing an ID with other options is an error. If the task is running, the trigger
waits for it, unless the task's overlap setting is allow or replace.

Each run that succeeds flows to the task's dependants that have no cron of their own.
"fleetcron tasks TASK" lists them beforehand.`,
		Example: `  fleetcron trigger daily-report --params '{"recipients":"finance"}'
  fleetcron trigger daily-report --day 2027-01-03
  fleetcron trigger daily-report --from 2027-01-01T00:00:00+08:00 --to 2027-01-03T12:00:00+08:00`,
		Args: validateTaskArgs(cobra.ExactArgs(1)),
	}
	var req triggerRequest
	api := addActionFlags(cmd, &req.operatorFields)
	flags, rfc3339 := cmd.Flags(), []string{time.RFC3339}
	flags.StringVar(&req.ID, "id", "", "the request's ID (default random)")
	params := flags.String("params", "", "a JSON object, merged over the task's params")
	day := flags.String("day", "", "run the ticks of this date (2006-01-02) in the task's time zone")
	flags.TimeVar(&req.Scheduled, "scheduled", time.Time{}, rfc3339, "run once, as if at this past time (RFC 3339)")
	flags.TimeVar(&req.From, "from", time.Time{}, rfc3339, "run the ticks from this time on (RFC 3339)")
	flags.TimeVar(&req.To, "to", time.Time{}, rfc3339, "and up to this time, included (RFC 3339)")
	flags.BoolVar(&req.SkipDependants, "skip-dependants", false, "run this task alone")
	isDryRun := flags.Bool("dry-run", false, "print how many ticks would run, with the first and the last, and run nothing")
	cmd.MarkFlagsRequiredTogether("from", "to")
	cmd.MarkFlagsMutuallyExclusive("day", "scheduled", "from")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, name := cmd.Context(), args[0]
		if err := rejectEmptyFlags(cmd, "id"); err != nil { // a random ID would let a repeated script run the task twice
			return err
		}
		req.ID = cmp.Or(req.ID, strings.ToLower(rand.Text()[:16]))
		if flags.Changed("params") {
			req.Params = json.RawMessage(*params)
			if !json.Valid(req.Params) || !strings.HasPrefix(strings.TrimSpace(*params), "{") {
				return newUsageError(`--params must be a JSON object, such as '{"tenant":"acme"}'`)
			}
		}
		if flags.Changed("day") {
			var err error
			if req.From, req.To, err = api.resolveDayRange(ctx, name, *day); err != nil {
				return err
			}
		}
		if *isDryRun {
			return api.printTriggerPreview(cmd, name, req)
		}
		receipt, err := api.sendTrigger(ctx, name, req)
		if err != nil {
			return err
		}
		return api.printResponse(cmd, receipt, func() string {
			if receipt.Runs == 0 {
				return fmt.Sprintf("%s already has the request %s; nothing was added.\n", display.EscapeLine(name), display.EscapeLine(receipt.ID))
			}
			return fmt.Sprintf("Triggered %s of %s, as request %s.\n", display.FormatCount(receipt.Runs, "run"), display.EscapeLine(name), display.EscapeLine(receipt.ID)) +
				describeTriggeredDependants(receipt)
		})
	}
	return cmd
}

// sendTrigger sends req until it gets a response, at most maxTriggerAttempts times.
func (c *apiClient) sendTrigger(ctx context.Context, name string, req triggerRequest) (client.Triggered, error) {
	for attempt := 1; ; attempt++ {
		var receipt client.Triggered
		err := c.postJSON(ctx, buildTaskPath(name)+"/trigger", req, &receipt)
		if !errors.As(err, new(unavailableError)) {
			return receipt, err
		}
		if attempt == maxTriggerAttempts || ctx.Err() != nil {
			return receipt, fmt.Errorf("%w\nThe request may have arrived. To repeat it safely, add --id %s", err, req.ID)
		}
		time.Sleep(resendDelay)
	}
}

// describeTriggeredDependants says what else a trigger runs.
func describeTriggeredDependants(receipt client.Triggered) string {
	if receipt.DependantCount == 0 {
		return ""
	}
	names := strings.Join(receipt.Dependants, ", ")
	if omitted := receipt.DependantCount - len(receipt.Dependants); omitted > 0 {
		names += fmt.Sprintf(" and %d more", omitted)
	}
	return fmt.Sprintf("Each run that succeeds flows to %s.\n", display.EscapeLine(names))
}
