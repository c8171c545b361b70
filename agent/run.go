package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	"weir/configs"
	"weir/internal/footprint"
	"weir/pipeline"
	"weir/snapshots"
	"weir/source"
	"weir/status"
)

const (
	// longestSleep bounds how late the loop sees what other goroutines have done to the outbox.
	longestSleep = 5 * time.Second
	// flushTime is how long a stop waits for upstreams that are taking results.
	flushTime = 2 * time.Second
)

// Options are Run's links to whatever supervises it. Each may be left out.
type Options struct {
	Log    *slog.Logger
	Reload <-chan *configs.Config
	// Ready is called once the state is open, with the status page's address if it has one.
	Ready func(statusAddress string)
	// Heartbeat is called from the loop that does the work, about every HeartbeatEvery, with a line of status.
	Heartbeat      func(status string)
	HeartbeatEvery time.Duration
}

// runner gives an Agent the real clock, disk and network.
type runner struct {
	*Agent
	options      Options
	senders      senders
	monitor      *monitor
	queries      chan func()
	checkpointed chan error
	stopped      chan struct{}
}

type systemClock struct{ started time.Time }

func (c systemClock) Uptime() time.Duration { return time.Since(c.started) }
func (systemClock) Wall() int64             { return time.Now().UnixNano() }

func openParts(cfg *configs.Config, log *slog.Logger) (Parts, error) {
	store, err := snapshots.Open(cfg.StateDir, snapshots.Options{OutboxMax: int64(cfg.Outbox.MaxSize), Log: log})
	if err != nil {
		return Parts{}, err
	}
	return partsOn(store, cfg, log), nil
}

func partsOn(store *snapshots.Store, cfg *configs.Config, log *slog.Logger) Parts {
	return Parts{
		Store: store, Clock: systemClock{time.Now()}, Log: log, Random: rand.Uint64, Identity: spareIdentity(cfg.StateDir),
		NewSource: func(cfg *configs.Config, id Identity) (source.Source, error) { return newSource(cfg, id, log) },
	}
}

// Run is the agent. When ctx ends it saves its state and returns.
func Run(ctx context.Context, cfg *configs.Config, o Options) error {
	return run(ctx, cfg, o, pipeline.Hooks{})
}

func run(ctx context.Context, cfg *configs.Config, o Options, hooks pipeline.Hooks) (err error) {
	if o.Log == nil {
		o.Log = slog.New(slog.DiscardHandler)
	}
	parts, err := openParts(cfg, o.Log)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, parts.Store.Close()) }()
	parts.Hooks, parts.WatchHeap = hooks, func(see func(int64)) { footprint.WatchHeap(ctx, see) }
	a, err := Open(cfg, parts)
	if err != nil {
		return err
	}
	r := &runner{Agent: a, options: o, queries: make(chan func()), checkpointed: make(chan error, 1), stopped: make(chan struct{})}
	r.monitor = newMonitor(r)
	err = r.work(ctx)
	return errors.Join(err, r.shutDown()) // not deferred: after a panic the state is half stepped, and must not be saved
}

// work starts the senders and the status servers, and runs the loop.
func (r *runner) work(ctx context.Context) error {
	cfg, o := r.config, r.options
	if err := keepSpareIdentity(cfg.StateDir, r.settings.Identity); err != nil {
		o.Log.Warn("cannot keep a spare copy of the client id", "error", err)
	}
	if err := r.senders.update(cfg.Upstreams, r.Store.Outbox(), r.Log); err != nil {
		return err
	}
	statusAddress, stopServing := r.monitor.serve()
	defer stopServing()
	o.Log.Info("started", "state_dir", cfg.StateDir, "pipelines", len(cfg.Pipelines))
	if o.Ready != nil {
		o.Ready(statusAddress)
	}
	return r.loop(ctx)
}

func (r *runner) loop(ctx context.Context) error {
	defer close(r.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	var heartbeat <-chan time.Time
	if r.options.Heartbeat != nil {
		heartbeat = time.Tick(r.options.HeartbeatEvery)
	}
	for {
		sleep, err := r.Step()
		if err != nil {
			return fmt.Errorf("read the state: %w", err)
		}
		if c := r.DueCheckpoint(); c != nil {
			go func() { r.checkpointed <- c.Commit() }()
		}
		timer.Reset(min(sleep, longestSleep))
		select {
		case <-r.Ready():
		case <-timer.C:
		case err := <-r.checkpointed:
			r.Checkpointed(err)
		case query := <-r.queries:
			query()
		case cfg := <-r.options.Reload:
			r.reload(cfg)
		case <-heartbeat:
			r.options.Heartbeat(r.statusLine())
		case <-ctx.Done():
			return nil
		}
	}
}

var errStopping = errors.New("weir is stopping")

// ask runs query on the loop's goroutine, where it may read the agent, and waits for it.
func (r *runner) ask(ctx context.Context, query func()) error {
	done := make(chan struct{})
	select {
	case r.queries <- func() { query(); close(done) }:
		<-done
		return nil
	case <-r.stopped:
		return errStopping
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *runner) reload(cfg *configs.Config) {
	if cfg.StateDir != r.config.StateDir || cfg.Status != r.config.Status {
		r.Log.Warn("changes to state_dir and status wait for a restart")
		cfg.StateDir, cfg.Status = r.config.StateDir, r.config.Status
	}
	if err := r.Reconfigure(cfg); err != nil {
		r.Log.Error("cannot reload; the old config is still running", "error", err)
		return
	}
	r.monitor.followUpstreams()
	if err := r.senders.update(cfg.Upstreams, r.Store.Outbox(), r.Log); err != nil {
		r.Log.Error("cannot start an upstream; its results wait in the outbox until the next reload", "error", err)
	}
	r.monitor.noteReload()
	r.Log.Info("reloaded", "pipelines", len(cfg.Pipelines))
}

func (r *runner) awaitCheckpoint() {
	if r.checkpoints.underWay {
		r.Checkpointed(<-r.checkpointed)
	}
}

func (r *runner) shutDown() error {
	err := r.Stop()
	for deadline := time.Now().Add(flushTime); r.flushing() && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	_ = r.senders.update(nil, nil, nil) // it starts none, so it cannot fail
	r.awaitCheckpoint()
	if err == nil {
		err = r.Checkpoint()
	}
	if err != nil {
		return fmt.Errorf("save the state (nothing that was acknowledged is lost): %w", err)
	}
	r.guard.Clear() // the next weir may be a mended one
	r.Log.Info("stopped")
	return nil
}

// flushing reports whether a healthy upstream has results waiting.
func (r *runner) flushing() bool {
	for _, u := range r.Store.Outbox().Stats().Upstreams {
		if s := r.senders.named(u.Name); s != nil && u.Waiting > 0 && s.Health().Error == "" {
			return true
		}
	}
	return false
}

// statusLine is the line that systemctl status shows.
func (r *runner) statusLine() string {
	var waiting uint64
	for _, u := range r.Store.Outbox().Stats().Upstreams {
		waiting += u.Waiting
	}
	condition := "connected"
	if findings := status.Judge(r.monitor.snapshot()); len(findings) > 0 {
		condition = "unhealthy: " + status.Printable(findings[0].String())
	}
	ledger := r.graph.Ledger()
	return fmt.Sprintf("%s; %d messages, %d refused; %d results waiting", condition, ledger.Received, ledger.Refused, waiting)
}
