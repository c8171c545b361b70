package pipeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/memstore"
	"weir/stream"
)

// epoch is 2026-01-01T00:00:00Z. Tests give times as durations since then.
const epoch = 1767225600 * int64(time.Second)

// storage is how a bench treats the core's state between steps. It must never change a result.
type storage int

const (
	inMemory   storage = iota
	restarting         // save and reopen after each step
	evicting           // no room in memory, and checkpoints that overlap steps and sometimes fail
)

func (s storage) String() string { return [...]string{"memory", "restarting", "evicting"}[s] }

// bench steps a core and collects its results.
type bench struct {
	t        testing.TB
	settings Settings
	storage  storage
	store    *memstore.Store
	core     *Core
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
func settingsOf(t testing.TB, pipelines ...string) Settings {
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
	return Settings{Pipelines: config.Pipelines, Limits: config.Limits, StateTTL: time.Duration(config.StateTTL), Origin: "test"}
}

func newBench(t testing.TB, s Settings, storage storage) *bench {
	b := &bench{t: t, settings: s, storage: storage, store: memstore.New()}
	b.open()
	return b
}

func (b *bench) sized(s Settings) Settings {
	if b.storage == evicting {
		s.MemoryLimit = 1
	}
	return s
}

func (b *bench) open() {
	var err error
	b.core, err = Open(b.sized(b.settings), b.store, func(r *stream.Result) {
		kept := *r
		kept.Key, kept.Fields = append([]stream.Label(nil), r.Key...), append([]stream.Field(nil), r.Fields...)
		kept.Increment, kept.Accumulators = append([]stream.Field(nil), r.Increment...), slices.Clone(r.Accumulators)
		b.results = append(b.results, kept)
	})
	must(b.t, err)
	b.core.now, b.core.wall = int64(b.now), epoch+int64(b.now) // as Advance would, but without a step that other storages lack
}

func (b *bench) checkpoint() {
	b.core.Save(b.store)
	b.store.Commit()
	b.core.Saved(true)
}

func (b *bench) stepped() {
	b.steps++
	switch {
	case b.storage == restarting:
		b.checkpoint()
		b.open()
	case b.storage != evicting:
	case b.steps%2 == 1:
		b.core.Save(b.store)
	case b.steps%10 == 0:
		b.store.Abort()
		b.core.Saved(false)
	default:
		b.store.Commit()
		b.core.Saved(true)
		b.checkpoint()
	}
	if b.core.Damaged() > 0 {
		b.t.Fatal("a record that the core wrote would not decode")
	}
}

func (b *bench) add(r *stream.Reading) {
	b.t.Helper()
	must(b.t, b.core.Add(0, r))
	b.stepped()
}

// wait lets running time pass, and calls Advance whenever NextDue asks.
func (b *bench) wait(d time.Duration) {
	until := b.now + d
	for {
		due, ok := b.core.NextDue()
		if b.now = until; ok && due < until {
			b.now = due
		}
		b.core.Advance(Now{Running: b.now, Wall: epoch + int64(b.now)})
		if due, ok = b.core.NextDue(); b.now == until && (!ok || due > until) {
			b.stepped()
			return
		}
	}
}

func (b *bench) reconfigure(s Settings) {
	b.settings = s
	must(b.t, b.core.Reconfigure(b.sized(s)))
	b.stepped()
}

// reading makes one for p from a device such as "a" or "north/a".
func reading(p *configs.Pipeline, device string, at int64, values ...stream.Field) *stream.Reading {
	site, name, found := strings.Cut(device, "/")
	if !found {
		site, name = "s", device
	}
	labels := map[string]string{"site": site, "device": name}
	r := &stream.Reading{Time: at, Fields: values}
	for _, label := range p.KeyLabels() {
		r.Key = stream.Labels(r.Key).Append([]byte(labels[label]))
	}
	for _, label := range p.DeviceLabels() {
		r.Device = stream.Labels(r.Device).Append([]byte(labels[label]))
	}
	return r
}
