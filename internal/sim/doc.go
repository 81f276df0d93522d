// Package sim tests the scheduler's guarantees by deterministic simulation. It contains only tests.
//
// A seed generates a fleet, its tasks and settings, and a sequence of faults, config edits and operator actions.
// The real scheduler and its Lua scripts run that fault phase inside testing/synctest, followed by a recovery phase
// with no faults. A checker then evaluates the invariants on what was observable from outside: the calls of the
// task functions, the events, the history and the remaining Redis keys. Most seeds use a scenario that
// concentrates on pauses, triggers, deploys, partitions, data loss or whole-tick outcomes.
//
// A violation names its invariant, which is checked in one of these files:
//
//	safety_test.go     a tick starts once, not early, without overlap, and is cancelled only for a cause
//	liveness_test.go   every tick has an outcome, and starts on time unless something blocks it
//	history_test.go    the history agrees with the calls
//	attempts_test.go   retries and recover add attempts when they must, and graceful stops have no limit
//	checkpoint_test.go a run with a checkpoint continues, loads the last acknowledged one, and fences earlier attempts
//	pause_test.go      a pause holds the starts that were requested before it, until the resume
//	trigger_test.go    an accepted trigger runs, in order, and also during a pause
//	outcome_test.go    a tick's outcome agrees with its calls, also after Retry and MarkSucceeded
//	pools_test.go      a pool stays within its limit, and a run is on a replica with its labels
//	schedules_test.go  a @delay is kept between runs, and an @at has an outcome
//	downtime_test.go   the missed ticks of a schedule that was edited during downtime have the right count
//	staging_test.go    a staged claim has no effect before its tick
//	window_test.go     the windows from LastSuccessfulTick have no gap and no overlap
//	graph_test.go      a dependant starts only after its upstreams have succeeded, and accounts for each of their ticks
//	alerts_test.go     a failing task is reported once, and then resolved; -alerts gives every seed a notifier
//	status_test.go     membership, ownership and clean-up after the recovery phase
//
// The command in scripts/mutations checks that the simulation detects the removal of a safeguard.
//
//	go test ./internal/sim                  a fixed set of seeds
//	go test ./internal/sim -seeds 5000      seeds 1 to 5,000, on every core
//	go test ./internal/sim -scenario pools  one scenario in every seed; see scenario_test.go
//	go test ./internal/sim -checkpoints     checkpoints in every seed, instead of in one of five
//	go test ./internal/sim -seed 17 -v      one seed, with its whole trace; -wire adds the Redis calls
//
// A seed determines the faults, the replica IDs, the behaviour of each call and the delay or loss of each message.
// It does not determine the order of goroutines that wake at the same instant, map iteration order or the retry
// delays of a mutex. Times may therefore differ by milliseconds between runs; if a failure does not reproduce, add
// -count 20.
//
// A goroutine cannot be suspended or killed. A crash is simulated by disconnecting a replica permanently and
// ignoring its calls and events, and a freeze by a link that holds messages. The test module does both to real
// processes. A clock that steps back does not extend the TTL of a key here, as it does in Redis, where the mutex of
// a crashed holder then lasts that much longer.
package sim
