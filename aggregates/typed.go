package aggregates

import (
	"math/bits"

	"weir/state/wire"
	"weir/stream"
)

// typed is what floats cannot hold of integers, booleans and text. A cell has it as soon as it meets one, whatever its plan.
type typed struct {
	kind        stream.Kind // where an edit or a hub has mixed them, the greatest
	count       int64
	first, last stamped

	// Of integers and booleans. The sum has 128 bits, so that it is the same in any order.
	min, max, sumHigh int64
	sumLow            uint64
}

// stamped is a value of any type at a time.
type stamped struct {
	time  stream.Time
	value stream.Value
}

func (s *stamped) code(c *wire.Codec) {
	c.Time(&s.time)
	c.Value(&s.value)
}

func (s *stamped) textBytes() int {
	text, _ := s.value.Text()
	return len(text)
}

func (t *typed) Add(o Observation, _ Plan) {
	s, v := stamped{o.Time, o.Value.Plain()}, o.Value.Integer()
	t.include(&typed{kind: o.Value.Kind(), count: 1, first: s, last: s, min: v, max: v, sumHigh: v >> 63, sumLow: uint64(v)})
}

func (t *typed) Merge(from *Cell, _ Plan) { t.include(from.accumulator(Typed).(*typed)) }

func (t *typed) include(other *typed) {
	t.kind = max(t.kind, other.kind)
	if other.count == 0 {
		return
	}
	if t.count == 0 {
		t.first, t.last, t.min, t.max = other.first, other.last, other.min, other.max
	}
	if other.first.time < t.first.time {
		t.first = other.first
	}
	if other.last.time >= t.last.time {
		t.last = other.last
	}
	low, carry := bits.Add64(t.sumLow, other.sumLow, 0)
	t.sumLow, t.sumHigh = low, t.sumHigh+other.sumHigh+int64(carry)
	t.count, t.min, t.max = t.count+other.count, min(t.min, other.min), max(t.max, other.max)
}

func (t *typed) firstValue() stream.Value { return t.first.value }
func (t *typed) lastValue() stream.Value  { return t.last.value }
func (t *typed) least() stream.Value      { return stream.Integer(t.min) }
func (t *typed) greatest() stream.Value   { return stream.Integer(t.max) }

// sum is null if it does not fit in 64 bits.
func (t *typed) sum() stream.Value {
	if t.sumHigh != int64(t.sumLow)>>63 {
		return stream.Value{}
	}
	return stream.Integer(int64(t.sumLow))
}

func (t *typed) Reset()    { *t = typed{} }
func (t *typed) Size() int { return 128 + t.first.textBytes() + t.last.textBytes() }

func (t *typed) Code(c *wire.Codec) {
	wire.Byte(c, &t.kind)
	c.Int(&t.count)
	c.Require(stream.KindInteger <= t.kind && t.kind <= stream.KindText && t.count >= 0)
	if t.count == 0 {
		return
	}
	t.first.code(c)
	t.last.code(c)
	if t.kind == stream.KindText {
		return
	}
	low := int64(t.sumLow)
	for _, n := range [...]*int64{&t.min, &t.max, &t.sumHigh, &low} {
		c.Int(n)
	}
	t.sumLow = uint64(low)
}
