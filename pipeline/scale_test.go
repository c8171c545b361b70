package pipeline_test

import (
	"log/slog"
	"strconv"
	"syscall"
	"testing"
	"time"

	"weir/pipeline"
	"weir/snapshots"
	"weir/stream"
)

// cpuTime is the process's own, which other load on the machine does not stretch.
func cpuTime(t testing.TB) time.Duration {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkMillionKeys gives each of a million devices two readings, on the real store, and lets them all fall silent.
func BenchmarkMillionKeys(b *testing.B) {
	const devices = 1_000_000
	s := settingsOf(b, "aggregates: [count], window: {type: tumbling, size: 5m}")
	s.MemoryLimit = 64 << 20
	for b.Loop() {
		store, err := snapshots.Open(b.TempDir(), snapshots.Options{OutboxMax: 1 << 20, Log: slog.New(slog.DiscardHandler)})
		must(b, err)
		var counted, resident int64
		var longestSave time.Duration
		emit := func(r *stream.Result) { counted += int64(r.Fields[0].Value.Float()) }
		graph, err := pipeline.Open(specOf(b, s), store, emit)
		must(b, err)
		checkpoint := func() {
			c := store.Begin()
			start := cpuTime(b)
			graph.Save(c)
			longestSave = max(longestSave, cpuTime(b)-start)
			must(b, c.Commit())
			graph.Saved(true)
			resident = max(resident, graph.Resident())
		}
		r := &stream.Reading{Time: stream.Time(epoch), Fields: []stream.Field{{Name: "temperature", Value: stream.Float(21.5)}, {Name: "humidity", Value: stream.Float(0)}, {Name: "pressure", Value: stream.Float(0)}}}
		for i := range 2 * devices {
			graph.Advance(stream.Now{Running: stream.Running(i/200) * 20e6})
			r.Device = r.Device[:0].AppendString("s").AppendString("device-" + strconv.Itoa(i%devices))
			if must(b, graph.Add(0, r)); graph.Pressed() {
				checkpoint()
			}
		}
		checkpoint()
		start := time.Now()
		graph, err = pipeline.Open(specOf(b, s), store, emit)
		b.ReportMetric(time.Since(start).Seconds()*1e3, "open-ms")
		must(b, err)
		for due, ok := graph.NextDue(); ok && due.Duration() <= time.Hour; due, ok = graph.NextDue() {
			if graph.Advance(stream.Now{Running: stream.Running(time.Hour)}); graph.Pressed() {
				checkpoint()
			}
		}
		if counted != 2*devices {
			b.Errorf("%d readings were counted", counted)
		}
		b.ReportMetric(longestSave.Seconds()*1e3, "longest-save-cpu-ms")
		b.ReportMetric(float64(resident)/(1<<20), "resident-MiB")
		must(b, store.Close())
	}
}
