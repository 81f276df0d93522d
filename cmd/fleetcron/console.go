package main

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/internal/env"
)

func newConsoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the page and the API of every fleet on some Redis servers",
		Long: `Serve the page and the API of every fleet on some Redis servers, also of those
that are down. The console stores nothing, and is a member of no fleet.

It needs $` + tokenVariable + `, which is an operator's token for every fleet, or
a --tokens file:

  tokens:
    - name: on-call
      secret-env: ON_CALL_TOKEN # or secret: …
      roles: {orders: operator, "*": viewer}
    - name: sso                 # a proxy that authenticates users
      secret-env: PROXY_TOKEN
      user-header: X-Forwarded-User
      roles: {"*": viewer}
      users: {dba: {"*": operator}}`,
		Example: `  fleetcron console --redis redis://127.0.0.1:6379
  fleetcron console --redis east=redis://10.0.0.1 --redis west=redis+cluster://10.1.0.1,10.1.0.2`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	redisURLs := cmd.Flags().StringArray("redis", nil, "a Redis, as `[NAME=]URL`; repeatable (default $"+redisVariable+", with $"+redisPasswordVariable+")")
	address := cmd.Flags().String("listen", "127.0.0.1:7070", "the `address` to listen on; without a host it is on loopback")
	tokensPath := cmd.Flags().String("tokens", "", "a YAML `file` of named tokens and their roles")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		cfg := admin.Config{Token: env.GetTrimmed(tokenVariable), Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))}
		if *tokensPath != "" {
			if cfg.Tokens, err = readTokens(*tokensPath); err != nil {
				return newUsageError("--tokens: %w", err)
			}
		}
		if cfg.Token == "" && len(cfg.Tokens) == 0 {
			return newUsageError("the console needs a token: set %s, or give --tokens", tokenVariable)
		}
		lifetime, closeClients := context.WithCancel(context.WithoutCancel(cmd.Context()))
		defer closeClients()
		servers, err := openRedisServers(lifetime, *redisURLs)
		if err != nil {
			return err
		}
		handler, err := admin.NewConsole(servers, cfg)
		if err != nil {
			return usageError{err}
		}
		listener, err := openListener(cmd.Context(), *address)
		if err != nil {
			return err
		}
		cmd.Printf("console: http://%s/\n", listener.Addr())
		return serveUntilDone(cmd.Context(), listener, handler)
	}
	return cmd
}
