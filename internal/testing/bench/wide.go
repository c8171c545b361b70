package main

import (
	"fmt"
	"time"
)

// wide puts each feature through replay and run: 100 devices at 10 readings a second each, then ten times that.
func (b *bench) wide() {
	for _, f := range features() {
		if f.name != "reference" && !b.only.MatchString(f.name) {
			continue
		}
		for _, scale := range []int{1, 10} {
			b.attempt(fmt.Sprintf("%s, ×%d", f.name, scale), func(t *trial) { b.measureFeature(t, f, scale) })
		}
	}
}

func (b *bench) measureFeature(t *trial, f feature, scale int) {
	tr := referenceTraffic(max(b.length(30*time.Second), 10*time.Second)).past()
	if f.ownScale || scale == 1 {
		tr.devices, tr.rate = 100, 1000
	}
	pipelines := []keys{f.changes}
	if f.shape != nil {
		if replaced := f.shape(&tr, scale); replaced != nil {
			pipelines = replaced
		}
	}
	row := figure{name: f.name}
	column := func(text string) string { return fmt.Sprintf("%s ×%d", text, scale) }

	replay := b.replayOnce(t, job(pipelines...), tr)
	total := int64(tr.readings() * len(pipelines))
	t.must(f.check.verify(replay.ledger, replay.ledger, total))
	b.report.add(column("replay µs"), row, microsecondsEach(replay.cpu, tr.messages()))
	b.report.add(column("replay anonymous MiB"), row, replay.memory.anonymous)
	b.report.add(column("replay resident MiB"), row, replay.memory.resident)

	s := newSite(t, b.weirWith(job(pipelines...)), roomyBroker)
	s.publish(tr)
	s.awaitIntake()
	if f.check == exact || f.check == sumsUp {
		s.awaitResults(total, time.Minute)
	} else {
		s.awaitResults(1<<62, 3*time.Second)
	}
	peak := s.peakMemory()
	written := s.stop()
	t.must(f.check.verify(s.ledger, replay.ledger, total))
	b.report.add(column("run µs"), row, s.cpuPerReading())
	b.report.add(column("run anonymous MiB"), row, peak.anonymous)
	b.report.add(column("run resident MiB"), row, peak.resident)
	b.report.add(column("run bytes written"), row, written/float64(tr.messages()))
}

func (c check) verify(l, replayed *ledger, total int64) error {
	switch {
	case c == exact:
		return l.checkExact()
	case c == sumsUp && l.counted != total:
		return fmt.Errorf("the counts add up to %d, not %d", l.counted, total)
	case c == agrees:
		return l.checkWithin(replayed)
	case l.lines == 0:
		return fmt.Errorf("there are no results")
	}
	return nil
}
