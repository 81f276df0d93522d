package plan_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/internal/record"
)

func TestReleasedTickWithoutMatchingReplicaFollowsMisfireSkip(t *testing.T) {
	for name, test := range map[string]struct {
		misfire          config.Misfire
		waitTime         time.Duration
		expectedJobCount int
	}{
		"skip, after 6 s": {config.MisfireSkip, 6 * time.Second, 0},
		"skip, after 4 s": {config.MisfireSkip, 4 * time.Second, 1},
		"once, after 6 s": {config.MisfireOnce, 6 * time.Second, 1},
	} {
		t.Run(name, func(t *testing.T) {
			p := newLinkedPair(t, record.Format2)
			p.dependantTask.LacksLabels = true
			p.dependantTask.Settings.Labels, p.dependantTask.Settings.Misfire = "gpu=yes", test.misfire
			p.runUpstreamTicks(1)
			p.decideDependant()
			p.now = p.now.Add(test.waitTime)
			p.decideDependant()
			assertEqual(t, "waiting jobs", len(p.dependant.Jobs), test.expectedJobCount)
			assertEqual(t, "entries", len(p.reports), 1-test.expectedJobCount)
			for _, e := range p.reports {
				if e.Outcome != record.Missed || !strings.Contains(e.Reason, "gpu=yes") {
					t.Errorf("entry is %+v, expected a miss that names the labels", e)
				}
			}
		})
	}
}
