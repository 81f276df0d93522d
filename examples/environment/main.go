// Command environment takes its fleet, its Redis and its schedule from environment variables alone:
//
//	FLEETCRON_APP=example FLEETCRON_REDIS=redis://127.0.0.1:6379 \
//	JOBS_GREET_CRON='*/2 * * * * ?' JOBS_GREET_PARAMS_NAME=fleet go run .
package main

import (
	"context"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/fleetcron/fleetcron"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

func main() {
	if err := runService(); err != nil {
		log.Fatal(err)
	}
}

func runService() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	cfg, err := fleetcron.FromEnv()
	if err != nil {
		return err
	}
	defer cfg.Redis.Close()
	cfg.Logger = slog.Default()
	cfg.Registry = registry.New()
	cfg.Registry.MustAdd("greet", "jobs.greet", logGreeting)

	s, err := scheduler.New(cfg)
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

func logGreeting(ctx context.Context, run registry.Run) error {
	params := struct{ Name string }{Name: "world"}
	if err := run.Params.Decode(&params); err != nil {
		return registry.Permanent(err)
	}
	slog.InfoContext(ctx, "hello", "name", params.Name)
	return nil
}
