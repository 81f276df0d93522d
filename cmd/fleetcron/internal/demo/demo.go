// Package demo runs several replicas and their admin page in one process, and lets the user stop,
// crash and add replicas from standard input.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/memredis"
)

// Help describes the commands that the demo reads from standard input.
const Help = `Type "kill 2" to crash replica 2, "stop 2" to stop it gracefully, or "add". Ctrl-C ends the demo.`

const initialReplicaCount = 3

// Config describes a demo.
type Config struct {
	App, Version string
	Listener     net.Listener // of the admin page
	Stdin        io.Reader
	Stdout       io.Writer

	// FormatExports returns the shell command that points the other commands at the demo.
	FormatExports func(url, token string) string
	// OpenRedis returns a new client for each replica. If it is nil, the demo uses an embedded Redis.
	OpenRedis func() (redis.UniversalClient, error)
	// Nacos is an optional source that overrides the demo's config file.
	Nacos config.Source
}

// Run runs the demo until ctx is cancelled or cfg.Stdout is closed, and then deletes its files.
func Run(ctx context.Context, cfg Config) error {
	ignoreTerminalSignals()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	output := log.New(terminalWriter{cfg.Stdout, cancel}, "", 0)

	directory, err := os.MkdirTemp("", "fleetcron-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(directory)
	configPath := filepath.Join(directory, "jobs.yaml")
	if err := os.WriteFile(configPath, initialDocument, 0o600); err != nil {
		return err
	}

	f := &fleet{
		app: cfg.App, version: cfg.Version, token: strings.ToLower(rand.Text()),
		output: output, sources: []config.Source{config.File(configPath)},
	}
	if cfg.Nacos != nil {
		// The user may publish the document later, but a wrong address or password must fail immediately.
		if err := checkSource(ctx, cfg.Nacos); errors.Is(err, config.ErrAbsent) {
			output.Printf("%s does not exist yet.", cfg.Nacos.Name())
		} else if err != nil {
			return fmt.Errorf("%s: %w", cfg.Nacos.Name(), err)
		}
		f.sources = append(f.sources, config.Optional(cfg.Nacos))
	}
	if cfg.OpenRedis != nil {
		f.connect = newExternalConnector(cfg.OpenRedis)
	} else {
		server := memredis.New()
		defer server.Close()
		f.connect = newEmbeddedConnector(server)
	}

	defer f.stopAllReplicas()
	if err := f.addReplicas(ctx, initialReplicaCount); ctx.Err() != nil {
		return nil // Ctrl-C during startup is not a failure
	} else if err != nil {
		return err
	}
	handler, stopOtherFleets, err := startConsole(ctx, f)
	defer stopOtherFleets()
	if ctx.Err() != nil {
		return nil
	} else if err != nil {
		return err
	}
	output.Print(formatBanner(cfg, f.token, configPath))
	return serveFleet(ctx, cfg, f, handler)
}

// serveFleet serves the admin page and executes the user's commands until ctx is cancelled.
func serveFleet(ctx context.Context, cfg Config, f *fleet, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second}
	defer server.Close()
	serveErr := make(chan error, 1)
	go func() { serveErr <- server.Serve(cfg.Listener) }()

	for lines := readLines(ctx, cfg.Stdin); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-serveErr:
			return err
		case line := <-lines:
			if err := executeCommand(ctx, f, line); err != nil {
				f.output.Print(err)
			}
		}
	}
}

// checkSource returns the error of the source's first delivery.
func checkSource(ctx context.Context, source config.Source) (firstErr error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	source.Watch(ctx, func(_ config.Document, err error) {
		if ctx.Err() == nil {
			firstErr = err
			cancel()
		}
	})
	return firstErr
}

func formatBanner(cfg Config, token, configPath string) string {
	url := "http://" + cfg.Listener.Addr().String() + "/"
	var b strings.Builder
	fmt.Fprintf(&b, "\nadmin: %s\ntoken: %s\nconfig: %s\n\n", url, token, configPath)
	fmt.Fprintf(&b, "Open %s#token=%s to sign in, and edit the config file to reschedule.\n", url, token)
	fmt.Fprintf(&b, "The console shows it with two more fleets: %sconsole/#token=%s\n", url, token)
	if cfg.Nacos != nil {
		fmt.Fprintf(&b, "What you publish as %s overrides the file.\n", cfg.Nacos.Name())
	}
	fmt.Fprintf(&b, "For the other commands: %s\n", cfg.FormatExports(url, token))
	return b.String() + Help + "\n\n"
}
