package client

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/fleetcron/fleetcron/internal/alerting"
	"github.com/fleetcron/fleetcron/internal/audit"
	"github.com/fleetcron/fleetcron/internal/fleetstore"
	"github.com/fleetcron/fleetcron/lock"
)

const (
	maxSilenceDuration = 30 * 24 * time.Hour
	maxSilences        = 100
)

// Silence says until when a task's alerts are not sent, and who decided that.
type Silence struct {
	Task   string    `json:"task"`
	Until  time.Time `json:"until"`
	By     string    `json:"by"`
	Reason string    `json:"reason"`
}

// Silence withholds the notifications of a task, or of all children of a parent, for up to 30 days. It replaces an
// earlier silence of that name. The alerts stay in [Client.Alerts], and one that was already sent still resolves.
// Give the user and the reason through [WithOperator].
func (c *Client) Silence(ctx context.Context, name string, duration time.Duration) (Silence, error) {
	if duration < time.Second || duration > maxSilenceDuration {
		return Silence{}, fmt.Errorf("%w: duration is %v, expected 1s to 30 days", ErrBadRequest, duration)
	}
	state, entry, err := c.prepareAlertAction(ctx, audit.Silence)
	if err != nil {
		return Silence{}, err
	}
	if entry.Task = findStorageName(state, name); entry.Task == "" {
		return Silence{}, fmt.Errorf("%w: %q", ErrUnknownTask, name)
	}
	silence := alerting.Silence{Until: state.Now.Add(duration), By: entry.User, Reason: entry.Reason}
	entry.NewValue = silence.Until.In(time.UTC).Format(time.RFC3339)
	err = c.updateAlertField(ctx, lock.SilencesField, entry.Encode(), func(stored string) (string, error) {
		silences := alerting.DecodeSilences(stored, state.Now)
		if silences[entry.Task] = silence; len(silences) > maxSilences {
			return "", fmt.Errorf("%w: the fleet is at its limit of %d silences; end one, or silence a parent", ErrConflict, maxSilences)
		}
		return silences.Encode(), nil
	})
	if err != nil {
		return Silence{}, err
	}
	return convertSilence(state, entry.Task, silence), nil
}

// Unsilence ends the silence of a task or of a parent, if it has one. Alerts that still fire are then sent.
func (c *Client) Unsilence(ctx context.Context, name string) error {
	state, entry, err := c.prepareAlertAction(ctx, audit.Unsilence)
	if err != nil {
		return err
	}
	knownName := findStorageName(state, name)
	entry.Task = cmp.Or(knownName, name) // The task may have been removed during its silence.
	return c.updateAlertField(ctx, lock.SilencesField, entry.Encode(), func(stored string) (string, error) {
		silences := alerting.DecodeSilences(stored, state.Now)
		if _, isSilenced := silences[entry.Task]; !isSilenced && knownName == "" {
			return "", fmt.Errorf("%w: %q", ErrUnknownTask, name)
		}
		delete(silences, entry.Task)
		return silences.Encode(), nil
	})
}

func convertSilences(state *fleetstore.State, silences alerting.Silences) []Silence {
	converted := []Silence{}
	for _, name := range slices.Sorted(maps.Keys(silences)) {
		converted = append(converted, convertSilence(state, name, silences[name]))
	}
	return converted
}

func convertSilence(state *fleetstore.State, storageName string, silence alerting.Silence) Silence {
	return Silence{Task: formatDisplayName(state, storageName), Until: silence.Until.In(time.UTC), By: silence.By, Reason: silence.Reason}
}
