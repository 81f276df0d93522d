package main

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
)

// runAsCommandVariable is set in the environment of a test binary that must run as the command.
const runAsCommandVariable = "TEST_AS_FLEETCRON"

func TestMain(m *testing.M) {
	if os.Getenv(runAsCommandVariable) != "" {
		main()
	}
	// No test may reach the fleet that the developer's shell points at.
	for _, name := range []string{urlVariable, tokenVariable, appVariable, redisVariable, nacosUserVariable, nacosPasswordVariable} {
		os.Unsetenv(name)
	}
	m.Run()
}

// commandResult is the exit code and output of one command line.
type commandResult struct {
	t              testing.TB
	args           []string
	code           int
	stdout, stderr string
}

func runCommand(t testing.TB, args ...string) commandResult {
	var stdout, stderr strings.Builder
	code := executeCommandLine(t.Context(), args, strings.NewReader(""), &stdout, &stderr)
	return commandResult{t, args, code, stdout.String(), stderr.String()}
}

// expectOutput requires success, and that standard output matches each pattern.
func (r commandResult) expectOutput(patterns ...string) commandResult {
	r.t.Helper()
	r.expectMatch(exitOK, r.stdout, patterns)
	return r
}

// expectFailure requires an exit code, and that standard error matches each pattern.
func (r commandResult) expectFailure(code int, patterns ...string) commandResult {
	r.t.Helper()
	r.expectMatch(code, r.stderr, patterns)
	return r
}

func (r commandResult) expectMatch(code int, output string, patterns []string) {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("%q: exit code %d, expected %d\n%s%s", r.args, r.code, code, r.stdout, r.stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(output) {
			r.t.Errorf("%q: no %q in:\n%s", r.args, pattern, output)
		}
	}
}

func (r commandResult) expectAbsent(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.stdout+r.stderr, text) {
			r.t.Errorf("%q: %q is in:\n%s%s", r.args, text, r.stdout, r.stderr)
		}
	}
}

func decodeOutput[T any](r commandResult) T {
	r.t.Helper()
	var v T
	if err := json.Unmarshal([]byte(r.expectOutput().stdout), &v); err != nil {
		r.t.Fatalf("%q: %v in:\n%s", r.args, err, r.stdout)
	}
	return v
}

// waitForOutput repeats a command until it prints pattern.
func waitForOutput(t *testing.T, pattern string, command func() commandResult) commandResult {
	t.Helper()
	expected := regexp.MustCompile("(?m)" + pattern)
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(20 * time.Millisecond) {
		r := command()
		if r.code == exitOK && expected.MatchString(r.stdout) {
			return r
		}
		if time.Now().After(deadline) {
			t.Fatalf("%q never printed %q, but:\n%s%s", r.args, pattern, r.stdout, r.stderr)
		}
	}
}

const waitTimeout = 30 * time.Second

func TestRejectsInvalidCommandLines(t *testing.T) {
	for line, expected := range map[string]string{
		"taks":                                  `unknown command "taks"(?s:.*)tasks`,
		"tasks --frobnicate":                    "unknown flag",
		"tasks":                                 urlVariable,
		"tasks --url 127.0.0.1":                 "http://HOST",
		"tasks --state asleep":                  "stalled",
		"tasks report --errors":                 "filter the list",
		"tasks report --parent a":               "--waiting and --parent",
		"runs -n 0":                             "from 1 to",
		"runs --outcome failed":                 "need a task's name",
		"ticks a --outcome lost":                "timed-out",
		"audit-log -n 1001":                     "from 1 to",
		"retry a":                               `"scheduled" not set`,
		"remove":                                "1 arg",
		"replicas all":                          "unknown command",
		"pause":                                 "either a task or --all",
		"resume report --all":                   "either a task or --all",
		"cancel":                                "1 arg",
		"trigger a --params [1]":                "JSON object",
		"trigger a --params {":                  "JSON object",
		"trigger a --day yesterday":             "not a date",
		"trigger a --scheduled 2027-01-03":      "2006-01-02T15:04:05",
		"trigger a --from 2027-01-03T00:00:00Z": `missing \[to\]`,
		"next 0 0 2 * * ?":                      "in quotes",
		"next @daily --zone Mars/Olympus":       "Mars/Olympus",
		"next @daily -n 0":                      "from 1 to",
		"check jobs.yaml":                       `"key" not set`,
		"check --key a":                         "a file or --nacos",
		"check a --key a --format xml":          "properties",
		"purge orders":                          redisVariable,
		"purge orders --redis http://a":         "redis://",
		"demo --listen 8080":                    "--listen",

		"mark-succeeded a --scheduled 2027-01-03T00:00:00Z":           `"reason" not set`,
		"trigger a --day 2027-01-03 --scheduled 2027-01-03T00:00:00Z": "none of the others",
	} {
		if r := runCommand(t, strings.Fields(line)...).expectFailure(exitUsage, expected, "--help"); r.stdout != "" {
			t.Errorf("%s printed %q", line, r.stdout)
		}
	}
}

func TestHelpDoesNotPrintSecrets(t *testing.T) {
	for _, name := range []string{tokenVariable, redisVariable, nacosPasswordVariable} {
		t.Setenv(name, "hunter2")
	}
	for _, cmd := range newRootCommand().Commands() {
		runCommand(t, cmd.Name(), "--help").expectOutput("Usage:").expectAbsent("hunter2")
	}
}

func TestVersion(t *testing.T) {
	runCommand(t, "--version").expectOutput(`^fleetcron version \S+$`)
	version = "v1.2.3"
	defer func() { version = "" }()
	runCommand(t, "--version").expectOutput(`^fleetcron version v1\.2\.3$`)
}

func TestCompletionScripts(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		runCommand(t, "completion", shell).expectOutput("__complete").expectAbsent(`\u00`)
	}
	runCommand(t, "__complete", "tasks", "--state", "").expectOutput("^stalled$")
}
