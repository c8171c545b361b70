package alarms_test

import (
	"strconv"
	"testing"
	"time"

	"weir/source"
)

const (
	referenceJob = `window: {type: tumbling, size: 10s}, watermark: {out_of_orderness: 2s}`
	threeAlarms  = `, alarms: [{name: a, raise: "t > 80", for: 1m, clear: "t < 70"}, {name: b, raise: "rh > 95", for: 5m}, {name: c, silent: 10m}]`
)

// feeder returns a function that sends the next of 10,000 readings a second, each up to a second out of order.
func feeder(s *site, devices int) func() {
	var m source.Message
	sent := 0
	return func() {
		sent++
		s.running += 100 * time.Microsecond
		stamp := epoch.Add(s.running).UTC().UnixMilli() - int64(sent*7919%1009)
		m.Topic = strconv.AppendInt(m.Topic[:0], int64(sent%devices), 10)
		m.Payload = append(strconv.AppendInt(append(m.Payload[:0], `{"ts":`...), stamp, 10), `,"t":21.5,"rh":40.25,"p":1001.5}`...)
		m.Size = len(m.Payload)
		if sent%100 == 0 {
			s.graph.Advance(s.now())
		}
		s.graph.Handle(&m)
	}
}

func TestAReadingAllocatesNothing(t *testing.T) {
	s := newSite(t, `watermark: {out_of_orderness: 2s}`+threeAlarms, false)
	next := feeder(s, 100)
	for range 50_000 {
		next()
	}
	if n := testing.AllocsPerRun(10_000, next); n > 0 {
		t.Errorf("it allocates %v times", n)
	}
	s.expect()
}

func BenchmarkReading(b *testing.B) {
	for _, job := range []struct {
		name, inside string
		devices      int
	}{
		{"reference", referenceJob, 1000},
		{"three alarms", referenceJob + threeAlarms, 1000},
		{"many devices", referenceJob, 100_000},
		{"many devices and silence", referenceJob + ", " + only(dead), 100_000},
	} {
		b.Run(job.name, func(b *testing.B) {
			s := newSite(b, job.inside, false)
			next := feeder(s, job.devices)
			for b.Loop() {
				next()
			}
		})
	}
}
