package main

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"weir/stream"
)

var relativeFigure = figure{name: "CPU ÷ the reference job's"}

// relative adds a run's CPU as a multiple of the reference job's, if that has run in this invocation.
func (b *bench) relative(p program, s *site) {
	if p.name == weirName && len(b.referenceCPU) > 0 {
		b.report.add(p.name, relativeFigure, s.cpuPerReading()/median(b.referenceCPU))
	}
}

func (b *bench) withDevices(devices int, length time.Duration) traffic {
	tr := referenceTraffic(max(b.length(length), 10*time.Second))
	tr.devices = devices
	return tr
}

// someDevices has windows of a minute, so that closing them is a small part of the cost at each size.
func (b *bench) someDevices() {
	for _, devices := range []int{10_000, 15_000, 30_000} {
		tr := b.withDevices(devices, time.Minute)
		tr.window = time.Minute
		b.interleave([]program{b.weirWith(tr.job())}, func(t *trial, p program) {
			s := newSite(t, p, roomyBroker)
			s.publish(tr)
			s.awaitAll()
			b.conclude(s, p, fmt.Sprint(devices, " devices"))
		})
	}
}

func (b *bench) manyDevices() {
	tr := b.withDevices(100_000, time.Minute)
	b.interleave(b.everyone(), func(t *trial, p program) { b.steady(t, p, roomyBroker, tr) })
}

// manyDevicesHourly ends by closing a window for each device, which it spreads over twelve readings and not 360.
func (b *bench) manyDevicesHourly() {
	tr := b.withDevices(100_000, 2*time.Minute)
	tr.window = time.Hour
	b.interleave([]program{b.weirWith(tr.job())}, func(t *trial, p program) { b.steady(t, p, roomyBroker, tr) })
}

// million lasts until every device has been heard, and by default until half of them have come back.
func (b *bench) million() {
	tr := referenceTraffic(max(b.length(150*time.Second), 100*time.Second))
	tr.devices, tr.silentEnd = 1_000_000, true
	b.interleave([]program{b.weirWith("memory_limit: 64MiB\n" + referenceJob)}, func(t *trial, p program) {
		b.steady(t, p, roomyBroker, tr)
	})
}

// restart kills weir just short of a checkpoint, when its journal is at its longest.
func (b *bench) restart() {
	tr := b.withDevices(100_000, 0)
	tr.length, tr.window = 39*time.Second, time.Hour
	b.interleave([]program{b.weirWith(tr.job())}, func(t *trial, p program) {
		s := newSite(t, p, roomyBroker)
		s.prepare(tr)
		s.publisher.sendUpTo(t, s.broker.Addr, tr.readings())
		s.awaitIntake()
		time.Sleep(time.Second)
		s.process.Kill()
		start := time.Now()
		s.start(p)
		for !strings.Contains(s.process.Log(), "started") {
			s.checkAlive()
			time.Sleep(5 * time.Millisecond)
		}
		took, cpu := time.Since(start), cpuTime(t, s.pid())
		s.publisher.sendUpTo(t, s.broker.Addr, tr.messages())
		s.awaitAll()
		s.mustBeExact()
		b.report.add(p.name, figure{name: "ms until ready"}, took.Seconds()*1000)
		b.report.add(p.name, figure{name: "ms of CPU until ready"}, cpu.Seconds()*1000)
	})
}

// pause times, from outside, a request that the agent's own goroutine must answer, while all devices are listed again and again.
func (b *bench) pause() {
	tr := b.withDevices(100_000, time.Minute)
	// By its id, since a search by name is a listing too.
	oneDevice := "/api/device?pipeline=env&id=" + url.QueryEscape(base64.StdEncoding.EncodeToString(stream.Labels(nil).AppendString("d1")))
	b.interleave([]program{b.weirWith(referenceJob)}, func(t *trial, p program) {
		s := newSite(t, p, roomyBroker)
		stop := make(chan struct{})
		var askers sync.WaitGroup
		var longest, listing time.Duration
		var errs [2]error
		askers.Go(func() { longest, errs[0] = s.slowestAnswer(oneDevice, 2*time.Millisecond, stop) })
		askers.Go(func() { listing, errs[1] = s.slowestAnswer("/api/devices?q=d9", 5*time.Second, stop) })
		s.publish(tr)
		close(stop)
		askers.Wait()
		t.must(errs[0])
		t.must(errs[1])
		s.awaitAll()
		s.mustBeExact()
		b.report.add(p.name, figure{name: "longest wait for the agent's goroutine, ms"}, longest.Seconds()*1000)
		b.report.add(p.name, figure{name: "longest listing, ms"}, listing.Seconds()*1000)
		for name, value := range s.metrics() {
			if strings.Contains(name, "checkpoint_pause") {
				b.report.add(p.name, figure{name: "longest checkpoint pause, ms (weir's own figure)"}, 1000*value)
			}
		}
	})
}

func (s *site) slowestAnswer(path string, every time.Duration, stop <-chan struct{}) (slowest time.Duration, err error) {
	client := http.Client{Timeout: time.Minute}
	defer client.CloseIdleConnections()
	for {
		select {
		case <-stop:
			return slowest, nil
		case <-time.After(every):
		}
		start := time.Now()
		response, err := client.Get("http://" + s.statusAddress + path)
		if err != nil {
			return 0, err
		}
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNotFound { // before its first reading
			return 0, fmt.Errorf("%s: %s", path, response.Status)
		}
		slowest = max(slowest, time.Since(start))
	}
}

const manyPipelines = 50

func (b *bench) pipelinesOnOneTopic() {
	var pipelines []keys
	for i := range manyPipelines {
		pipelines = append(pipelines, keys{"name": fmt.Sprint("env", i)})
	}
	tr := referenceTraffic(b.length(40 * time.Second))
	b.interleave([]program{b.weirWith(job(pipelines...))}, func(t *trial, p program) {
		s, total := newSite(t, p, roomyBroker), int64(manyPipelines*tr.readings())
		s.publish(tr)
		s.awaitIntake()
		s.awaitResults(total, time.Minute)
		t.must(sumsUp.verify(s.ledger, nil, total))
		b.report.add(p.name, cpuFigure, s.cpuPerReading())
		b.relative(p, s)
		b.addMemory(p.name, s.peakMemory())
	})
}

func (b *bench) pipelinesOnOwnTopics() {
	var pipelines []keys
	for i := range manyPipelines {
		pipelines = append(pipelines, keys{"name": fmt.Sprint("env", i), "topic": fmt.Sprintf(`"sensors/{device}/env%d"`, i)})
	}
	tr := referenceTraffic(b.length(40 * time.Second))
	tr.encode = func(m *message, tr *traffic, r reading) {
		m.topic = fmt.Append(m.topic, r.device%manyPipelines)
		encodeJSON(m, tr, r)
	}
	b.interleave([]program{b.weirWith(job(pipelines...))}, func(t *trial, p program) { b.steady(t, p, roomyBroker, tr) })
}
