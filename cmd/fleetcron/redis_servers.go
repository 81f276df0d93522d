package main

import (
	"context"
	"regexp"
	"slices"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/internal/env"
	"github.com/fleetcron/fleetcron/internal/redisurl"
)

// namedURLPattern matches NAME=URL, but not a password with "=" in a URL without a scheme.
var namedURLPattern = regexp.MustCompile(`^([\pL\pN_.-]+)=([A-Za-z+]+://.*|[^@]*)$`)

// openRedisServers returns a client for each value of --redis, or else for the environment's Redis. They
// are closed when ctx ends.
func openRedisServers(ctx context.Context, values []string) (servers []admin.RedisServer, err error) {
	var password string
	if len(values) == 0 { // the environment's password must not be sent to a server from --redis
		values, password = []string{env.GetTrimmed(redisVariable)}, env.GetSecret(redisPasswordVariable)
	}
	for _, address := range values {
		if address == "" {
			return nil, newUsageError("no Redis: give --redis or set %s", redisVariable)
		}
		name := redisurl.DescribeServer(address)
		if match := namedURLPattern.FindStringSubmatch(address); match != nil {
			name, address = match[1], match[2]
		}
		rdb, err := redisurl.OpenWithPassword(address, password)
		if err != nil {
			return nil, newUsageError("--redis: %w", err)
		}
		context.AfterFunc(ctx, func() { rdb.Close() })
		if slices.ContainsFunc(servers, func(s admin.RedisServer) bool { return s.Name == name }) {
			return nil, newUsageError("two Redis servers have the name %q: give each its own, as in --redis NAME=URL", name)
		}
		servers = append(servers, admin.RedisServer{Name: name, Client: rdb})
	}
	return servers, nil
}
