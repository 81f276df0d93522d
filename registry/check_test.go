package registry_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/cronexpr"
	"github.com/fleetcron/fleetcron/registry"
)

// newSource is a source that holds content. One whose name ends in .env is an environment.
func newSource(name, content string) config.Source {
	return config.WithVariables(newLiteralSource(name, content))
}

func newLiteralSource(name, content string) config.Source {
	doc := config.Document{Content: []byte(content)}
	if strings.HasSuffix(name, ".env") {
		doc = config.Document{Content: []byte(strings.ReplaceAll(content, "\n", "\x00")), Format: config.Environ}
	}
	return config.Poll(name, time.Hour, func(context.Context) (config.Document, error) { return doc, nil })
}

// checkKeys registers a task for each key, named after it.
func checkKeys(t testing.TB, keys string, sources ...config.Source) registry.Report {
	tasks := registry.New()
	for key := range strings.FieldsSeq(keys) {
		tasks.MustAdd(strings.TrimSuffix(key, ".*"), key, doNothing)
	}
	return tasks.Check(t.Context(), time.UTC, sources...)
}

// getSettings returns those of the task with the key "job".
func getSettings(t *testing.T, yaml string) *config.Settings {
	t.Helper()
	report := checkKeys(t, "job", newSource("jobs.yaml", yaml))
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	return report.Tasks[0].Settings
}

func formatReport(report registry.Report) string {
	var out strings.Builder
	for _, task := range report.Tasks {
		if s := task.Settings; s != nil {
			var params struct {
				BatchSize int
				Title     string
				To        []string
				DB        struct{ Host string }
			}
			err := s.Params.Decode(&params)
			fmt.Fprintln(&out, task.Name, s.Cron, s.Enabled, s.Location, s.MisfireWindow, s.Retries, s.Recover, s.Start.Unix(), params, err, s.Fingerprint)
		}
	}
	return fmt.Sprint(&out, report.Err())
}

const exampleKeys = "jobs.cleanup jobs.daily-report tenants.*"

func readExample(t testing.TB, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// The fingerprints here are stored in users' Redis, and must never change.
const exampleResult = `jobs.cleanup 0 */5 * * * ? true Asia/Shanghai 0s 0 false -62135596800 {0  [] {}} <nil> 10390987966294498761
jobs.daily-report 0 30 9 * * ? true Asia/Shanghai 1h30m0s 3 true 1788192000 {500 日报 [ops finance] {replica}} <nil> 2407555481464752251
tenants:acme-corp @daily true Asia/Shanghai 0s 0 false -62135596800 {0  [] {}} <nil> 4538753269203282298
tenants:globex 0 0 4 * * ? false Asia/Shanghai 0s 0 false -62135596800 {0  [] {}} <nil> 0
 <nil>`

func TestAllFormatsGiveSameSettings(t *testing.T) {
	for _, name := range []string{"jobs.yaml", "jobs.properties", "jobs.json", "jobs.toml", "jobs.env"} {
		if actual := formatReport(checkKeys(t, exampleKeys, newSource(name, readExample(t, name)))); actual != exampleResult {
			t.Errorf("%s gives\n%s", name, actual)
		}
	}
}

func TestResavedAndRetypedDocuments(t *testing.T) {
	newReplacer := func(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }
	for change, retype := range map[string]func(string) string{
		"BOM":             func(s string) string { return "\ufeff" + s },
		"CRLF":            newReplacer("\n", "\r\n"),
		"CR":              newReplacer("\n", "\r"),
		"trailing spaces": newReplacer("\n", " \t\n"),
		"blank lines":     newReplacer("\n", "\n\n"),
		"no last newline": strings.TrimSpace,
		"camel case":      newReplacer("daily-report", "dailyReport", "misfire-window", "misfireWindow", "batch-size", "batchSize"),
		"upper snake":     newReplacer("daily-report", "DAILY_REPORT", "misfire-window", "MISFIRE_WINDOW"),
		"other forms":     newReplacer("1h30m", "PT1H30M", "2026-09-01", "2026/9/1", "MON-FRI", "Monday-friday", "..", "~"),
		"a point in 3.0":  newReplacer("3\n", "3.0\n", "3,\n", "3.0,\n", "500", "500.0"),
		"pasted keys":     newReplacer("cleanup", "\u200bcleanup", "retries", "retries\ufeff"),
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	} {
		for _, name := range []string{"jobs.yaml", "jobs.properties", "jobs.json"} {
			if actual := formatReport(checkKeys(t, exampleKeys, newSource(name, retype(readExample(t, name))))); actual != exampleResult {
				t.Errorf("%s with %s gives\n%s", name, change, actual)
			}
		}
	}
}

func TestEverySetting(t *testing.T) {
	actual := *getSettings(t, `job: {cron: "0 0 9 ? * 2", enabled: on, timezone: GMT+8, dialect: Quartz, overlap: QUEUE, misfire: all,
  misfire-window: 2d, timeout: PT10M, retries: 3, backoff: 5s, recover: true, grace: 1m, jitter: 30s, shards: 8, broadcast: false,
  mutex: ledger, start: 2027-03-01 09:00, end: 2027-03-31}`)
	if actual.Location.String() != "UTC+08:00" || actual.Schedule == nil || actual.Fingerprint == 0 {
		t.Errorf("settings are %+v", actual)
	}
	actual.Location, actual.Schedule, actual.Fingerprint = nil, nil, 0
	if expected := (config.Settings{
		Cron: "0 0 9 ? * 2", Enabled: true, Dialect: cronexpr.Quartz, Overlap: config.OverlapQueue, Misfire: config.MisfireAll,
		MisfireWindow: 48 * time.Hour, Timeout: 10 * time.Minute, Retries: 3, Backoff: 5 * time.Second, Recover: true,
		Grace: time.Minute, Jitter: 30 * time.Second, Shards: 8, Mutex: "ledger",
		Start: time.Date(2027, 3, 1, 1, 0, 0, 0, time.UTC), End: time.Date(2027, 3, 31, 16, 0, 0, 0, time.UTC),
	}); actual != expected {
		t.Errorf("actual %+v\nwant %+v", actual, expected)
	}
}

func TestDefaultsAndResettingToThem(t *testing.T) {
	expected := config.Settings{
		Cron: "-", Enabled: true, Location: time.UTC, Overlap: config.OverlapSkip, Misfire: config.MisfireOnce,
		Backoff: time.Second, Shards: 1,
	}
	for _, yaml := range []string{"job: -", `
fleetcron.defaults: {timeout: 1m, grace: 1m, mutex: m, calendar: c, end: 2020-01-01, dialect: unix}
job: {cron: -, timeout: none, grace: auto, mutex: "", calendar: None, end: ~, dialect: auto}`} {
		if actual := *getSettings(t, yaml); actual != expected {
			t.Errorf("actual %+v\nwant %+v", actual, expected)
		}
	}
	if s := getSettings(t, "job: {cron: '@daily', enabled: false}"); s.Schedule != nil || s.Fingerprint != 0 {
		t.Errorf("a disabled task has %+v", s)
	}
}

func TestZeroMisfireWindowIsNotAuto(t *testing.T) {
	for value, expected := range map[string]time.Duration{"auto": 0, "0": time.Millisecond, "0s": time.Millisecond} {
		if actual := getSettings(t, "job.misfire-window: "+value).MisfireWindow; actual != expected {
			t.Errorf("%s gives %v, expected %v", value, actual, expected)
		}
	}
}

func TestErrorsNameLineKeyAndCause(t *testing.T) {
	for yaml, expected := range map[string]string{
		"job:\n  timeout: 30":                        `jobs.yaml: line 2: job.timeout: "30": the number has no unit`,
		"job:\n  backoff: -1s":                       "must not be negative",
		"job:\n  grace: 25h":                         "at most 1d",
		"job:\n  shards: 10001":                      "from 1 to 10000",
		"job:\n  retries: 1.5":                       "whole number",
		"job:\n  shards: 1.000":                      "expected a whole number from 1",
		"job:\n  enabled:":                           "expected true or false",
		"job:\n  overlap: forbid":                    "expected skip, queue, replace or allow",
		"job:\n  timezone: CST":                      "IANA",
		"job:\n  zone: UTC":                          `the nearest is "timezone"`,
		"job:\n  start: 01/02/2027":                  "expected a date",
		"job:\n  timeout: {value: 1}":                "takes one value",
		"job:\n  params: [x]":                        "line 2: job.params[0]: params are named",
		"job:\n  params:\n  - a: 1":                  "job.params[0].a: params are named",
		"job:\n  params: x":                          "line 2: job.params: params are named",
		"job:\n  params: a=1":                        "expected a block",
		"job:\n  params: {a: \xc3\xec}":              "save the document as UTF-8",
		"job: {\"a\\e[2J\": 1}":                      `"job.a\x1b[2J"`,
		"job: {enabled: false, cron: oops}":          "job.cron",
		"job: {shards: 2, broadcast: true}":          "both shards and broadcast",
		"job: {start: 2027-01-02, end: 2027-01-01}":  "after start",
		"job: 0 0 9 ? * 2":                           "ambiguous",
		"job: '@daily'\nJOB: '@hourly'":              "line 2: JOB: it conflicts with job on line 1",
		"job.cron: '@daily'\njob: '@hourly'":         "line 2: job: it conflicts with job.cron on line 1",
		"job.params:\n  a-b: 1\n  aB: 2":             "line 3: job.params.aB: it conflicts with job.params.a-b on line 2",
		"other: 1":                                   "no source has this key",
		"job: -\n---\nspring.profiles: x\njob: -":    "line 4: job: this section is for a Spring profile",
		"job: -\nfleetcron.defaults.retries: x":      "line 2: fleetcron.defaults.retries",
		"job: -\nfleetcron.default.timezone: UTC":    "expected defaults, hosts, calendars or pools",
		"job: -\nfleetcron.timezone: UTC":            "goes under fleetcron.defaults",
		"job: ${a}\na: ${b}\nb: ${a}":                "refers to itself",
		"job: ${a":                                   "no closing brace",
		"job.params:\n  a: ${nowhere}\n  b: 1":       "line 2: job.params.a: ${nowhere} is in no source",
		"job.calendar: x\nfleetcron.calendars.y: {}": `"x": unknown calendar; fleetcron.calendars has y`,

		"job.calendar: c\nfleetcron.calendars.c.weekdays: 1-5":                               "expected names",
		"job.calendar: c\nfleetcron.calendars.c.holidays: 2027-01-01":                        "weekdays, exclude or include",
		"job.calendar: c\nfleetcron.calendars.c.exclude:\n- 2027-01-01\n- 2027-02-30":        `line 4: fleetcron.calendars.c.exclude[1]: "2027-02-30"`,
		"job.calendar: c\nfleetcron.calendars.c.exclude: 2000-01-01..9000-01-01":             "at most 10000 dates",
		"job.calendar: c\nfleetcron.calendars.c: {exclude: 2027-01-01, include: 2027-01-01}": "both included and excluded",
	} {
		t.Run(expected, func(t *testing.T) {
			assertErrorContains(t, checkKeys(t, "job", newSource("jobs.yaml", yaml)).Tasks[0].Err, expected)
		})
	}
}

func TestRejectsTyposThatWouldRemoveTask(t *testing.T) {
	for _, c := range []struct{ keys, name, content, expected string }{
		{"jobs.a", "jobs.yaml", "jobs:\n  a:0 0 2 * * ?", "line 2: jobs.a: expected \"key: value\""},
		{"jobs.a", "jobs.yaml", "jobs:\n  a： 0 0 2 * * ?", "plain colon"},
		{"jobs.a", "jobs", "jobs:\n  a: 0 0 2 * * ?", "looks like nested YAML"},
		{"jobs.a", "x.env", "JOBS_A_TIMOUT=1m", `JOBS_A_TIMOUT: unknown setting "timout"`},
		{"jobs.*", "jobs.yaml", "jobs:\n  1-11: '@daily'\n  11-1: '@daily'", "are one child"},
		{"jobs.*", "jobs.yaml", "jobs: ['@daily']", "not a list"},
		{"jobs.*", "jobs.yaml", "jobs: {\"a\\nb\": '@daily'}", "not printable"},
	} {
		assertErrorContains(t, checkKeys(t, c.keys, newSource(c.name, c.content)).Err(), c.expected)
	}
}

func formatValues(task registry.Checked) string {
	var all []string
	for _, v := range task.Values {
		all = append(all, fmt.Sprintf("%s=%s from %s", v.Name, v.Value, v.Source))
	}
	return strings.Join(all, "\n")
}

func TestLayersOverrideSettingBySetting(t *testing.T) {
	t.Setenv("CHECKED_JOB_JITTER", "5s")
	t.Setenv("CHECKED_JOB_PARAMS_COPY_TO_0", "z")
	tasks := registry.New()
	tasks.MustAdd("a", "checked.job", doNothing, registry.Default("@daily"), registry.Setting("timeout", "2h"),
		registry.Setting("retries", "1"), registry.Setting("params.region", "east"))
	report := tasks.Check(t.Context(), nil,
		newSource("a.yaml", "checked.job: {retries: 2, jitter: oops, params.copy-to: [x, y]}\n---\nchecked.job.retries: 3"),
		config.Optional(config.File("testdata/absent.yaml")),
		newSource("b", "fleetcron.defaults.timeout=1m\nfleetcron.defaults.overlap=allow"),
		config.Env())
	if expected := `cron=@daily from code
overlap=allow from b (fleetcron.defaults)
timeout=2h from code
retries=3 from a.yaml
jitter=5s from environment
params.copy-to[0]=z from environment
params.region=east from code`; report.Err() != nil || formatValues(report.Tasks[0]) != expected {
		t.Errorf("actual %v\n%s", report.Err(), formatValues(report.Tasks[0]))
	}
}

func TestIgnoresUnrelatedKeys(t *testing.T) {
	report := checkKeys(t, "order.cron order.sync order.sync.full fleetcron.jobs.x", newSource("application.yml", `
order:
  cron: "@daily"
  timeout: 30
  timeout: ${nowhere}
  sync: {cron: "@hourly", full: {cron: "@weekly"}}
fleetcron.jobs.x: "@monthly"
---
spring.config.activate.on-profile: test
order.timeout: 1`))
	var actual []string
	for _, task := range report.Tasks {
		actual = append(actual, formatValues(task))
	}
	if expected := "cron=@monthly cron=@daily cron=@hourly cron=@weekly"; report.Err() != nil ||
		strings.ReplaceAll(strings.Join(actual, " "), " from application.yml", "") != expected {
		t.Errorf("actual %v, %v", actual, report.Err())
	}
}

func TestVariables(t *testing.T) {
	t.Setenv("CHECKED_HOUR", "4")
	t.Setenv("JOB", "7")
	s := getSettings(t, `
night: {Minute: 30}
job:
  cron: 0 ${night.minute} ${checked.hour:2} * * ?
  timeout: ${nowhere:${neither:90s}}
  retries: ${JOB}
  mutex: ${nowhere:}
  params: {plain: '\${x} $y', url: "${nowhere:http://a/{b}}"}`)
	var params map[string]string
	err := s.Params.Decode(&params)
	if s.Cron != "0 30 4 * * ?" || s.Timeout != 90*time.Second || s.Retries != 7 || s.Mutex != "" || err != nil ||
		!reflect.DeepEqual(params, map[string]string{"plain": "${x} $y", "url": "http://a/{b}"}) {
		t.Errorf("settings are %+v, %v", s, err)
	}

	bomb := []byte("job: ${v8}\nv0: ''\n")
	for i := 1; i <= 8; i++ {
		bomb = fmt.Appendf(bomb, "v%d: %s\n", i, strings.Repeat(fmt.Sprintf("${v%d}", i-1), 100))
	}
	assertErrorContains(t, checkKeys(t, "job", newSource("jobs.yaml", string(bomb))).Err(), "too many other variables")
}

func TestLimits(t *testing.T) {
	repeatLine := func(n int, format string) string {
		var b strings.Builder
		for i := range n {
			fmt.Fprintf(&b, format, i)
		}
		return b.String()
	}
	makeLongLine := func(n int) string { return strings.Repeat("x", n) + "\n" }
	for expected, content := range map[string]string{
		"longer than 4096 bytes":  "jobs.a.mutex=" + makeLongLine(4097),
		"more than 1 MiB":         "jobs.a.params.p=" + makeLongLine(1<<20),
		"more than 16 KiB":        "jobs.a=-\nfleetcron.defaults.params.p=" + makeLongLine(16<<10),
		"more than 256 MiB":       "v=" + makeLongLine(1<<20-10) + repeatLine(260, "jobs.t%d.params.p=${v}\n"),
		"more than 1000000 dates": repeatLine(110, "fleetcron.calendars.c%d.exclude=2000-01-01..2026-01-01\n"),
	} {
		assertErrorContains(t, checkKeys(t, "jobs.*", newSource("jobs", content)).Err(), expected)
	}
}

func TestCheckReportsASourceThatCannotBeRead(t *testing.T) {
	report := checkKeys(t, "job", config.File("testdata/absent.yaml"), config.Optional(newSource("x.json", "{")))
	assertErrorContains(t, report.Err(), "absent.yaml", "x.json: not valid JSON")
	if !errors.Is(report.Err(), config.ErrAbsent) || report.Tasks != nil {
		t.Errorf("report is %+v", report)
	}
}

func TestParamIsNotTruncatedAtHash(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("job", "job", doNothing)
	checkContent := func(lines string) registry.Report {
		return tasks.Check(t.Context(), time.UTC, newSource("jobs.properties", "job=@daily #每天\n"+lines))
	}
	assertErrorContains(t, checkContent("job.params.subject=Order #1").Err(), "line 2: job.params.subject", "in quotes")

	valid := checkContent("job.params.subject='Order #1' #why\njob.params.size=5 # rows\njob.params.rooms='room #1, room #2'")
	if err := valid.Err(); err != nil {
		t.Fatal(err)
	}
	var actual struct {
		Subject string
		Size    int
		Rooms   []string
	}
	err := valid.Tasks[0].Settings.Params.Decode(&actual)
	if err != nil || actual.Subject != "Order #1" || actual.Size != 5 || !reflect.DeepEqual(actual.Rooms, []string{"room #1", "room #2"}) {
		t.Errorf("params are %+v, %v", actual, err)
	}
}

func TestRejectsMisspelledVariableOfChild(t *testing.T) {
	tasks := registry.New()
	tasks.MustAdd("bill", "tenants.*", doNothing)
	checkContent := func(variables ...string) registry.Report {
		return tasks.Check(t.Context(), time.UTC, newSource("jobs.env", strings.Join(variables, "\n")))
	}
	assertErrorContains(t, checkContent("TENANTS_ACME=@daily", "TENANTS_ACME_TIMEZON=UTC").Err(), "TENANTS_ACME_TIMEZON", `"timezone"`)
	assertErrorContains(t, checkContent("TENANTS_ACME_CRONN=@daily").Err(), "TENANTS_ACME_CRONN", `"cron"`)

	valid := checkContent("TENANTS_BIG_IRON=@daily", "TENANTS_DB_ENV=prod", "TENANTS_ACME_1_TIMEOUT=1m")
	if err := valid.Err(); err != nil || len(valid.Tasks) != 2 || valid.Tasks[0].Name != "bill:acme-1" || valid.Tasks[1].Name != "bill:big-iron" {
		t.Errorf("tasks are %+v, %v", valid.Tasks, err)
	}
}

func TestBoundAtOffsetChangeIsTheTickOfItsWallTime(t *testing.T) {
	for _, c := range []struct{ zone, wallTime, expected string }{
		{"Europe/Berlin", "2027-03-28 02:30", "2027-03-28T01:00:00Z"},    // skipped
		{"Europe/Berlin", "2027-10-31 02:30", "2027-10-31T00:30:00Z"},    // repeated
		{"America/New_York", "2027-03-14 02:30", "2027-03-14T07:00:00Z"}, // skipped
	} {
		const yaml = `job: {cron: "0 30 2 * * ?", timezone: %s, %s: "%s"}`
		firstTick := getSettings(t, fmt.Sprintf(yaml, c.zone, "start", c.wallTime)).Schedule.Next(time.Time{})
		end := getSettings(t, fmt.Sprintf(yaml, c.zone, "end", c.wallTime)).End
		if actual := firstTick.UTC().Format(time.RFC3339); actual != c.expected || end.Format(time.RFC3339) != c.expected {
			t.Errorf("%s in %s: the first tick is %s and the end is %s, expected %s", c.wallTime, c.zone, actual, end, c.expected)
		}
	}
}

func TestNestedKeyWithNameOfSettingIsAnotherTask(t *testing.T) {
	const properties = "order.cron=@daily\norder.notify.cron=@hourly\norder.pool=@weekly"
	report := checkKeys(t, "order order.notify order.pool", newSource("jobs.properties", properties))
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
	for i, expected := range []string{"@daily", "@hourly", "@weekly"} {
		if actual := report.Tasks[i].Settings; actual.Cron != expected || actual.Notify != "" || actual.Pool != "" {
			t.Errorf("settings of %s: actual %+v, expected only cron %s", report.Tasks[i].Name, actual, expected)
		}
	}
}
