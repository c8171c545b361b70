package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/snapshots"
	"weir/status"
)

func savepointCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "savepoint",
		Short: "Move the state to or from one portable file",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("say `weir savepoint export FILE` or `weir savepoint import FILE`")}
		},
	}
	cmd.AddCommand(
		savepointAction("export", "Write the state, outbox included, to a new FILE; the agent may be running", exportSavepoint),
		savepointAction("import", "Make FILE the state of an agent that has none", importSavepoint),
	)
	return cmd
}

func savepointAction(verb, help string, act func(context.Context, *configs.Config, string) error) *cobra.Command {
	cmd := &cobra.Command{Use: verb + " FILE", Short: help, Args: cobra.ExactArgs(1)}
	path := configFlag(cmd)
	stateDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := loadConfig(cmd, *path, configs.ForReplay)
		if err != nil {
			return err
		}
		if err := act(cmd.Context(), cfg, args[0]); err != nil {
			return fmt.Errorf("%s %s: %w", verb, args[0], err)
		}
		return nil
	}
	return cmd
}

func exportSavepoint(ctx context.Context, cfg *configs.Config, name string) (err error) {
	if _, err := os.Stat(cfg.StateDir); err != nil {
		return fmt.Errorf("%w; check state_dir", err)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, file.Sync(), file.Close())
		if err != nil {
			os.Remove(name)
		}
	}()
	if err := agent.Export(cfg, file, newLog()); !errors.Is(err, snapshots.ErrLocked) {
		return err
	}
	body, err := status.NewClient(cfg.StateDir).Get(ctx, agent.SavepointPath)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(file, body)
	return err
}

func importSavepoint(_ context.Context, cfg *configs.Config, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return snapshots.Import(cfg.StateDir, file)
}
