package aggregates

import (
	"slices"
	"unsafe"

	"weir/state/wire"
	"weir/stream"
)

// Set accumulates some readings: a Cell for each field, numbered by a Schema that its owner keeps.
type Set struct {
	Readings int64
	Cells    []Cell
}

// Row is a reading as a Set takes it in.
type Row struct {
	Time    stream.Time
	Weight  float64
	Columns []Column
}

// Column is a row's value for one field.
type Column struct {
	Field int
	Value stream.Value
}

// Partial is some of a window's readings, on their way to a pipeline or a hub above.
type Partial struct {
	Start, End stream.Time
	Fields     []string // names the cells of Set
	Set        *Set
}

// Cell returns a field's cell. fields is how many there are in all.
func (s *Set) Cell(field, fields int) *Cell {
	if field >= len(s.Cells) {
		s.grow(fields)
	}
	return &s.Cells[field]
}

func (s *Set) grow(fields int) {
	had := len(s.Cells)
	s.Cells = slices.Grow(s.Cells, fields-had)[:fields]
	for i := had; i < fields; i++ {
		s.Cells[i].reset()
	}
}

// Add counts a reading, with a plan for each field.
func (s *Set) Add(r *Row, plans []Plan) {
	s.Readings++
	for i := range r.Columns {
		c := &r.Columns[i]
		cell, plan := s.Cell(c.Field, len(plans)), plans[c.Field]
		if plan.Parts&^Credited == 0 && c.Value.Kind() == stream.KindFloat { // as is usual, and then there is no need for an Observation
			v := c.Value.Float()
			cell.include(1, v, v, v)
		} else {
			cell.Add(Observation{r.Time, c.Value, r.Weight}, plan)
		}
	}
}

// Merge adds the readings of a set with the same numbering.
func (s *Set) Merge(from *Set, plans []Plan) {
	s.Readings += from.Readings
	for i := range from.Cells {
		s.Cell(i, len(plans)).Merge(&from.Cells[i], plans[i])
	}
}

// Has reports whether anything was added or credited for a field.
func (s *Set) Has(field int) bool { return field < len(s.Cells) && !s.Cells[field].Empty() }

// Value computes an aggregate of a field, as Cell.Value does.
func (s *Set) Value(field int, a Aggregate) stream.Value { return s.peek(field).Value(a) }

var emptyCell Cell

// peek returns a field's cell, which must not be changed.
func (s *Set) peek(field int) *Cell {
	if field >= len(s.Cells) {
		return &emptyCell
	}
	return &s.Cells[field]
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
		size += s.Cells[i].size()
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

// Code writes or reads a row's columns, of at most that many fields.
func (r *Row) Code(c *wire.Codec, fields int) {
	c.Time(&r.Time)
	weighed := r.Weight > 0
	c.Flags(&weighed)
	if weighed {
		c.Float(&r.Weight)
	} else {
		r.Weight = 0
	}
	for i := range wire.List(c, &r.Columns) {
		column := &r.Columns[i]
		wire.Small(c, &column.Field)
		c.Value(&column.Value)
		c.Require(column.Field >= 0 && column.Field < fields)
	}
}
