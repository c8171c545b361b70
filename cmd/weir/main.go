// Command weir turns sensor readings from MQTT into per-device windows, and loses none.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
	_ "time/tzdata" // gateways often have no zoneinfo

	"github.com/coreos/go-systemd/v22/journal"
	"github.com/spf13/cobra"

	"weir/configs"
	"weir/internal/logs"
	"weir/internal/zone"
)

const (
	exitFailed = 1
	exitUsage  = 2 // a bad command line or config
)

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "weir",
		Short:         "Turn sensor readings from MQTT into per-device windows, and lose none",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		runCommand(),
		replayCommand(),
		checkCommand(),
		initCommand(),
		presetCommand(),
		schemaCommand(),
		statusCommand(),
		topCommand(),
		outboxCommand(),
		savepointCommand(),
		exportCommand(),
		versionCommand(),
		manualCommand(),
	)
	return root
}

// usageError is a mistake on the command line that a command finds for itself.
type usageError struct{ error }

func main() {
	if local, err := zone.Load(zone.Machine()); err == nil {
		time.Local = local // Go does not find OpenWrt's
	}
	root, started := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteC()
	if err == nil {
		return
	}
	if _, ok := errors.AsType[*configs.Problems](err); ok {
		complain(err.Error())
		os.Exit(exitUsage)
	}
	complain("weir: " + err.Error())
	if _, ok := errors.AsType[usageError](err); ok || !started {
		fmt.Fprintf(os.Stderr, "See '%s --help'.\n", cmd.CommandPath())
		os.Exit(exitUsage)
	}
	os.Exit(exitFailed)
}

// complain prints a fatal error, at the priority of one if it goes to the journal.
func complain(text string) {
	if toJournal, _ := journal.StderrIsJournalStream(); toJournal {
		text = "<3>" + strings.ReplaceAll(text, "\n", "\n<3>")
	}
	fmt.Fprintln(os.Stderr, text)
}

// untilStopped returns a context that ends at SIGINT or SIGTERM.
func untilStopped(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
}

func newLog() *slog.Logger {
	toJournal, _ := journal.StderrIsJournalStream()
	return logs.New(os.Stderr, toJournal)
}
