package executor

import (
	"bytes"
	"context"
	"log/slog"

	"github.com/fleetcron/fleetcron/internal/record"
)

// maxLineBytes keeps one line from replacing the whole tail.
const maxLineBytes = 4 << 10

func (d *runData) Logger() *slog.Logger { return d.logger() }

// newLogger returns a logger for the host's handler and the tail. The tail has debug lines only if the host enables them.
func (d *runData) newLogger() *slog.Logger {
	host := d.flusher.logger.With("task", d.displayName, "run", d.runID, "shard", d.shardIndex, "attempt", d.job.Attempt).Handler()
	level := slog.LevelInfo
	if host.Enabled(context.Background(), slog.LevelDebug) {
		level = slog.LevelDebug
	}
	return slog.New(slog.NewMultiHandler(host, slog.NewTextHandler(d, &slog.HandlerOptions{Level: level})))
}

// Write appends one line of a [slog.TextHandler] to the log. That handler escapes newlines and control characters.
func (d *runData) Write(line []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	state := &d.live
	if len(line) > maxLineBytes {
		state.log = append(append(state.log, record.Truncate(string(line[:len(line)-1]), maxLineBytes-1)...), '\n')
	} else {
		state.log = append(state.log, line...)
	}
	if excess := len(state.log) - record.MaxLogBytes; excess > record.MaxLogBytes {
		start := bytes.LastIndexByte(state.log[:excess], '\n') + 1
		state.droppedLines += bytes.Count(state.log[:start], []byte{'\n'})
		state.log = append(state.log[:0], state.log[start:]...)
	}
	state.logChanged = true
	d.startFlushing()
	return len(line), nil
}

// copyTail returns the end of the log. The caller holds mu.
func (d *runData) copyTail() record.LogTail {
	tail := record.LogTail{FencingToken: d.job.FencingToken, ShardIndex: d.shardIndex, FirstLine: d.live.droppedLines, Text: string(d.live.log)}
	return tail.KeepLast(record.MaxLogBytes)
}
