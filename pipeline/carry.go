package pipeline

import (
	"slices"
	"time"

	"weir/devices"
	"weir/stages"
	"weir/state"
	"weir/stream"
)

// CarrySpec gives a reading the values that it lacks, as its device had last said them by its time.
//
// That is a join in event time, so a reading is held until all that came before it should be there: until
// its device has sent one that is Wait later, or Wait has passed. A straggler still gets the values of its own time.
type CarrySpec struct {
	Values []Carried
	Wait   time.Duration
	Before []stages.Stage // they come first; the pipeline's Stages see the reading once it is joined
}

// Carried is one field or changing label.
type Carried struct {
	Name string
	Hold time.Duration // how long a value is carried; 0 is no limit
	// OutlivesDevice says that a death does not end it, as a machine that is switched off keeps its order.
	OutlivesDevice bool
}

const (
	maxHeld        = 10_000 // readings of one device; past that the earliest go on at once
	maxSpareFields = 1024
)

// joiner is a pipeline's memory for carry, which would otherwise be allocated for each reading.
type joiner struct {
	spare  [][]stream.Field
	ready  []devices.HeldReading
	joined []stream.Field // those of ready; adding to each reading's own would double all that are held
	device stream.Labels
}

func contextOf(d *devices.Device) *devices.Context {
	if d.Context == nil {
		d.Context = new(devices.Context)
	}
	return d.Context
}

// heldUntil is when a record's earliest held reading stops waiting.
func (r *record) heldUntil() stream.Running {
	if r.device == nil || r.device.Context == nil || r.device.Context.Held.Len() == 0 {
		return stream.Never
	}
	return r.device.Context.Held.First().Due
}

// hold notes what a reading says, and lets those go on that need wait no longer.
func (p *pipeline) hold(r *stream.Reading) error {
	intake := &p.progress.stats.Intake
	if r.Gone {
		r.Device = p.appendName(nil, r.Device)
	} else if slices.ContainsFunc(p.Carry.Before, func(stage stages.Stage) bool { return !stage.Apply(r) }) {
		intake.Readings++
		intake.Filtered++
		return nil
	}
	d, err := p.findDevice(r.Device)
	if err == nil {
		err = checkTime(r.Time)
	}
	switch {
	case r.Gone && (err != nil || d.slot == nil):
		return nil //nolint:nilerr // the death of an unknown device ends nothing
	case err != nil:
		intake.Readings++
		return p.finishStep(err)
	}
	d = p.settleDevice(d, r.Device)
	context, now := contextOf(d.device), p.graph.now.Running
	if !d.device.Clock.Started {
		d.heard = now
	}
	p.noteCarried(context, r)
	waiting := devices.HeldReading{Time: r.Time, Due: now.Add(p.Carry.Wait), OnArrival: r.OnArrival, Historical: r.Historical, Gone: r.Gone}
	if r.OnArrival && d.device.Clock.FollowsArrival() && context.Held.Len() == 0 { // nothing can come before it
		waiting.Due = now
	}
	waiting.Fields = append(p.joiner.fields(), r.Fields...)
	context.Held.Add(waiting)
	p.letGo(d, r.Time.Add(-p.Carry.Wait))
	return nil
}

func (j *joiner) fields() []stream.Field {
	n := len(j.spare)
	if n == 0 {
		return nil
	}
	fields := j.spare[n-1]
	j.spare = j.spare[:n-1]
	return fields[:0]
}

func (p *pipeline) noteCarried(context *devices.Context, r *stream.Reading) {
	for _, c := range p.Carry.Values {
		var v stream.Value
		i := r.Index(c.Name)
		if i >= 0 && !isNull(r.Fields[i]) {
			v = r.Fields[i].Value
		}
		if i >= 0 || r.Gone && !c.OutlivesDevice {
			p.recorder.Note(context.StepsOf(c.Name), r.Device, r.Time, v, p.Carry.Wait)
		}
	}
}

// letGo releases a device's record, and steps its held readings that are before a time or have waited long enough.
func (p *pipeline) letGo(d held, before stream.Time) {
	j, context := &p.joiner, d.device.Context
	j.ready, j.joined, j.device = j.ready[:0], j.joined[:0], append(j.device[:0], d.name...)
	for first := context.Held.First(); first != nil; first = context.Held.First() {
		if first.Time >= before && first.Due > p.graph.now.Running && context.Held.Len() <= maxHeld {
			break
		}
		j.ready = append(j.ready, context.Held.Take())
		p.join(context, &j.ready[len(j.ready)-1])
	}
	p.devices.release(d)
	for i := range j.ready {
		next := &j.ready[i]
		r := &p.reading
		*r = stream.Reading{
			Device: j.device, Time: next.Time, OnArrival: next.OnArrival, Historical: next.Historical, Gone: next.Gone,
			Fields: append(r.Fields[:0], next.Fields...),
		}
		if err := p.refine(r); err != nil {
			p.graph.refuseLater(p, string(j.device), err)
		}
	}
	p.graph.table.Trim()
}

func (p *pipeline) join(context *devices.Context, r *devices.HeldReading) {
	j, from := &p.joiner, len(p.joiner.joined)
	j.joined = append(j.joined, r.Fields...)
	for _, c := range p.Carry.Values {
		if r.Gone || slices.ContainsFunc(r.Fields, func(f stream.Field) bool { return f.Name == c.Name }) {
			continue
		}
		v, said := p.recorder.At(context.StepsOf(c.Name), j.device, r.Time)
		isStale := c.Hold > 0 && r.Time.Sub(said) >= c.Hold
		if v.Kind() != stream.KindNull && !isStale {
			j.joined = append(j.joined, stream.Field{Name: c.Name, Value: v})
		}
	}
	if len(j.spare) < maxSpareFields {
		j.spare = append(j.spare, r.Fields)
	}
	r.Fields = j.joined[from:]
}

// letAllGo steps every held reading, unless the heir, which may be nil, goes on holding them.
func (p *pipeline) letAllGo(heir *pipeline) {
	if p.Carry == nil || heir != nil && heir.Carry != nil && heir.devices.space == p.devices.space {
		return
	}
	var holding []string
	p.devices.space.Each(func(name string, v state.Value) bool {
		if v.(*record).heldUntil() != stream.Never {
			holding = append(holding, name)
		}
		return true
	})
	for _, name := range holding {
		if d, _ := p.devices.find([]byte(name)); d.record != nil {
			p.letGo(d, stream.EndOfTime)
		}
	}
}
