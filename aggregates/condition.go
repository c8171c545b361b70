package aggregates

import (
	"slices"
	"strings"

	"weir/expression"
	"weir/stream"
)

// Reference is a name such as power_time_mean, with each way to read it. With none, it is the count of readings.
type Reference []meaning

type meaning struct {
	field string
	Aggregate
}

// Refer resolves a name for one of a window's aggregates, and has the pipeline keep what that needs.
// What results have under that name comes first, so cycle_time_mean is the mean of cycle_time if that is emitted.
func (s *Selection) Refer(name string) Reference {
	for _, r := range s.spec.Naming.Renames {
		if r.To == name && strings.Contains(r.From, "_") {
			name = r.From
			break
		}
	}
	var emitted, others Reference
	Split(name, func(field, aggregate string, a Aggregate) {
		s.referred[field] |= a.Parts()
		if s.emits(field, aggregate) {
			emitted = append(emitted, meaning{field, a})
		} else {
			others = append(others, meaning{field, a})
		}
	})
	return append(emitted, others...)
}

// Value computes the aggregate, which is null if there is none.
func (r Reference) Value(schema *Schema, set *Set) stream.Value {
	if len(r) == 0 {
		return stream.Float(float64(set.Readings))
	}
	for _, m := range r {
		if i := schema.Find(m.field); i >= 0 && set.Has(i) {
			return set.Value(i, m.Aggregate)
		}
	}
	if slices.ContainsFunc(r, meaning.Counts) {
		return stream.Float(0) // a count of nothing
	}
	return stream.Value{}
}

// Condition is an expression over a window's aggregates, as in having and when.
type Condition struct {
	expression *expression.Expression
	references []Reference // one for each input
}

// Condition compiles one.
func (s *Selection) Condition(source string) (*Condition, error) {
	e, err := expression.Compile(source)
	if err != nil {
		return nil, err
	}
	c := &Condition{expression: e}
	for _, in := range e.Inputs {
		c.references = append(c.references, s.Refer(in.Name))
	}
	return c, nil
}

// Holds evaluates the condition. It is true of a nil one.
func (c *Condition) Holds(schema *Schema, set *Set) bool {
	if c == nil {
		return true
	}
	for i, in := range c.expression.Inputs {
		in.Clear()
		in.Number = c.references[i].Value(schema, set).Float()
	}
	return c.expression.Holds()
}
