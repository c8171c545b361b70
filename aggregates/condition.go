package aggregates

import (
	"slices"
	"strings"

	"weir/expression"
	"weir/stream"
)

// Names that conditions and computed fields have besides the aggregates.
const (
	CountName         = "count"          // the window's readings
	WindowSecondsName = "window_seconds" // its real length
)

// Summary is a window's readings, as conditions and computed fields see them.
type Summary struct {
	Schema  *Schema
	Set     *Set
	Seconds stream.Value // null for a window with no end
}

// A Reference is a name for something about a window. It is null where there is no such thing.
type Reference func(Summary) stream.Value

// meaning is one way to read a name such as power_time_mean.
type meaning struct {
	field string
	Aggregate
}

// startsAtZero reports that nothing gives 0: a count of nothing, or the time in a state that never occurred.
func (m meaning) startsAtZero() bool { return m.Counts() || m.Kind == TimeIn }

func (m meaning) valueIn(c *Cell) stream.Value {
	v := c.Value(m.Aggregate)
	if kind := c.kind(); kind != stream.KindFloat {
		return v.Rounded(m.TypeFor(kind))
	}
	return v
}

// Refer resolves a name, and has the pipeline keep what that needs. What results have under that
// name comes first, so cycle_time_mean is the mean of cycle_time if that is emitted.
func (s *Selection) Refer(name string) Reference {
	if i := slices.IndexFunc(s.computed, func(c computed) bool { return c.name == name }); i >= 0 {
		return s.computed[i].Value
	}
	switch name {
	case CountName:
		return func(w Summary) stream.Value { return stream.Float(float64(w.Set.Readings)) }
	case WindowSecondsName:
		return func(w Summary) stream.Value { return w.Seconds }
	}
	meanings := s.meaningsOf(name)
	return func(w Summary) stream.Value {
		for _, m := range meanings {
			if i := w.Schema.Find(m.field); i >= 0 && w.Set.Has(i) {
				return m.valueIn(w.Set.peek(i))
			}
		}
		if slices.ContainsFunc(meanings, meaning.startsAtZero) {
			return stream.Float(0)
		}
		return stream.Value{}
	}
}

func (s *Selection) meaningsOf(name string) []meaning {
	renames := s.spec.Naming.Renames
	if i := slices.IndexFunc(renames, func(r Rename) bool { return r.To == name && strings.Contains(r.From, "_") }); i >= 0 {
		name = renames[i].From
	}
	var emitted, others []meaning
	Split(name, func(field, aggregate string, a Aggregate) {
		if a.Kind == TimeIn && (a.State == "" || !a.AppliesTo(s.typeOf(field))) { // as in cycle_time_in_ms_mean
			return
		}
		s.referred[field] |= a.Parts()
		a.Holds = s.holds()
		if s.emits(field, aggregate) {
			emitted = append(emitted, meaning{field, a})
		} else {
			others = append(others, meaning{field, a})
		}
	})
	return append(emitted, others...)
}

// Condition is an expression over a window's aggregates, as in having, when and compute.
type Condition struct {
	expression *expression.Expression
	references []Reference // one for each input
}

// Condition compiles one.
func (s *Selection) Condition(source string) (*Condition, error) {
	return s.compile(source, stream.KindFloat)
}

func (s *Selection) compile(source string, kind stream.Kind) (*Condition, error) {
	e, err := expression.CompileAs(source, kind)
	if err != nil {
		return nil, err
	}
	c := &Condition{expression: e}
	for _, in := range e.Inputs {
		c.references = append(c.references, s.Refer(in.Name))
	}
	return c, nil
}

func (c *Condition) bind(w Summary) {
	for i, in := range c.expression.Inputs {
		in.Set(c.references[i](w))
	}
}

// Holds evaluates the condition. It is true of a nil one.
func (c *Condition) Holds(w Summary) bool {
	if c == nil {
		return true
	}
	c.bind(w)
	return c.expression.Holds()
}

// Value evaluates the expression, which is null if an input is missing or it is not finite.
func (c *Condition) Value(w Summary) stream.Value {
	c.bind(w)
	return c.expression.Result()
}
