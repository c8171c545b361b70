package configs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"weir/aggregates"
	"weir/expression"
	"weir/stream"
)

func (p *Pipeline) checkExpressions(c checker) {
	for _, in := range inputsOf(c.at("filter"), p.Filter) {
		checkWord(c.at("filter"), in, p.Fields)
	}
	for i, f := range p.Fields {
		at := c.at("fields").index(i).at("expr")
		for _, in := range inputsAs(at, f.Expr, f.Type) {
			checkWord(at, in, p.Fields[:i])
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

// checkWord refuses a comparison with text that could never hold, as one of the fields has put a number in that text's place.
func checkWord(c checker, in *expression.Input, fields []Field) {
	isDerivedNumber := func(f Field) bool { return f.Name == in.Name && f.Expr != "" && f.Type.OrFloat() != stream.KindText }
	if in.Word != "" && slices.ContainsFunc(fields, isDerivedNumber) {
		c.fail("%s is never %q here, since the field of that name has an expr that gives a number; rename that field, or compare a number", in.Name, in.Word)
	}
}

// inputsOf compiles an expression, if there is one, and returns the names that it reads.
func inputsOf(c checker, source string) []*expression.Input { return inputsAs(c, source, "") }

// inputsAs is inputsOf for an expression whose result has a type.
func inputsAs(c checker, source string, result FieldType) []*expression.Input {
	if source == "" {
		return nil
	}
	e, err := expression.CompileAs(source, result.OrFloat())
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
	unfit := ""
	aggregates.Split(name, func(field, aggregate string, a aggregates.Aggregate) {
		switch kind := p.kindOf(field); {
		case len(p.Fields) > 0 && p.listing(field) == nil:
		case a.Kind == aggregates.TimeIn && a.State == "":
			unfit = "name a state, as in " + field + "_time_in_RUN"
		case !a.AppliesTo(kind):
			unfit = fmt.Sprintf("%s is of type %s, which has no %s; give it another type", field, kind, aggregate)
		default:
			known = true
		}
	})
	if known {
		return
	}
	advice := "write count, or <field>_<aggregate> with one of " + strings.Join(aggregates.Names(), ", ")
	if len(p.Fields) > 0 {
		advice = "write count, or <field>_<aggregate> for one of the listed fields: " + advise(name, p.listedResults())
	}
	c.fail("a window has no aggregate %q; %s", name, cmp.Or(unfit, advice))
}
