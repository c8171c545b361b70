package main

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"time"

	recipes "weir/internal/testing/site"
)

const referenceName = "reference"

// besideReference runs the reference job and another in turns, and reports how their CPU compares.
func (b *bench) besideReference(tr traffic, other program, run func(*trial, program) *site) {
	reference := b.weirWith(referenceJob)
	reference.name = referenceName
	var referenceCPU float64
	b.interleave([]program{reference, other}, func(t *trial, p program) {
		if p.name == referenceName {
			referenceCPU = b.exactly(tr)(t, p).cpuPerReading()
		} else if s := run(t, p); referenceCPU > 0 {
			b.report.add(p.name, relativeFigure, s.cpuPerReading()/referenceCPU)
		}
	})
}

// exactly runs a job whose results must be the reference job's.
func (b *bench) exactly(tr traffic) func(*trial, program) *site {
	return func(t *trial, p program) *site {
		s, _ := b.steady(t, p, roomyBroker, tr)
		s.mustBeExact()
		return s
	}
}

func named(name string, p program) program { return program{name, p.command} }

func (b *bench) alarms() {
	const three = `[{name: hot, raise: "temperature > 40", for: 1m, clear: "temperature < 35"}, ` +
		`{name: damp, raise: "humidity > 90", for: 5m}, {name: low, raise: "pressure < 900"}]`
	tr := referenceTraffic(b.length(40 * time.Second))
	b.besideReference(tr, named("three alarms", b.weirWith(job(keys{"alarms": three}))), b.exactly(tr))
}

func (b *bench) silence() {
	tr := b.withDevices(100_000, 40*time.Second)
	b.besideReference(tr, named("silence alarm", b.weirWith(job(keys{"alarms": "[{name: dead, silent: 10m}]"}))), b.exactly(tr))
}

// withTable has a program find a file of 100,000 devices beside its config. The traffic's are spread over it.
func withTable(p program, file, valueColumn string) program {
	const rows = 100_000
	return program{p.name, func(t *trial, s *site) *exec.Cmd {
		table := []byte("device,hall," + valueColumn)
		for i := range rows {
			table = fmt.Appendf(table, "\nd%d,hall-%c,%d", i*97%rows, 'a'+i%20, 1+i%9)
		}
		t.write(file, string(table))
		return p.command(t, s)
	}}
}

func (b *bench) lookup() {
	tr := referenceTraffic(b.length(40 * time.Second))
	p := b.weirWith(job(keys{"lookup": "{file: sites.csv, by: [device], labels: [hall], values: [limit]}"}))
	b.besideReference(tr, withTable(named("lookup", p), "sites.csv", "limit"), b.exactly(tr))
}

// oee runs the manual's recipe, in a zone where a shift ends just after the traffic does.
func (b *bench) oee() {
	reference := referenceTraffic(b.length(40 * time.Second))
	tr := reference
	tr.window, tr.disorder, tr.encode, tr.countedField = 24*time.Hour, 0, encodeProduction, "parts_increase"
	p := program{"OEE", func(t *trial, s *site) *exec.Cmd {
		recipe, _, err := recipes.Recipe("docs/recipes/oee.md", t.dir)
		t.must(err)
		recipe = strings.NewReplacer("plant/", "sensors/", "Europe/Berlin", "Etc/GMT-6").Replace(recipe)
		return withTable(b.weirWith(recipe), "machines.csv", "ideal_cycle").command(t, s)
	}}
	b.besideReference(reference, p, func(t *trial, p program) *site {
		s, parts := newSite(t, p, roomyBroker), int64(tr.readings()/2-tr.devices)
		s.publish(tr)
		s.awaitResults(parts, time.Minute)
		t.must(sumsUp.verify(s.ledger, nil, parts))
		b.report.add(p.name, cpuFigure, s.cpuPerReading())
		b.addMemory(p.name, s.peakMemory())
		return s
	})
}

// encodeProduction has each machine report in turns its counters, with one more part, and its meter or a new order.
func encodeProduction(m *message, tr *traffic, r reading) {
	const turnsPerOrder, turnsPerState = 200, 50
	turn := r.index / tr.devices
	m.topic = m.topic[:len(m.topic)-len("env")]
	m.payload = strconv.AppendInt(append(m.payload, `{"ts":`...), r.time, 10)
	switch {
	case turn%2 == 0:
		state := [...]string{"RUN", "IDLE"}[(r.device+turn)/turnsPerState%2]
		m.topic = append(m.topic, "data"...)
		m.payload = fmt.Appendf(m.payload, `,"state":%q,"parts":%d,"good":%d}`, state, 7000+turn/2, 6000+turn/3)
	case turn%turnsPerOrder == 1:
		m.topic = append(m.topic, "order"...)
		m.payload = fmt.Appendf(m.payload, `,"order":"A%d"}`, turn/turnsPerOrder)
	default:
		m.topic = append(m.topic, "energy"...)
		m.payload = append(appendHundredths(append(m.payload, `,"kwh":`...), 900_000+turn), '}')
	}
}
