package document

import (
	"errors"
	"strings"
)

// The errors in this file omit the value, which may come from a variable that holds a secret.

// ParseBool parses the spellings of true and false that Spring accepts.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("expected true or false")
}

// TrimZeroFraction removes the ".0" or ".00" that some programs write after an integer.
func TrimZeroFraction(text string) string {
	if integer, fraction, ok := strings.Cut(text, "."); ok && strings.Trim(fraction, "0") == "" && len(fraction) < 3 {
		return integer // 1.000 is excluded, because it may mean one thousand
	}
	return text
}

// SplitList splits text at commas, for the formats that have no lists. It removes brackets around text.
func SplitList(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(TrimBrackets(strings.TrimSpace(text)), func(r rune) bool { return r == ',' || r == '，' || r == '、' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, trimQuotes(item))
		}
	}
	return items
}

// trimQuotes removes a pair of quotes that encloses all of text.
func trimQuotes(text string) string {
	if inner, rest, ok := cutQuoted(text); ok && rest == "" {
		return inner
	}
	return text
}

func cutQuoted(value string) (inner, rest string, ok bool) {
	if value == "" || value[0] != '"' && value[0] != '\'' {
		return "", "", false
	}
	inner, rest, ok = strings.Cut(value[1:], value[:1])
	return inner, strings.TrimSpace(rest), ok
}
