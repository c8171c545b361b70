package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/coreos/go-systemd/v22/daemon"
	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/internal/footprint"
)

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the agent",
		Long:  "Run the agent. SIGTERM saves the state and exits; SIGHUP reloads the config.",
		Args:  cobra.NoArgs,
	}
	path := configFlag(cmd)
	agentKeyFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilStopped(cmd)
		defer stop()
		log := newLog()
		var ceiling footprint.Ceiling
		load := func() (*configs.Config, error) {
			cfg, err := loadConfig(cmd, *path, configs.ForRun)
			if err == nil {
				ceiling.Set(2 * int64(cfg.MemoryLimit)) // as much again for checkpoints, buffers and garbage
			}
			return cfg, err
		}
		options := agent.Options{Log: log, Reload: reloadOnHangup(ctx, load, log)}
		cfg, err := load()
		if err != nil {
			return err
		}
		logOverrides(log, cfg.Overrides)
		footprint.Shrink()
		ceiling.Enforce(ctx)
		reportToSystemd(ctx, &options)
		return agent.Run(ctx, cfg, options)
	}
	return cmd
}

func logOverrides(log *slog.Logger, o configs.Overrides) {
	if len(o.Applied) > 0 {
		log.Info("settings from outside the config file", "from", strings.Join(o.Applied, " "))
	}
	for _, name := range o.Ignored {
		log.Warn("this environment variable sets no key, and is ignored", "name", name)
	}
}

func reloadOnHangup(ctx context.Context, load func() (*configs.Config, error), log *slog.Logger) <-chan *configs.Config {
	hangups, loaded := make(chan os.Signal, 1), make(chan *configs.Config)
	signal.Notify(hangups, syscall.SIGHUP)
	go func() {
		for range hangups {
			cfg, err := load()
			if err != nil {
				for problem := range strings.Lines(err.Error()) {
					log.Error("cannot reload; the old config is still running", "error", strings.TrimSpace(problem))
				}
				continue
			}
			select {
			case loaded <- cfg:
			case <-ctx.Done():
				return
			}
		}
	}()
	return loaded
}

// reportToSystemd does nothing unless systemd started weir. A lost notice is made up for by the next.
func reportToSystemd(ctx context.Context, o *agent.Options) {
	if os.Getenv("NOTIFY_SOCKET") == "" {
		return
	}
	notify := func(state string) { _, _ = daemon.SdNotify(false, state) }
	o.HeartbeatEvery = 5 * time.Second
	if watchdog, _ := daemon.SdWatchdogEnabled(false); watchdog > 0 {
		o.HeartbeatEvery = min(o.HeartbeatEvery, watchdog/3)
	}
	o.Ready = func(string) { notify(daemon.SdNotifyReady) }
	o.Heartbeat = func(status string) { notify(daemon.SdNotifyWatchdog + "\nSTATUS=" + status) }
	context.AfterFunc(ctx, func() { notify(daemon.SdNotifyStopping) })
}
