package main

import (
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/lock"
)

func newPurgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "purge APP",
		Short: "Delete all that a stopped app keeps in Redis",
		Long: `Delete all that a stopped app keeps in Redis: last ticks, pauses, history and
config snapshots. It fails while a replica of the app is alive.`,
		Example:           "  fleetcron purge orders-staging --redis redis://127.0.0.1:6379",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	address := cmd.Flags().String("redis", "", "the `URL` of the app's Redis (default $"+redisVariable+", with $"+redisPasswordVariable+")")
	appFlag := cmd.Flags().String("app", "", "the app's name, instead of the argument")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if (len(args) == 1) == (*appFlag != "") {
			return newUsageError("name the app once: as the argument, or with --app")
		}
		var addresses []string
		if cmd.Flags().Changed("redis") {
			addresses = []string{*address}
		}
		servers, err := openRedisServers(cmd.Context(), addresses)
		if err != nil {
			return err
		}
		app := *appFlag
		if len(args) == 1 {
			app = args[0]
		}
		switch err := lock.Purge(cmd.Context(), servers[0].Client, app); {
		case errors.Is(err, lock.ErrAlive):
			return fmt.Errorf("nothing was deleted: %w", err)
		case errors.As(err, new(redis.Error)): // Redis replied with an error
			return err
		case err != nil:
			return unavailableError{err}
		}
		cmd.Printf("Redis has no keys of %s.\n", display.EscapeLine(app))
		return nil
	}
	return cmd
}
