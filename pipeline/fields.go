package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"weir/aggregates"
	"weir/configs"
	"weir/payload"
	"weir/results"
)

// These bound caches, which are emptied when full.
const maxLayouts, maxKnownFields = 512, 4096

// fieldRules is what a pipeline keeps and emits for each field.
type fieldRules struct {
	listed   map[string]*configs.Field // nil: every field
	referred map[string]aggregates.Parts
	known    map[string]*field
	layouts  map[string]*layout
	first    *layout // of a new key
}

// layout numbers a key's fields. A key only ever moves to a layout that extends its own,
// and keys with the same fields share one.
type layout struct {
	owner  *pipeline
	names  string // joined by payload.AppendLabel
	fields []*field
	plans  []aggregates.Plan
	series bool // some field is followed through time

	index    map[string]int
	searches int
}

type field struct {
	name     string
	selected bool
	hidden   bool
	referred bool // a condition or a ranking names it
	plan     aggregates.Plan
	outputs  []output
}

type output struct {
	aggregates.Aggregate
	name    string
	integer bool
	always  bool // it is 0 where the field has no value
}

func (p *pipeline) compileFields() (err error) {
	p.referred, p.known, p.layouts = map[string]aggregates.Parts{}, map[string]*field{}, map[string]*layout{}
	if len(p.Fields) > 0 {
		p.listed = map[string]*configs.Field{}
	}
	for i := range p.Fields {
		p.listed[p.Fields[i].Name] = &p.Fields[i]
	}
	if p.Top != nil {
		p.rankBy = p.refer(p.Top.By)
	}
	if p.Having != "" {
		if p.having, err = p.compileCondition(p.Having); err != nil {
			return fmt.Errorf("having: %w", err)
		}
	}
	if p.trigger == nil {
		return nil
	}
	p.whens = make([]*condition, len(p.trigger.Expressions))
	for i, source := range p.trigger.Expressions {
		if p.whens[i], err = p.compileCondition(source); err != nil {
			return fmt.Errorf("trigger: %w", err)
		}
	}
	return nil
}

func (p *pipeline) selects(name string) bool { return p.listed == nil || p.listed[name] != nil }

// hides reports whether a field is in no result. One hidden below stays so, unless this pipeline lists it.
func (p *pipeline) hides(name string) bool {
	if f := p.listed[name]; f != nil {
		return f.Hidden
	}
	return p.parent != nil && p.parent.hides(name)
}

func (p *pipeline) aggregatesOf(name string) []string {
	if p.hides(name) {
		return nil
	}
	if f := p.listed[name]; f != nil && len(f.Aggregates) > 0 {
		return f.Aggregates
	}
	return p.Aggregates
}

// partsOf is what this pipeline, those that it feeds, and any hub need of a field.
func (p *pipeline) partsOf(name string) aggregates.Parts {
	if !p.selects(name) {
		return 0
	}
	parts := p.referred[name]
	for _, aggregate := range p.aggregatesOf(name) {
		a, _ := aggregates.Parse(aggregate)
		parts |= a.Parts()
	}
	for _, child := range p.children {
		parts |= child.partsOf(name)
	}
	if p.needs.Accumulators {
		parts |= aggregates.Moments | aggregates.Ends | aggregates.Quantiles
	}
	if p.Hold > 0 {
		parts |= aggregates.Level
	}
	return parts
}

// firstLayout is made on demand, once the pipelines that this one feeds are known.
func (p *pipeline) firstLayout() *layout {
	if p.first == nil {
		var names []byte
		for _, f := range p.Fields {
			names = payload.AppendLabel(names, []byte(f.Name))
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
	split := payload.SplitLabels(nil, l.names)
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

func (p *pipeline) fieldNamed(name string) *field {
	if f := p.known[name]; f != nil {
		return f
	}
	if len(p.known) >= maxKnownFields {
		clear(p.known)
	}
	f := p.newField(strings.Clone(name))
	p.known[f.name] = f
	return f
}

func (p *pipeline) newField(name string) *field {
	f := &field{name: name, selected: p.selects(name), hidden: p.hides(name), plan: aggregates.Plan{Parts: p.partsOf(name), MaxValues: p.rawLimit}}
	if _, f.referred = p.referred[name]; p.merges {
		f.plan.Parts |= aggregates.Level // windows that hold filled stay filled
	}
	if !f.selected {
		return f
	}
	for _, aggregate := range p.aggregatesOf(name) {
		a, _ := aggregates.Parse(aggregate)
		named := strings.NewReplacer("{field}", name, "{aggregate}", p.rename(aggregate, aggregate)).Replace(p.Output.FieldName)
		f.outputs = append(f.outputs, output{a, p.rename(name+"_"+aggregate, named), a.Counts() && p.Output.Counts != "float", a.Counts() && p.Output.ZeroCounts})
	}
	return f
}

func (p *pipeline) rename(from, otherwise string) string {
	for _, r := range p.Output.Rename {
		if r.From == from {
			return r.To
		}
	}
	return otherwise
}

// arrange puts the selected values into p.in, numbered by l or by the extension of it that is returned.
func (p *pipeline) arrange(l *layout, values []payload.Value) *layout {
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
			names, i = payload.AppendLabel(names, []byte(v.Name)), count
			count++
		default:
			continue
		}
		arranged = append(arranged, aggregates.Value{Field: i, Number: v.Number})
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
func (l *layout) appendFields(fields []results.Field, set *aggregates.Set) []results.Field {
	for i, f := range l.fields {
		for _, o := range f.outputs {
			if v, ok := set.Value(i, o.Aggregate); ok || o.always {
				fields = append(fields, results.Field{Name: o.name, Value: v, Integer: o.integer})
			}
		}
	}
	return fields
}
