// Command nogrpc imports all of the library except nacoswatch and the root package.
package main

import (
	_ "github.com/fleetcron/fleetcron/admin"
	_ "github.com/fleetcron/fleetcron/alert"
	_ "github.com/fleetcron/fleetcron/client"
	_ "github.com/fleetcron/fleetcron/config"
	_ "github.com/fleetcron/fleetcron/cronexpr"
	_ "github.com/fleetcron/fleetcron/lock"
	_ "github.com/fleetcron/fleetcron/metrics"
	_ "github.com/fleetcron/fleetcron/notify"
	_ "github.com/fleetcron/fleetcron/registry"
	_ "github.com/fleetcron/fleetcron/scheduler"
	_ "github.com/fleetcron/fleetcron/tracing"
)

func main() {}
