package aggregates

import "weir/stream"

// computed is a field of results that comes from their other fields.
type computed struct {
	name string
	*Condition
}

// Compute adds a field to the results. Its expression may name those that were added before it, and later conditions may name it.
func (s *Selection) Compute(name, source string, kind stream.Kind) error {
	c, err := s.compile(source, kind)
	if err == nil {
		s.computed = append(s.computed, computed{name, c})
	}
	return err
}

// Computes reports whether results have any such field.
func (s *Selection) Computes() bool { return len(s.computed) > 0 }

// AppendComputed appends those that have a value.
func (s *Selection) AppendComputed(fields []stream.Field, w Summary) []stream.Field {
	for _, c := range s.computed {
		if v := c.Value(w); v.Kind() != stream.KindNull {
			fields = append(fields, stream.Field{Name: c.name, Value: v})
		}
	}
	return fields
}
