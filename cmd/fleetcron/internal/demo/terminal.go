package demo

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// readLines returns a channel of the lines of r. The channel stays open at EOF, so that a demo without
// standard input keeps running.
func readLines(ctx context.Context, r io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(r); scanner.Scan(); {
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}

func executeCommand(ctx context.Context, f *fleet, line string) error {
	command, replicaName, _ := strings.Cut(strings.ToLower(strings.TrimSpace(line)), " ")
	replicaName = strings.TrimSpace(replicaName)
	switch {
	case command == "":
		return nil
	case command == "add" && replicaName == "":
		return f.addReplicas(ctx, 1)
	case command == "kill":
		return f.killReplica(replicaName)
	case command == "stop":
		return f.stopReplica(replicaName)
	default:
		return fmt.Errorf("%q is not a command. %s", line, Help)
	}
}

// terminalWriter ends the demo when a write fails, for example because "| head" closed the pipe.
type terminalWriter struct {
	out    io.Writer
	cancel func()
}

func (c terminalWriter) Write(p []byte) (int, error) {
	n, err := c.out.Write(p)
	if err != nil {
		c.cancel()
	}
	return n, err
}
