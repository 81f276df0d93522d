package timing_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
)

var seed = flag.Uint64("seed", 1, "the seed of the generated fleet")

// The sizes at scale 1.
const (
	jobCount       = 600 // plain tasks
	tenantCount    = 330 // children of one key
	dependantCount = 20
	waiterCount    = 50 // runs in a pool of three
	shardCount     = 100
	backfillTicks  = 100
	historySize    = 100
	silenceCount   = 9

	taskCount = jobCount + tenantCount + dependantCount + waiterCount
)

// retiredCount limits the iterations of RemoveTask, summed over the interfaces.
const retiredCount = 200

// generateDocument returns the fleet's config. If isWarmUp is set, the jobs and the tenants are due every second,
// so that they get a history. The document is otherwise the same.
func generateDocument(scale int, isWarmUp bool) string {
	random := rand.New(rand.NewPCG(*seed, 0))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	generateSettings := func() string {
		cron := fmt.Sprintf("%d %d %s", random.IntN(60), random.IntN(60),
			pick("* * * *", "*/6 * * *", "2 * * *", "9-17 * * MON-FRI", "4 L * *", "23 ? * FRI#2", "1 1,15 * *"))
		if random.IntN(100) == 0 {
			cron = fmt.Sprintf("@every %ds", 5+random.IntN(55))
		}
		if isWarmUp {
			cron = "* * * * * *"
		}
		return fmt.Sprintf("{cron: %q, timezone: %s, timeout: %ds, params: {batch: %d}%s}", cron,
			pick("UTC", "Asia/Shanghai", "Europe/Berlin", "America/New_York", "Australia/Sydney"), 60+random.IntN(3600), random.IntN(1e6),
			pick("", "", "", "", "", ", overlap: queue", ", misfire: all", ", recover: true", ", warn-after: 10m", ", labels: {zone: east}"))
	}

	var document strings.Builder
	writeSection := func(key string, count int, generate func(index int) string) {
		fmt.Fprintf(&document, "%s:\n", key)
		for i := range count {
			fmt.Fprintf(&document, "  n%d: %s\n", i, generate(i))
		}
	}
	writeSection("jobs", jobCount*scale, func(int) string { return generateSettings() })
	writeSection("tenants", tenantCount*scale, func(int) string { return generateSettings() })
	writeSection("steps", dependantCount*scale, func(index int) string {
		if index < 3 {
			return "{depends-on: download}"
		}
		return fmt.Sprintf("{depends-on: [download, 'step:n%d']}", random.IntN(index))
	})
	writeSection("exports", waiterCount*scale, func(int) string { return fmt.Sprintf("{depends-on: extract, pool: db, priority: %d}", random.IntN(10)) })
	writeSection("retired", retiredCount, func(int) string { return "'@yearly'" })
	fmt.Fprintf(&document, `main:
  download: "@yearly"
  extract: "-"
  ledger: {cron: "@daily", timezone: UTC}
  reindex: {shards: %d}
  blocking: {cron: "@daily", timezone: UTC}
  failing: "-"
fleetcron.pools.db.limit: 3
`, shardCount*scale)
	return document.String()
}
