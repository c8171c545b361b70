// Package demo runs the real agent on an embedded broker and a simulated fleet, with nothing installed.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"golang.org/x/sync/errgroup"

	"weir/agent"
	"weir/configs"
	"weir/internal/logs"
)

const configTemplate = `
state_dir: %q
mqtt: {url: %q}
status: {listen: "127.0.0.1:0"}
checkpoint: {interval: 10s}
tags: [{name: site, value: demo}]
upstreams: [{name: screen, type: stdout, format: %q}]
pipelines:
  - name: env
    topic: "sensors/{device}/env"
    time: {field: ts}
    window: {type: tumbling, size: %v}
    watermark: {out_of_orderness: 500ms, idle_timeout: 1s}
    aggregates: [count, mean, max]
    alarms:
      - {name: hot, raise: "temperature > 80", for: 2s, clear: "temperature < 75", severity: critical, message: "{device} is at {temperature} °C"}
      - {name: silent, silent: 8s}
`

// Run writes results to standard output as a table, json or line, and its commentary to notes, until ctx ends.
func Run(ctx context.Context, format string, notes io.Writer) error {
	stateDir, err := os.MkdirTemp("", "weir-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stateDir)
	b, err := startBroker()
	if err != nil {
		return err
	}
	defer b.Close()
	cfg, err := configs.Parse("demo.yaml", fmt.Appendf(nil, configTemplate, stateDir, b.url, format, window), configs.ForRun)
	if err != nil {
		return err
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return agent.Run(ctx, cfg, agent.Options{
			Log:   slog.New(troubleOnly{logs.New(notes, false).Handler()}),
			Ready: func(statusAddress string) { introduce(notes, b.url, statusAddress, stateDir) },
		})
	})
	group.Go(func() error { return simulate(ctx, b, notes) })
	return group.Wait()
}

// troubleOnly keeps the agent's routine news out of the table of results.
type troubleOnly struct{ slog.Handler }

func (troubleOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func introduce(notes io.Writer, brokerURL, statusAddress, stateDir string) {
	fmt.Fprintf(notes, `weir is running on a simulated fleet. Press Ctrl-C to stop.

  status page  http://%s/
  live view    go run ./cmd/weir top --state-dir %s
  broker       %s

`, statusAddress, stateDir, brokerURL)
	for _, d := range devices() {
		fmt.Fprintf(notes, "  %-7s %s\n", d.name, d.story)
	}
	fmt.Fprintf(notes, "\nEach device takes %d readings in every window of %v. See whether they all count.\n\n", window/period, window)
}

// simulate publishes the fleet's readings as they fall due, and catches up after any stall.
func simulate(ctx context.Context, b *broker, notes io.Writer) error {
	select {
	case <-b.subscribed:
	case <-ctx.Done():
		return nil
	}
	began := time.Now()
	f := newFleet(began)
	for headStart := began.Sub(f.start); ; {
		select {
		case <-time.After(f.elapsed - headStart - time.Since(began)):
		case <-ctx.Done():
			return nil
		}
		arrived, news := f.step()
		if news != "" {
			fmt.Fprintf(notes, "-- %s\n", news)
		}
		for _, m := range arrived {
			if err := b.Publish(m.topic, m.payload, false, 1); err != nil {
				return fmt.Errorf("publish to %s: %w", m.topic, err)
			}
		}
	}
}
