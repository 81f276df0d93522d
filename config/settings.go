package config

import (
	"strings"
	"time"

	"github.com/fleetcron/fleetcron/cronexpr"
)

// Settings determine when and how one task runs. Several tasks may share one value, so it must not
// be modified.
type Settings struct {
	Cron     string // as written; "-" or empty if the task runs only when triggered
	Enabled  bool
	Location *time.Location
	Dialect  cronexpr.Dialect

	Overlap       Overlap
	Misfire       Misfire
	MisfireWindow time.Duration // older ticks are recorded as missed; zero for automatic

	Timeout time.Duration // of each attempt; zero for none
	Retries int
	Backoff time.Duration // before the first retry
	Recover bool          // run an interrupted tick again
	Grace   time.Duration // how long a run outlives contact with Redis; zero for automatic
	Jitter  time.Duration

	Shards    int // at least 1
	Broadcast bool
	Mutex     string

	Pool      string // the name of an entry of fleetcron.pools; empty for none
	PoolLimit int    // that pool's limit
	Priority  int    // of the runs that wait for a pool or MaxConcurrent, highest first
	Labels    string // those that a replica needs, as sorted name=value pairs with commas between them

	DependsOn         string        // the names of the upstreams, sorted and joined by commas
	DependencyTimeout time.Duration // how long a tick waits for them; zero for automatic

	Deadline  time.Duration // an alert fires if a tick has not succeeded this long after its time; zero for none
	WarnAfter time.Duration // an alert fires if a run lasts this long; zero for none
	Notify    string        // the names of the notifiers, sorted and joined by commas, or "none"; empty for "default" alone

	Start, End time.Time // ticks are in the interval [Start, End); zero for no bound
	Params     Params

	// Schedule computes the ticks, with Start, End and the calendar applied.
	// It is nil if the task is disabled or has no expression.
	Schedule cronexpr.Schedule
	// Delay is the duration of a @delay, and At is the time of an @at. Both are zero for any other Schedule.
	// With a Delay, Schedule.Next takes the end of a run.
	Delay time.Duration
	At    time.Time
	// Fingerprint is a hash of everything that determines the ticks. It is the same on every
	// replica and in every release, and zero only if Schedule is nil.
	Fingerprint uint64
}

// HasSchedule reports whether the task has an expression of its own, even if it is disabled.
func (s *Settings) HasSchedule() bool { return s.Cron != "" && s.Cron != "-" }

// ListDependencies returns the names in DependsOn.
func (s *Settings) ListDependencies() []string {
	if s.DependsOn == "" {
		return nil
	}
	return strings.Split(s.DependsOn, ",")
}

// Overlap is the policy for a tick that is due while the task is running.
type Overlap string

// The values of the overlap setting.
const (
	OverlapSkip    Overlap = "skip"    // the tick does not run
	OverlapQueue   Overlap = "queue"   // one tick waits
	OverlapReplace Overlap = "replace" // the running one is cancelled
	OverlapAllow   Overlap = "allow"   // both run
)

// Misfire is the policy for ticks that are found late.
type Misfire string

// The values of the misfire setting.
const (
	MisfireOnce Misfire = "once" // the latest runs
	MisfireAll  Misfire = "all"  // all run, in order
	MisfireSkip Misfire = "skip" // none runs
)
