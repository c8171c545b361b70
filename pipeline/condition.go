package pipeline

import (
	"slices"
	"strings"

	"weir/aggregates"
	"weir/configs"
	"weir/expression"
)

// reference is a name such as power_time_mean, with each way to read it. With none, it is the count of readings.
type reference []meaning

type meaning struct {
	field string
	aggregates.Aggregate
}

func (p *pipeline) refer(name string) (r reference) {
	if i := slices.IndexFunc(p.Output.Rename, func(r configs.Rename) bool { return r.To == name && strings.Contains(r.From, "_") }); i >= 0 {
		name = p.Output.Rename[i].From
	}
	aggregates.Split(name, func(field, _ string, a aggregates.Aggregate) {
		r = append(r, meaning{field, a})
		p.referred[field] |= a.Parts()
	})
	return r
}

func (r reference) value(l *layout, set *aggregates.Set) (float64, bool) {
	for _, m := range r {
		if i, known := l.find(m.field); known && i < len(set.Cells) && !set.Cells[i].Empty() {
			return set.Cells[i].Value(m.Aggregate)
		}
	}
	if r == nil {
		return float64(set.Readings), true
	}
	return 0, slices.ContainsFunc(r, func(m meaning) bool { return m.Counts() }) // a count of nothing is 0
}

// condition is an expression over a window's aggregates.
type condition struct {
	*expression.Expression
	references []reference // one for each input
}

func (p *pipeline) compileCondition(source string) (*condition, error) {
	e, err := expression.Compile(source)
	if err != nil {
		return nil, err
	}
	c := &condition{Expression: e}
	for _, in := range e.Inputs {
		c.references = append(c.references, p.refer(in.Name))
	}
	return c, nil
}

// watched is a pane's contents as far as conditions look at them. With an evictor they
// are worked out again for each reading, so the other fields are left out.
func (p *pipeline) watched(k *key, w *pane) *aggregates.Set {
	if p.Evictor == nil {
		return &w.total
	}
	p.folded.Reset()
	for row := range w.extras().rows.Surviving(p.Evictor) {
		p.folded.Readings++
		for _, v := range row.Values {
			if f := k.layout.fields[v.Field]; f.referred {
				p.folded.Cell(v.Field, len(k.layout.fields)).Add(aggregates.Sample{Time: row.Time, Value: v.Number}, row.Weight, f.plan)
			}
		}
	}
	return &p.folded
}

// holds is true of no condition at all.
func (c *condition) holds(l *layout, set *aggregates.Set) bool {
	if c == nil {
		return true
	}
	for i, in := range c.Inputs {
		in.Clear()
		if v, ok := c.references[i].value(l, set); ok {
			in.Number = v
		}
	}
	return c.Holds()
}
