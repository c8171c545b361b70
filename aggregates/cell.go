package aggregates

import (
	"math/bits"
	"slices"

	"weir/state/wire"
	"weir/stream"
)

// Cell accumulates one field. The zero value is empty.
type Cell struct {
	count         int64 // of numbers
	sum, min, max float64
	more          *accumulators
}

// accumulators holds a cell's Parts. Each counts for itself, as one may be asked for while a window is open.
type accumulators struct {
	used Parts         // those that have anything
	made Parts         // those in list, which outlive a reset
	list []Accumulator // in the order of their bits
}

func (c *Cell) used() Parts {
	if c.more == nil {
		return 0
	}
	return c.more.used
}

// accumulator returns a part that the cell has.
func (c *Cell) accumulator(part Parts) Accumulator {
	return c.more.list[bits.OnesCount16(uint16(c.more.made&(part-1)))]
}

// use returns a part, to put something in.
func (c *Cell) use(part Parts) Accumulator {
	if c.more == nil {
		c.more = new(accumulators)
	}
	more := c.more
	if more.made&part == 0 {
		at := bits.OnesCount16(uint16(more.made & (part - 1)))
		more.list = slices.Insert(more.list, at, partDefinitions[part.number()].create())
		more.made |= part
	}
	more.used |= part
	return c.accumulator(part)
}

// Empty reports whether nothing was added or credited.
func (c *Cell) Empty() bool { return c.count == 0 && c.used() == 0 }

// Add counts one value.
func (c *Cell) Add(o Observation, plan Plan) {
	parts := plan.Parts &^ Credited
	switch o.Value.Kind() {
	case stream.KindText:
		parts = parts&OfText | Typed
	case stream.KindInteger, stream.KindBoolean:
		parts |= Typed
		fallthrough
	default:
		v := o.Value.Float()
		c.include(1, v, v, v)
	}
	for part := range parts.all() {
		c.use(part).(adder).Add(o, plan)
	}
}

// Credit books a change between two values.
func (c *Cell) Credit(credit Credit) {
	c.use(credit.Part).(creditor).Credit(credit)
	if kind := max(credit.Is.Kind(), credit.Was.Kind()); kind > stream.KindFloat { // the cell may get no reading to tell its type
		t := c.use(Typed).(*typed)
		t.kind = max(t.kind, kind)
	}
}

// kind is the type of the cell's values. Where an edit or a hub has mixed floats with others, they are floats.
func (c *Cell) kind() stream.Kind {
	if c.used()&Typed == 0 {
		return stream.KindFloat
	}
	t := c.accumulator(Typed).(*typed)
	numbers := t.count
	if t.kind == stream.KindText {
		numbers = 0
	}
	if numbers != c.count {
		return stream.KindFloat
	}
	return t.kind
}

// values counts the numbers, or else the texts.
func (c *Cell) values() int64 {
	if c.count == 0 && c.used()&Typed != 0 {
		return c.accumulator(Typed).(*typed).count
	}
	return c.count
}

// Merge adds from's readings, keeping what plan asks for.
func (c *Cell) Merge(from *Cell, plan Plan) {
	if from.count > 0 {
		c.include(from.count, from.sum, from.min, from.max)
	}
	for part := range (plan.Parts | from.used()&Typed).all() {
		if from.used()&partDefinitions[part.number()].sources != 0 {
			c.use(part).Merge(from, plan)
		}
	}
}

func (c *Cell) include(count int64, sum, low, high float64) {
	if c.count == 0 || low < c.min {
		c.min = low
	}
	if c.count == 0 || high > c.max {
		c.max = high
	}
	c.count += count
	c.sum += sum
}

func (c *Cell) reset() {
	for part := range c.used().all() {
		c.accumulator(part).Reset()
	}
	*c = Cell{more: c.more}
	if c.more != nil {
		c.more.used = 0
	}
}

// Value computes an aggregate. It is null where there is none, or it would not be finite.
func (c *Cell) Value(a Aggregate) stream.Value {
	d, kind := &definitions[a.Kind], c.kind()
	switch {
	case c.Empty() || kind == stream.KindText && !d.ofText:
		return stream.Value{}
	case d.held != nil && c.values() == 0:
		return c.heldValue(d, a.Holds)
	case d.exact != nil && kind != stream.KindFloat:
		return d.exact(c.accumulator(Typed).(*typed))
	case c.used()&d.part == d.part:
		return d.result(c, a)
	case d.additive:
		return stream.Float(0)
	}
	return stream.Value{}
}

func (c *Cell) heldValue(d *definition, holds bool) stream.Value {
	if !holds || c.used()&Level == 0 {
		return stream.Value{}
	}
	l := c.accumulator(Level).(*level)
	if l.covered <= 0 {
		return stream.Value{}
	}
	if d.ownType {
		return l.stood()
	}
	return finite(d.held(l.stood().Float()))
}

func (c *Cell) countOf(Aggregate) stream.Value { return stream.Float(float64(c.values())) }
func (c *Cell) sumOf(Aggregate) stream.Value   { return finite(c.sum) }
func (c *Cell) meanOf(Aggregate) stream.Value  { return finite(c.sum / float64(c.count)) }
func (c *Cell) minOf(Aggregate) stream.Value   { return finite(c.min) }
func (c *Cell) maxOf(Aggregate) stream.Value   { return finite(c.max) }

// size is about how many bytes the cell refers to.
func (c *Cell) size() (size int) {
	if c.more == nil {
		return 0
	}
	for _, a := range c.more.list {
		size += 16 + a.Size()
	}
	return size + 32
}

func (c *Cell) code(w *wire.Codec) {
	if w.Reading() {
		c.reset()
	}
	w.Int(&c.count)
	w.Require(c.count >= 0)
	if c.count > 0 {
		w.Float(&c.min)
	}
	if c.count > 1 {
		w.Float(&c.max)
		w.Float(&c.sum)
	} else if w.Reading() { // one value is its own maximum and sum
		c.max = c.min
		c.sum += c.min
	}
	const known = Parts(1<<len(partDefinitions) - 1)
	used := c.used()
	wire.Small(w, &used)
	w.Require(used&^known == 0)
	for part := range (used & known).all() {
		c.use(part).Code(w)
	}
}
