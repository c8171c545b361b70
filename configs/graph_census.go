package configs

import (
	"slices"

	"weir/census"
	"weir/stages"
	"weir/stream"
)

// withCensus adds a census of the listed fields, the filter, the conditions and the alarms. It stands before the first stage that drops readings.
func (p *Pipeline) withCensus(others []stages.Stage, ofAlarms []census.Subject) []stages.Stage {
	hasReadings := p.From == "" && p.Format != FormatAccumulators
	subjects := append(p.conditionSubjects(), ofAlarms...)
	if !hasReadings || len(p.Fields) == 0 && p.Filter == "" && len(subjects) == 0 {
		return others
	}
	c := new(census.Census)
	for _, f := range p.Fields {
		if !f.IsGlob() {
			_, reads := p.fieldsReadFor(f.Expr, f.Type)
			c.Add(census.Field(f.Name, slices.DeleteFunc(reads, func(name string) bool { return name == f.Name })))
		}
	}
	if filter, reads := p.fieldsRead(p.Filter); filter != nil {
		c.Add(census.Subject{What: "the filter", Reads: reads, HasValue: func(r *stream.Reading) bool {
			filter.Bind(r)
			_, hasValue := filter.Value()
			return hasValue
		}})
	}
	for _, subject := range subjects {
		c.Add(subject)
	}
	place := slices.IndexFunc(others, dropsReadings)
	if place < 0 {
		place = len(others)
	}
	return slices.Insert(slices.Clone(others), place, stages.Stage(c))
}

func dropsReadings(s stages.Stage) bool {
	switch s.(type) {
	case stages.Filter, stages.Require:
		return true
	}
	return false
}

// fieldsRead compiles an expression, if there is one, and names the fields that it reads.
func (p *Pipeline) fieldsRead(source string) (formula *stages.Formula, names []string) {
	return p.fieldsReadFor(source, "")
}

func (p *Pipeline) fieldsReadFor(source string, result FieldType) (formula *stages.Formula, names []string) {
	formula, err := stages.CompileAs(source, p.DeviceLabels(), result.OrFloat())
	if err != nil {
		return nil, nil
	}
	for i, in := range formula.Inputs {
		if formula.ReadsField(i) {
			names = append(names, in.Name)
		}
	}
	return formula, names
}
