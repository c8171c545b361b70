package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"weir/agent"
	"weir/configs"
	"weir/snapshots"
	"weir/status"
	"weir/stream"
	"weir/upstream"
)

// heldShown is how many of the windows that one upstream was not sent are named.
const heldShown = 20

// backfills sends a replay's results to the upstreams.
type backfills struct {
	all []interface {
		Add(*stream.Result) error
		Close() error
	}
	guards map[string]*upstream.EdgeGuard // by upstream
}

// open starts them. Unless partial is set, an upstream that overwrites is guarded against the recording's edges.
func (b *backfills) open(cmd *cobra.Command, cfg *configs.Config, trial *agent.Trial, partial bool) error {
	// A wrong address or a missing database shows now, and not after the first thousand results.
	if err := probeUpstreams(cmd.Context(), io.Discard, cfg); err != nil {
		return err
	}
	b.guards = map[string]*upstream.EdgeGuard{}
	for i, queue := range cfg.Queues() {
		spec := cfg.Upstreams[i].Spec()
		backfill, err := upstream.NewBackfill(cmd.Context(), spec, newLog())
		if err != nil {
			return err
		}
		parts := queue.Writes == snapshots.Parts
		overwrites := parts || queue.Writes == snapshots.Overwrites && queue.Kind != configs.ToStdout
		if partial || !overwrites {
			b.all = append(b.all, backfill)
			continue
		}
		guard, err := upstream.GuardEdges(backfill, spec.Destination, parts, trial)
		if err != nil {
			return err
		}
		b.all, b.guards[spec.Name] = append(b.all, guard), guard
	}
	if len(b.guards) > 0 {
		trial.FollowCoverage()
	}
	return nil
}

func (b *backfills) add(r *stream.Result) error {
	for _, backfill := range b.all {
		if err := backfill.Add(r); err != nil {
			return err
		}
	}
	return nil
}

func (b *backfills) close() (err error) {
	for _, backfill := range b.all {
		err = errors.Join(err, backfill.Close())
	}
	return err
}

// reportHeld names the windows that were held back, and fails if there are any.
func (b *backfills) reportHeld(w io.Writer) (err error) {
	for _, name := range slices.Sorted(maps.Keys(b.guards)) {
		held := b.guards[name].Held()
		for _, window := range held[:min(len(held), heldShown)] {
			fmt.Fprintln(w, status.Printable(fmt.Sprintf("not sent to %q: %s: %s", name, describeWindow(window.Result), window.Why)))
		}
		if len(held) > 0 {
			err = errors.Join(err, fmt.Errorf("upstream %q: %s not sent, as the recording may hold only part of each; --partial sends them all the same",
				name, counted(uint64(len(held)), "window")))
		}
	}
	return err
}

func describeWindow(r *stream.Result) string {
	text := r.Pipeline
	for _, label := range r.Key {
		text += fmt.Sprintf(" %s=%q", label.Name, label.Value)
	}
	if r.Shape != stream.Bounded {
		return text + " at " + r.Start.UTC().Format(time.RFC3339Nano)
	}
	return text + " from " + r.Start.UTC().Format(time.RFC3339Nano) + " to " + r.End.UTC().Format(time.RFC3339Nano)
}
