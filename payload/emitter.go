package payload

import (
	"cmp"
	"fmt"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/stream"
)

// record is one device's fields at one time, as a Builder commits them.
type record struct {
	device     stream.Labels
	at         clock.Stamp
	fields     []stream.Field
	isOneValue bool

	isHistorical, isDeath bool
}

// emitter passes a message's readings on, and counts them.
type emitter struct {
	report    *Report
	clock     *clock.Clock
	uptimes   *clock.Uptimes
	timeName  string // under which times that fall back to arrival are counted
	maxFields int
	batch     batch
	reading   stream.Reading

	// Of the message in hand.
	arrival int64
	emit    func(*stream.Reading)
}

func newEmitter(spec *Spec, from *Source, deviceClock *clock.Clock, report *Report) emitter {
	return emitter{report: report, clock: deviceClock, timeName: cmp.Or(from.Time.Field, "time"), maxFields: spec.Limits.Fields}
}

// allows refuses the message if a reading would have too many numbers.
func (e *emitter) allows(numbers int) bool {
	if e.maxFields > 0 && numbers > e.maxFields {
		e.refuseFields()
		return false
	}
	return true
}

func (e *emitter) refuseFields() {
	e.report.refuse(fmt.Errorf("a reading has more than %d fields; list the wanted ones under fields, read arrays with samples, or raise limits.fields", e.maxFields))
}

// hold keeps a record until flush.
func (e *emitter) hold(r *record) {
	numbers := e.batch.add(r)
	if e.allows(numbers) && e.batch.overflows() {
		e.report.refuse(document.ErrTooManyValues)
	}
}

// flush emits what is held, unless the message was refused. Unless unplaced is nil, it first places each reading.
func (e *emitter) flush(unplaced *origins) {
	if len(e.batch.readings) == 0 {
		return
	}
	for i := 0; i < len(e.batch.readings) && !e.report.Refused(); i++ {
		r := e.batch.reading(i)
		if unplaced != nil {
			unplaced.place(&r)
		}
		e.send(&r)
	}
	e.batch.reset()
}

func (e *emitter) send(from *record) {
	at := from.at
	e.uptimes.Judge(from.device, &at, e.arrival)
	e.report.sofar.Readings++
	if at.Fallback != nil {
		e.report.sofar.TimeFallbacks++
		e.report.skips.add(e.timeName, at.Fallback)
	}
	if e.arrival == 0 {
		at.Time = e.clock.PlaceInRepeatedHour(at.Time, from.device, from.fields)
	}
	r := &e.reading
	r.Device, r.Time, r.OnArrival, r.Fields = from.device, stream.Time(at.Time), at.OnArrival, from.fields
	r.Historical, r.Gone, r.TimeFault = from.isHistorical, from.isDeath, at.Fallback
	e.emit(r)
}
