package sim

import (
	"strings"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/fleetcron/fleetcron/internal/memredis"
)

const (
	app       = "sim"
	keyPrefix = "fleetcron:{" + app + "}:"
)

// database is a Redis with clock jumps and data loss.
type database struct {
	*recorder
	renewalInterval time.Duration // maximum time between two renewals of a mutex
	transient       bool          // the last replica to leave deletes the data

	mu     sync.Mutex
	data   *miniredis.Miniredis
	lua    *memredis.Interpreter
	offset time.Duration
}

func newDatabase(rec *recorder, lease time.Duration, transient bool) *database {
	d := &database{recorder: rec, renewalInterval: lease/4 + 2*normalDelay, transient: transient, data: miniredis.NewMiniRedis()}
	_ = must(d.data.Dial()).Close() // starts the server without a socket
	d.data.SetTime(rec.epoch)
	d.data.ClockTTL(true)
	d.lua = memredis.NewInterpreter(d.data)
	return d
}

// lock locks the database, updates its clock, and returns the unlock function.
func (d *database) lock() func() {
	d.mu.Lock()
	existed := d.data.Exists(keyPrefix + "meta")
	d.data.SetTime(d.epoch.Add(d.now() + d.offset))
	if existed && !d.data.Exists(keyPrefix+"meta") {
		d.recordDataLoss(0, "the keys expire")
	}
	return d.mu.Unlock
}

func (d *database) executeCommand(client *server.Peer, args []string) {
	defer d.lock()()
	hadMembers := d.data.Exists(keyPrefix + "members")
	if strings.HasPrefix(args[0], "eval") {
		if err := d.lua.EvalScript(client, args); err != nil {
			panic(err) // an error in a script is a fault of the product
		}
	} else {
		d.data.Server().Dispatch(client, args)
	}
	client.Flush()
	if d.data.HGet(keyPrefix+"meta", "format") == "1" {
		d.withLock(func() { d.format1Calls = append(d.format1Calls, span{d.now(), d.now()}) })
	}
	if d.transient && hadMembers && !d.data.Exists(keyPrefix+"members") {
		d.recordDataLoss(0, "the last replica leaves, and retains nothing")
	}
}

// shiftClock shifts the clock. A temporary shift is one that a later step reverts.
func (d *database) shiftClock(by time.Duration, temporary bool) {
	defer d.lock()()
	d.offset += by
	for _, key := range d.data.Keys() {
		if d.data.TTL(key) <= by+d.renewalInterval {
			d.recordMutexExpiry(key)
		}
	}
	d.tracef("", "REDIS's clock jumps by %v", by)
	d.withLock(func() {
		d.clockPeriods[len(d.clockPeriods)-1].until = d.now()
		d.clockPeriods = append(d.clockPeriods, clockPeriod{span{d.now(), never}, d.offset, temporary})
	})
}

// A snapshot is the data at one instant.
type snapshot struct {
	taken instant
	keys  map[string]storedValue
}

type storedValue struct {
	text    string
	fields  []string
	scores  map[string]float64
	ttl     time.Duration
	expires time.Duration // by Redis's clock; zero for never
}

func (d *database) takeSnapshot() snapshot {
	defer d.lock()()
	s := snapshot{taken: d.now(), keys: map[string]storedValue{}}
	for _, key := range d.data.Keys() {
		var v storedValue
		switch d.data.Type(key) {
		case "hash":
			for _, field := range must(d.data.HKeys(key)) {
				v.fields = append(v.fields, field, d.data.HGet(key, field))
			}
		case "zset":
			v.scores = must(d.data.SortedSet(key))
		default:
			v.text = must(d.data.Get(key))
		}
		if ttl := d.data.TTL(key); ttl > 0 {
			v.ttl, v.expires = ttl, d.now()+d.offset+ttl
		}
		s.keys[key] = v
	}
	return s
}

// restoreSnapshot replaces the data with s. The zero snapshot is empty.
func (d *database) restoreSnapshot(s snapshot) {
	defer d.lock()()
	d.recordDataLoss(s.taken, "restored the snapshot from "+formatSeconds(s.taken))
	d.data.FlushAll()
	for key, v := range s.keys {
		ttl := min(v.expires-d.now()-d.offset, v.ttl)
		switch {
		case v.expires != 0 && ttl <= 0:
			continue
		case v.fields != nil:
			d.data.HSet(key, v.fields...)
		case v.scores == nil:
			_ = d.data.Set(key, v.text)
		}
		for member, score := range v.scores {
			must(d.data.ZAdd(key, score, member))
		}
		if v.expires != 0 {
			d.data.SetTTL(key, ttl)
		}
	}
}

// evictKey deletes one key, as a full Redis may.
func (d *database) evictKey(name string) {
	defer d.lock()()
	if d.data.Del(keyPrefix + name) {
		d.recordDataLoss(0, "evicted "+name)
		d.recordMutexExpiry(keyPrefix + name)
	}
}

// recordMutexExpiry records that key was removed early, if it is a mutex.
func (d *database) recordMutexExpiry(key string) {
	if mutex, ok := strings.CutPrefix(key, keyPrefix+"mutex:"); ok {
		d.withLock(func() { d.mutexExpiries[mutex] = append(d.mutexExpiries[mutex], d.now()) })
	}
}

func (d *database) recordDataLoss(since instant, cause string) {
	d.tracef("", "REDIS DATA LOSS: %s", cause)
	d.withLock(func() { d.dataLosses = append(d.dataLosses, span{since, d.now()}) })
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
