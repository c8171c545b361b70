package agent_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"weir/agent"
	"weir/configs"
	"weir/internal/testing/fakedisk"
	"weir/pipeline"
	"weir/snapshots"
	"weir/source"
	"weir/stream"
)

const (
	epoch = 1767225600 // 2026-01-01, in seconds

	upstreams = "upstreams: [{name: db, type: stdout}]\n"
	// sums emits a window as soon as a reading comes after it.
	sums = `{name: sums, topic: "s/{device}", time: {field: ts}, fields: [v], aggregates: [sum],
	  window: {type: tumbling, size: 10s}, watermark: {out_of_orderness: 0s, idle_timeout: 1h}}`
	usual = "pipelines: [" + sums + "]\n"
)

// gateway is an agent on a fake clock, disk and source.
type gateway struct {
	*agent.Agent
	t      *testing.T
	disk   *fakedisk.Disk
	broker *broker
	uptime time.Duration
	salt   uint64

	noSource error // what making a source fails with

	hooks   pipeline.Hooks
	seeHeap func(live int64)
}

// newGateway returns once the settings are on disk.
func newGateway(t *testing.T, seed uint64, config string) *gateway {
	t.Helper()
	g := &gateway{t: t, disk: fakedisk.New(seed), broker: new(broker)}
	g.open(config)
	g.step()
	return g
}

func (g *gateway) Uptime() time.Duration { return g.uptime }
func (g *gateway) Wall() int64           { return epoch*1e9 + int64(g.uptime) }

func (g *gateway) parse(config string) *configs.Config {
	g.t.Helper()
	cfg, err := configs.Parse("weir.yaml", []byte(upstreams+strings.ReplaceAll(config, "\n\t", "")), configs.ForRun)
	must(g.t, err)
	return cfg
}

func (g *gateway) open(config string) {
	g.t.Helper()
	quiet := slog.New(slog.DiscardHandler)
	store, err := snapshots.OpenOn(g.disk, snapshots.Options{Log: quiet})
	must(g.t, err)
	g.Agent, err = agent.Open(g.parse(config), agent.Parts{
		Store: store, Clock: g, Log: quiet, Identity: agent.Identity{ClientID: "test", Host: "test"},
		Random: func() uint64 { g.salt++; return g.salt },
		Hooks:  g.hooks, WatchHeap: func(see func(int64)) { g.seeHeap = see },
		NewSource: func(*configs.Config, agent.Identity) (source.Source, error) {
			return &session{broker: g.broker, next: g.broker.acknowledged}, g.noSource
		},
	})
	must(g.t, err)
}

// cutPower starts the agent again, on what was synced and whatever else happened to reach the disk.
func (g *gateway) cutPower(config string) {
	g.t.Helper()
	g.disk.PowerCut()
	g.open(config)
	g.step()
}

func (g *gateway) step() (sleep time.Duration) {
	g.t.Helper()
	sleep, err := g.Step()
	must(g.t, err)
	return sleep
}

// pass lets time go by, and then steps.
func (g *gateway) pass(d time.Duration) {
	g.t.Helper()
	g.uptime += d
	g.step()
}

// send has the broker queue a reading, stamped so many seconds after the epoch.
func (g *gateway) send(device string, second, value int) {
	g.broker.publish("s/"+device, fmt.Sprintf(`{"ts":%d,"v":%d}`, epoch+second, value))
}

// published describes the results that an upstream can see, such as "sums a 0s final v_sum=3".
func (g *gateway) published() (lines []string) {
	g.t.Helper()
	_, err := g.Store.Outbox().Queue("db").Peek(1000, func(r *stream.Result) {
		words := []string{r.Pipeline, r.Key[0].Value, time.Duration(r.Point - epoch*1e9).String(), r.Pane.String()}
		for _, f := range r.Fields {
			words = append(words, f.Name+"="+f.Value.String())
		}
		lines = append(lines, strings.Join(words, " "))
	})
	must(g.t, err)
	return lines
}

// expect checks all that the world has seen of the agent.
func (g *gateway) expect(acknowledged int, published ...string) {
	g.t.Helper()
	if got := g.published(); g.broker.acknowledged != acknowledged || !slices.Equal(got, published) {
		g.t.Fatalf("%d messages are acknowledged, and published are %q\nwant %d and %q", g.broker.acknowledged, got, acknowledged, published)
	}
}

// broker keeps each message until it is acknowledged.
type broker struct {
	messages     []source.Message
	acknowledged int
	patience     time.Duration // how long a message may wait for its sync
	filters      []string
}

func (b *broker) publish(topic, payload string) {
	b.messages = append(b.messages, source.Message{Topic: []byte(topic), Payload: []byte(payload), Size: len(payload)})
}

// session is a source.Source whose progress is the number of messages taken.
type session struct {
	*broker
	next     int
	waiting  bool
	commitBy time.Duration
}

func (s *session) Poll(now time.Duration, deliver func(*source.Message)) {
	for ; s.next < len(s.messages); s.next++ {
		if !s.waiting {
			s.waiting, s.commitBy = true, now+s.patience
		}
		deliver(&s.messages[s.next])
	}
}

func (s *session) AppendProgress(b []byte, whole bool) []byte {
	if !s.waiting && !whole {
		return b
	}
	return strconv.AppendInt(b, int64(s.next), 10)
}

func (s *session) Restore(progress []byte) (err error) {
	s.next, err = strconv.Atoi(string(progress))
	return err
}

func (s *session) CommitBy(bool) (time.Duration, bool) { return s.commitBy, s.waiting }
func (s *session) Committed(time.Duration)             { s.acknowledged, s.waiting = s.next, false }
func (s *session) Subscribe(filters []string)          { s.filters = filters }
func (*session) Ready() <-chan struct{}                { return make(chan struct{}) }
func (*session) Health() source.Health                 { return source.Health{} }
func (*session) Start()                                {}
func (*session) Close()                                {}

var errNoSource = errors.New("the certificate cannot be read")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
