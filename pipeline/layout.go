package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/stream"
)

// layout numbers a key's fields. A key only ever moves to a layout that extends its own,
// and keys with the same fields share one.
type layout struct {
	owner  *pipeline
	names  string // joined as stream.Labels
	fields []*field
	plans  []aggregates.Plan
	series bool // some field is followed through time

	index    map[string]int
	searches int
}

// firstLayout is made on demand, once the pipelines that this one feeds are known.
func (p *pipeline) firstLayout() *layout {
	if p.first == nil {
		var names []byte
		for _, f := range p.Fields {
			names = stream.Labels(names).Append([]byte(f.Name))
		}
		p.first = p.layoutOf(names)
	}
	return p.first
}

func (p *pipeline) layoutOf(names []byte) *layout {
	if l := p.layouts[string(names)]; l != nil {
		return l
	}
	l := &layout{owner: p, names: string(names)}
	split := stream.SplitLabels(nil, l.names)
	l.fields, l.plans = make([]*field, len(split)), make([]aggregates.Plan, len(split))
	for i, name := range split {
		f := p.fieldNamed(name)
		l.fields[i], l.plans[i] = f, f.plan
		l.series = l.series || !p.merges && f.plan.Parts&(aggregates.Level|aggregates.Counter) != 0
	}
	if len(p.layouts) >= maxLayouts {
		clear(p.layouts)
	}
	p.layouts[l.names] = l
	return l
}

// find gives a field's number. Most layouts of a key that is still gaining fields
// are asked only a few times, so the index waits until it would have paid for itself.
func (l *layout) find(name string) (int, bool) {
	const searchesFirst = 32
	if l.index == nil {
		if l.searches++; l.searches <= searchesFirst {
			i := slices.IndexFunc(l.fields, func(f *field) bool { return f.name == name })
			return i, i >= 0
		}
		l.index = make(map[string]int, len(l.fields))
		for i, f := range l.fields {
			l.index[f.name] = i
		}
	}
	i, found := l.index[name]
	return i, found
}

// arrange puts the selected values into p.in, numbered by l or by the extension of it that is returned.
func (p *pipeline) arrange(l *layout, values []stream.Field) *layout {
	arranged, next, count := p.in.Values[:0], 0, len(l.fields)
	var names []byte
	for _, v := range values {
		i, known := next, next < len(l.fields) && l.fields[next].name == v.Name
		if !known {
			i, known = l.find(v.Name)
		}
		switch {
		case known && l.fields[i].selected:
			next = i + 1
		case !known && p.selects(v.Name):
			if names == nil {
				names = append(p.name[:0], l.names...)
			}
			names, i = stream.Labels(names).Append([]byte(v.Name)), count
			count++
		default:
			continue
		}
		arranged = append(arranged, aggregates.Value{Field: i, Number: v.Value.Float()})
	}
	p.in.Values = arranged
	switch {
	case names == nil:
		return l
	case count > p.limits.Fields && p.From == "" && p.listed == nil:
		return nil
	}
	p.name = names
	return p.layoutOf(names)
}

// appendFields computes a result's fields.
func (l *layout) appendFields(fields []stream.Field, set *aggregates.Set) []stream.Field {
	for i, f := range l.fields {
		for _, o := range f.outputs {
			if v, ok := set.Value(i, o.Aggregate); ok || o.always {
				fields = append(fields, stream.Field{Name: o.name, Value: numberOf(v, o.integer)})
			}
		}
	}
	return fields
}

func numberOf(v float64, integer bool) stream.Value {
	if integer {
		return stream.Integer(int64(v))
	}
	return stream.Float(v)
}
