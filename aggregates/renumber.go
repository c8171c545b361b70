package aggregates

import (
	"slices"
	"strings"
)

// Renumbering takes the field numbers of one schema to those of another. A field that the other lacks has -1.
type Renumbering struct {
	numbers []int // nil if they are the same
	fields  int   // of the other schema
}

// Adopt returns how to renumber what another schema numbered, and this schema or the extension of it that has those fields.
func (s *Schema) Adopt(other *Schema) (Renumbering, *Schema) {
	if strings.HasPrefix(s.Joined, other.Joined) {
		return Renumbering{}, s
	}
	n := numbering{Schema: s}
	numbers := make([]int, len(other.Names))
	for i, name := range other.Names {
		numbers[i] = n.number(name)
	}
	extended := n.schema()
	return Renumbering{numbers, len(extended.Names)}, extended
}

// Set renumbers a set's cells.
func (r Renumbering) Set(set *Set) {
	if r.numbers == nil {
		return
	}
	cells := make([]Cell, r.fields)
	for i, cell := range set.Cells {
		if r.numbers[i] >= 0 {
			cells[r.numbers[i]] = cell
		}
	}
	set.Cells = cells
}

// Row renumbers a row's columns.
func (r Renumbering) Row(row *Row) {
	if r.numbers == nil {
		return
	}
	for i := range row.Columns {
		row.Columns[i].Field = r.numbers[row.Columns[i].Field]
	}
	row.Columns = slices.DeleteFunc(row.Columns, func(c Column) bool { return c.Field < 0 })
}
