package sim

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/fleetcron/fleetcron/internal/record"
)

// cutCommand parses the RESP command at the start of text, and returns the text after it. args is nil if the command
// is incomplete.
func cutCommand(text string) (args []string, rest string) {
	header, rest, found := strings.Cut(text, "\r\n")
	if !found {
		return nil, text
	}
	args = make([]string, must(strconv.Atoi(header[1:])))
	for i := range args {
		if header, rest, found = strings.Cut(rest, "\r\n"); !found {
			return nil, text
		}
		length := must(strconv.Atoi(header[1:]))
		if len(rest) < length+2 {
			return nil, text
		}
		args[i], rest = rest[:length], rest[length+2:]
	}
	return args, rest
}

// describeCommand returns the text that determines a request's delay or loss. It omits a script's source and SHA-1,
// so that an edit of a Lua file does not change the faults of every seed.
func describeCommand(args []string) string {
	if len(args) == 1 || strings.HasPrefix(args[0], "eval") {
		return args[0] + " with " + strconv.Itoa(len(args)-1) + " arguments"
	}
	return args[0] + " " + args[1]
}

// formatCommand returns a command as the trace shows it, with the records in it decoded.
func formatCommand(args []string) string {
	if strings.HasPrefix(args[0], "eval") && len(args) > 14 {
		args = args[14:] // without the script, the keys, the format and the caller
	}
	var words []string
	for _, arg := range args {
		if rec, err := record.Decode(arg); err == nil && rec.Revision != 0 {
			words = append(words, "\n\t\t"+string(must(json.Marshal(rec))))
		} else {
			words = append(words, fmt.Sprintf("%.60q", arg))
		}
	}
	return strings.Join(words, " ")
}
