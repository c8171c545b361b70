package aggregates

import (
	"slices"

	"weir/stream"
)

// Schema numbers a key's fields. A key only ever moves to a schema that extends its own,
// and keys with the same fields share one.
type Schema struct {
	Joined string // the names, as stream.Labels
	Names  []string
	Plans  []Plan

	selection *Selection
	fields    []*Field
	index     map[string]int
	searches  int
	ownSize   int
}

// FirstSchema is the schema of a new key: the listed fields, in their order.
func (s *Selection) FirstSchema() *Schema {
	var joined stream.Labels
	for _, f := range s.spec.Listed {
		if !stream.IsGlob(f.Name) {
			joined = joined.AppendString(f.Name)
		}
	}
	return s.Schema(joined)
}

// Schema returns the one with those names.
func (s *Selection) Schema(joined stream.Labels) *Schema {
	if known := s.schemas[string(joined)]; known != nil {
		return known
	}
	made := &Schema{selection: s, Joined: string(joined)}
	made.Names = stream.SplitLabels(nil, made.Joined)
	made.fields, made.Plans = make([]*Field, len(made.Names)), make([]Plan, len(made.Names))
	for i, name := range made.Names {
		made.fields[i] = s.Field(name)
		made.Plans[i] = made.fields[i].Plan
	}
	size := 0
	for _, f := range made.fields {
		size += f.size()
	}
	if s.schemasMade >= sharedSchemas {
		made.ownSize = size
	}
	if s.schemaBytes+size > maxCacheBytes {
		clear(s.schemas)
		s.schemaBytes = 0
	}
	s.schemas[made.Joined], s.schemaBytes, s.schemasMade = made, s.schemaBytes+size+64, min(s.schemasMade+1, sharedSchemas)
	return made
}

// Find gives a field's number, or -1.
func (s *Schema) Find(name string) int {
	// Most schemas of a key that is still gaining fields are asked only a few times,
	// so the index waits until it would have paid for itself.
	const searchesFirst = 32
	if s.index == nil && s.searches < searchesFirst {
		s.searches++
		return slices.Index(s.Names, name)
	}
	if s.index == nil {
		s.index = make(map[string]int, len(s.Names))
		for i, known := range s.Names {
			s.index[known] = i
		}
	}
	if i, found := s.index[name]; found {
		return i
	}
	return -1
}

// OwnSize is about how many bytes a key is to be charged for its schema. The first few that a pipeline meets are shared by many.
func (s *Schema) OwnSize() int { return s.ownSize }

// selectsAt reports that a field has that number, and that the pipeline takes it.
func (s *Schema) selectsAt(number int, name string) bool {
	return number < len(s.Names) && s.Names[number] == name && s.fields[number].selected
}

// numbering hands out field numbers, and collects the names that its schema lacks.
type numbering struct {
	*Schema
	next     int // fields mostly come in the schema's order
	added    int
	extended stream.Labels
}

// number returns a field's number, or -1 if the pipeline does not take it.
func (n *numbering) number(name string) int {
	i := n.next
	if i >= len(n.Names) || n.Names[i] != name {
		i = n.Find(name)
	}
	switch {
	case i >= 0 && n.fields[i].selected:
		n.next = i + 1
		return i
	case i >= 0 || !n.selection.Selects(name):
		return -1
	case n.added == 0:
		n.extended = stream.Labels(n.Joined)
	}
	n.extended = n.extended.AppendString(name)
	n.added++
	return len(n.Names) + n.added - 1
}

func (n *numbering) schema() *Schema {
	if n.added == 0 {
		return n.Schema
	}
	return n.selection.Schema(n.extended)
}

// With returns a field's number, and the schema or the extension of it that has the field. It looks at likely first.
func (s *Schema) With(name string, likely int) (int, *Schema) {
	if s.selectsAt(likely, name) {
		return likely, s
	}
	n := numbering{Schema: s}
	i := n.number(name)
	return i, n.schema()
}

// Arrange sets a row's columns to the selected fields, and returns the schema that numbers them.
func (s *Schema) Arrange(row *Row, fields []stream.Field) *Schema {
	same := s.arrangeInOrder(row, fields)
	if same == len(fields) {
		return s
	}
	n := numbering{Schema: s, next: same}
	for i := same; i < len(fields); i++ {
		f := &fields[i]
		v := s.selection.Conform(f)
		if v.Kind() == stream.KindNull {
			continue
		}
		if number := n.number(f.Name); number >= 0 {
			row.Columns = append(row.Columns, Column{number, v})
		}
	}
	return n.schema()
}

// arrangeInOrder sets a row's columns to the first fields, as far as they are floats and the schema's own first. Mostly that is all.
func (s *Schema) arrangeInOrder(row *Row, fields []stream.Field) (count int) {
	row.Columns = slices.Grow(row.Columns[:0], len(fields))[:len(fields)]
	for ; count < len(fields); count++ {
		f, column := &fields[count], &row.Columns[count]
		if f.Value.Kind() != stream.KindFloat || !s.selectsAt(count, f.Name) {
			break
		}
		column.Field, column.Value = count, f.Value
	}
	row.Columns = row.Columns[:count]
	return count
}

// Renumber sets into to a partial's selected fields, and returns the schema that numbers them.
func (s *Schema) Renumber(into *Set, p *Partial) *Schema {
	n := numbering{Schema: s}
	for i := range p.Set.Cells {
		if p.Set.Has(i) {
			n.number(p.Fields[i])
		}
	}
	n = numbering{Schema: n.schema()}
	into.Reset()
	into.Readings = p.Set.Readings
	for i := range p.Set.Cells {
		if !p.Set.Has(i) {
			continue
		}
		if number := n.number(p.Fields[i]); number >= 0 {
			into.Cell(number, len(n.Plans)).Merge(&p.Set.Cells[i], n.Plans[number])
		}
	}
	return n.Schema
}

// AddReferred adds to a set those of a row's values that a condition looks at.
func (s *Schema) AddReferred(set *Set, row *Row) {
	set.Readings++
	for _, c := range row.Columns {
		if f := s.fields[c.Field]; f.referred {
			set.Cell(c.Field, len(s.fields)).Add(Observation{row.Time, c.Value, row.Weight}, f.Plan)
		}
	}
}
