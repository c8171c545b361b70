package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/mqtt"
	"weir/payload"
	"weir/payload/recording"
	"weir/status"
	"weir/upstream"
)

const (
	messagesShown = 10
	probeTimeout  = 15 * time.Second
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate a config",
		Args:  cobra.NoArgs,
	}
	path := configFlag(cmd)
	connect := cmd.Flags().Bool("connect", false, "also try the broker and each upstream, and show what the first messages decode to")
	wait := cmd.Flags().Duration("wait", 5*time.Second, "how long --connect listens")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := configs.Load(*path, configs.ForRun)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		trial, err := agent.NewTrial(cfg, agent.Watch{
			Reading: func(p *configs.Pipeline, r *payload.Reading) { printReading(out, p, r) },
			Problem: func(_ int, _ string, reason error) {
				fmt.Fprintln(out, "  refused:", status.Printable(reason.Error()))
			},
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s is valid\n", *path)
		if !*connect {
			return nil
		}
		ctx, stop := untilStopped(cmd)
		defer stop()
		return errors.Join(probeUpstreams(ctx, out, cfg), showMessages(ctx, out, cfg, trial, *wait))
	}
	return cmd
}

func probeUpstreams(ctx context.Context, out io.Writer, cfg *configs.Config) (failures error) {
	for _, u := range cfg.Upstreams {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		if err := upstream.Probe(ctx, u); err != nil {
			failures = errors.Join(failures, fmt.Errorf("upstream %q: %w", u.Name, err))
		} else {
			fmt.Fprintf(out, "upstream %q answers\n", u.Name)
		}
		cancel()
	}
	return failures
}

func showMessages(ctx context.Context, out io.Writer, cfg *configs.Config, trial *agent.Trial, wait time.Duration) error {
	if cfg.Kafka != nil {
		fmt.Fprintln(out, "the Kafka source is not tried; `weir status` shows it once the agent runs")
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	heard, filters := 0, agent.Filters(cfg)
	err := mqtt.Listen(ctx, cfg.MQTT, filters, func(topic, body []byte, retained bool) bool {
		note := ""
		if retained {
			note = " (retained: shown here, but never counted)"
		}
		fmt.Fprintf(out, "%q%s\n", topic, note)
		_ = trial.Add(&recording.Message{Topic: topic, Payload: body, Arrival: time.Now().UnixNano()}) // only Watch.Result can fail it
		heard++
		return heard < messagesShown
	})
	switch {
	case err != nil:
		return err
	case heard == 0:
		fmt.Fprintf(out, "the broker answers, but sent nothing on %q in %v; check the topics, or --wait longer\n", filters, wait)
	default:
		printSummary(out, trial)
	}
	return nil
}

func printReading(out io.Writer, p *configs.Pipeline, r *payload.Reading) {
	line := "  " + p.Name
	names := p.KeyLabels()
	for i, value := range payload.SplitLabels(nil, string(r.Key)) {
		line += fmt.Sprintf(" %s=%q", names[i], value)
	}
	line += " at " + time.Unix(0, r.Time).UTC().Format(time.RFC3339Nano)
	if r.OnArrival {
		line += " (arrival)"
	}
	line += ":"
	for _, v := range r.Values {
		line += fmt.Sprintf(" %s=%v", v.Name, v.Number)
	}
	fmt.Fprintln(out, status.Printable(line))
}
