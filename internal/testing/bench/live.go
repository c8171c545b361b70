package main

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"weir/internal/testing/rig"
)

var (
	cpuFigure     = figure{name: "CPU per reading, µs", best: lowest, charted: true}
	rateFigure    = figure{name: "readings a second", best: highest, charted: true}
	writtenFigure = figure{name: "bytes written per reading"}
	countedFigure = figure{name: "readings counted, %"}
	exactFigure   = figure{name: "windows exact, %"}
)

// steady sends live traffic, requires that weir's results be exact, and records what it cost.
func (b *bench) steady(t *trial, p program, brokerConfig string, tr traffic) (s *site, written float64) {
	s = newSite(t, p, brokerConfig)
	s.publish(tr)
	s.awaitAll()
	return s, b.conclude(s, p, p.name)
}

func (b *bench) conclude(s *site, p program, column string) (written float64) {
	peak := s.peakMemory()
	written = s.stop()
	if p.name == weirName {
		s.mustBeExact()
	}
	b.report.add(column, cpuFigure, s.cpuPerReading())
	if column == weirName {
		b.relative(p, s)
	}
	b.addMemory(column, peak)
	b.report.add(column, writtenFigure, written/float64(s.publisher.sent))
	b.addAccuracy(column, s.ledger)
	return written
}

func (b *bench) addAccuracy(column string, l *ledger) {
	b.report.add(column, countedFigure, 100*float64(l.counted)/float64(l.traffic.readings()))
	b.report.add(column, exactFigure, 100*l.exactShare())
}

func (b *bench) reference() {
	var cpu []float64
	defer func() { b.referenceCPU = cpu }()
	b.interleave(b.everyone(), func(t *trial, p program) {
		s, _ := b.steady(t, p, roomyBroker, referenceTraffic(b.length(40*time.Second)))
		if all := s.ledger.latencies(s.publisher); p.name == weirName && len(all) > 0 {
			cpu = append(cpu, s.cpuPerReading())
			b.report.add(p.name, figure{name: "closing reading to request, median ms"}, all[len(all)/2])
			b.report.add(p.name, figure{name: "closing reading to request, p99 ms"}, all[len(all)*99/100])
		}
	})
}

func quietTraffic(length time.Duration) traffic {
	tr := referenceTraffic(length)
	tr.devices, tr.rate = 100, 100
	return tr
}

func (b *bench) quiet() {
	tr := quietTraffic(b.length(time.Minute))
	b.interleave(b.everyone(), func(t *trial, p program) {
		_, written := b.steady(t, p, recommendedBroker, tr)
		b.report.add(p.name, figure{name: "GB written a day"}, written/1e9*24/tr.due(tr.messages()).Hours())
	})
}

// idle watches weir after its last result. One checkpoint is still due then, so the time of the last write is reported too.
func (b *bench) idle() {
	watch := b.length(35 * time.Minute)
	b.interleave([]program{b.weirWith(referenceJob)}, func(t *trial, p program) {
		tr := quietTraffic(5 * time.Second)
		tr.silentEnd = true
		s := newSite(t, p, recommendedBroker)
		s.publish(tr)
		s.awaitAll()
		s.mustBeExact()
		start, before := time.Now(), bytesWritten(s.pid())
		written, lastWrite := before, time.Duration(0)
		for time.Since(start) < watch {
			time.Sleep(time.Second)
			s.checkAlive()
			if now := bytesWritten(s.pid()); now != written {
				written, lastWrite = now, time.Since(start)
			}
		}
		b.report.add(p.name, figure{name: "seconds watched after the last result"}, watch.Seconds())
		b.report.add(p.name, figure{name: "bytes written in that time"}, float64(written-before))
		b.report.add(p.name, figure{name: "the last of them, seconds in"}, lastWrite.Seconds())
		b.report.add(p.name, figure{name: "CPU, % of a core"}, 100*float64(cpuTime(t, s.pid())-s.lastCPU)/float64(watch))
	})
}

// backlog freezes the program while the broker's queue fills, and returns the readings a second at which it then took them.
func backlog(t *trial, p program, brokerConfig string, tr traffic) (*site, float64) {
	s := newSite(t, p, brokerConfig)
	s.process.Signal(syscall.SIGSTOP)
	s.publish(tr.past())
	start := time.Now()
	s.process.Signal(syscall.SIGCONT)
	s.awaitIntake()
	rate := float64(tr.messages()) / time.Since(start).Seconds()
	s.awaitAll()
	if p.name == weirName {
		s.mustBeExact()
	}
	return s, rate
}

func (b *bench) drain() {
	tr := referenceTraffic(b.length(40 * time.Second))
	b.interleave(append(b.everyone(), program{name: bareName}), func(t *trial, p program) {
		if p.name != bareName {
			s, rate := backlog(t, p, roomyBroker, tr)
			b.report.add(p.name, rateFigure, rate)
			b.addMemory(p.name, s.peakMemory())
			b.addAccuracy(p.name, s.ledger)
			return
		}
		broker, past := rig.Mosquitto(t, roomyBroker), tr.past()
		take := subscribeBare(t, broker.Addr)
		(&publisher{traffic: &past}).sendUpTo(t, broker.Addr, tr.messages())
		start := time.Now()
		take(tr.messages())
		b.report.add(p.name, rateFigure, float64(tr.messages())/time.Since(start).Seconds())
	})
}

// stock reports what the broker drops, which is no wrong result of weir's.
func (b *bench) stock() {
	tr := referenceTraffic(b.length(30 * time.Second))
	tr.rate = 5000
	b.interleave([]program{b.weirWith(referenceJob)}, func(t *trial, p program) {
		s := newSite(t, p, stockBroker+"\nlog_type notice")
		s.publish(tr)
		s.awaitAll()
		written := s.stop()
		if !strings.Contains(s.broker.Log(), "being dropped") {
			s.mustBeExact()
		}
		b.report.add(p.name, figure{name: "readings missing"}, float64(int64(tr.readings())-s.ledger.counted))
		b.report.add(p.name, cpuFigure, s.cpuPerReading())
		b.report.add(p.name, writtenFigure, written/float64(s.publisher.sent))
	})
}

// slowSync has strace hold each sync back, so that the binary measured is the one that ships.
func (b *bench) slowSync() {
	slowed := b.weirWith(referenceJob, "strace", "--daemonize", "--follow-forks", "--seccomp-bpf", "--output=/dev/null",
		"--trace=fsync,fdatasync", "--inject=fsync,fdatasync:delay_exit=20ms")
	for _, broker := range []struct {
		name, config string
		rate         int
	}{{"20 in flight", stockWindow, 300}, {"1,000 in flight", recommendedBroker, 10_000}} {
		tr := quietTraffic(b.length(20 * time.Second))
		tr.rate = broker.rate
		b.interleave([]program{slowed}, func(t *trial, p program) {
			_, rate := backlog(t, p, broker.config, tr)
			b.report.add(p.name, figure{name: fmt.Sprintf("readings a second, %s", broker.name)}, rate)
		})
	}
}
