package series

import (
	"slices"
	"unsafe"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// Fields is one device's series.
type Fields struct {
	list    []field
	runs    *field   // nil until presence is asked for
	tracker *Tracker // the one whose rules the list has; not stored
}

// presence is the field whose level is the runs of the device's readings.
func (f *Fields) presence() *field {
	if f.runs == nil {
		f.runs = new(field)
	}
	return f.runs
}

// lastRun is the latest sample of the presence, or nil.
func (f *Fields) lastRun() *sample {
	if f.runs == nil {
		return nil
	}
	return f.runs.level.last()
}

// field has a series for each way in which its values are aggregated.
type field struct {
	name     string
	rules    *fieldRules // not stored
	doubtful *sample     // leapt ahead, and waits for the next sample to bear it out
	level    series      // with its nulls
	credited stream.Time // the level's last value has been credited to windows up to here
	meter    meter
}

// The kinds of series, as the names of their blocks have them.
const (
	levelKind    = 'l'
	meterKind    = 'm'
	presenceKind = 'p'
)

func (f *field) owner(v *visit, kind byte) owner { return owner{v.Name, f.name, kind} }

// newest is the time of the field's latest sample.
func (f *field) newest() (t stream.Time, started bool) {
	level, meter := f.level.last(), f.meter.last()
	switch {
	case level != nil && (meter == nil || level.time > meter.time):
		return level.time, true
	case meter != nil:
		return meter.time, true
	}
	return 0, false
}

// find gives a field's place, or -1. Fields mostly come in the same order, so it looks at likely first.
func (f *Fields) find(name string, likely int) int {
	if likely < len(f.list) && f.list[likely].name == name {
		return likely
	}
	for i := range f.list {
		if f.list[i].name == name {
			return i
		}
	}
	return -1
}

// adopt gives the fields a tracker's rules, and drops the series that an edit has left without use.
func (f *Fields) adopt(t *Tracker) {
	if f.tracker == t {
		return
	}
	f.tracker = t
	for i := range f.list {
		field := &f.list[i]
		field.rules = t.rulesOf(field.name)
		if field.rules.parts&aggregates.Spread == 0 {
			field.level = series{}
		}
		if field.rules.parts&^aggregates.Spread == 0 {
			field.meter = meter{}
		}
	}
	f.list = slices.DeleteFunc(f.list, func(f field) bool { return f.rules.parts == 0 })
}

// Remnant returns only the last values of the meters, and whether there are any.
func (f *Fields) Remnant() (remnant Fields, found bool) {
	for i := range f.list {
		if last := f.list[i].meter.last(); last != nil {
			kept := sample{time: last.time, value: last.value, counter: last.counter, thinned: true}
			remnant.list = append(remnant.list, field{name: f.list[i].name, meter: meter{series{tail: []sample{kept}}, arrival{time: last.time}}})
		}
	}
	return remnant, len(remnant.list) > 0
}

// Size is about how many bytes the series hold.
func (f *Fields) Size() int {
	size := cap(f.list) * int(unsafe.Sizeof(field{}))
	if f.runs != nil {
		size += int(unsafe.Sizeof(field{})) + f.runs.level.size()
	}
	for i := range f.list {
		size += f.list[i].level.size() + f.list[i].meter.size()
	}
	return size
}

// Code writes or reads the series.
func (f *Fields) Code(c *wire.Codec) {
	if c.Reading() {
		f.tracker = nil
	}
	for i := range wire.List(c, &f.list) {
		c.String(&f.list[i].name)
		f.list[i].code(c)
	}
	present := f.lastRun() != nil
	c.Flags(&present)
	if present {
		f.presence().code(c)
	} else {
		f.runs = nil
	}
}

func (f *field) code(c *wire.Codec) {
	if wire.Optional(c, &f.doubtful) {
		c.Time(&f.doubtful.time)
		c.Value(&f.doubtful.value)
	}
	f.level.code(c)
	if len(f.level.tail) > 0 {
		c.Time(&f.credited)
	}
	f.meter.code(c)
}

// Past is one field's series as older state had it.
type Past struct {
	Samples  []PastSample
	Doubtful *aggregates.Sample
	Credited stream.Time
	Arrivals uint32
	ThinAt   int
}

// PastSample is a sample of a Past.
type PastSample struct {
	aggregates.Sample
	Arrival uint32
	Thinned bool // samples between the one before and this one were forgotten
}

// Restore adds a field from older state, in which every fall was a reset. The first use drops the series that it does not need.
func (f *Fields) Restore(name string, past Past) {
	restored := field{name: name, credited: past.Credited}
	if past.Doubtful != nil {
		restored.doubtful = &sample{time: past.Doubtful.Time, value: stream.Float(past.Doubtful.Value)}
	}
	all := series{tidyAt: past.ThinAt, arrivals: past.Arrivals}
	for _, p := range past.Samples {
		all.tail = append(all.tail, sample{time: p.Time, value: stream.Float(p.Value), arrival: p.Arrival, thinned: p.Thinned})
	}
	restored.level, restored.meter.series = all, all
	tail := slices.Clone(all.tail)
	for i := 1; i < len(tail); i++ {
		judged := verdict{state: tail[i-1].counter}
		if !tail[i].thinned {
			Counter{Resets: ResetsAlways}.judge(&judged, &tail[i-1], &tail[i], tail[i].time)
		}
		tail[i].counter, restored.meter.arrived.time = judged.state, tail[i].time
	}
	restored.meter.tail = tail
	f.list = append(f.list, restored)
}
