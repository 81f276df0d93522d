package sim

import (
	cryptorand "crypto/rand"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
)

// newRand returns a generator that depends only on the seed and the arguments, and so not on goroutine scheduling.
func (sim *simulation) newRand(subject string, at time.Duration, purpose string) *rand.Rand {
	return rand.New(rand.NewPCG(sim.seed, xxhash.Sum64String(subject+strconv.FormatInt(int64(at), 10)+purpose)))
}

// seededReader replaces crypto/rand.Reader, from which replicas take their IDs. Unlike cryptotest.SetGlobalRandom, it
// can be reseeded while other goroutines read from it.
type seededReader struct {
	mu  sync.Mutex
	rng *rand.Rand
}

func installSeededReader(t *testing.T) *seededReader {
	e, original := new(seededReader), cryptorand.Reader
	cryptorand.Reader = e
	t.Cleanup(func() { cryptorand.Reader = original })
	return e
}

func (e *seededReader) reseed(rng *rand.Rand) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rng = rng
}

func (e *seededReader) Read(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i := range p {
		p[i] = byte(e.rng.Uint32())
	}
	return len(p), nil
}

func pickOne[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// pickRarely returns one of choices with probability 1/n, and otherwise the zero value.
func pickRarely[T any](rng *rand.Rand, n int, choices ...T) (choice T) {
	if rng.IntN(n) == 0 {
		choice = pickOne(rng, choices...)
	}
	return choice
}

func randomDuration(rng *rand.Rand, minimum, maximum time.Duration) time.Duration {
	return minimum + time.Duration(rng.Int64N(int64(maximum-minimum)+1))
}
