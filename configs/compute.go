package configs

import (
	"slices"

	"weir/aggregates"
)

// maxComputed bounds a pipeline's computed fields. Each may name the ones before it, which are then worked out again.
const maxComputed, maxComputeSteps = 64, 10_000

// Computed is a field of results that comes from their other fields.
type Computed struct {
	Name string    `json:"name"`
	Expr string    `json:"expr"`
	Type FieldType `json:"type,omitempty"`
}

func (p *Pipeline) computes(name string) bool {
	return slices.ContainsFunc(p.Compute, func(c Computed) bool { return c.Name == name })
}

func (p *Pipeline) checkCompute(c checker) {
	switch {
	case p.Window.Type == NoWindow && len(p.Compute) > 0:
		c.fail("window type none has no aggregates to compute from; give a field an expr")
		return
	case len(p.Compute) > maxComputed:
		c.fail("there are %d, and the limit is %d; remove some", len(p.Compute), maxComputed)
		return
	}
	steps := map[string]int{} // by name, of those so far: how many expressions it takes
	for i, computed := range p.Compute {
		at := c.index(i)
		p.checkComputedName(at.at("name"), computed.Name, steps[computed.Name] > 0)
		if computed.Expr == "" {
			at.at("expr").fail(`an expression is needed; write one such as "parts_increase / window_seconds"`)
		}
		computed.Type.check(at.at("type"))
		own := 1
		for _, in := range inputsAs(at.at("expr"), computed.Expr, computed.Type) {
			if p.computes(in.Name) && steps[in.Name] == 0 {
				at.at("expr").fail("%s is computed here or further down the list; move it above this one", in.Name)
			}
			p.checkAggregateName(at.at("expr"), in.Name)
			own += steps[in.Name]
		}
		if own > maxComputeSteps {
			at.at("expr").fail("through the fields that it names, it takes over %d expressions; simplify them", maxComputeSteps)
		}
		steps[computed.Name] = min(own, maxComputeSteps)
	}
}

func (p *Pipeline) checkComputedName(c checker, name string, repeated bool) {
	c.name(name)
	reserved := name == aggregates.CountName || name == aggregates.WindowSecondsName || name == "rank" && p.Top != nil
	emitted := slices.ContainsFunc(p.aggregateFields(p.namedFields()...), func(f resultField) bool { return f.mayBeNamed(name) })
	switch {
	case repeated || reserved || emitted:
		c.fail("results or their expressions have a %q already; choose another name", name)
	case p.hasOpenFields() && p.mayProduce(name):
		c.fail("a device's field could give a %q too; choose another name, or list the fields", name)
	}
}
