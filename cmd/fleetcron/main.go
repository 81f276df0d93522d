// Command fleetcron operates a fleet through its admin API or its Redis, serves the console,
// checks expressions and config documents, and runs a demo fleet.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // the command is often run in a container with no zoneinfo

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/fleetcron/fleetcron/cmd/fleetcron/internal/display"
)

// version is set by the linker in a release.
var version string

// The exit codes.
const (
	exitOK          = 0
	exitFailed      = 1
	exitUsage       = 2
	exitUnavailable = 3
)

// usageError is an invalid command line.
type usageError struct{ error }

// unavailableError is a transient failure: the same command may succeed if it is retried.
type unavailableError struct{ error }

func newUsageError(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

func main() {
	logging.Disable() // go-redis would log each failed dial, duplicating the returned error
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(executeCommandLine(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// executeCommandLine runs one command line and returns its exit code.
func executeCommandLine(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // closes the Redis clients that the command has opened
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(display.EscapingWriter{Output: stdout})
	root.SetErr(display.EscapingWriter{Output: stderr})

	// Any error that cobra returns before a command starts is a usage error.
	commandStarted := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		commandStarted = err == nil
		return err
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	root.PrintErrln("fleetcron:", err)
	switch {
	case !commandStarted, errors.As(err, new(usageError)):
		root.PrintErrf("See '%s --help'.\n", cmd.CommandPath())
		return exitUsage
	case errors.As(err, new(unavailableError)):
		return exitUnavailable
	default:
		return exitFailed
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "fleetcron",
		Short: "Operate cron tasks that run once across a service's replicas",
		Long: `Operate cron tasks that run once across a service's replicas.

Exit codes: 0 success; 1 rejected, or errors found; 2 invalid command line;
3 the server is unavailable, and the command can be retried.`,
		Version:       getVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	addGroup("Try and check:", newDemoCommand(), newNextCommand(), newCheckCommand(), newSchemaCommand())
	addGroup("See every fleet:", newConsoleCommand(), newFleetsCommand())
	addGroup("Inspect a fleet:",
		newStatusCommand(), newTasksCommand(), newTicksCommand(), newGraphCommand(), newRunsCommand(), newLogsCommand(),
		newStatisticsCommand(), newReplicasCommand(), newPoolsCommand(), newAuditLogCommand())
	addGroup("Control a fleet:",
		newPauseCommand(), newResumeCommand(), newTriggerCommand(), newCancelCommand(),
		newRetryCommand(), newMarkSucceededCommand(), newRemoveCommand(), newReloadCommand(), newPurgeCommand(),
		newSilenceCommand(), newUnsilenceCommand(), newTestAlertCommand())
	return root
}

func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(version, info.Main.Version, "(devel)")
	}
	return cmp.Or(version, "(devel)")
}
