package timing_test

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/client"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
)

// BenchmarkShards times a tick on three replicas, whose shards end together or one at a time. In the second case
// a shard returns once the result of the previous one has been stored, so no swap stores two results. The bytes
// are then the cost to compare: the time includes 25 ms for each success that a replica buffers after a burst of starts.
//
//	go test -run '^$' -bench Shards//serial -benchtime 1x ./timing
func BenchmarkShards(b *testing.B) {
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprintf("shards=%d/together", count), func(b *testing.B) { measureShards(b, count, count) })
		b.Run(fmt.Sprintf("shards=%d/serial", count), func(b *testing.B) { measureShards(b, count, 1) })
	}
}

// measureShards lets up to concurrency shards return before a result has been stored.
func measureShards(b *testing.B, count, concurrency int) {
	server, permits, tickEnded := redistest.Start(b), make(chan struct{}, concurrency), make(chan struct{}, 1)
	tasks := registry.New()
	tasks.MustAdd("reindex", "reindex", func(ctx context.Context, _ registry.Run) error {
		select {
		case permits <- struct{}{}:
		case <-ctx.Done():
		}
		return nil
	}, registry.Default("-"), registry.Setting("shards", strconv.Itoa(count)))
	onEvent := func(event scheduler.Event) {
		switch event.Kind {
		case scheduler.RunEnded:
			select {
			case <-permits:
			default:
			}
		case scheduler.TickEnded:
			tickEnded <- struct{}{}
		default:
		}
	}
	var replica *scheduler.Scheduler
	for range 3 {
		replica = startReplica(b, scheduler.Config{Redis: server.Client(), Registry: tasks, OnEvent: onEvent})
	}
	rdb := server.Client()
	bytesBefore := readTransferredBytes(b, rdb)
	measureMedian(b, nil, func() error {
		_, err := replica.Trigger(b.Context(), "reindex", client.Trigger{})
		if err == nil {
			<-tickEnded
		}
		return err
	})
	b.ReportMetric(float64(readTransferredBytes(b, rdb)-bytesBefore)/float64(b.N*count), "redis-B/shard")
}

func readTransferredBytes(b *testing.B, rdb *redis.Client) (total int) {
	info := rdb.InfoMap(b.Context(), "stats")
	for _, name := range []string{"total_net_input_bytes", "total_net_output_bytes"} {
		count, err := strconv.Atoi(info.Item("Stats", name))
		requireNoError(b, err)
		total += count
	}
	return total
}
