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
)

const configTemplate = `
state_dir: %q
mqtt: {url: %q}
status: {listen: "127.0.0.1:0"}
tags: [{name: site, value: demo}]
upstreams: [{name: screen, type: stdout, format: %q}]
pipelines:
  - name: env
    topic: "sensors/{device}/env"
    time: {field: ts}
    window: {type: tumbling, size: %v}
    watermark: {out_of_orderness: 500ms, idle_timeout: 1s}
    aggregates: [count, mean, max]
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
			Log:   slog.New(slog.NewTextHandler(notes, &slog.HandlerOptions{Level: slog.LevelWarn})),
			Ready: func(statusAddress string) { introduce(notes, b.url, statusAddress) },
		})
	})
	group.Go(func() error { return simulate(ctx, b, notes) })
	return group.Wait()
}

func introduce(notes io.Writer, brokerURL, statusAddress string) {
	fmt.Fprintf(notes, "weir is running on a simulated fleet. Press Ctrl-C to stop.\n\n  broker       %s\n  status page  http://%s/\n\n", brokerURL, statusAddress)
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
