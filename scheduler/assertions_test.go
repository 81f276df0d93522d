package scheduler_test

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// logBuffer collects what replicas log.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (f *fleet) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatalf("at %v: %v", f.elapsed(), err)
	}
}

type errorReporter interface {
	Helper()
	Errorf(format string, args ...any)
}

func assertEqual[T comparable](t errorReporter, description string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: actual %v, expected %v", description, actual, expected)
	}
}

func assertBetween[T cmp.Ordered](t errorReporter, description string, actual, minimum, maximum T) {
	t.Helper()
	if actual < minimum || actual > maximum {
		t.Errorf("%s: actual %v, expected %v to %v", description, actual, minimum, maximum)
	}
}

func assertErrorIs(t errorReporter, description string, err, target error) {
	t.Helper()
	if !errors.Is(err, target) {
		t.Errorf("%s: actual %v, expected %v", description, err, target)
	}
}

// assertContains checks that fmt.Sprint(v) contains each of substrings.
func assertContains(t errorReporter, description string, v any, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if text := fmt.Sprint(v); !strings.Contains(text, substring) {
			t.Errorf("%s does not contain %q: %.2000s", description, substring, text)
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func mapSlice[T, U any](list []T, f func(T) U) []U {
	mapped := make([]U, len(list))
	for i, v := range list {
		mapped[i] = f(v)
	}
	return mapped
}

func countBy[T any, K comparable](list []T, key func(T) K) map[K]int {
	counts := map[K]int{}
	for _, v := range list {
		counts[key(v)]++
	}
	return counts
}

func getHost(c taskCall) string { return c.host }

// listMultiples returns the multiples of step up to and including last.
func listMultiples(step, last time.Duration) []time.Duration {
	var ticks []time.Duration
	for tick := step; tick <= last; tick += step {
		ticks = append(ticks, tick)
	}
	return ticks
}
