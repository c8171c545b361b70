package main

import (
	"fmt"
	"time"

	"weir/internal/testing/rig"
)

// upstreams sends a result for every ten readings to each kind of upstream, which is ten times the reference job's share.
func (b *bench) upstreams() {
	busy := job(keys{"window": "{type: tumbling, size: 1s}"})
	for _, u := range []struct {
		name string
		keys func(*trial, *site) string
	}{
		{"influxdb", toReceiver("influxdb")},
		{"influxdb3", toReceiver("influxdb3")},
		{"victoriametrics", toReceiver("victoriametrics")},
		{"webhook", func(_ *trial, s *site) string { return fmt.Sprintf("type: webhook, url: %q", s.receiver.url) }},
		{"mqtt", func(_ *trial, s *site) string {
			return fmt.Sprintf(`type: mqtt, url: %q, topic: "out/{device}"`, s.broker.URL)
		}},
		{"redis", func(t *trial, _ *site) string { return fmt.Sprintf("type: redis, url: %q", rig.Redis(t).URL) }},
		{"stdout", func(*trial, *site) string { return "type: stdout" }},
	} {
		b.atBothSizes(u.name, func(t *trial, tr traffic, add func(string, float64)) {
			s := newSite(t, b.weirTo(u.keys, busy), roomyBroker)
			s.publish(tr)
			s.awaitOutbox("delivered", "all", func(left, produced float64) bool { return left == produced })
			add("µs", s.cpuPerReading())
			add("anonymous MiB", s.peakMemory().anonymous)
			add("resident MiB", s.peakMemory().resident)
		})
	}
	b.atBothSizes("a full outbox, of every reading", func(t *trial, tr traffic, add func(string, float64)) {
		s := newSite(t, b.weirWith("outbox: {max_size: 1MiB}\n"+job(keys{"window": "{type: none}", "aggregates": "", "watermark": ""})), roomyBroker)
		s.receiver.down.Store(true)
		tr.length *= 5
		s.publish(tr.past())
		s.awaitOutbox("dropped", "some", func(left, _ float64) bool { return left > 0 })
		add("µs", s.cpuPerReading())
		add("anonymous MiB", s.peakMemory().anonymous)
		add("resident MiB", s.peakMemory().resident)
	})
}

// atBothSizes runs a trial on a backlog from 100 devices, and on one from ten times as many.
func (b *bench) atBothSizes(name string, run func(t *trial, tr traffic, add func(unit string, value float64))) {
	for _, scale := range []int{1, 10} {
		tr := referenceTraffic(b.length(30 * time.Second)).past()
		tr.devices, tr.rate = 100*scale, 1000*scale
		b.attempt(fmt.Sprintf("%s, ×%d", name, scale), func(t *trial) {
			run(t, tr, func(unit string, value float64) {
				b.report.add(fmt.Sprintf("%s ×%d", unit, scale), figure{name: name}, value)
			})
		})
	}
}

// awaitOutbox waits until weir has taken every message, and enough of its results have left the outbox in the given way.
func (s *site) awaitOutbox(outcome, howMany string, enough func(left, produced float64) bool) {
	s.awaitIntake()
	rig.Eventually(s.t, howMany+" results to be "+outcome, func() bool {
		time.Sleep(100 * time.Millisecond)
		m := s.metrics()
		produced := m[`weir_results_produced_total{upstream="db"}`]
		return produced > 0 && enough(m[`weir_results_total{upstream="db",outcome="`+outcome+`"}`], produced)
	})
	s.lastCPU = cpuTime(s.t, s.pid())
}
