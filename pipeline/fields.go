package pipeline

import (
	"fmt"
	"strings"

	"weir/aggregates"
	"weir/configs"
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
