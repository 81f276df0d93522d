package memredis_test

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/fleetcron/fleetcron/internal/memredis"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
)

func TestScriptsAgreeWithRealRedis(t *testing.T) {
	scripts := map[string]string{
		"formats integers": `local texts = {}
			for i, n in ipairs({0, 1, -1, 1e12, 1800000000123456, 2^53, 2^53 + 2, 2^63, 1e20, -2^63}) do
				texts[i] = string.format('%.0f', n)
			end
			return texts`,
		"formats negative zero": `return string.format('%.0f', tonumber('-0.0'))`,
		"rounds fractions":      `return {string.format('%.0f', 0.5), string.format('%.0f', 1.5), string.format('%.0f', -0.2)}`,
		"uses other formats":    `return {string.format('%.1f', 3), string.format('%05d %s', 42, 'a'), ('%.0f'):format(7), string.format('a')}`,
		"reads binary strings": `redis.call('HSET', KEYS[1], '', '', 'a', ARGV[1])
			return {redis.call('HGETALL', KEYS[1]), redis.call('HMGET', KEYS[1], 'a', 'missing', '')}`,
		"reads a missing key": `return {redis.call('HGETALL', KEYS[1]), redis.call('GET', KEYS[1]) == false and 1 or 0,
			redis.call('PTTL', KEYS[1]), redis.call('EXISTS', KEYS[1])}`,
		"sets a TTL": `redis.call('SET', KEYS[1], 1)
			return {redis.call('PTTL', KEYS[1]), redis.call('PEXPIRE', KEYS[1], 3630000), math.floor(redis.call('PTTL', KEYS[1]) / 60000),
				redis.call('EXISTS', KEYS[1]), redis.call('EXISTS', KEYS[1], KEYS[1]), redis.pcall('PEXPIRE', KEYS[1], 'a').err,
				redis.call('PEXPIRE', KEYS[1], 0), redis.call('EXISTS', KEYS[1]), redis.call('PEXPIRE', KEYS[1], 1000)}`,
		"reads single fields": `redis.call('HSET', KEYS[1], '', '', 1, ARGV[1])
			return {redis.call('HGET', KEYS[1], ''), redis.call('HGET', KEYS[1], 1), redis.call('HGET', KEYS[1], 'missing') or 0}`,
		"reads a field of a string": `redis.call('SET', KEYS[1], 1) return redis.pcall('HGET', KEYS[1], 'a')`,
		"reads nested arrays":       `redis.call('HSET', KEYS[1], 'a', 'b') return {redis.call('HSCAN', KEYS[1], 0), 7}`,
		"reads a simple string":     `return redis.call('SET', KEYS[1], 12).ok`,
		"catches an error":          `redis.call('SET', KEYS[1], 1) return {redis.pcall('HGETALL', KEYS[1]).err, redis.call('GET', KEYS[1])}`,
		"returns an error":          `return redis.error_reply('STALE the epoch has changed')`,
		"returns nil":               `return nil`,
		"returns a large number":    `return {-1800000000123456, 2.9}`,
	}
	server := memredis.New()
	defer server.Close()
	embedded, reference := server.NewLink().Client(), redistest.Start(t).Client()
	for name, script := range scripts {
		evalScript := func(rdb *redis.Client) string {
			result, err := rdb.Eval(t.Context(), script, []string{name}, "-\r\n$1\r\n\x00\xff").Result()
			return fmt.Sprintf("%#v (error %v)", result, err)
		}
		if actual, expected := evalScript(embedded), evalScript(reference); actual != expected {
			t.Errorf("the script that %s returns %s, expected %s", name, actual, expected)
		}
	}
}

func TestCommandCountIncludesEveryCallOfAScript(t *testing.T) {
	runInBubble(t, func(t *testing.T, server *memredis.Server) {
		rdb := server.NewLink().Client()
		rdb.Set(t.Context(), "key", 1, 0)
		before := server.CommandCount()
		rdb.Eval(t.Context(), "redis.call('EXISTS', 'key') redis.call('GET', 'key')", nil)
		if actual := server.CommandCount() - before; actual != 2 {
			t.Errorf("CommandCount increased by %d, expected 2", actual)
		}
	})
}
