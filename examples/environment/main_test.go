package main

import (
	"testing"

	"github.com/fleetcron/fleetcron/examples/internal/exampletest"
)

func TestMain(m *testing.M) { exampletest.RunMain(m, main) }

func TestSchedulesTaskFromEnvironmentOnly(t *testing.T) {
	fleet := exampletest.New(t)
	fleet.StartReplica(
		"FLEETCRON_APP=example", "FLEETCRON_REDIS=redis://"+fleet.RedisAddr,
		"JOBS_GREET_CRON=* * * * * ?", "JOBS_GREET_PARAMS_NAME=fleet",
	)
	fleet.WaitForOutput(1, "hello name=fleet")
}
