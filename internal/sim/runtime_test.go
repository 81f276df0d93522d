package sim

import (
	"os"
	"runtime"
	"runtime/debug"
	"testing"
)

// tuneRuntime reduces the CPU time of the seeds that t runs. It has no effect on their results.
func tuneRuntime(t *testing.T) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(1000) // the live heap is small and the allocation rate is high
	}
	// A new goroutine's stack has the average size that the latest garbage collection found in use. These goroutines
	// raise that average, so that the short-lived goroutines at both ends of a Redis call do not grow their stacks.
	for range 200 {
		go func() {
			var frame [12 << 10]byte
			<-t.Context().Done()
			runtime.KeepAlive(&frame)
		}()
	}
}
