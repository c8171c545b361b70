package pipeline

import (
	"bytes"
	"slices"

	"weir/alarms"
	"weir/operator"
	"weir/stages"
	"weir/state"
	"weir/stream"
)

// observerShare is how many times less history an operator.Observer gets than an operator with results.
const observerShare = 32

// audience is a pipeline's operators, by what they are given.
type audience struct {
	readers   []*binding // each reading that passes the stages
	observers []*binding // also those that have nothing for the results
	expecters []*binding // also word of repeats
	watchers  []*binding // the results, and no readings
}

func (a *audience) seat(b *binding) {
	if _, watches := b.Operator.(operator.Watcher); watches {
		a.watchers = append(a.watchers, b)
		return
	}
	a.readers = append(a.readers, b)
	if b.observer != nil {
		a.observers = append(a.observers, b)
	}
	if _, expects := b.Operator.(operator.Expecter); expects {
		a.expecters = append(a.expecters, b)
	}
}

// isObserved reports whether a reading that a stage has dropped is still of use to an observer.
func (p *pipeline) isObserved(r *stream.Reading, droppedBy stages.Stage) bool {
	_, lacksFields := droppedBy.(stages.Require)
	return lacksFields && slices.ContainsFunc(p.observers, func(b *binding) bool { return b.observer.Observes(r) })
}

// observe gives a reading to the observers alone. It moves no watermark, so an alarm never changes a result.
func (p *pipeline) observe(r *stream.Reading) error {
	if err := checkTime(r.Time); err != nil {
		return err
	}
	d, err := p.findDevice(r.Device)
	if err != nil {
		return err
	}
	d = p.settleDevice(d, r.Device)
	now := p.now()
	d.heard = now.Running
	p.element = operator.Element{Origin: operator.Origin{Device: r.Device}, Reading: r, Credits: p.element.Credits[:0]}
	for _, b := range p.observers {
		_, k := b.open(d, nil, now)
		b.OnReading(k, &p.element, now)
	}
	d.device.Tally.Readings++
	p.progress.stats.Counted++
	p.devices.release(d)
	return nil
}

// noteRepeat tells the expecters that a device lives, though it has said nothing new.
func (p *pipeline) noteRepeat(d held) {
	for _, b := range p.expecters {
		_, k := b.open(d, nil, p.now())
		b.Operator.(operator.Expecter).OnRepeat(k, p.now())
	}
}

// ExpectDevices starts the wait for those that lookups list. Reconfigure does so too.
func (g *Graph) ExpectDevices() {
	for _, p := range g.pipelines {
		p.expectKnownDevices()
	}
}

func (p *pipeline) expect(d held, expecters []*binding) {
	for _, b := range expecters {
		b.open(d, nil, p.now())
	}
}

// expectListed has the expecters wait for each device that the lookup lists. One that never spoke has a record with only their keys.
func (p *pipeline) expectListed() {
	if len(p.expecters) == 0 {
		return
	}
	for name := range p.Lookup.Devices() {
		d := p.devices.findOrCreate(name, p.graph.now.Running)
		if slices.ContainsFunc(p.expecters, func(b *binding) bool { return d.keys[b.index] == nil }) {
			p.expect(d, p.expecters)
			p.devices.release(d)
		}
		p.graph.table.Trim()
	}
}

// stopExpectingDelisted retires the expecters' keys for the devices that the heir's lookup no longer lists by that name.
func (p *pipeline) stopExpectingDelisted(heir *pipeline) {
	if len(p.expecters) == 0 {
		return
	}
	for name := range p.Lookup.Devices() {
		if heir.Lookup.Lists(name) && bytes.Equal(heir.appendName(nil, name), name) {
			continue
		}
		d, _ := p.devices.find(name) // a failure to read is the graph's to report
		if d.record == nil || d.isDevice && !heir.Lookup.NamesWholeDevices() {
			continue
		}
		for _, b := range p.expecters {
			b.retire(d.record, operator.Relisted, p.now())
		}
		p.devices.release(d)
		p.graph.table.Trim()
	}
}

// expectKnownDevices has each expecter that is new wait for the devices that were heard before it, since some may be dead already.
func (p *pipeline) expectKnownDevices() {
	defer p.expectListed()
	fresh := slices.DeleteFunc(slices.Clone(p.expecters), func(b *binding) bool { return b.progress.keys > 0 })
	if len(fresh) == 0 {
		return
	}
	var names []string
	p.devices.space.Each(func(name string, v state.Value) bool {
		r := v.(*record)
		if r.isDevice && r.heard.Add(p.devices.ttl) > p.graph.now.Running {
			names = append(names, name)
		}
		return true
	})
	for _, name := range names {
		d := p.devices.findOrCreate([]byte(name), p.graph.now.Running)
		p.expect(d, fresh)
		p.devices.release(d)
		p.graph.table.Trim()
	}
}

// show gives a window's result to the watchers. Their keys have records of their own, as the window's is in use.
func (o *output) show(r *stream.Result, key string) {
	for _, b := range o.pipeline.watchers {
		o.key = append(o.key[:0], key...)
		now := o.pipeline.now()
		h, k := b.open(held{}, o.key, now)
		h.heard = now.Running
		b.Operator.(operator.Watcher).OnResult(k, r, o.pipeline.edited, now)
		b.close(h)
	}
}

// Alarms returns the state of each of a pipeline's alarms. Its cost does not grow with the devices that are well.
func (g *Graph) Alarms(pipeline int) (all []alarms.Status) {
	for _, b := range g.pipelines[pipeline].operators {
		if alarm, is := b.Operator.(alarms.Alarm); is {
			all = append(all, alarm.Status())
		}
	}
	return all
}

// Episodes returns those of a device, and of its key, that reach into a stretch of time.
func (g *Graph) Episodes(pipeline int, device string, from, to stream.Time) (all []alarms.Episode) {
	if pipeline < 0 || pipeline >= len(g.pipelines) {
		return nil
	}
	p := g.pipelines[pipeline]
	p.peekDevice(device, func(_ *record, key string) {
		for _, b := range p.operators {
			alarm, is := b.Operator.(alarms.Alarm)
			switch {
			case is && b.home.ofDevices:
				all = append(all, alarm.Episodes(device, from, to)...)
			case is:
				all = append(all, alarm.Episodes(key, from, to)...)
			}
		}
	})
	return all
}

// valuelessOnResults says which conditions of alarms on results have never had a value.
func (p *pipeline) valuelessOnResults() []string {
	for _, spec := range p.Operators {
		if alarm, is := spec.(*alarms.OnResults); is && alarm.Census.Begun() {
			return alarm.Census.Valueless() // they share one
		}
	}
	return nil
}
