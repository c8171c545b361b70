package upgrade

import (
	"cmp"
	"hash/crc32"
	"log/slog"
	"math"
	"testing"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/snapshots"
	"weir/source"
	"weir/stream"
)

// node is a gateway or a hub: the real agent and state directory, on a clock and a source that the test moves.
type node struct {
	*agent.Agent
	t      *testing.T
	config *configs.Config
	clock  clock
	inbox  inbox
}

// open starts a node on dir, with its wall clock at the start of a round.
func open(t *testing.T, name, config, dir string, round int) *node {
	t.Helper()
	store, err := snapshots.Open(dir, snapshots.Options{Log: quiet})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	n, err := start(t, name, config, store, round)
	must(t, err)
	return n
}

var quiet = slog.New(slog.DiscardHandler)

func start(t *testing.T, name, config string, store *snapshots.Store, round int) (*node, error) {
	t.Helper()
	cfg, err := configs.Parse(name+".yaml", []byte(config), configs.ForRun)
	must(t, err)
	n := &node{t: t, config: cfg, clock: clock{booted: epoch*1e6 + int64(round)*1e9}}
	n.Agent, err = agent.Open(cfg, agent.Parts{
		Store: store, Clock: &n.clock, Log: quiet, Identity: agent.Identity{ClientID: name, Host: name},
		// A state that has lost the name by which its hub knows it gets another.
		Random:    func() uint64 { return uint64(crc32.ChecksumIEEE([]byte(name))) + uint64(round) },
		NewSource: func(*configs.Config, agent.Identity) (source.Source, error) { return &n.inbox, nil },
	})
	return n, err
}

// newGateway starts a gateway on an empty dir, and takes it up to the first round.
func newGateway(t *testing.T, site, dir string, f *feed) *node {
	t.Helper()
	const silence = 2 * stateTTL
	n := open(t, site, gatewayConfig(site), dir, -int(silence.Seconds()))
	n.step(0, f.prelude)
	n.wait(silence)
	return n
}

func (n *node) step(after time.Duration, messages []message) {
	n.t.Helper()
	n.clock.uptime += after
	n.inbox.waiting = messages
	_, err := n.Step()
	must(n.t, err)
}

func (n *node) take(rounds [][]message) {
	n.t.Helper()
	for _, messages := range rounds {
		n.step(time.Second, messages)
	}
}

// wait lets time pass in silence, in ever longer steps.
func (n *node) wait(silence time.Duration) {
	n.t.Helper()
	for waited := time.Duration(0); waited < silence; {
		pause := min(max(time.Second, waited/2), silence-waited)
		n.step(pause, nil)
		waited += pause
	}
}

// finish waits until every window has been emitted, and returns what the upstreams then take.
func (n *node) finish() []delivery {
	n.t.Helper()
	n.wait(2 * stateTTL)
	must(n.t, n.Checkpoint())
	if damage := n.Store.Damage(); len(damage) > 0 {
		n.t.Errorf("the state is taken for damaged: %q", damage)
	}
	if refusals := n.Summary().Refusals; len(refusals) > 0 {
		n.t.Logf("refused: %+v", refusals)
	}
	return n.deliver()
}

// delivery is a result as its upstream takes it: a point, or a message for a hub.
type delivery struct {
	Measurement, Device string             `json:",omitempty"`
	Time                int64              `json:",omitempty"`
	Part                uint32             `json:",omitempty"`
	Pane                string             `json:",omitempty"`
	Fields              map[string]float64 `json:",omitempty"`
	Accumulators        []byte             `json:",omitempty"`
}

// deliver empties the outbox.
func (n *node) deliver() (all []delivery) {
	n.t.Helper()
	for _, u := range n.config.Upstreams {
		queue := n.Store.Outbox().Queue(u.Name)
		count, err := queue.Peek(math.MaxInt32, func(r *stream.Result) { all = append(all, deliveryTo(u.Name, r)) })
		must(n.t, err)
		queue.Done(count, 0)
	}
	return all
}

func deliveryTo(upstream string, r *stream.Result) delivery {
	if upstream == "hub" {
		return delivery{Accumulators: append([]byte{}, r.Accumulators...)}
	}
	d := delivery{Measurement: cmp.Or(r.Measurement, r.Pipeline), Time: int64(r.Point), Pane: r.Pane.String(), Fields: map[string]float64{}}
	for _, label := range r.Key {
		if label.Name == "device" {
			d.Device = label.Value
		}
	}
	fields := r.Fields
	if upstream == "parts" && r.Revision > 0 {
		fields, d.Part = r.Increment, r.Revision
	}
	for _, f := range fields {
		d.Fields[f.Name] = f.Value.Float()
	}
	if r.Superseded {
		d.Fields["superseded"] = 1
	}
	return d
}

// forHub returns the messages of accumulators among a gateway's deliveries, ten to a round.
func forHub(all []delivery) (rounds [][]message) {
	for _, d := range all {
		if len(d.Accumulators) == 0 {
			continue
		}
		if len(rounds) == 0 || len(rounds[len(rounds)-1]) == 10 {
			rounds = append(rounds, nil)
		}
		last := &rounds[len(rounds)-1]
		*last = append(*last, message{topic: "fleet/relay", payload: string(d.Accumulators)})
	}
	return rounds
}

type clock struct {
	booted int64
	uptime time.Duration
}

func (c *clock) Uptime() time.Duration { return c.uptime }
func (c *clock) Wall() int64           { return c.booted + int64(c.uptime) }

// inbox is a source that has each step's messages committed at once.
type inbox struct {
	waiting []message
	polled  bool
}

func (in *inbox) Poll(_ time.Duration, deliver func(*source.Message)) {
	for _, m := range in.waiting {
		deliver(&source.Message{Topic: []byte(m.topic), Payload: []byte(m.payload), Size: len(m.payload)})
		in.polled = true
	}
	in.waiting = nil
}

func (in *inbox) CommitBy(bool) (time.Duration, bool) { return 0, in.polled }
func (in *inbox) Committed(time.Duration)             { in.polled = false }
func (*inbox) AppendProgress(b []byte, _ bool) []byte { return b }
func (*inbox) Restore([]byte) error                   { return nil }
func (*inbox) Start()                                 {}
func (*inbox) Subscribe([]string)                     {}
func (*inbox) Ready() <-chan struct{}                 { return nil }
func (*inbox) Health() source.Health                  { return source.Health{} }
func (*inbox) Close()                                 {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
