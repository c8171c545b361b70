package main

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"weir/configs"
	"weir/status"
)

// troubledDevices is how many the overview lists.
const troubledDevices = 10

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status [DEVICE]",
		Short:   "Show what the running agent is doing, or what became of one device",
		Example: "  weir status\n  weir status boiler-3\n  weir status --json\n  weir status --check",
		Args:    cobra.MaximumNArgs(1),
	}
	connect := agentFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	check := cmd.Flags().Bool("check", false, "print only the health, as /healthz does, and exit with 1 if it is bad")
	cmd.MarkFlagsMutuallyExclusive("json", "check")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := connect()
		switch {
		case err != nil:
			return err
		case *check && len(args) > 0:
			return usageError{errors.New("--check is of the whole agent; leave out the device")}
		case *check:
			return printHealth(cmd.Context(), cmd.OutOrStdout(), client)
		case len(args) == 0:
			return printOverview(cmd.Context(), cmd.OutOrStdout(), client, *asJSON)
		case args[0] == "":
			return usageError{errors.New("the device's name is empty")}
		}
		return printDevice(cmd.Context(), cmd.OutOrStdout(), client, args[0], *asJSON)
	}
	return cmd
}

// agentFlags adds the flags that say which agent to ask.
func agentFlags(cmd *cobra.Command) (connect func() (*status.Client, error)) {
	path := configFlag(cmd)
	dir := cmd.Flags().String("state-dir", "", "the agent's state `directory`, in place of a config and $WEIR_STATE_DIR")
	cmd.MarkFlagsMutuallyExclusive("config", "state-dir")
	return func() (*status.Client, error) {
		if *dir != "" {
			return status.NewClient(*dir), nil
		}
		cfg, err := loadConfig(cmd, *path, configs.ForStatus)
		if err != nil {
			return nil, err
		}
		return status.NewClient(cfg.StateDir), nil
	}
}

func printHealth(ctx context.Context, w io.Writer, client *status.Client) error {
	s, err := client.Snapshot(ctx)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, s.Verdict())
	if err == nil && len(s.Problems) > 0 {
		return errors.New("unhealthy")
	}
	return err
}

func printOverview(ctx context.Context, w io.Writer, client *status.Client, asJSON bool) error {
	var o status.Overview
	var err error
	if o.Snapshot, err = client.Snapshot(ctx); err != nil { // first, as it fails sooner if the agent is stuck
		return err
	}
	if o.Devices, err = client.Devices(ctx, troubledDevices); err != nil {
		return err
	}
	if asJSON {
		return status.WriteJSON(w, &o)
	}
	width, _ := terminalSize()
	_, err = io.WriteString(w, o.Text(width, nil))
	return err
}

func printDevice(ctx context.Context, w io.Writer, client *status.Client, name string, asJSON bool) error {
	report, err := client.Device(ctx, name)
	if err != nil {
		return err
	}
	if asJSON {
		err = status.WriteJSON(w, report)
	} else {
		width, _ := terminalSize()
		_, err = io.WriteString(w, report.Text(width, time.Now()))
	}
	if err == nil && report.Found == 0 {
		return errors.New("no such device")
	}
	return err
}

func terminalSize() (width, height int) {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width == 0 || height == 0 { // a pipe, or a serial console
		return 80, 24
	}
	return width, height
}
