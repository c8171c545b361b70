package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/internal/recording"
	"weir/mqtt"
	"weir/status"
	"weir/stream"
	"weir/upstream"
)

const (
	messagesShown = 10
	findingsShown = 10 // of one message
	probeTimeout  = 15 * time.Second
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate a config",
		Long: "Validate a config, and report every mistake in it. If there is a state, say what the config would do to it.\n\n" +
			"--connect stores nothing, and leaves a running agent's session alone.",
		Args: cobra.NoArgs,
	}
	path := configFlag(cmd)
	agentKeyFlags(cmd)
	connect := cmd.Flags().Bool("connect", false, "also try the broker and each upstream, and show what the first messages decode to")
	wait := cmd.Flags().Duration("wait", 5*time.Second, "how long --connect listens")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := loadConfig(cmd, *path, configs.ForRun)
		if err != nil {
			return err
		}
		out := cmd.OutOrStdout()
		var findings []string // of the message in hand
		trial, err := agent.NewTrial(cfg, agent.Watch{
			Reading: func(p *configs.Pipeline, r *stream.Reading) { findings = append(findings, describeReading(p, r)) },
			Problem: func(_ int, _ string, reason error) { findings = append(findings, "refused: "+reason.Error()) },
		})
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s is valid\n", *path)
		printOverrides(cmd, cfg.Overrides)
		printPlan(cmd, cfg)
		if !*connect {
			return nil
		}
		ctx, stop := untilStopped(cmd)
		defer stop()
		report := examineBroker(ctx, cfg, *wait)
		defer report(out)
		return errors.Join(probeUpstreams(ctx, out, cfg), showMessages(ctx, out, cfg, trial, &findings, *wait))
	}
	return cmd
}

// printPlan never fails the check, which is about the config.
func printPlan(cmd *cobra.Command, cfg *configs.Config) {
	ctx, cancel := context.WithTimeout(cmd.Context(), probeTimeout)
	defer cancel()
	plan, err := agent.PlanEdit(ctx, cfg)
	if err != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "cannot tell what it does to the state in %s: %s\n", cfg.StateDir, status.Printable(err.Error()))
	} else if plan != "" {
		fmt.Fprintf(cmd.OutOrStdout(), "applied to the state in %s:\n%s", cfg.StateDir, plan)
	}
}

func printOverrides(cmd *cobra.Command, o configs.Overrides) {
	if len(o.Applied) > 0 {
		fmt.Fprintln(cmd.OutOrStdout(), "with settings from", strings.Join(o.Applied, ", "))
	}
	for _, name := range o.Ignored {
		fmt.Fprintf(cmd.ErrOrStderr(), "the environment variable %q sets no key, and is ignored\n", name)
	}
}

func probeUpstreams(ctx context.Context, out io.Writer, cfg *configs.Config) (failures error) {
	for _, u := range cfg.Upstreams {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		if err := upstream.Probe(ctx, u.Spec()); err != nil {
			failures = errors.Join(failures, fmt.Errorf("upstream %q: %w", u.Name, err))
		} else if u.Type != configs.ToStdout {
			fmt.Fprintf(out, "upstream %q answers\n", u.Name)
		}
		cancel()
	}
	return failures
}

func showMessages(ctx context.Context, out io.Writer, cfg *configs.Config, trial *agent.Trial, findings *[]string, wait time.Duration) error {
	if cfg.Kafka != nil {
		fmt.Fprintln(out, "the Kafka source is not tried; `weir status` shows it once the agent runs")
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	shown, filters := 0, agent.Filters(cfg)
	err := mqtt.Listen(ctx, cfg.MQTT.Spec(), filters, func(topic, body []byte, retained bool) bool {
		*findings = nil
		_ = trial.Add(&recording.Message{Topic: topic, Payload: body, Arrival: time.Now().UnixNano()}) // only Watch.Result can fail it
		// Status and discovery messages would crowd out the readings, so they are only counted.
		if len(*findings) > 0 {
			printFindings(out, topic, retained, *findings)
			shown++
		}
		return shown < messagesShown
	})
	summary := trial.Summary()
	switch {
	case err != nil:
		return err
	case summary.Received == 0:
		fmt.Fprintf(out, "the broker answers, but sent nothing on %q in %v; check the topics, or --wait longer\n", filters, wait)
		return nil
	}
	printMessageCounts(out, trial)
	var silent []string
	for i, p := range summary.Pipelines {
		if p.Intake.Matched > 0 {
			fmt.Fprintln(out, readingCounts(p))
			printSkips(out, trial, p)
		} else if cfg.Pipelines[i].From == "" {
			silent = append(silent, p.Name)
		}
	}
	if silent != nil {
		fmt.Fprintln(out, "no message yet for", strings.Join(silent, ", "))
	}
	if summary.Decoded == 0 && summary.Refused > 0 {
		return errors.New("the messages were refused, and none was decoded; correct the pipeline's format, or let `weir init` write it")
	}
	return nil
}

func printFindings(out io.Writer, topic []byte, retained bool, findings []string) {
	note := ""
	if retained {
		note = " (retained: shown here, but never counted)"
	}
	fmt.Fprintf(out, "%q%s\n", topic, note)
	for _, finding := range findings[:min(len(findings), findingsShown)] {
		fmt.Fprintln(out, " ", status.Printable(finding))
	}
	if more := len(findings) - findingsShown; more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
}

func describeReading(p *configs.Pipeline, r *stream.Reading) string {
	line := p.Name
	names := p.KeyLabels()
	for i, value := range stream.SplitLabels(nil, string(r.Key)) {
		line += fmt.Sprintf(" %s=%q", names[i], value)
	}
	line += " at " + r.Time.UTC().Format(time.RFC3339Nano)
	if r.OnArrival {
		line += " (arrival)"
	}
	line += ":"
	for _, v := range r.Fields {
		shown := v.Value.String()
		if v.Value.Kind() == stream.KindText {
			shown = strconv.Quote(shown)
		}
		line += " " + v.Name + "=" + shown
	}
	return line
}
