package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addFlagCompletion completes an existing flag of cmd from a fixed set of values.
func addFlagCompletion[T ~string](cmd *cobra.Command, flag string, values ...T) {
	choices := make([]string, len(values))
	for i, value := range values {
		choices[i] = string(value)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// validateChoice returns a usage error unless a flag's value is one of choices, or is empty.
func validateChoice[T ~string](flag, value string, choices []T) error {
	if value != "" && !slices.Contains(choices, T(value)) {
		return newUsageError("--%s %q is none of %v", flag, value, choices)
	}
	return nil
}

// rejectEmptyFlags keeps an unset variable in a script from selecting a default, such as the environment's fleet.
func rejectEmptyFlags(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return newUsageError("--%s is empty", name)
		}
	}
	return nil
}
