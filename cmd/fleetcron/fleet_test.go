package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/registry"
	"github.com/fleetcron/fleetcron/scheduler"
	"github.com/fleetcron/fleetcron/scheduler/schedulertest"
)

const token = "s3cret"

// service is a fleet of two, with the admin handler of one replica under /cron.
type service struct {
	*schedulertest.Fleet
	t       *testing.T
	handler http.Handler
	url     string
}

func startService(t *testing.T, tasks *registry.Registry, yaml string) *service {
	s := &service{Fleet: schedulertest.Start(t, 2, tasks, yaml, func(c *scheduler.Config) { c.Lease = time.Second }), t: t}
	mux := http.NewServeMux()
	mux.Handle("/cron/", http.StripPrefix("/cron", admin.New(s.Replicas[0], admin.Config{Token: token})))
	s.handler = mux
	s.url = s.startProxy(mux.ServeHTTP)
	return s
}

// startProxy serves proxy, and returns the admin URL through it.
func (s *service) startProxy(proxy http.HandlerFunc) string {
	server := httptest.NewServer(proxy)
	s.t.Cleanup(server.Close)
	return server.URL + "/cron"
}

// runCommand runs a command against the service. Flags in args win.
func (s *service) runCommand(command string, args ...string) commandResult {
	return runCommand(s.t, slices.Concat([]string{command, "--url", s.url, "--token", token}, args)...)
}

func (s *service) waitForOutput(pattern, command string, args ...string) commandResult {
	s.t.Helper()
	return waitForOutput(s.t, pattern, func() commandResult { return s.runCommand(command, args...) })
}

func returnNil(context.Context, registry.Run) error { return nil }

const shopConfig = `
report: {cron: "0 0 2 29 2 *", timezone: Asia/Shanghai, timeout: 10m, params: {to: ops}}
sync: "@every 200ms"
hang: "-"
fleetcron: {defaults: {timeout: 1h}}
`

func startShopService(t *testing.T) *service {
	tasks := registry.New()
	tasks.MustAdd("report", "report", returnNil, registry.Description("Mail the totals"))
	tasks.MustAdd("sync", "sync", func(context.Context, registry.Run) error { return errors.New("bank closed\ncall later") })
	tasks.MustAdd("hang", "hang", func(ctx context.Context, _ registry.Run) error {
		<-ctx.Done()
		return ctx.Err()
	})
	return startService(t, tasks, shopConfig)
}

type history struct{ Runs []scheduler.Result }

func TestTasks(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	s.waitForOutput(`^sync .* failed `, "tasks").expectOutput(
		`\ATASK +STATE +CRON +NEXT +LAST +OWNER +NOTE$`, `^hang +manual `, `^report +scheduled +0 0 2 29 2 \* +20\d\d-02-2\dT`)
	s.runCommand("tasks", "--state", "manual").expectOutput("^hang ").expectAbsent("report")
	s.runCommand("tasks", "--search", "the TOTALS").expectOutput("^report ").expectAbsent("hang")
	s.runCommand("tasks", "report").expectOutput(
		`^Description: +Mail the totals$`, `^Time zone: +Asia/Shanghai$`, `(^Next: .*\n){5}`, `^timeout +10m .* 1h `, `^params\.to +ops `)
	s.runCommand("tasks", "--errors", "--json").expectOutput(`"tasks": \[\]`)
	if task := decodeOutput[scheduler.TaskDetail](s.runCommand("tasks", "report", "--json")); task.Cron != "0 0 2 29 2 *" || len(task.Upcoming) != 5 {
		t.Errorf("unexpected result: %+v", task)
	}

	s.Publish(strings.Replace(shopConfig, "0 0 2 29", "0 61 2 29", 1))
	s.waitForOutput(`^report +scheduled +0 0 2 29 .*invalid settings: .*61`, "tasks", "--errors").expectAbsent("hang")
}

func TestTasksReadsAllPages(t *testing.T) {
	t.Parallel()
	const n = taskPageSize + 5
	tasks, yaml := registry.New(), []string{"tenants:"}
	tasks.MustAdd("bill", "tenants.*", returnNil)
	for i := range n {
		yaml = append(yaml, fmt.Sprintf(`  t%05d: "-"`, i))
	}
	s := startService(t, tasks, strings.Join(yaml, "\n"))
	page := decodeOutput[scheduler.TaskPage](s.runCommand("tasks", "--json"))
	if len(page.Tasks) != n || page.Next != "" {
		t.Fatalf("%d tasks and next %q, expected all %d", len(page.Tasks), page.Next, n)
	}
	for i, task := range page.Tasks {
		if expected := fmt.Sprintf("bill:t%05d", i); task.Name != expected {
			t.Fatalf("task %d is %s, expected %s", i, task.Name, expected)
		}
	}

	noQuery := s.startProxy(func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery = ""
		s.handler.ServeHTTP(w, r)
	})
	s.runCommand("tasks", "--url", noQuery).expectFailure(exitFailed, "same page twice")
}

func TestRuns(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	s.waitForOutput(`(^sync +\S+ +failed .* bank closed …\n){3}`, "runs", "sync").expectOutput(`\ATASK +SCHEDULED +OUTCOME +REPLICA +LATE +TOOK +NOTE$`)
	s.runCommand("runs").expectOutput(`^sync +\S+ +failed `)
	s.runCommand("runs", "report", "--json").expectOutput(`"runs": \[\]`)
	runs := decodeOutput[history](s.runCommand("runs", "sync", "-n", "2", "--json")).Runs
	if len(runs) != 2 || !runs[0].Scheduled.After(runs[1].Scheduled) {
		t.Errorf("expected the newest two, actual %+v", runs)
	}
}

func TestReplicas(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	first, second := s.Replicas[0], s.Replicas[1]
	id := second.ID()
	s.runCommand("replicas").expectOutput("^"+first.ID()+" .* active .* current$", "^"+id+" ")
	s.Kill(second)
	s.waitForOutput(`\A.*\n.* active +\S+ +3 .*\n\z`, "replicas").expectAbsent(id)
	if actual := decodeOutput[struct{ Replicas []scheduler.Replica }](s.runCommand("replicas", "--json")).Replicas; len(actual) != 1 || !actual[0].Self {
		t.Errorf("unexpected result: %+v", actual)
	}
}

func TestPauseAndResume(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	s.runCommand("pause", "report", "--by", "support", "--reason", "银行文件迟到").expectOutput(`^Paused report\.$`)
	s.runCommand("tasks", "--state", "paused").expectOutput(`^report +paused .*paused by support since \S+: 银行文件迟到$`).expectAbsent("sync")
	s.runCommand("pause", "--all").expectOutput("^Paused the fleet")
	s.waitForOutput("^sync +paused ", "tasks") // a run may have been in progress

	s.runCommand("resume", "--all").expectOutput("^Resumed the fleet")
	s.runCommand("tasks", "--state", "paused").expectOutput("^report ").expectAbsent("sync")
	s.runCommand("resume", "report", "--json").expectOutput(`^\{\}$`)
	s.runCommand("tasks").expectOutput("^report +scheduled ")
}

func TestCancel(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	s.runCommand("cancel", "hang").expectOutput("^hang was not running")
	s.runCommand("trigger", "hang").expectOutput()
	s.waitForOutput(`^hang +running .* running on \S+ since `, "tasks", "--state", "running")
	s.runCommand("cancel", "hang").expectOutput(`^Cancelled 1 run of hang\.$`)
	s.waitForOutput(`^hang +\S+ +cancelled `, "runs", "hang")
	s.runCommand("cancel", "hang", "--json").expectOutput(`"cancelled": 0`)
}

func TestExitCodes(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	for _, command := range []string{"tasks", "ticks", "runs", "statistics", "pause", "resume", "trigger", "cancel", "remove"} {
		s.runCommand(command, "reprot").expectFailure(exitFailed, "reprot")
		s.runCommand(command, "").expectFailure(exitUsage, "empty")
	}
	s.runCommand("tasks", "--token", "wrong").expectFailure(exitFailed, tokenVariable)
	s.runCommand("tasks", "--url", strings.TrimSuffix(s.url, "/cron")).expectFailure(exitFailed, "prefix")

	unconfigured := s.startProxy(http.StripPrefix("/cron", admin.New(s.Replicas[0], admin.Config{})).ServeHTTP)
	s.runCommand("tasks", "--url", unconfigured).expectFailure(exitFailed, "admin access is not configured", "AllowAnonymousRead")

	signIn := s.startProxy(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") })
	s.runCommand("pause", "report", "--url", signIn).expectFailure(exitFailed, "did not return a response of the admin API")
	redirect := s.startProxy(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.url+"/api/summary", http.StatusFound)
	})
	s.runCommand("pause", "report", "--url", redirect).expectFailure(exitFailed, "redirects to")
	unresponsive := s.startProxy(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.runCommand("tasks", "--url", unresponsive, "--timeout", "50ms").expectFailure(exitUnavailable, "Timeout")

	if err := s.Replicas[0].Stop(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.runCommand("tasks").expectFailure(exitUnavailable, scheduler.ErrNotRunning.Error())
}

func TestURLAndTokenFromTheEnvironment(t *testing.T) {
	s := startShopService(t)
	t.Setenv(urlVariable, s.url+"/#/tasks/report")
	t.Setenv(tokenVariable, token+"\n")
	runCommand(t, "tasks").expectOutput("^report ")
	runCommand(t, "tasks", "--token", "wrong").expectFailure(exitFailed, "token")
}

func TestCompletionOffersTaskNames(t *testing.T) {
	t.Parallel()
	s := startShopService(t)
	for _, command := range []string{"tasks", "ticks", "runs", "statistics", "pause", "resume", "trigger", "cancel", "remove"} {
		runCommand(t, "__complete", command, "--url", s.url, "--token", token, "h").expectOutput(`\Ahang\t?\n:4\n\z`)
	}
	runCommand(t, "__complete", "runs", "--url", s.url, "--token", token, "").expectOutput("^hang", "^report\tMail the totals$", "^sync")
	runCommand(t, "__complete", "runs", "--url", s.url, "--token", token, "hang", "").expectOutput(`\A:4\n\z`)
}

func TestEscapesUserSuppliedText(t *testing.T) {
	t.Parallel()
	const name, colored = "结算/a b?#%.", "\x1b[31mred\u009b0m\r"
	tasks := registry.New()
	tasks.MustAdd(name, "job", func(context.Context, registry.Run) error { return errors.New(colored + "!") })
	s := startService(t, tasks, `job: {cron: "-", params: {color: "\e[31mred"}}`)

	s.runCommand("pause", name, "--reason", colored+"\nforged  row").expectOutput()
	s.runCommand("trigger", name).expectOutput()
	s.waitForOutput("failed", "runs", name)
	for _, args := range [][]string{{"tasks"}, {"tasks", name}, {"runs", name}, {"tasks", name, "--json"}, {"runs", "--json"}, {"audit-log"}} {
		s.runCommand(args[0], args[1:]...).expectOutput(`结算/a b\?#%\.`, `\\u001b\[31mred`).expectAbsent("\x1b", "\u009b", "\r", "\nforged")
	}
	if actual := decodeOutput[history](s.runCommand("runs", name, "--json")).Runs[0].Error; actual != colored+"!" {
		t.Errorf("JSON changed the error to %q", actual)
	}
	s.runCommand("cancel", colored).expectFailure(exitFailed).expectAbsent("\x1b", "\u009b", "\r")
}
