// Command export is a long job that survives deploys and crashes. Start it twice, and stop or kill the process that is
// exporting: the other continues at the next page.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

const (
	orderCount = 4000
	pageSize   = 100
)

func main() {
	if err := runService(); err != nil {
		log.Fatal(err)
	}
}

func runService() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	rdb := redis.NewClient(&redis.Options{Addr: cmp.Or(os.Getenv("REDIS_ADDR"), "127.0.0.1:6379")})
	defer rdb.Close()

	tasks := registry.New()
	tasks.MustAdd("export-orders", "jobs.export", exportOrders)
	s, err := scheduler.New(scheduler.Config{
		App: "example-export", Redis: rdb, Registry: tasks, Logger: slog.Default(),
		Sources:      []config.Source{config.File("jobs.yaml")},
		DrainTimeout: 100 * time.Millisecond, // a deploy does not need to wait for a run that can continue elsewhere
	})
	if err != nil {
		return err
	}
	return s.Run(ctx)
}

// checkpoint is the position from which the export continues.
type checkpoint struct {
	LastOrderID int64 `json:"lastOrderId"`
}

func exportOrders(ctx context.Context, run registry.Run) error {
	var position checkpoint
	if _, err := run.LoadCheckpoint(&position); err != nil {
		return err
	}
	run.Logger().InfoContext(ctx, "exporting", "after", position.LastOrderID, "pid", os.Getpid())
	directory := filepath.Join("output", run.Scheduled.UTC().Format("20060102-150405"))
	for position.LastOrderID < orderCount {
		run.ReportProgress(position.LastOrderID, orderCount)
		if err := writePage(ctx, directory, position.LastOrderID); err != nil {
			return err
		}
		position.LastOrderID += pageSize
		if err := run.SaveCheckpoint(position); err != nil {
			return err
		}
		run.Logger().InfoContext(ctx, "exported", "through", position.LastOrderID)
	}
	return run.SetResult(map[string]any{"directory": directory, "orders": orderCount})
}

// writePage is a placeholder for a query such as "WHERE id > ? ORDER BY id LIMIT 100" and an upload. A crash before the
// checkpoint repeats the page, so it must be idempotent: here, the second file replaces the first.
func writePage(ctx context.Context, directory string, afterID int64) error {
	select {
	case <-time.After(150 * time.Millisecond):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	var rows []byte
	for id := afterID + 1; id <= afterID+pageSize; id++ {
		rows = fmt.Appendf(rows, "%d,paid\n", id)
	}
	if err := os.MkdirAll(directory, 0o750); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, fmt.Sprintf("%06d.csv", afterID)), rows, 0o600)
}
