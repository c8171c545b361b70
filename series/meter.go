package series

import (
	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// meter is a field's values, for the aggregates that book each move to the window of the reading that showed it.
type meter struct {
	series
	arrived arrival
}

func (m *meter) code(c *wire.Codec) {
	m.series.code(c)
	if len(m.tail) > 0 {
		m.arrived.code(c)
	} else {
		m.arrived = arrival{}
	}
}

// meters reports whether a sample goes to the field's meter.
func (f *field) meters(s *sample) bool {
	return f.rules != nil && f.rules.parts&^aggregates.Spread != 0 && !s.isNull()
}

// metersInOrder reports that each sample is its meter's newest, whatever its time, so that none need be doubted.
func (v *visit) metersInOrder() bool { return v.timing.InOrder && v.FollowsSetBacks }

func (v *visit) addInOrder(f *field, s sample) {
	if last := f.meter.last(); last != nil && s.time < last.time {
		v.restartMeter(f, s.time)
	}
	v.addToMeter(f, s)
}

// addToMeter books the difference that a value makes to a field's moves.
func (v *visit) addToMeter(f *field, s sample) {
	m, c, shown := &f.meter, &v.values, s.time
	v.seek(c, &m.series, f.owner(v, meterKind), s.time)
	switch v.place(f, c, &s) {
	case nowhere:
		return
	case atTheEnd:
		from := m.arrived.time
		if !v.stampedOnArrival {
			m.arrived.noteSetBack(shown, m.last().time)
		}
		s.time = m.last().time
		c.seek(&v.store, &m.series, s.time)
		v.bookMove(f, c.before(), &s, min(from, shown), shown)
		m.arrived.time = shown
	default:
		m.arrived.note(s.time, c.after() == nil)
		if before := c.before(); before != nil {
			v.bookMove(f, before, &s, before.time, shown)
		}
	}
	if c.after() == nil {
		c.insert(&s)
	} else {
		v.insertStraggler(f, c, s)
	}
	how := thinAny
	if f.rules.parts&aggregates.Counter != 0 {
		how = thinSteady
	}
	v.tidy(&m.series, f.owner(v, meterKind), how)
}

// bookMove credits the move to a new sample, which took from one time to another, and gives the sample its state.
func (v *visit) bookMove(f *field, before, s *sample, from, to stream.Time) {
	if f.rules.parts&aggregates.Change != 0 {
		v.credit(f, aggregates.Change, from, to).Is = s.typed(before.moveTo(s))
	}
	if f.rules.parts&aggregates.Transitions != 0 {
		v.creditTransitions(f, to, before.changesTo(s))
	}
	if f.rules.parts&aggregates.Counter != 0 {
		var judged verdict
		f.rules.counter.judge(&judged, before, s, to)
		s.counter = judged.state
		v.credit(f, aggregates.Counter, from, to).Is = s.typed(judged.amount)
		v.bookAside(f, &judged.booking, 1)
	}
}

func (v *visit) creditTransitions(f *field, at stream.Time, changes float64) {
	if changes != 0 {
		v.credit(f, aggregates.Transitions, at, at).Is = stream.Float(changes)
	}
}

// typed returns a move of the sample's field, which tells a window with no readings the field's type.
func (s *sample) typed(move aggregates.Amount) stream.Value {
	if move.IsZero() && s.value.Kind() == stream.KindInteger {
		return stream.Integer(0)
	}
	return move.Value()
}

// bookAside credits, or with a sign of -1 takes back, all of a booking but its amount.
func (v *visit) bookAside(f *field, b *booking, sign int64) {
	for _, r := range b.earlier {
		if sign < 0 {
			r.amount = r.amount.Negated()
		}
		if !r.amount.IsZero() {
			v.credit(f, aggregates.Counter, r.at, r.at).Is = r.amount.Value()
		}
	}
	v.Incidents.Resets += sign * int64(b.resets)
	v.Incidents.Dips += sign * int64(b.dips)
	v.Incidents.Spikes += sign * int64(b.spikes)
}

// insertStraggler puts a sample between two others, and books again what came after it.
func (v *visit) insertStraggler(f *field, c *cursor, s sample) {
	var was *sample // what the next one used to follow
	if before := c.before(); before != nil {
		was = new(*before)
	}
	c.insert(&s)
	next := c.after()
	if f.rules.parts&aggregates.Change != 0 {
		from := next
		if was != nil {
			from = was
		}
		v.credit(f, aggregates.Change, next.time, next.time).Is = s.typed(s.moveTo(from))
	}
	if f.rules.parts&aggregates.Transitions != 0 {
		v.creditTransitions(f, next.time, s.changesTo(next)-was.changesTo(next))
	}
	if f.rules.parts&aggregates.Counter != 0 {
		v.judgeAgain(f, c, was)
	}
	c.close()
}

// judgeAgain applies the rule to the samples after the cursor, until one is left in the state that it was in.
func (v *visit) judgeAgain(f *field, c *cursor, was *sample) {
	var old sample
	for {
		before, s := c.before(), c.after()
		state := v.rebook(f, was, before, s)
		if state.equal(s.counter) {
			return
		}
		old, was = *s, &old
		s.counter, c.changed = state, true
		if !c.next() || c.lost {
			return
		}
	}
}

// rebook replaces what s booked after was, which may be nil, with what it books after is, and returns its new state.
func (v *visit) rebook(f *field, was, is, s *sample) counterState {
	if s.thinned && (s.largest > 0 || is.changesTo(s) != 0) { // the rises of the forgotten samples stand
		state := s.counter
		state.step = max(is.counter.step, s.largest)
		return state
	}
	var old, now verdict
	f.rules.counter.judge(&now, is, s, s.time)
	if was != nil {
		f.rules.counter.judge(&old, was, s, s.time)
		if old.booking == now.booking && was.time == is.time {
			return now.state
		}
		v.credit(f, aggregates.Counter, was.time, s.time).Was = s.typed(old.amount)
		v.bookAside(f, &old.booking, -1)
	}
	v.credit(f, aggregates.Counter, is.time, s.time).Is = s.typed(now.amount)
	v.bookAside(f, &now.booking, 1)
	return now.state
}

// restartMeter forgets a meter's past, as its clock has gone back for good. The next sample follows its last value.
func (v *visit) restartMeter(f *field, at stream.Time) {
	if last := f.meter.last(); last != nil {
		carried := sample{time: at, value: last.value, counter: last.counter}
		f.meter.restart()
		f.meter.tail, f.meter.arrived = append(f.meter.tail, carried), arrival{time: at}
	}
}
