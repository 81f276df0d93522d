// Package timing_test times every operation through the Go API, HTTP and the command. It has only benchmarks.
package timing_test

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkOperations runs each operation on a live fleet of a usual size, and on one of ten times that size.
// Its sub-benchmarks are named SIZE/OPERATION/INTERFACE.
//
//	go test -run '^$' -bench Operations -benchtime 5x ./timing
//	go test -run '^$' -bench 'Operations/tasks=1000$/^(pause|graph)$/http' -benchtime 5x ./timing -seed 2
func BenchmarkOperations(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "fleetcron")
	build := exec.Command("go", "build", "-o", binary, "./cmd/fleetcron")
	build.Dir, build.Stderr = "../..", os.Stderr
	requireNoError(b, build.Run())
	for _, scale := range []int{1, 10} {
		b.Run(fmt.Sprint("tasks=", taskCount*scale), func(b *testing.B) {
			f, ctx := startFleet(b, scale), b.Context()
			var arg string
			variables := map[string]*string{"ARG": &arg, "FROM": new(f.newBackfill().From.Format(time.RFC3339)), "TO": new(f.newBackfill().To.Format(time.RFC3339))}
			expand := func(text string) string { return os.Expand(text, func(name string) string { return *variables[name] }) }
			for _, op := range slices.Concat(f.listQueries(ctx), f.listActions(ctx, &arg), f.listTools(ctx)) {
				b.Run(op.name, func(b *testing.B) { f.measureOperation(b, op, binary, expand) })
			}
		})
	}
}

func (f *fleet) measureOperation(b *testing.B, op operation, binary string, expand func(string) string) {
	measure := func(name string, run func() error) {
		b.Run(name, func(b *testing.B) {
			f.b = b // A failure in prepare must be reported on this goroutine's benchmark.
			measureMedian(b, op.prepare, run)
		})
	}
	measureCommand := func(name string, flags ...string) {
		measure(name, func() error { return runCommand(binary, append(strings.Fields(expand(op.command)), flags...)) })
	}
	baseURL, redisFlags := f.adminURL, []string{"--redis", f.redisURL, "--app", app}
	if op.target == allFleets {
		baseURL = f.consoleURL
	}
	if op.call != nil {
		measure("go", op.call)
	}
	if op.request != "" {
		measure("http", func() error { return sendRequest(baseURL, expand(op.request)) })
	}
	switch {
	case op.command == "":
	case op.target == noFleet:
		measureCommand("command")
	case op.target == newServer:
		measure("command", func() error { return startServerCommand(b, binary, strings.Fields(op.command)) })
	default:
		measureCommand("command-url", "--url", baseURL)
		measureCommand("command-redis", redisFlags...)
	}
}

// measureMedian reports the median and the maximum. The latter shows the cost of a query whose result is then cached.
func measureMedian(b *testing.B, prepare func(), run func() error) {
	var durations []time.Duration
	for b.Loop() {
		if prepare != nil {
			prepare()
		}
		start := time.Now()
		requireNoError(b, run())
		durations = append(durations, time.Since(start))
	}
	slices.Sort(durations)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(durations[len(durations)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(durations[len(durations)-1].Seconds()*1000, "max-ms")
}

func sendRequest(baseURL, text string) error {
	method, rest, _ := strings.Cut(text, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequest(method, baseURL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s returned %s: %s", text, response.Status, content)
	}
	return err
}

// newCommand returns a command that inherits no variable, so that it reaches only the benchmark's servers.
func newCommand(binary string, args []string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Env = []string{"FLEETCRON_ADMIN_TOKEN=" + token}
	return cmd
}

func runCommand(binary string, args []string) error {
	output, err := newCommand(binary, args).CombinedOutput()
	if err == nil || args[0] == "status" && bytes.HasSuffix(output, []byte(" firing\n")) { // status exits with 1 if an alert is firing.
		return nil
	}
	return fmt.Errorf("fleetcron %q: %w: %s", args, err, output[max(len(output)-1000, 0):])
}

// startServerCommand returns once the command has printed its URL, and interrupts it.
func startServerCommand(b *testing.B, binary string, args []string) error {
	cmd := newCommand(binary, args)
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return err
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if strings.Contains(lines.Text(), "http://") {
			return cmd.Process.Signal(os.Interrupt)
		}
	}
	return fmt.Errorf("fleetcron %q printed no URL", args)
}
