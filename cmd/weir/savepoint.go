package main

import (
	"bytes"
	"context"
	"crypto/sha256"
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
	var move bool
	importing := savepointAction("import", "Restore FILE as the state of an agent that has none",
		func(_ context.Context, cfg *configs.Config, name string) error {
			if move {
				return moveSavepoint(cfg, name)
			}
			return restoreSavepoint(cfg, name)
		})
	importing.Flags().BoolVar(&move, "move", false, "go on exactly where FILE stops: its agent was stopped for the export, and has not run since")
	cmd.AddCommand(savepointAction("export", "Write the state, outbox included, to a new FILE; the agent may be running", exportSavepoint), importing)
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

func restoreSavepoint(cfg *configs.Config, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := snapshots.Restore(cfg.StateDir, file); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Restored. The upstreams may have later results than this savepoint, so weir will hold back its open windows\n"+
		"and waiting results: see `weir outbox` once it has started.\n"+
		"If the old agent was stopped for the export and has not run since, empty %s and import with --move instead.\n", cfg.StateDir)
	return nil
}

// moveSavepoint leaves a receipt beside the file, since a state can be moved from one savepoint only once.
func moveSavepoint(cfg *configs.Config, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, file); err != nil {
		return err
	}
	receiptName, receipt := name+".moved", fmt.Appendf(nil, "%x\n", digest.Sum(nil))
	if earlier, _ := os.ReadFile(receiptName); bytes.Equal(earlier, receipt) {
		return fmt.Errorf("it has been moved once already; leave out --move, or delete %s if no agent has run on that import", receiptName)
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return fmt.Errorf("%w; save the savepoint as a file first", err)
	}
	err = snapshots.Import(cfg.StateDir, file)
	if errors.Is(err, snapshots.ErrOutrun) {
		return fmt.Errorf("%w; stop that agent and export again, or leave out --move", err)
	}
	if err != nil {
		return err
	}
	if err := os.WriteFile(receiptName, receipt, 0o600); err != nil {
		fmt.Fprintf(os.Stderr, "Moved, but weir cannot note that beside the file (%v). Never import it with --move again.\n", err)
	}
	return nil
}
