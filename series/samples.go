package series

import (
	"math"
	"unsafe"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// sample is one value of a series.
type sample struct {
	time    stream.Time
	value   stream.Value
	counter counterState // after this sample, in a series of a counter
	arrival uint32       // its number in the order of arrival, where there is no history; wraps
	thinned bool         // samples between the one before and this one were forgotten
	largest rough        // the largest rise among those
}

func (s *sample) isNull() bool { return s.value.Kind() == stream.KindNull }

func (s *sample) amount() aggregates.Amount { return aggregates.AmountOf(s.value) }

// moveTo is 0 where either sample is text.
func (s *sample) moveTo(next *sample) aggregates.Amount {
	if !s.value.IsNumber() || !next.value.IsNumber() {
		return aggregates.Amount{}
	}
	return next.amount().Minus(s.amount())
}

// changesTo counts the transitions from one sample to the next. Either may be nil.
func (s *sample) changesTo(next *sample) float64 {
	if s == nil || next == nil || s.value == next.value {
		return 0
	}
	if s.value.IsNumber() && next.value.IsNumber() && s.moveTo(next).Float() == 0 { // as for 0 and -0
		return 0
	}
	return 1
}

// rough is a positive number to about 6%. Its order is that of the numbers. What a counter learns from its rises is
// kept so, since a backlog changes that with every sample, and each change has to be carried through all later ones.
type rough uint16

const roughShift = 49 // leaves a float's exponent, and three bits

func roughly(v float64) rough {
	return rough((math.Float64bits(min(v, 1e300)) + 1<<(roughShift-1)) >> roughShift)
}

func (r rough) float() float64 { return math.Float64frombits(uint64(r) << roughShift) }

// series is some samples in order of time. The latest are here, and the others in blocks in history.
type series struct {
	tail     []sample
	tidyAt   int
	arrivals uint32

	id    uint32      // tells its blocks from those of an earlier series of the same field; 0 if it has none
	first stream.Time // of its earliest sample, if it has blocks
	name  string      // of its blocks; not stored
}

// last returns the latest sample in time, or nil.
func (s *series) last() *sample {
	if len(s.tail) == 0 {
		return nil
	}
	return &s.tail[len(s.tail)-1]
}

func (s *series) restart() { *s = series{tail: s.tail[:0]} }

// size takes each text to be as long as the last.
func (s *series) size() int {
	size := int(unsafe.Sizeof(sample{}))*cap(s.tail) + len(s.name)
	if last := s.last(); last != nil {
		text, _ := last.value.Text()
		size += len(text) * len(s.tail)
	}
	return size
}

func (s *series) code(c *wire.Codec) {
	if c.Reading() {
		s.restart()
	}
	codeSamples(c, &s.tail)
	if len(s.tail) == 0 {
		return
	}
	wire.Small(c, &s.tidyAt)
	wire.Small(c, &s.arrivals)
	wire.Small(c, &s.id)
	if s.id != 0 {
		c.Time(&s.first)
	}
}

// codeSamples writes or reads a list. A counter's state is left out where it is that of the sample before.
func codeSamples(c *wire.Codec, list *[]sample) {
	var state counterState
	for i := range wire.List(c, list) {
		s := &(*list)[i]
		if c.Reading() {
			*s = sample{}
		}
		numbered, newStep, newInterval := s.arrival != 0, s.counter.step != state.step, s.counter.interval != state.interval
		newDoubt := !s.counter.doubt.equal(state.doubt)
		c.Flags(&s.thinned, &numbered, &newStep, &newInterval, &newDoubt)
		c.Time(&s.time)
		c.Value(&s.value)
		if s.thinned {
			wire.Small(c, &s.largest)
		}
		if numbered {
			wire.Small(c, &s.arrival)
		}
		if newStep {
			wire.Small(c, &s.counter.step)
			state.step = s.counter.step
		}
		if newInterval {
			wire.Small(c, &s.counter.interval)
			state.interval = s.counter.interval
		}
		if newDoubt {
			if wire.Optional(c, &s.counter.doubt) {
				s.counter.doubt.code(c)
			}
			state.doubt = s.counter.doubt
		}
		s.counter = state
	}
}
