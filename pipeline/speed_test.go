package pipeline_test

import (
	"fmt"
	"maps"
	"runtime"
	"strconv"
	"testing"
	"time"

	"weir/configs"
	"weir/internal/testing/memstore"
	"weir/pipeline"
	"weir/state"
	"weir/stream"
)

// load feeds a graph three fields from each of some devices in turn, 10,000 readings to a second.
type load struct {
	graph    *pipeline.Graph
	readings []*stream.Reading
	sent     int64
	emitted  int64
	rises    bool // the values are meters, and not noise
	spills   bool // history goes nowhere, as a checkpoint would take it
}

func newLoad(t testing.TB, devices int, stored state.Reader, s configs.Job) *load {
	l := &load{spills: stored == nil}
	if l.spills {
		stored = memstore.New()
		s.MemoryLimit = 0
	}
	var err error
	l.graph, err = pipeline.Open(specOf(t, s), stored, func(*stream.Result) { l.emitted++ })
	must(t, err)
	values := []stream.Field{{Name: "temperature", Value: stream.Float(0)}, {Name: "humidity", Value: stream.Float(0)}, {Name: "pressure", Value: stream.Float(0)}}
	for i := range devices {
		l.readings = append(l.readings, reading(&s.Pipelines[0], "device-"+strconv.Itoa(i), 0, values...))
	}
	return l
}

func (l *load) step(t testing.TB) {
	const interval = 100 * time.Microsecond
	now := time.Duration(l.sent) * interval
	if l.sent%200 == 0 {
		l.graph.Advance(stream.Now{Running: stream.Running(now)})
	}
	r := l.readings[l.sent%int64(len(l.readings))]
	r.Time = stream.Time(epoch + int64(now) - l.sent*7919%1000*1e6)
	for i := range r.Fields {
		value := float64(20 + (l.sent*31+int64(i))%97)
		if l.rises {
			value = float64((int64(r.Time) - epoch + 1e9) / 1e6)
		}
		r.Fields[i].Value = stream.Float(value)
	}
	if l.spills && l.sent%10_000 == 0 {
		l.graph.SaveHistory(discard{})
		l.graph.HistorySaved(true)
	}
	if err := l.graph.Add(0, r); err != nil {
		t.Fatal(err)
	}
	l.sent++
}

const tenSeconds = "window: {type: tumbling, size: 10s}"

var benchmarked = []struct{ name, pipeline string }{
	{"tumbling", tenSeconds},
	{"pipeline scope", tenSeconds + ", watermark: {scope: pipeline}"},
	{"one key", tenSeconds + ", key: []"},
	{"top", tenSeconds + ", top: {n: 10, by: humidity_mean}"},
	{"calendar", "window: {type: tumbling, size: 1d, zone: Europe/Berlin}"},
	{"sliding 1h by 1s", "window: {type: sliding, size: 1h, slide: 1s}"},
	{"sliding 1h by 1s, none closing", "window: {type: sliding, size: 1h, slide: 1s}, watermark: {out_of_orderness: 1d}"},
	{"sliding with a trigger", "window: {type: sliding, size: 1m, slide: 10s}, trigger: {count: 500}"},
	{"cumulate", "window: {type: cumulate, size: 1h, slide: 10s}"},
	{"thousands kept for lateness", "window: {type: tumbling, size: 100ms}, allowed_lateness: 1h, watermark: {out_of_orderness: 1s}"},
	{"session", "window: {type: session, gap: 5s}"},
	{"count", "window: {type: count, size: 100}"},
	{"count sliding", "window: {type: count, size: 100, slide: 10}"},
	{"global", "window: {type: global}, trigger: {count: 100, timeout: 5s, purge: true}"},
	{"adaptive", "window: {type: adaptive, target: 100, min_size: 1s, max_size: 64s}"},
	{"none", "window: {type: none}"},
	{"every", tenSeconds + ", trigger: {every: 2s}"},
	{"when", tenSeconds + ", trigger: {when: humidity_median > 500}"},
	{"evictor", tenSeconds + ", evictor: {age: 5s}"},
	{"dedup", tenSeconds + ", dedup: {}"},
	{"stddev first last", tenSeconds + ", aggregates: [stddev, first, last]"},
	{"median", tenSeconds + ", aggregates: [median]"},
	{"p95", tenSeconds + ", aggregates: [p95]"},
	{"distinct", tenSeconds + ", aggregates: [distinct]"},
	{"time_mean", tenSeconds + ", aggregates: [time_mean]"},
	{"increase", tenSeconds + ", aggregates: [increase]"},
}

func benchmarkAdd(b *testing.B, devices int, pipelines ...string) {
	newLoad(b, devices, nil, settingsOf(b, pipelines...)).benchmark(b)
}

func (l *load) benchmark(b *testing.B) {
	for range 300_000 {
		l.step(b)
	}
	b.ReportAllocs()
	for b.Loop() {
		l.step(b)
	}
}

func BenchmarkAdd(b *testing.B) {
	for _, tc := range benchmarked {
		b.Run(tc.name, func(b *testing.B) { benchmarkAdd(b, 1000, tc.pipeline) })
	}
	b.Run("increase of meters", func(b *testing.B) {
		l := newLoad(b, 1000, nil, settingsOf(b, tenSeconds+", aggregates: [increase]"))
		l.rises = true
		l.benchmark(b)
	})
	b.Run("cascade", func(b *testing.B) { benchmarkAdd(b, 1000, tenSeconds, "from: p, window: {type: tumbling, size: 1m}") })
	b.Run("100,000 devices", func(b *testing.B) { benchmarkAdd(b, 100_000, tenSeconds) })
}

// allocations counts those of a graph's readings, once it has warmed up.
func allocations(t *testing.T, devices, readings int, pipeline string) float64 {
	l := newLoad(t, devices, nil, settingsOf(t, pipeline))
	steps := func() {
		for range readings {
			l.step(t)
		}
	}
	for range 6 { // until every key has the memory that it needs
		steps()
	}
	return testing.AllocsPerRun(1, steps)
}

func TestNoKindOfWindowAllocatesForAReading(t *testing.T) {
	const brief = "watermark: {out_of_orderness: 1s}, window: {type: "
	const tumbling = brief + "tumbling, size: 500ms}"
	for _, pipeline := range []string{
		tumbling, brief + "sliding, size: 1s, slide: 250ms}", brief + "sliding, size: 2s, slide: 50ms}", brief + "cumulate, size: 1s, slide: 250ms}",
		brief + "sliding, size: 1s, slide: 250ms}, trigger: {count: 50}", brief + "session, gap: 20ms}", brief + "count, size: 100}",
		brief + "count, size: 100, slide: 10}", brief + "global}, trigger: {count: 100, timeout: 1s, purge: true}",
		brief + "adaptive, target: 100, min_size: 250ms, max_size: 4s}", brief + "none}",
		tumbling + ", trigger: {every: 100ms}", tumbling + ", trigger: {when: humidity_median > 500}", tumbling + ", trigger: {delta: {field: humidity, threshold: 50}}",
		tumbling + ", evictor: {count: 5}", tumbling + ", evictor: {age: 100ms}", tumbling + ", evictor: {delta: {field: humidity, threshold: 20}}",
		tumbling + ", evictor: {count: 5}, trigger: {when: humidity_max > 500}", tumbling + ", key: []", tumbling + ", top: {n: 3, by: humidity_mean}",
		tumbling + ", dedup: {}", tumbling + ", aggregates: [stddev, last, time_mean]",
	} {
		// A list may still outgrow its longest length so far, now and then.
		const readings = 20_000
		if n := allocations(t, 10, readings, pipeline); n > readings/500 {
			t.Errorf("%s: %v allocations for %d readings", pipeline, n, readings)
		}
	}
}

func TestATumblingReadingAllocatesNothing(t *testing.T) {
	for _, devices := range []int{1000, 10_000} {
		if n := allocations(t, devices, 30_000, "window: {type: tumbling, size: 3s}, watermark: {out_of_orderness: 1s}"); n > 0 {
			t.Errorf("%d devices: %v allocations", devices, n)
		}
	}
}

func heapInUse() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

type discard struct{}

func (discard) Put(_, _ []byte)    {}
func (discard) Delete([]byte)      {}
func (discard) DeleteGroup([]byte) {}

func BenchmarkMemory(b *testing.B) {
	const devices = 100_000
	for b.Loop() {
		l := newLoad(b, devices, nil, settingsOf(b, tenSeconds))
		before := heapInUse()
		for range 5 * devices {
			l.step(b)
		}
		b.ReportMetric(float64(heapInUse()-before)/devices, "B/key")
		b.ReportMetric(float64(l.graph.Resident())/devices, "estimated-B/key")
		start := time.Now()
		l.graph.Save(discard{})
		b.ReportMetric(float64(time.Since(start))/devices, "save-ns/key")
	}
}

func TestColdKeysAndTheirTimersLiveInTheStoreAlone(t *testing.T) {
	const devices, limit = 10_000, 512 << 10
	s, store := settingsOf(t, "window: {type: tumbling, size: 1m}"), memstore.New()
	s.MemoryLimit, s.StateTTL = limit, configs.Duration(time.Hour)
	l := newLoad(t, devices, store, s)
	var peak int64
	checkpoint := func() {
		peak = max(peak, l.graph.Resident())
		l.graph.Save(store)
		store.Commit()
		l.graph.Saved(true)
	}
	for range devices {
		if l.step(t); l.graph.Pressed() {
			checkpoint()
		}
	}
	checkpoint()
	if l.graph.Save(store); store.Pending() != 0 {
		t.Errorf("an idle graph wrote %d records", store.Pending())
	}
	l.graph.Saved(true)
	for _, now := range []time.Duration{10 * time.Minute, 2 * time.Hour} {
		for due, ok := l.graph.NextDue(); ok && due.Duration() <= now; due, ok = l.graph.NextDue() {
			l.graph.Advance(stream.Now{Running: stream.Running(now)})
			checkpoint()
		}
	}
	maps.DeleteFunc(store.Records, func(key string, _ []byte) bool { return key[0] == 'h' }) // the closed windows stay
	got := fmt.Sprint(l.graph.Stats()[0].Firings[stream.Idle], l.graph.Stats()[0].Keys, len(store.Records))
	if want := fmt.Sprint(devices, 0, 1); got != want || peak > 3*limit {
		t.Errorf("previews, keys and records: got %s, want %s; %d bytes were resident under a limit of %d", got, want, peak, limit)
	}
}
