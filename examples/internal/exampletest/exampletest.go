// Package exampletest runs an example as a user would: as processes, on a real Redis.
package exampletest

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/internal/testutil/child"
	"github.com/fleetcron/fleetcron/internal/testutil/redistest"
)

const (
	// Token is the replicas' ADMIN_TOKEN.
	Token = "a-token-for-these-tests"

	replicaVariable = "EXAMPLETEST_REPLICA"
	waitTimeout     = time.Minute
)

// RunMain implements TestMain. It runs the tests, or the example's main if the process was started as a replica.
func RunMain(m *testing.M, main func()) {
	if os.Getenv(replicaVariable) == "" {
		os.Exit(m.Run())
	}
	main()
}

// A Fleet is an example's replicas, with their combined output.
type Fleet struct {
	RedisAddr string
	Dir       string // the replicas' working directory, a copy of the example's

	t      *testing.T
	output syncBuffer
}

// New starts a Redis, and no replica yet.
func New(t *testing.T) *Fleet {
	f := &Fleet{RedisAddr: redistest.Start(t).Addr, Dir: t.TempDir(), t: t}
	f.requireNoError(os.CopyFS(f.Dir, os.DirFS(".")))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the replicas printed:\n%s", &f.output)
		}
	})
	return f
}

// StartReplica starts a replica with the given environment variables. It receives a SIGTERM when stop is called or the test
// ends, and must then exit with 0.
func (f *Fleet) StartReplica(env ...string) (stop func()) {
	f.t.Helper()
	executable, err := os.Executable()
	f.requireNoError(err)
	cmd := exec.Command(executable) //nolint:noctx // it is stopped by a signal, as a pod is
	cmd.Dir, cmd.Stdout, cmd.Stderr = f.Dir, &f.output, &f.output
	cmd.Env = slices.Concat([]string{replicaVariable + "=1", "REDIS_ADDR=" + f.RedisAddr, "LISTEN_ADDR=127.0.0.1:0", "ADMIN_TOKEN=" + Token}, env)
	process, err := child.Start(cmd)
	f.requireNoError(err)

	stop = sync.OnceFunc(func() {
		defer time.AfterFunc(waitTimeout, process.Kill).Stop()
		_ = process.Signal(syscall.SIGTERM) // if it has exited already, ProcessState reports the failure
		<-process.Done()
		if !cmd.ProcessState.Success() {
			f.t.Errorf("the replica exited with %v, expected status 0", cmd.ProcessState)
		}
	})
	f.t.Cleanup(stop)
	return stop
}

// WaitForOutput waits until the output has minCount matches of pattern, and returns all matches with their groups.
func (f *Fleet) WaitForOutput(minCount int, pattern string) [][]string {
	f.t.Helper()
	re := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if matches := re.FindAllStringSubmatch(f.output.String(), -1); len(matches) >= minCount {
			return matches
		}
	}
	f.t.Fatalf("the output has fewer than %d matches of %q after %v", minCount, pattern, waitTimeout)
	return nil
}

// WriteFile replaces a file in the replicas' directory.
func (f *Fleet) WriteFile(name, content string) {
	f.t.Helper()
	f.requireNoError(os.WriteFile(filepath.Join(f.Dir, name), []byte(content), 0o600))
}

// CallAdmin sends a request, with the token, to the admin URL that the first replica printed.
// It returns the body of the response, which must have a 2xx status.
func (f *Fleet) CallAdmin(method, path string) string {
	f.t.Helper()
	url := f.WaitForOutput(1, `http://127\.0\.0\.1:\d+/cron/`)[0][0] + path
	request, err := http.NewRequestWithContext(f.t.Context(), method, url, nil)
	f.requireNoError(err)
	request.Header.Set("Authorization", "Bearer "+Token)
	response, err := http.DefaultClient.Do(request)
	f.requireNoError(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	f.requireNoError(err)
	if response.StatusCode/100 != 2 {
		f.t.Fatalf("%s %s: %s: %s", method, url, response.Status, body)
	}
	return string(body)
}

func (f *Fleet) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// A syncBuffer collects the output of several processes.
type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
