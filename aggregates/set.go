package aggregates

import (
	"slices"
	"unsafe"

	"weir/state/wire"
)

// Set accumulates some readings: a Cell for each field, by a numbering that its owner keeps.
type Set struct {
	Readings int64
	Cells    []Cell
}

// Value is the number that a reading has for a field.
type Value struct {
	Field  int
	Number float64
}

// Reading is what a Set takes in.
type Reading struct {
	Time   int64
	Weight float64
	Values []Value
}

// Cell returns a field's cell. fields is how many there are in all.
func (s *Set) Cell(field, fields int) *Cell {
	if field >= len(s.Cells) {
		had := len(s.Cells)
		s.Cells = slices.Grow(s.Cells, fields-had)[:fields]
		for i := had; i < fields; i++ {
			s.Cells[i].reset()
		}
	}
	return &s.Cells[field]
}

// Add counts a reading, with a plan for each field.
func (s *Set) Add(r *Reading, plans []Plan) {
	s.Readings++
	for _, v := range r.Values {
		s.Cell(v.Field, len(plans)).Add(Sample{r.Time, v.Number}, r.Weight, plans[v.Field])
	}
}

// Merge adds the readings of a set with the same numbering.
func (s *Set) Merge(from *Set, plans []Plan) {
	s.Readings += from.Readings
	for i := range from.Cells {
		s.Cell(i, len(plans)).Merge(&from.Cells[i], plans[i])
	}
}

// Value computes an aggregate of a field, as Cell.Value does.
func (s *Set) Value(field int, a Aggregate) (float64, bool) {
	if field >= len(s.Cells) {
		return 0, false
	}
	return s.Cells[field].Value(a)
}

// Empty reports whether nothing was added or credited.
func (s *Set) Empty() bool {
	return s.Readings == 0 && !slices.ContainsFunc(s.Cells, func(c Cell) bool { return !c.Empty() })
}

// Reset empties the set and keeps its memory.
func (s *Set) Reset() { s.Readings, s.Cells = 0, s.Cells[:0] }

// Size is about how many bytes the set refers to.
func (s *Set) Size() int {
	size := cap(s.Cells) * int(unsafe.Sizeof(Cell{}))
	for i := range s.Cells {
		o := s.Cells[i].more
		if o == nil {
			continue
		}
		size += int(unsafe.Sizeof(*o)) + 8*cap(o.values)
		if o.spill != nil {
			size += o.spill.Size()
		}
		if o.quantiles != nil {
			size += o.quantiles.Size()
		}
		if o.distinct != nil {
			size += o.distinct.Size()
		}
	}
	return size
}

// Code writes or reads a set of at most that many fields.
func (s *Set) Code(c *wire.Codec, fields int) {
	c.Int(&s.Readings)
	for i := range wire.List(c, &s.Cells) {
		s.Cells[i].code(c)
	}
	c.Require(s.Readings >= 0 && len(s.Cells) <= fields)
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
	} else if w.Reading() {
		c.max = c.min
		c.sum += c.min
	}
	var has Parts
	if c.more != nil {
		has = c.more.has
	}
	if wire.Small(w, &has); has != 0 {
		c.optional().code(w, has)
	}
}

func (s *Sample) code(c *wire.Codec) {
	c.Time(&s.Time)
	c.Float(&s.Value)
}

func (o *optional) code(c *wire.Codec, has Parts) {
	if o.has = has; has&Moments != 0 {
		c.Int(&o.n)
		c.Float(&o.mean)
		c.Float(&o.m2)
	}
	if has&Ends != 0 {
		o.first.code(c)
		o.last.code(c)
	}
	if has&Weighted != 0 {
		c.Float(&o.weight)
		c.Float(&o.weighted)
	}
	if has&Values != 0 {
		for i := range wire.List(c, &o.values) {
			c.Float(&o.values[i])
		}
		if wire.Optional(c, &o.spill) {
			o.spill.Code(c)
		}
	}
	if has&Quantiles != 0 {
		need(&o.quantiles).Code(c)
	}
	if has&Distincts != 0 {
		need(&o.distinct).Code(c)
	}
	if has&Level != 0 {
		c.Float(&o.area)
		c.Int(&o.covered)
		o.held.code(c)
	}
	if has&Counter != 0 {
		c.Float(&o.increase)
		c.Int(&o.elapsed)
	}
}
