package pipeline_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/memstore"
	"weir/pipeline"
	"weir/source"
	"weir/stream"
)

// epoch is 2026-01-01T00:00:00Z. Tests give times as durations since then.
const epoch = 1767225600 * int64(time.Second)

// storage is how a bench treats the graph's state between steps. It must never change a result.
type storage int

const (
	inMemory   storage = iota
	restarting         // save and reopen after each step
	evicting           // no room in memory, and checkpoints that overlap steps and sometimes fail
)

func (s storage) String() string { return [...]string{"memory", "restarting", "evicting"}[s] }

// bench steps a graph and collects its results.
type bench struct {
	t        testing.TB
	settings configs.Job
	origin   string
	storage  storage
	store    *memstore.Store
	graph    *pipeline.Graph
	now      time.Duration
	steps    int
	results  []stream.Result
	shown    int
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// settingsOf loads pipelines, each given as the inside of a YAML flow map. The first is named p,
// and by default they read the topic {site}/{device} and are keyed by both.
func settingsOf(t testing.TB, pipelines ...string) configs.Job {
	t.Helper()
	text := "pipelines:\n"
	for i, p := range pipelines {
		if !strings.Contains(p, "from: p") && !strings.Contains(p, "topic:") {
			p += `, topic: "{site}/{device}", time: {field: ts}`
		}
		text += fmt.Sprintf("  - {name: p%s, %s}\n", strings.Repeat("p", i), p)
	}
	config, err := configs.Parse("test.yaml", []byte(text), configs.ForReplay)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	job := config.Job("")
	job.Tags, job.MemoryLimit = nil, 0
	return job
}

func newBench(t testing.TB, s configs.Job, storage storage) *bench {
	b := &bench{t: t, settings: s, origin: "test", storage: storage, store: memstore.New()}
	b.open()
	return b
}

func (b *bench) spec(s configs.Job) pipeline.Spec {
	if b.storage == evicting {
		s.MemoryLimit = 1
	}
	spec, err := s.Graph(b.origin)
	must(b.t, err)
	return spec
}

func (b *bench) clock() stream.Now {
	return stream.Now{Running: stream.Running(b.now), Wall: stream.Time(epoch + int64(b.now))}
}

// send gives the graph a line of a recording: a topic, a space and a payload.
func (b *bench) send(line []byte) {
	topic, body, _ := bytes.Cut(line, []byte(" "))
	b.graph.SetNow(stream.Now{Running: stream.Running(b.now)}) // a recording has no arrival times
	b.graph.Handle(&source.Message{Topic: topic, Payload: body, Size: len(body)})
	b.endBatch()
	b.stepped()
}

// merge gives a hub a gateway's message, and returns why it was refused, if it was.
func (b *bench) merge(message []byte) (err error) {
	b.graph.Hooks.Refused = func(r pipeline.Refusal) { err = r.Reason }
	b.graph.Handle(&source.Message{Topic: []byte("fleet/gateway"), Payload: message, Size: len(message)})
	return err
}

func (b *bench) open() {
	var err error
	b.graph, err = pipeline.Open(b.spec(b.settings), b.store, func(r *stream.Result) {
		kept := *r
		kept.Key, kept.Fields = append([]stream.Label(nil), r.Key...), append([]stream.Field(nil), r.Fields...)
		kept.Increment, kept.Accumulators = append([]stream.Field(nil), r.Increment...), slices.Clone(r.Accumulators)
		b.results = append(b.results, kept)
	})
	must(b.t, err)
	b.graph.SetNow(b.clock())
}

func (b *bench) checkpoint() {
	b.graph.Save(b.store)
	b.store.Commit()
	b.graph.Saved(true)
}

func (b *bench) stepped() {
	b.steps++
	switch {
	case b.storage == restarting:
		b.checkpoint()
		b.open()
	case b.storage != evicting:
	case b.steps%2 == 1:
		b.graph.Save(b.store)
	case b.steps%10 == 0:
		b.store.Abort()
		b.graph.Saved(false)
	default:
		b.store.Commit()
		b.graph.Saved(true)
		b.checkpoint()
	}
	if b.graph.Damaged() > 0 {
		b.t.Fatal("a record that the graph wrote would not decode")
	}
}

func (b *bench) add(r *stream.Reading) {
	b.t.Helper()
	must(b.t, b.graph.Add(0, r))
	b.endBatch()
	b.stepped()
}

// endBatch fires what is due at once, as the agent does after the messages that it has polled.
func (b *bench) endBatch() {
	if due, ok := b.graph.NextDue(); ok && due.Duration() <= b.now {
		b.graph.Advance(b.graph.Now())
	}
}

// wait lets running time pass, and calls Advance whenever NextDue asks.
func (b *bench) wait(d time.Duration) {
	until := b.now + d
	for {
		due, ok := b.graph.NextDue()
		if b.now = until; ok && due.Duration() < until {
			b.now = due.Duration()
		}
		b.graph.Advance(b.clock())
		if due, ok = b.graph.NextDue(); b.now == until && (!ok || due.Duration() > until) {
			b.stepped()
			return
		}
	}
}

func (b *bench) reconfigure(s configs.Job) {
	b.settings = s
	must(b.t, b.graph.Reconfigure(b.spec(s)))
	b.stepped()
}

// reading makes one for p from a device such as "a" or "north/a".
func reading(p *configs.Pipeline, device string, at int64, values ...stream.Field) *stream.Reading {
	site, name, found := strings.Cut(device, "/")
	if !found {
		site, name = "s", device
	}
	labels := map[string]string{"site": site, "device": name}
	r := &stream.Reading{Time: stream.Time(at), Fields: values}
	for _, label := range p.DeviceLabels() {
		r.Device = r.Device.Append([]byte(labels[label]))
	}
	return r
}

func specOf(t testing.TB, job configs.Job) pipeline.Spec {
	spec, err := job.Graph("test")
	must(t, err)
	return spec
}
