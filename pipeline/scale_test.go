package pipeline

import (
	"log/slog"
	"strconv"
	"syscall"
	"testing"
	"time"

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
		core, err := Open(s, store, emit)
		must(b, err)
		checkpoint := func() {
			c := store.Begin()
			start := cpuTime(b)
			core.Save(c)
			longestSave = max(longestSave, cpuTime(b)-start)
			must(b, c.Commit())
			core.Saved(true)
			resident = max(resident, core.Resident())
		}
		r := &stream.Reading{Time: epoch, Fields: []stream.Field{{Name: "temperature", Value: stream.Float(21.5)}, {Name: "humidity", Value: stream.Float(0)}, {Name: "pressure", Value: stream.Float(0)}}}
		for i := range 2 * devices {
			core.Advance(Now{Running: time.Duration(i/200) * 20 * time.Millisecond})
			r.Key = stream.Labels(r.Key[:0]).Append([]byte("device-" + strconv.Itoa(i%devices)))
			r.Device = r.Key
			if must(b, core.Add(0, r)); core.Pressed() {
				checkpoint()
			}
		}
		checkpoint()
		start := time.Now()
		core, err = Open(s, store, emit)
		b.ReportMetric(time.Since(start).Seconds()*1e3, "open-ms")
		must(b, err)
		for due, ok := core.NextDue(); ok && due <= time.Hour; due, ok = core.NextDue() {
			if core.Advance(Now{Running: time.Hour}); core.Pressed() {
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
