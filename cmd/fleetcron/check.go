package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
	"github.com/fleetcron/fleetcron/config"
	"github.com/fleetcron/fleetcron/registry"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [FILE...] --key KEY...",
		Short: "Check config documents, and print each task's settings and next times",
		Long: `Check config documents, and print each task's settings and next times.

The files, then the Nacos document, then the environment are layers: a later one
overrides an earlier one, setting by setting. The exit code is 1 if anything in them is invalid,
or if a key is in none of them.

A name in depends-on is taken to be the last part of a key. If a task has another name,
give its key as NAME=KEY.`,
		Example: `  fleetcron check jobs.yaml --key jobs.report 'jobs.tenants.*'
  fleetcron check --nacos 127.0.0.1:8848 --data-id jobs.yaml --key 'jobs.*'`,
	}
	var keys []string
	var argCountBeforeKeys int
	cmd.Flags().FuncP("key", "k", "the tasks' `keys`, as the service registers them; one may end in .*", func(key string) error {
		if keys = append(keys, key); len(keys) == 1 {
			argCountBeforeKeys = cmd.Flags().NArg()
		}
		return nil
	})
	cobra.CheckErr(cmd.MarkFlagRequired("key"))
	format := cmd.Flags().String("format", "", "yaml, properties, json or toml (default by the name's suffix)")
	formats := []config.Format{config.YAML, config.Properties, config.JSON, config.TOML}
	addFlagCompletion(cmd, "format", formats...)
	env := cmd.Flags().Bool("env", false, "apply this process's environment as the last layer")
	profiles := cmd.Flags().StringSlice("profile", nil, "the active Spring `profiles`, separated by commas")
	nacos := addNacosFlags(cmd, "")
	preview := addPreviewFlags(cmd, 3)

	cmd.RunE = func(cmd *cobra.Command, files []string) error {
		if argCountBeforeKeys > 0 || nacos.isSet() { // the document is named, so the arguments after --key are keys
			files, keys = files[:argCountBeforeKeys], append(keys, files[argCountBeforeKeys:]...)
		}
		if len(files) == 0 && !nacos.isSet() {
			return newUsageError("give a file or --nacos")
		}
		zone, err := preview.parseZone()
		if err != nil {
			return err
		}
		if err := validateChoice("format", *format, formats); err != nil {
			return err
		}
		var options []config.FileOption
		if *format != "" {
			options, nacos.Format = append(options, config.As(config.Format(*format))), config.Format(*format)
		}
		var sources []config.Source
		for _, file := range files {
			sources = append(sources, config.File(file, options...))
		}
		if nacos.isSet() {
			source, err := nacos.newSource()
			if err != nil {
				return err
			}
			sources = append(sources, source)
		}
		if *env {
			sources = append(sources, config.Env())
		}

		tasks := registry.New()
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			name := key
			if i := strings.LastIndexByte(key, '='); i >= 0 && !strings.HasPrefix(key, "${") {
				name, key = key[:i], key[i+1:]
			}
			if err := tasks.Add(name, key, func(context.Context, registry.Run) error { return nil }); err != nil {
				return newUsageError("--key: %w", err)
			}
		}
		report := tasks.CheckWithProfiles(cmd.Context(), zone, *profiles, sources...)
		if len(report.Problems) == 0 {
			report.Problems = findUnmatchedWildcards(tasks, report)
		}
		return printReport(cmd, report, preview)
	}
	return cmd
}

// findUnmatchedWildcards returns an error for each ".*" key without children. A service accepts such a
// key, but here a misspelled key would make the check pass for any document.
func findUnmatchedWildcards(tasks *registry.Registry, report registry.Report) (errs []error) {
	for _, task := range tasks.Tasks() {
		isChild := func(c registry.Checked) bool { return c.Name == task.Name || strings.HasPrefix(c.Name, task.Name+":") }
		if strings.HasSuffix(task.Key, ".*") && !slices.ContainsFunc(report.Tasks, isChild) {
			errs = append(errs, fmt.Errorf("%s: no source has a key that matches", task.Key))
		}
	}
	return errs
}

// printReport writes the valid tasks to standard output and the errors, last, to standard error.
func printReport(cmd *cobra.Command, report registry.Report, preview *previewFlags) error {
	var out strings.Builder
	errs := slices.Clone(report.Problems)
	for _, task := range report.Tasks {
		if task.Err != nil {
			errs = append(errs, task.Err)
			continue
		}
		t := new(display.Table)
		for _, value := range task.Values {
			t.AddRow("  "+value.Name, value.Value, value.Source)
		}
		if schedule := task.Settings.Schedule; schedule == nil && len(task.DependsOn) > 0 && task.Settings.Enabled {
			t.AddRow("  next", "after its upstreams")
		} else if schedule == nil {
			t.AddRow("  next", "not scheduled")
		} else {
			for _, tick := range preview.formatTimes(schedule, task.Settings.Delay, task.Settings.At) {
				t.AddRow("  next", tick)
			}
		}
		fmt.Fprintf(&out, "%s\n%s\n", display.EscapeLine(task.Key), t)
	}
	out.WriteString(formatDependencyOrder(report.Tasks))
	if _, err := io.WriteString(cmd.OutOrStdout(), out.String()); err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		cmd.PrintErrln("warning:", warning)
	}
	for _, err := range errs {
		cmd.PrintErrln(err)
	}
	if len(errs) > 0 {
		return fmt.Errorf("the check found %s", display.FormatCount(len(errs), "error"))
	}
	cmd.Printf("%s, no errors.\n", display.FormatCount(len(report.Tasks), "task"))
	return nil
}

// formatDependencyOrder lists the tasks that have upstreams or dependants by level.
func formatDependencyOrder(tasks []registry.Checked) string {
	tasks = slices.DeleteFunc(slices.Clone(tasks), func(task registry.Checked) bool { return task.Level == 0 })
	if len(tasks) == 0 {
		return ""
	}
	slices.SortStableFunc(tasks, func(a, b registry.Checked) int { return cmp.Compare(a.Level, b.Level) })
	t := new(display.Table)
	for _, task := range tasks {
		var upstreams string
		if len(task.DependsOn) > 0 {
			upstreams = "after " + strings.Join(task.Settings.ListDependencies(), ", ")
		}
		t.AddRow(fmt.Sprint("  ", task.Level), task.Key, upstreams)
	}
	return fmt.Sprintf("Order of the dependencies\n%s\n", t)
}
