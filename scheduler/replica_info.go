package scheduler

import (
	"time"

	"github.com/fleetcron/fleetcron/internal/configsync"
	"github.com/fleetcron/fleetcron/internal/membership"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/internal/wait"
)

// maxPublishedProblems bounds the config errors in a heartbeat.
const maxPublishedProblems = 3

// replicaDescriber assembles what each heartbeat tells the fleet about this replica. It never blocks.
type replicaDescriber struct {
	constant      membership.ReplicaInfo // the fields that do not change
	started       time.Time
	draining      <-chan struct{}
	views         *membership.ViewStore
	configStatus  func() *configsync.Status
	drainingTasks func() []membership.DrainingTask
	indexVersion  func() int64
}

func (d *replicaDescriber) describeReplica() membership.ReplicaInfo {
	info, status, clock := d.constant, d.configStatus(), d.views.Clock()
	info.Started, info.ClockOffset = clock.ToRedisTime(d.started), clock.Offset()
	info.Eligible, info.DrainingTasks = status.HostAllowed && !wait.IsClosed(d.draining), d.drainingTasks()
	info.ConfigDigest, info.ConfigChangedAt = status.Digest, record.FromTime(status.ChangedAt)
	info.HasUnreadSource, info.ConfigErrors = !status.UnreadSince.IsZero(), status.Problems[:min(len(status.Problems), maxPublishedProblems)]
	info.SourceErrors, info.IndexVersion = status.AlertSourceErrors, d.indexVersion()
	if status.UsesLocalZone {
		info.LocalZone = membership.DescribeLocalZone(clock.Now().In(time.UTC).Year())
	}
	return info
}
