package series

import (
	"math"
	"time"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// Counter is the rule by which a field's samples, in order of time, become rises. docs/aggregates.md has it as a table.
type Counter struct {
	Wrap   float64 // the value at which it starts again from 0, if it does
	Resets Resets
}

type amount = aggregates.Amount

// Resets says which falls of a counter are resets.
type Resets uint8

// The choices.
const (
	ResetsAuto Resets = iota
	ResetsAlways
	ResetsNever
)

// Incidents counts what a device's counters did, other than rise.
type Incidents struct{ Resets, Dips, Spikes int64 }

// Code writes or reads the counts.
func (n *Incidents) Code(c *wire.Codec) {
	c.Int(&n.Resets)
	c.Int(&n.Dips)
	c.Int(&n.Spikes)
}

const (
	fewSteps    = 10 // what a counter may rise by between two readings
	risesToMove = 3  // below the old high, which show that it counts on from there

	// A leap above both is not booked until it is borne out: taking it back would round away the rest of its window.
	absurdLeap, absurdFactor = 1e9, 1000
)

// counterState is what a counter's samples have shown so far.
type counterState struct {
	step     rough  // the largest single rise; 0 if there has been none
	interval rough  // seconds that the latest rise took
	doubt    *doubt // nil while it just rises
}

func (s counterState) equal(other counterState) bool {
	return s.step == other.step && s.interval == other.interval && s.doubt.equal(other.doubt)
}

// isLarge reports whether a value is too high for the counter to have reached from zero in a few readings.
func (s counterState) isLarge(v float64) bool { return v > fewSteps*s.step.float() && v > 10 }

// mayBeAtSpike reports that the latest value leapt by more than the counter is known to rise.
func (s counterState) mayBeAtSpike() bool {
	return s.step > 0 && s.doubt != nil && (s.doubt.kind == leapt || s.doubt.kind == withheld)
}

// reach is how far the counter may rise from one reading to another that comes after a silence.
func (s counterState) reach(silence time.Duration) float64 {
	return s.step.float() * max(fewSteps, silence.Seconds()/max(s.interval.float(), 1))
}

// nearZero reports whether a counter that stood at from may have started again, and risen to v.
func (s counterState) nearZero(from, v float64, silence time.Duration) bool {
	if s.step == 0 {
		return v < from/10
	}
	return v <= s.reach(silence)
}

// doubt is a move that later samples may show in another light. It is never changed, as samples share it.
type doubt struct {
	kind  doubtKind
	high  amount // what must be passed before anything more is booked; for a leap, where it started
	left  amount // the value that a reset left
	rises [risesToMove - 1]rise
}

type doubtKind uint8

const (
	leapt    doubtKind = iota // rises[0] is booked, and may be a spike
	withheld                  // the same, but it is not booked
	reset                     // rises[0] is booked, and the fall may be a dip
	dipped                    // rises are those below the high, and are not booked
)

// rise is an amount, and the time of the reading that showed it.
type rise struct {
	at     stream.Time
	amount amount
}

func (d *doubt) equal(other *doubt) bool {
	return d == other || d != nil && other != nil && *d == *other
}

func (d *doubt) code(c *wire.Codec) {
	wire.Byte(c, &d.kind)
	c.Require(d.kind <= dipped)
	d.high.Code(c)
	d.left.Code(c)
	for i := range d.rises {
		r := &d.rises[i]
		r.amount.Code(c)
		if !r.amount.IsZero() {
			c.Time(&r.at)
		}
	}
}

func riseAt(at stream.Time, by amount) rise {
	if by.IsZero() {
		return rise{}
	}
	return rise{at, by}
}

// booking is all that one sample causes.
type booking struct {
	amount               amount
	earlier              [risesToMove - 1]rise // changes to the windows of earlier samples
	resets, dips, spikes int8
}

// verdict is the rule at work on one sample.
type verdict struct {
	Counter
	at      stream.Time
	silence time.Duration // since the sample before
	state   counterState
	booking
}

// judge applies the rule to the sample that follows another. Its reading is counted at shown.
func (c Counter) judge(v *verdict, before, s *sample, shown stream.Time) {
	*v = verdict{Counter: c, at: shown, silence: s.time.Sub(before.time), state: before.counter}
	from, value, d := before.amount(), s.amount(), before.counter.doubt
	if value == from || !before.value.IsNumber() || !s.value.IsNumber() {
		return
	}
	v.state.doubt = nil
	switch {
	case d == nil:
		v.move(from, from, value)
	case d.kind == dipped:
		v.afterDip(d, from, value)
	case d.kind == reset:
		v.afterReset(d, from, value)
	default:
		v.afterLeap(d, from, value)
	}
}

// move judges a value against the one before. All up to high has been booked.
func (v *verdict) move(high, from, to amount) {
	if !to.Below(high) {
		v.rise(high, to)
		return
	}
	acrossWrap := from.Until(v.Wrap).Plus(to)
	switch {
	case v.Wrap > 0 && acrossWrap.Float() >= 0 && acrossWrap.Float() < v.Wrap/2:
		v.book(acrossWrap)
	case to.Below(from) && v.isReset(from.Float(), to.Float()):
		if to.Float() > 0 {
			v.amount = to
		}
		v.resets++
		if v.Resets == ResetsAuto && v.state.isLarge(from.Float()) {
			v.state.doubt = &doubt{kind: reset, high: high, left: from, rises: [2]rise{riseAt(v.at, v.amount)}}
		}
	default:
		v.state.doubt = &doubt{kind: dipped, high: high}
		if high == from {
			v.dips++
		}
	}
}

func (v *verdict) isReset(from, to float64) bool {
	if v.Resets != ResetsAuto {
		return v.Resets == ResetsAlways
	}
	return to < 0.9*from && v.state.nearZero(from, to, v.silence)
}

func (v *verdict) rise(from, to amount) {
	by := to.Minus(from)
	mayBeSpike := by.Float() > fewSteps*v.state.step.float() && v.state.isLarge(from.Float()) && v.Resets != ResetsAlways
	if !mayBeSpike {
		v.book(by)
		return
	}
	v.timeRise()
	d := &doubt{kind: withheld, high: from, rises: [2]rise{{v.at, by}}}
	if by.Float() < absurdLeap || by.Float() < absurdFactor*from.Float() {
		d.kind, v.amount = leapt, by
	}
	v.state.doubt = d
}

// book takes a rise that is beyond doubt.
func (v *verdict) book(by amount) {
	v.amount = by
	if by.Float() > 0 {
		v.state.step = max(v.state.step, roughly(by.Float()))
		v.timeRise()
	}
}

func (v *verdict) timeRise() {
	if v.silence > 0 {
		v.state.interval = roughly(float64(v.silence) / 1e9)
	}
}

func (v *verdict) afterLeap(d *doubt, from, to amount) {
	leap, height := d.rises[0], d.rises[0].amount.Float()
	nearStart := math.Abs(to.Minus(d.high).Float()) <= min(max(fewSteps*v.state.step.float(), height/10), height/2)
	isBack := nearStart && to.Float() > 0.9*d.high.Float()
	// A meter that reads ten times itself, and then less than before, has sent garbage twice.
	wasGarbage := v.state.step > 0 && height > 10*d.high.Float() && to.Below(d.high)
	if !isBack && !wasGarbage {
		if d.kind == withheld {
			v.earlier[0] = leap
		}
		v.state.step = max(v.state.step, roughly(height))
		v.move(from, from, to)
		return
	}
	if d.kind == leapt {
		v.earlier[0] = rise{leap.at, leap.amount.Negated()}
	}
	v.spikes++
	v.move(d.high, d.high, to)
}

func (v *verdict) afterReset(d *doubt, from, to amount) {
	switch {
	case to.Float() >= 0.99*d.left.Float(): // back in one rise, so it was a dip
		v.earlier[0] = riseAt(d.rises[0].at, d.rises[0].amount.Negated())
		v.move(d.high, d.left, to)
		v.resets, v.dips = -1, 1
	case to.Below(from) && to.Float() <= 0:
		v.state.doubt = d
	default:
		v.move(from, from, to)
	}
}

func (v *verdict) afterDip(d *doubt, from, to amount) {
	if !to.Below(d.high) || to.Below(from) {
		v.move(d.high, from, to)
		return
	}
	for i, r := range d.rises {
		if r.amount.IsZero() {
			next := *d
			next.rises[i] = rise{v.at, to.Minus(from)}
			v.state.doubt = &next
			return
		}
	}
	v.earlier = d.rises
	v.book(to.Minus(from))
	v.state.step = max(v.state.step, roughly(max(d.rises[0].amount.Float(), d.rises[1].amount.Float())))
}

// leadsSteadilyTo reports that between two samples a counter stayed, or rose beyond doubt.
func (s *sample) leadsSteadilyTo(next *sample) bool {
	move := s.moveTo(next).Float()
	return move == 0 || move > 0 && s.counter.doubt == nil && next.counter.doubt == nil
}

func (s *sample) riseTo(next *sample) rough {
	if move := s.moveTo(next).Float(); move > 0 {
		return roughly(move)
	}
	return 0
}
