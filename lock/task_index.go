package lock

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// indexWriteTimeout is independent of the lease, because it bounds how old an index can be while readers trust it.
const indexWriteTimeout = 2 * time.Second

var writeTaskIndexScript = loadScript("check_format", "write_task_index")

// WriteTaskIndex replaces this replica's task index. It returns [ErrStaleView] unless the replica is a live member.
func (s *Session) WriteTaskIndex(ctx context.Context, index []byte) error {
	_, err := s.runScript(ctx, indexWriteTimeout, writeTaskIndexScript, append(s.buildHeaderArgs(nil, 1), index))
	return err
}

// ReadTaskIndex returns the task index of a live replica, or "" if it has none.
func (s *Session) ReadTaskIndex(ctx context.Context, replicaID string) (string, error) {
	values, err := s.readHashFields(ctx, 2*s.requestTimeout(), "replicas", []string{"index " + replicaID})
	if err != nil {
		return "", err
	}
	return values[0], nil
}

// ReadChangeFeed returns the tasks with a change published after the sequence number position, and whether those
// are all of them.
func (s *Session) ReadChangeFeed(ctx context.Context, position int64) (tasks []string, isComplete bool, err error) {
	tasks, err = callRedis(ctx, s, s.requestTimeout(), func(ctx context.Context, rdb redis.UniversalClient) ([]string, error) {
		scores := &redis.ZRangeBy{Min: "(" + strconv.FormatInt(position, 10), Max: "+inf", Count: maxChangedTasks}
		return rdb.ZRangeByScore(ctx, s.keys.addPrefix("changed"), scores).Result()
	})
	return tasks, err == nil && len(tasks) < maxChangedTasks, err
}
