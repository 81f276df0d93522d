package message

import (
	"go/ast"
	goparser "go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// excludedPaths are the prefixes of the files whose texts never reach the admin API. Any other file is checked.
var excludedPaths = []string{
	// Other programs, other outputs and test helpers.
	"bench/", "cmd/", "examples/", "scripts/", "test/", "metrics/", "tracing/", "notify/escape.go", "notify/language.go", "notify/message.go", "notify/smtp.go", "notify/webhook.go",
	"internal/message/",
	"internal/memredis/", "internal/nacosenv/", "internal/testutil/", "nacoswatch/nacostest/", "scheduler/schedulertest/",
	"internal/configsync/log.go", "lock/purge.go", "cronexpr/describe", "internal/conf/jsonschema/",
	// The errors of constructors, Start and Stop.
	"fleetcron.go", "nacos.go", "notifiers.go", "registry/", "internal/redisurl/", "internal/membership/join_conflict.go", "nacoswatch/address.go",
	"nacoswatch/nacoswatch.go", "scheduler/config.go", "scheduler/replica.go", "scheduler/scheduler.go",
	// Errors that a task's function receives, or that are stored as its error.
	"internal/conf/params/decode.go", "internal/conf/params/scalar.go", "internal/executor/checkpoint.go", "internal/executor/run.go",
	"internal/executor/run_data.go", "internal/history/run_data.go",
}

// excludedTexts are the prefixes of the other strings that look like messages and are not shown as such.
var excludedTexts = []string{
	// The names of sources, which are values in a message.
	"the process's environment", "last good", "rows of ",
	// The impacts of outages, which are only logged.
	"ticks wait until", "alerts are delayed", "both are out of date", "the runs of pools wait", "a replica that cannot read its sources",
	// Parts of a run's error.
	"\x00: DependencyResults(", "task \x00 has no outcomes", "the upstream's latest tick", "the upstream's tick finished in", "the name is not in the task's depends-on",
	"the function called runtime.Goexit", "\x00 [... \x00 bytes omitted", " [… truncated …]",
	// Errors of scheduler.New and admin.NewConsole.
	"scheduler: Config.", "a console needs", "a Redis server's name", "two Redis servers", "the client of the Redis server",
	// Syntax and protocol text.
	"<link ", "HTTP \x00", "application/json", "tasks of ", "bad lua script", "ConfigQueryRequest ", "default-src ", "@every \x00 from",
}

var (
	formatVerb = regexp.MustCompile(`%[-+#.\d]*[a-zA-Z]`)
	// prose matches a string with a word next to a space.
	prose = regexp.MustCompile(`[a-zA-Z]{2}[:;,]? \S|\S [a-zA-Z]{2}`)
	// prefixedName matches a word followed only by parameters, such as the name of a field in Redis.
	prefixedName = regexp.MustCompile(`^[a-z]+:?(?: \x00)+$`)
	// ignoredCall matches the functions whose string arguments are log lines, patterns or protocol text.
	ignoredCall = regexp.MustCompile(`(?i)^(?:regexp|strings|bytes|slog|constraint)\.|^panic$|log(?:ger)?(?:\(\))?\.\w+$|\.(?:Set|Handle|HandleFunc|Format|Appendf|Fprintf)$`)
)

// parameterMark replaces each parameter, so that a format string and a template can be compared.
const parameterMark = "\x00"

// verbsByKind lists the format verbs that can write a parameter of each kind. %s may be given a quoted string.
var verbsByKind = map[string]string{"": "sqvwdxTU", quotedKind: "qs", numberKind: "d", termKind: "svw", messageKind: "sqvw"}

// A sourceString is one occurrence of a string in the source.
type sourceString struct {
	position token.Position
	verbs    []string
}

// foldString returns the value of a string literal, or a concatenation with one as a format string.
func foldString(expression ast.Expr) (text string, ok bool) {
	switch e := expression.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil && e.Kind == token.STRING {
			return text, true
		}
	case *ast.BinaryExpr:
		left, isLeftString := foldString(e.X)
		right, isRightString := foldString(e.Y)
		if e.Op == token.ADD && (isLeftString || isRightString) {
			return left + right, true
		}
	}
	return "%s", false
}

// listSourceStrings returns the strings in the files that are checked, by their text with parameterMark for each verb.
func listSourceStrings(t *testing.T) map[string][]sourceString {
	t.Helper()
	occurrences, files, root := map[string][]sourceString{}, token.NewFileSet(), os.DirFS("../..")
	visitNode := func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.Field, *ast.ImportSpec:
			return false
		case *ast.CallExpr:
			return !ignoredCall.MatchString(types.ExprString(n.Fun))
		case ast.Expr:
			text, ok := foldString(n)
			if ok {
				key := formatVerb.ReplaceAllString(text, parameterMark)
				occurrences[key] = append(occurrences[key], sourceString{files.Position(n.Pos()), formatVerb.FindAllString(text, -1)})
			}
			return !ok
		}
		return true
	}
	err := fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != "." && (path[0] == '.' || hasAnyPrefix(path+"/", excludedPaths)) {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || hasAnyPrefix(path, excludedPaths) {
			return err
		}
		source, err := fs.ReadFile(root, path)
		if err != nil {
			return err
		}
		file, err := goparser.ParseFile(files, path, source, goparser.SkipObjectResolution)
		ast.Inspect(file, visitNode)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return occurrences
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func TestCatalogMatchesTheSource(t *testing.T) {
	occurrences, catalogued := listSourceStrings(t), map[string]bool{}
	for _, entry := range loadCatalog() {
		text := strings.Join(entry.literals, parameterMark)
		// The source may pass the first or the last parameter separately, as to fmt.Sprint.
		forms := []string{text, strings.TrimPrefix(text, parameterMark), strings.TrimSuffix(text, parameterMark)}
		index := slices.IndexFunc(forms, func(form string) bool { return len(occurrences[form]) > 0 })
		for _, source := range occurrences[text] {
			for i, p := range entry.parameters {
				if verb := source.verbs[i]; !strings.Contains(verbsByKind[p.kind], verb[len(verb)-1:]) {
					t.Errorf("%v: %s cannot write the parameter {%s:%s} of %s", source.position, verb, p.name, p.kind, entry.code)
				}
			}
		}
		if index >= 0 {
			catalogued[forms[index]] = true
		} else if !hasAnyPrefix(entry.code, []string{"library.", "wrapper."}) {
			t.Errorf("%s is not in the source: update or remove its entry, %q", entry.code, entry.english)
		}
	}
	for text, sources := range occurrences {
		if prose.MatchString(text) && !prefixedName.MatchString(text) && !catalogued[text] && !hasAnyPrefix(text, excludedTexts) {
			t.Errorf("%v: %q has no entry in internal/message/catalog; add one, or add it to excludedTexts if the API never shows it",
				sources[0].position, strings.ReplaceAll(text, parameterMark, "{}"))
		}
	}
}
