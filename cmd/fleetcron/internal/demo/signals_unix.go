//go:build unix

package demo

import (
	"os/signal"
	"syscall"
)

// ignoreTerminalSignals turns two signals into I/O errors: reading the terminal in a background job would
// suspend the demo, and writing to a closed pipe would end it before it has cleaned up.
func ignoreTerminalSignals() { signal.Ignore(syscall.SIGTTIN, syscall.SIGPIPE) }
