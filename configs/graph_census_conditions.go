package configs

import (
	"fmt"
	"slices"

	"weir/aggregates"
	"weir/census"
	"weir/expression"
	"weir/stream"
)

// conditionSubjects has a subject for each aggregate that having or a when trigger names, unless its field is listed.
func (p *Pipeline) conditionSubjects() []census.Subject {
	subjects := p.aggregateSubjects("having", p.Having)
	p.Trigger.uses(func(t *Trigger) bool {
		subjects = append(subjects, p.aggregateSubjects("when", t.When)...)
		return false // so that every trigger is visited
	})
	return subjects
}

func (p *Pipeline) aggregateSubjects(key, source string) (subjects []census.Subject) {
	condition, err := expression.Compile(source)
	if err != nil { // there is none
		return nil
	}
	for _, in := range condition.Inputs {
		var fields []string // a name such as power_time_mean can be read in several ways
		aggregates.Split(in.Name, func(field, _ string, _ aggregates.Aggregate) { fields = append(fields, field) })
		isListed := slices.ContainsFunc(p.Fields, func(f Field) bool { return slices.Contains(fields, f.Name) })
		isRenamed := slices.ContainsFunc(p.Output.Rename, func(r Rename) bool { return r.To == in.Name })
		if len(fields) == 0 || isListed || isRenamed || p.computes(in.Name) {
			continue
		}
		subjects = append(subjects, census.Subject{What: fmt.Sprintf("%q in %s", in.Name, key), Reads: fields, HasValue: func(r *stream.Reading) bool {
			return slices.ContainsFunc(fields, func(field string) bool { return r.Value(field).Kind() != stream.KindNull })
		}})
	}
	return subjects
}
