package client_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

// The matches are beyond the first candidates, and in different batches of the read of all records.
func TestFilterFindsSparseMatchesInALargeFleet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tasks, rows := registry.New(), make([]config.Row, 5200)
		for i := range rows {
			rows[i] = config.Row{ID: fmt.Sprintf("%04d", i), Cron: "-"}
		}
		rows[2400].Settings = map[string]string{"enabled": "false"}
		tasks.MustAdd("shop", "shops.*", func(context.Context, registry.Run) error { return nil })
		s := schedulertest.Start(t, 1, tasks, "", func(c *scheduler.Config) {
			c.Sources = append(c.Sources, config.NewRowSource("shops", time.Hour, func(context.Context) ([]config.Row, error) { return rows, nil }))
		}).Replicas[0]
		paused := []string{"shop:0003", "shop:1500", "shop:2499", "shop:5199"}
		for _, name := range paused {
			if err := s.Pause(t.Context(), name, client.Pause{}); err != nil {
				t.Fatal(err)
			}
		}
		for query, expected := range map[client.Query][]string{
			{State: client.Paused, Limit: 10}:                     paused,
			{State: client.Paused, Limit: 1, After: "shop:0003"}:  paused[1:2],
			{State: client.Paused, Limit: 10, Search: "SHOP:2"}:   paused[2:3],
			{State: client.Manual, Limit: 2, After: "shop:0001"}:  {"shop:0002", "shop:0004"},
			{State: client.Disabled, Limit: 10}:                   {"shop:2400"},
			{State: client.Paused, Limit: 10, After: "shop:5199"}: nil,
		} {
			page, err := s.Tasks(t.Context(), query)
			var actual []string
			for _, task := range page.Tasks {
				actual = append(actual, task.Name)
			}
			if err != nil || !slices.Equal(actual, expected) {
				t.Errorf("%+v selected %q (%v), expected %q", query, actual, err, expected)
			}
		}
	})
}

// The client keeps each task's state with the task list, and must notice when a schedule ends or is edited.
func TestStateFilterFollowsTimeAndEdits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tasks := registry.New()
		for _, name := range []string{"ending", "endless", "once"} {
			tasks.MustAdd(name, name, succeed)
		}
		formatTime := func(delay time.Duration) string { return time.Now().Add(delay).UTC().Format(time.RFC3339) }
		document := fmt.Sprintf("once: '@at %s'\nending: {cron: '*/5 * * * * *', end: '%s'}\n", formatTime(5*time.Second), formatTime(time.Minute))
		fleet := schedulertest.Start(t, 1, tasks, document+"endless: '@daily'")
		assertTasks := func(state client.State, expected string) {
			t.Helper()
			page := must(fleet.Replicas[0].Tasks(t.Context(), client.Query{State: state}))
			if actual := joinFormatted(page.Tasks, func(task client.Task) string { return task.Name }); actual != expected {
				t.Errorf("the %s tasks are %q, expected %q", state, actual, expected)
			}
		}
		assertTasks(client.Finished, "")
		time.Sleep(7 * time.Second)
		assertTasks(client.Finished, "once")
		time.Sleep(30 * time.Second)
		assertTasks(client.Scheduled, "ending, endless")
		time.Sleep(30 * time.Second)
		assertTasks(client.Finished, "ending, once")
		fleet.Publish(document + "endless: '-'")
		assertTasks(client.Manual, "endless")
	})
}
