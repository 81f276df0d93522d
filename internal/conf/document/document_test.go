package document_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fleetcron/fleetcron/internal/conf/document"
)

// formatSections formats each entry as line:path=value.
func formatSections(sections []document.Section) string {
	var all []string
	for _, section := range sections {
		var entries []string
		for _, e := range section.Entries {
			entries = append(entries, fmt.Sprintf("%d:%s=%s%s", e.Line, e.Path, e.Value, []string{"", "{}", "(missing space)", "(truncated)"}[e.Kind]))
		}
		all = append(all, strings.Join(entries, " | "))
	}
	return strings.Join(all, " --- ")
}

var validDocuments = []struct{ format, content, expected string }{
	{"yaml", "a:\n  b.c: 1\na.b:\n  d: [x, {e: ~}]\n  f: {}\n  g: []", "2:a.b.c=1 | 4:a.b.d[0]=x | 4:a.b.d[1].e= | 5:a.b.f={} | 6:a.b.g="},
	{"yaml", "a: */5 * * * *  # 每五分钟\r\nb: @daily\r\nc: -\r\nd: - # off\r\ne: * * * * *", "1:a=*/5 * * * * | 2:b=@daily | 3:c=- | 4:d=- | 5:e=* * * * *"},
	{"yaml", "a: {cron: 0 0 2 * * ?, b: @daily, c: -}\nh: [*-prod, x-*]", "1:a.b=@daily | 1:a.c=- | 1:a.cron=0 0 2 * * ? | 2:h[0]=*-prod | 2:h[1]=x-*"},
	{"yaml", "a:\n  */5 * * * *\nb: &x */2 * * * *\nc: *x # same\nv: @project.version@", "1:a=*/5 * * * * | 3:b=*/2 * * * * | 4:c=*/2 * * * * | 5:v=@project.version@"},
	{"yaml", "a: |\n  x: * y\n  z: -\nb: \"k: @v {x ?\"", "1:a=x: * y\nz: -\n | 4:b=k: @v {x ?"},
	{"yaml", "a: 010\nb: 1e3\nc: no\nd: 2026-10-01\ne: 12:30", "1:a=010 | 2:b=1e3 | 3:c=no | 4:d=2026-10-01 | 5:e=12:30"},
	{"yaml", "x: &x {a: 1, b-c: 1}\ny: &y {<<: *x, a: 2, d: 2}\nz: {bC: 3, <<: [*y, *x]}", "1:x.a=1 | 1:x.b-c=1 | 2:y.a=2 | 1:y.b-c=1 | 2:y.d=2 | 2:z.a=2 | 3:z.bC=3 | 2:z.d=2"},
	{"yaml", "---\na: 1\n---\n---\na: 2\nspring.profiles.active: x\n...\n", "2:a=1 --- 5:a=2 | 6:spring.profiles.active=x"},
	{"yaml", "a: 1\na: 2", "1:a=1 | 2:a=2"},
	{"yaml", "\xef\xbb\xbfa: 1 # \xc3\xbf\xcc\xec in GBK", "1:a=1"},
	{"yaml", "\xff\xfea\x00:\x00 \x001\x00", "1:a=1"},
	{"yaml", "a:\n  b:1\n  c：2", "1:a=b:1 c：2 | 2:a.b=(missing space) | 2:a.c=(missing space)"},
	{"yaml", "a: \"x\n  y\"\n# note\nb: [\nx,\n  y\n]\nc: {d: 1, # e: 2\n  f: 3}\n--- # next\ng: '#1'\n#1", "1:a=x y | 5:b[0]=x | 6:b[1]=y | 8:c.d=1 | 9:c.f=3 --- 11:g=#1"},
	{"yaml", "a: '{\n  \"b\": 1\n}'\nc: 'd: 1\n\n  e: 2'\nf: \"g: 1\\n\\\n  h: 2\"", "1:a={ \"b\": 1 } | 4:c=d: 1\ne: 2 | 7:f=g: 1\nh: 2"},
	{"yaml", "a:\n- 'x'\n-\n  b: 'y'\n- &c\n  d: \"z\"\n...\n%YAML 1.1\n---\ne: 1", "2:a[0]=x | 4:a[1].b=y | 6:a[2].d=z --- 10:e=1"},
	{"yaml", "{\n\"a\": {\nb: \"x\",\nc: 1\n}\n}", "3:a.b=x | 4:a.c=1"},
	{"yaml", "a:\n  - \"x\n   y\"\n  - [1,\n     2]\nb: &b\n  'c': \"x\"\n  d: |\n    e: 1\nf: {\n  g: 'x', h: [\n    1],\n  i: 2\n}", "2:a[0]=x y | 4:a[1][0]=1 | 5:a[1][1]=2 | 7:b.c=x | 8:b.d=e: 1\n | 11:f.g=x | 12:f.h[0]=1 | 13:f.i=2"},

	{"properties", "# 注释\n! too\na\t=\t1  \n\n b : 2 # two\nc 3\nd=", "3:a=1 | 5:b=2 | 6:c=3 | 7:d="},
	{"properties", "a=0 0 \\\r\n    9 ? * MON#2\r\nb=x\\\\\rc=y\\", `1:a=0 0 9 ? * MON#2 | 3:b=x\ | 4:c=y`},
	{"properties", "# ends in \\\na=\"1 # 2\" # three\nb=' x '\nc=#ops\nd=\"a\" and \"b\"", `2:a=1 # 2 | 3:b= x  | 4:c=#ops | 5:d="a" and "b"`},
	{"properties", `a=\u4e2d\uD83D\uDE00` + "\n" + `b=C:\users` + "\n" + `c=\\u4e2d ${c}`, `1:a=中😀 | 2:b=C:\users | 3:c=\u4e2d ${c}`},
	{"properties", "a＝1\nb： 2\nc=：", "1:a=1 | 2:b=2 | 3:c=："},
	{"properties", "a=1\na=2\n#---\na=3\n#---\nspring.config.activate.on-profile=x", "1:a=1 | 2:a=2 --- 4:a=3 --- 6:spring.config.activate.on-profile=x"},
	{"properties", "a: 0 0 2 * * ?\nb.c[0]: */5 * * * *\n=x", "3:[]=x | 1:a=0 0 2 * * ? | 2:b.c[0]=*/5 * * * *"},
	{"properties", `a=No \# 1 # note` + "\n" + `b=No \#1` + "\n" + `c=No \u0023 1` + "\n" + `d\#=x \\ # note`, `1:a=No # 1 | 2:b=No #1 | 3:c=No # 1 | 4:d#=x \`},
	{"properties", "[a]=[b]\nc=\\\n  [d]\ne=\"1\nf=2\"", `1:[a]=[b] | 2:c=[d] | 4:e="1 | 5:f=2"`},
	{"properties", "a=No #1", "1:a=No(truncated)"},
	{"properties", "a=1\n#---\nflag", "1:a=1 --- 3:flag="},

	{"toml", "# note\na.b = 'x'\n[c.\"d e\"]\nf = false # note\r\ng = {h = 1, i.j = \"\\u4e2d\"}", "2:a.b=x | 4:c.d e.f=false | 5:c.d e.g.h=1 | 5:c.d e.g.i.j=中"},
	{"toml", "a = 1_000\nb = 0x10\nc = 1_0.50\nd = 2027-03-01 09:00:00+08:00\ne = []\nf = {}", "1:a=1000 | 2:b=16 | 3:c=10.50 | 4:d=2027-03-01 09:00:00+08:00 | 5:e= | 6:f={}"},
	{"toml", "a = [\n'x',\n['y'],\n]\nb = {\nc = 1,\n}\nd = '''\ne = 1\n'''", "2:a[0]=x | 3:a[1][0]=y | 6:b.c=1 | 8:d=e = 1\n"},
	{"toml", "a = [\n  {b = 1, c = 2},\n  {b = 3, c = 4},\n]\nd = [\n{e = 1, f = 2}]", "2:a[0].b=1 | 2:a[0].c=2 | 3:a[1].b=3 | 3:a[1].c=4 | 6:d[0].e=1 | 6:d[0].f=2"},
	{"toml", "[[a]]\nb = 1\n[[a.c]]\nd = 2\n[[a]]\n[[a.c]]\nd = 3\n[a.e]\nf = 4", "2:a[0].b=1 | 4:a[0].c[0].d=2 | 7:a[1].c[0].d=3 | 9:a[1].e.f=4"},
	{"toml", "[a]\n[a.b]\n[c.d]\ne = 1\n[c]\n[f]", "2:a.b={} | 4:c.d.e=1 | 6:f={}"},

	{"json", "\xef\xbb\xbf{\n\"a\": {\"b.c\": 1.50,\n \"d\": [true, null]},\n\"e\": {}, \"f\": 12345678901234567890}", "2:a.b.c=1.50 | 3:a.d[0]=true | 3:a.d[1]= | 4:e={} | 4:f=12345678901234567890"},
}

func TestParsesDocuments(t *testing.T) {
	for _, d := range validDocuments {
		sections, err := document.Parse([]byte(d.content), d.format)
		if actual := formatSections(sections); actual != d.expected || err != nil {
			t.Errorf("%s %q\n actual %q, %v\nwant %q", d.format, d.content, actual, err, d.expected)
		}
	}
}

func TestRejectsInvalidDocuments(t *testing.T) {
	bomb := []byte("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	merges := []byte("a0: &a0 {x: 1}\n")
	for i := 1; i < 30; i++ {
		aliases := strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9)
		bomb = fmt.Appendf(bomb, "a%d: &a%[1]d [%s]\n", i, aliases)
		merges = fmt.Appendf(merges, "a%d: &a%[1]d {<<: [%s]}\n", i, aliases)
	}
	for _, c := range []struct{ format, content, expected string }{
		{"yaml", "a: 1\nb: \"hunter2", "line 2"},
		{"yaml", "a:\n\tb: 1", "spaces, not tabs"},
		{"yaml", "```yaml\na: 1\n```", "line 1"},
		{"yaml", "a:\n\u00a0\u00a0b: 1", "line 2: indented with a no-break"},
		{"yaml", "a:\n\u3000b: 1", "line 2: indented with a no-break"},
		{"yaml", "a:\n  b:\u00a0hunter2\n  c: 1", "line 2: a no-break or full-width space follows the colon"},
		{"yaml", "a:\n  b: 1\n  c:\u3000hunter2\n  d: 1", "line 3: a no-break or full-width space follows the colon"},
		{"yaml", "password: *hunter2", "put it in quotes"},
		{"yaml", "a=hunter2", `line 1: expected "key: value"`},
		{"yaml", "a: {<<: hunter2}", "merges blocks only"},
		{"yaml", string(bomb), "expand to more than"},
		{"yaml", string(merges), "expand to more than"},
		{"yaml", "a: &a [*a]", "nested more than 100"},
		{"yaml", "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100"},
		{"yaml", "a: " + strings.Repeat("[", 1<<20), "nested more than 100"},
		{"yaml", strings.Repeat("a: 1\n---\n", 101), "more than 100 sections"},
		{"properties", "jobs:\n  a: hunter2", "line 2: read as properties, but this looks like nested YAML"},
		{"properties", `{"a": "hunter2"}`, "looks like JSON"},
		{"properties", "<html><body a=b>502", "HTML"},
		{"properties", "Bad Gateway", `expected "key=value"`},
		{"properties", "a\x00=\x001\x00", "UTF-8"},
		{"json", "{\n\"a\": \"hunter2\",\n}", "line 3"},
		{"json", `{"a": 1} {}`, "line 1"},
		{"json", `"a"`, "expected a JSON object"},
		{"json", strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200), "nested more than 100"},
		{"yaml", "a: [" + strings.Repeat("1,", 2_000_001) + "]", "lines and commas"},
		{"toml", "a = 1\nb = hunter2", "line 2"},
		{"toml", "a = 1\nb = [1,", "line 2"},
		{"toml", "a = " + strings.Repeat("[", 200) + strings.Repeat("]", 200), "nested more than 100"},
		{"toml", strings.Repeat("a.", 200) + "a = 1", "nested more than 100"},
		{"xml", "a=1", `"xml"`},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		assertParseError(t, c.format, c.content, c.expected)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 32<<20 {
			t.Errorf("%s %.40q took %d MiB to reject", c.format, c.content, allocated>>20)
		}
	}
}

func TestReportsEmptyDocuments(t *testing.T) {
	for format, contents := range map[string][]string{
		"yaml": {"", " \n", "# a\n", "---\n", "{}", "\xef\xbb\xbf"}, "properties": {"", "\r\n# a"}, "json": {"", "\n", "{ }"},
		"toml": {"", "# a\n"},
	} {
		for _, content := range contents {
			if _, err := document.Parse([]byte(content), format); !errors.Is(err, document.ErrEmpty) {
				t.Errorf("%s %q: error is %v", format, content, err)
			}
		}
	}
}

func TestEnforcesSizeLimit(t *testing.T) {
	const line = "a: 1\nb: "
	content := []byte(line + strings.Repeat("x", document.MaxSize-len(line)))
	if _, err := document.Parse(content, "yaml"); err != nil {
		t.Error(err)
	}
	if _, err := document.Parse(append(content, 'x'), "yaml"); err == nil || !strings.Contains(err.Error(), "10 MiB") {
		t.Errorf("error is %v", err)
	}
}

func TestNormalizesKeySpellings(t *testing.T) {
	for _, path := range []string{"jobs.dailyReport", "JOBS.DAILY_REPORT", "jobs[daily-report]"} {
		if document.NormalizePath(path) != document.NormalizePath("jobs.daily-report") {
			t.Errorf("%s normalizes to %q", path, document.NormalizePath(path))
		}
		if names := document.ListEnvNames(path); names != [2]string{"JOBS_DAILYREPORT", "JOBS_DAILY_REPORT"} {
			t.Errorf("%s has the names %v", path, names)
		}
	}
}

func FuzzParse(f *testing.F) {
	formats := []string{"yaml", "properties", "json", "toml"}
	for _, d := range validDocuments {
		f.Add([]byte(d.content), uint8(slices.Index(formats, d.format)))
	}
	f.Fuzz(func(t *testing.T, content []byte, format uint8) {
		sections, err := document.Parse(content, formats[int(format)%len(formats)])
		if (err == nil) != (len(sections) > 0) {
			t.Fatalf("%d sections and error %v", len(sections), err)
		}
		for _, section := range sections {
			for _, e := range section.Entries {
				if e.Line < 1 || int(e.Line) > len(content) || e.Key == "" || !utf8.ValidString(e.Path+e.Value) {
					t.Fatalf("bad entry %+v", e)
				}
				if !slices.Contains(section.Entries.FindExact(document.NormalizePath(e.Path)), e) {
					t.Fatalf("%+v cannot be found by its path", e)
				}
			}
		}
	})
}
