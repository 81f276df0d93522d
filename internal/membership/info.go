package membership

import (
	"context"
	"encoding/json"
	"time"

	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/record"
	"github.com/fleetcron/fleetcron/lock"
)

// ReplicaInfo is the self-description that a replica sends with each heartbeat. Format-1 replicas
// read and write it too, which fixes its JSON keys.
type ReplicaInfo struct {
	Host        string        `json:"host"`
	Version     string        `json:"version,omitzero"`
	Started     record.Time   `json:"started"`
	ClockOffset time.Duration `json:"skew"`               // How far the machine's clock is ahead of Redis's.
	Eligible    bool          `json:"willing,omitzero"`   // The replica runs tasks, or is about to.
	Namespace   string        `json:"namespace,omitzero"` // The Nacos namespaces that it reads.
	LocalZone   string        `json:"zone,omitzero"`      // The machine's time zone, if a task uses it.

	MaxConcurrent int   `json:"maxConcurrent,omitzero"`
	IndexVersion  int64 `json:"index,omitzero"` // Its stored task index is out of date if that has a lower version.

	TaskSetID       string      `json:"catalog"`
	ConfigDigest    string      `json:"digest"` // The digest of the settings in force.
	ConfigChangedAt record.Time `json:"since"`
	HasUnreadSource bool        `json:"unread,omitzero"`
	ConfigErrors    []string    `json:"problems,omitempty"`

	SourceErrors []alerting.SourceError `json:"sourceErrors,omitempty"` // The first unreadable source, and the first rejected one.
	Notifiers    []string               `json:"notifiers,omitempty"`

	DrainingTasks []DrainingTask `json:"strays,omitempty"`
}

// DrainingTask is a task that a replica still runs but no longer schedules, because its config key
// was removed or the replica is stopping. Listing it lets operators see and cancel those runs.
type DrainingTask struct {
	Name   string `json:"name"`
	Key    string `json:"key"`
	Parent string `json:"parent,omitzero"`
}

// ReadReplicaInfos returns the self-description of each member of view.
func ReadReplicaInfos(ctx context.Context, session *lock.Session, view *lock.View) ([]ReplicaInfo, error) {
	encoded, err := session.ReadReplicaInfos(ctx, view)
	infos := make([]ReplicaInfo, len(encoded))
	for i, text := range encoded {
		_ = json.Unmarshal([]byte(text), &infos[i]) // The text is empty for a member that has just left.
	}
	return infos, err
}
