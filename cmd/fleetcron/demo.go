package main

import (
	"fmt"

	"github.com/redis/go-redis/v9"
	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/demo"
	"github.com/fleetcron/fleetcron/internal/redisurl"
)

func newDemoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run three replicas in this process, with the admin page",
		Long: `Run three replicas in this process, with the admin page. They share an embedded
Redis and a config file for you to edit, unless flags name real servers.

` + demo.Help,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	address := cmd.Flags().String("listen", "127.0.0.1:0", "the `address` of the admin page; port 0 selects a free port")
	redisURL := cmd.Flags().String("redis", "", "the `URL` of a real Redis")
	app := cmd.Flags().String("app", "fleetcron-demo", "the fleet's name in Redis")
	nacos := addNacosFlags(cmd, "fleetcron-demo.yaml")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		listener, err := openListener(cmd.Context(), *address)
		if err != nil {
			return err
		}
		defer listener.Close()
		cfg := demo.Config{
			App: *app, Version: getVersion(), Listener: listener, Stdin: cmd.InOrStdin(), Stdout: cmd.OutOrStdout(),
			FormatExports: func(url, token string) string {
				return fmt.Sprintf("export %s=%s %s=%s", urlVariable, url, tokenVariable, token)
			},
		}
		if nacos.isSet() {
			if cfg.Nacos, err = nacos.newSource(); err != nil {
				return err
			}
		}
		if *redisURL != "" {
			cfg.OpenRedis = func() (redis.UniversalClient, error) {
				rdb, err := redisurl.Open(*redisURL)
				if err != nil {
					return nil, newUsageError("--redis: %w", err)
				}
				return rdb, nil
			}
		}
		return demo.Run(cmd.Context(), cfg)
	}
	return cmd
}
