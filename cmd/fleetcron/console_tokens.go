package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"

	"github.com/fleetcron/fleetcron/admin"
	"github.com/fleetcron/fleetcron/internal/env"
)

// tokenEntry is one token in the --tokens file.
type tokenEntry struct {
	Name       string                 `yaml:"name"`
	Secret     string                 `yaml:"secret"`
	SecretEnv  string                 `yaml:"secret-env"`
	Roles      admin.Roles            `yaml:"roles"`
	UserHeader string                 `yaml:"user-header"`
	Users      map[string]admin.Roles `yaml:"users"`
}

type tokenFile struct {
	Tokens []tokenEntry `yaml:"tokens"`
}

var linePattern = regexp.MustCompile(`line \d+`)

func readTokens(path string) (tokens []admin.Token, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content tokenFile
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(&content); err != nil && !errors.Is(err, io.EOF) {
		// The parser's message may quote a secret, as for "secret:abc" without a space.
		return nil, fmt.Errorf("%s is invalid at %s: --help shows the format", path, cmp.Or(linePattern.FindString(err.Error()), "an unknown line"))
	}
	if len(content.Tokens) == 0 {
		return nil, fmt.Errorf("%s lists no tokens", path)
	}
	for _, entry := range content.Tokens {
		if entry.SecretEnv != "" {
			if entry.Secret != "" {
				return nil, fmt.Errorf("the token %q has both secret and secret-env", entry.Name)
			}
			if entry.Secret = env.GetTrimmed(entry.SecretEnv); entry.Secret == "" {
				return nil, fmt.Errorf("the variable in secret-env of the token %q is not set", entry.Name)
			}
		}
		tokens = append(tokens, admin.Token{Name: entry.Name, Secret: entry.Secret, Roles: entry.Roles, UserHeader: entry.UserHeader, Users: entry.Users})
	}
	return tokens, nil
}
