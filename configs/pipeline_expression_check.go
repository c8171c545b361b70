package configs

import (
	"slices"
	"strings"

	"weir/aggregates"
	"weir/expression"
)

func (p *Pipeline) checkExpressions(c checker) {
	inputsOf(c.at("filter"), p.Filter)
	for i, f := range p.Fields {
		at := c.at("fields").index(i).at("expr")
		for _, in := range inputsOf(at, f.Expr) {
			if slices.ContainsFunc(p.Fields[i+1:], func(later Field) bool { return later.Name == in.Name && later.Expr != "" }) {
				at.fail("%s is derived further down the list; move it above this field", in.Name)
			}
		}
	}
	p.checkCondition(c.at("having"), p.Having)
	if p.Trigger != nil {
		p.checkWhen(c.at("trigger"), p.Trigger)
	}
}

// inputsOf compiles an expression, if there is one, and returns the names that it reads.
func inputsOf(c checker, source string) []*expression.Input {
	if source == "" {
		return nil
	}
	e, err := expression.Compile(source)
	if err != nil {
		c.fail("%v", err)
		return nil
	}
	return e.Inputs
}

func (p *Pipeline) checkWhen(c checker, t *Trigger) {
	p.checkCondition(c.at("when"), t.When)
	for i := range t.Any {
		p.checkWhen(c.at("any").index(i), &t.Any[i])
	}
	for i := range t.All {
		p.checkWhen(c.at("all").index(i), &t.All[i])
	}
}

func (p *Pipeline) checkCondition(c checker, source string) {
	for _, in := range inputsOf(c, source) {
		p.checkAggregateName(c, in.Name)
	}
}

// checkAggregateName checks a name for one of a window's aggregates, which need not be among those emitted.
func (p *Pipeline) checkAggregateName(c checker, name string) {
	known := name == aggregates.CountName || name == aggregates.WindowSecondsName || p.computes(name) ||
		slices.ContainsFunc(p.Output.Rename, func(r Rename) bool { return r.To == name && p.mayProduce(r.From) })
	aggregates.Split(name, func(field, _ string, _ aggregates.Aggregate) {
		known = known || len(p.Fields) == 0 || slices.ContainsFunc(p.Fields, func(f Field) bool { return f.Name == field })
	})
	if known {
		return
	}
	advice := "write count, or <field>_<aggregate> with one of " + strings.Join(aggregates.Names(), ", ")
	if len(p.Fields) > 0 {
		advice = "write count, or <field>_<aggregate> for one of the listed fields: " + advise(name, p.listedResults())
	}
	c.fail("a window has no aggregate %q; %s", name, advice)
}
