package series

import (
	"cmp"
	"math"
	"time"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// This file tells a counter whose clock has been put back from one whose reading is merely late.
// Both send a time that is behind. Only the first reads more than it did "later".

// overlapMargin is how far before the first reading that showed a clock's step another from after the step may be.
const overlapMargin = 5 * time.Minute

// arrival is how a meter's samples have been coming.
type arrival struct {
	time     stream.Time // of the latest to arrive
	behind   bool        // the clock has stepped back, and has not yet passed the times that it had shown
	from, to stream.Time // the times that it last went over twice
}

func (a *arrival) note(t stream.Time, isLast bool) {
	if isLast || !a.behind {
		a.time, a.behind = t, false
	}
}

func (a *arrival) noteSetBack(t, last stream.Time) {
	if !a.behind {
		a.behind, a.from, a.to = true, t.Add(-overlapMargin), last
	}
}

func (a *arrival) code(c *wire.Codec) {
	overlaps := a.from < a.to
	c.Flags(&a.behind, &overlaps)
	c.Time(&a.time)
	if !overlaps {
		a.from, a.to = 0, 0
		return
	}
	c.Time(&a.from)
	c.Time(&a.to)
}

// placing is where a sample goes in a meter's series.
type placing uint8

const (
	byTime   placing = iota
	atTheEnd         // in the order of arrival, as its time is not on the clock of the others
	nowhere          // later samples have shown its rise already
)

// place decides for a sample whose time the cursor is at.
func (v *visit) place(f *field, c *cursor, s *sample) placing {
	m, last := &f.meter, f.meter.last()
	if last == nil {
		return byTime
	}
	if v.FollowsSetBacks && f.rules.parts&aggregates.Counter != 0 {
		// A device that sends each value with its time and again without is out of step after any delay.
		hasTwoClocks := v.stampedOnArrival && s.time.Sub(last.time).Abs() <= watermark.Leap
		switch {
		case hasTwoClocks:
			return atTheEnd
		case s.time >= last.time:
		case m.arrived.behind && s.time >= m.arrived.time:
			return atTheEnd
		case m.arrived.from <= s.time && s.time < m.arrived.to && f.rules.counter.isOutOfPlace(c, s):
			return nowhere
		case !f.rules.counter.showsSetBack(m, c, s, v.timing.Rewound):
		case v.timing.Rewound && v.timing.Doubtful(): // it may be one wild time, and the next reading has its rise
			return nowhere
		default:
			return atTheEnd
		}
	}
	if !c.known() {
		return nowhere
	}
	return byTime
}

// distance is how far b is above a, the shorter way round any wrap.
func (r Counter) distance(a, b *sample) float64 {
	d := a.moveTo(b).Float()
	if r.Wrap > 0 {
		return math.Remainder(d, r.Wrap)
	}
	return d
}

// isOutOfPlace reports that a sample would make a fall where the counter had none.
func (r Counter) isOutOfPlace(c *cursor, s *sample) bool {
	before, after := c.before(), c.after()
	return r.distance(after, s) > 0 && (before == nil || r.distance(before, after) >= 0)
}

// showsSetBack reports that a sample which is behind in time is the counter's newest. Where taking it by its time
// would do no harm, or a reset explains it as well, it is a straggler.
func (r Counter) showsSetBack(m *meter, c *cursor, s *sample, rewound bool) bool {
	before, after, last := c.before(), c.after(), m.last()
	ahead, state := r.distance(last, s), last.counter
	continuesBacklog := before != nil && before.time == m.arrived.time
	keepsRising := ahead >= 0 && r.distance(after, last) >= 0
	if !keepsRising || continuesBacklog || state.mayBeAtSpike() || !r.isOutOfPlace(c, s) {
		return false
	}
	isLeap := ahead > max(state.reach(0), math.Abs(last.value.Float())/10)
	if !c.known() {
		return !isLeap
	}
	// Rises after it would be taken for those of a new meter, and counted again.
	wouldCountTwice := risesAfter(c) >= risesToMove
	if !state.nearZero(s.value.Float(), after.value.Float(), after.time.Sub(s.time)) {
		return !isLeap && (wouldCountTwice || before == nil || r.Resets == ResetsAlways)
	}
	// The counter is small, so it may have been reset. But then a reading would be missing here.
	steps := 2.0
	if rewound { // the readings that the clock doubted were passed over
		steps = 4
	}
	switch {
	case ahead > steps*state.step.float():
		return false
	case before == nil:
		return wouldCountTwice
	case after.value.Float() <= 0:
		return false
	}
	intervals := after.time.Sub(before.time).Seconds() / cmp.Or(before.counter.interval, last.counter.interval).float()
	return 0.7 < intervals && intervals < 1.4 || wouldCountTwice && intervals < fewSteps
}

// risesAfter counts the rises that follow the cursor's next sample, as far as risesToMove.
func risesAfter(c *cursor) (rises int) {
	if !c.inTail() {
		return risesToMove
	}
	rest := (*c.samples)[c.at:]
	for i := 1; i < len(rest) && rises < risesToMove; i++ {
		if rest[i].thinned && rest[i].largest > 0 {
			return risesToMove
		}
		if rest[i-1].riseTo(&rest[i]) > 0 {
			rises++
		}
	}
	return rises
}

// readsMoreThanLater is the plainer test that serves without FollowsSetBacks, for a step of over watermark.Leap.
func (v *visit) readsMoreThanLater(f *field, s *sample) bool {
	c := &v.values
	v.seek(c, &f.meter.series, f.owner(v, meterKind), s.time)
	before, after := c.before(), c.after()
	if after == nil {
		return false
	}
	value, last := s.amount(), f.meter.last().amount()
	noResetBetween := before == nil || !last.Below(before.amount())
	return !value.Below(last) && after.amount().Below(value) && noResetBetween
}
