package configs

import (
	"slices"

	"weir/aggregates"
	"weir/stream"
)

// Naming returns the rule that names the fields of results.
func (o *Output) Naming() aggregates.Naming {
	n := aggregates.Naming{Template: o.FieldName}
	for _, r := range o.Rename {
		n.Renames = append(n.Renames, aggregates.Rename(r))
	}
	return n
}

// resultField is a field of a pipeline's results, and what it is made of.
type resultField struct{ name, field, aggregate string }

// mayBeNamed reports whether a field of results, of a glob or in some state, can have that name.
func (f resultField) mayBeNamed(name string) bool {
	if f.aggregate == "time_in" {
		return stream.MatchGlob(f.name+"_*", name)
	}
	return stream.MatchGlob(f.name, name)
}

// anyField stands for a field that the config does not name.
const anyField = "\x00"

// resultFields lists what results have of the fields that are listed, or else of those given.
func (p *Pipeline) resultFields(unlisted ...string) []resultField {
	all := p.aggregateFields(unlisted...)
	for _, c := range p.Compute {
		all = append(all, resultField{c.Name, c.Name, "computed value"})
	}
	return all
}

// aggregateFields is resultFields without those that are computed.
func (p *Pipeline) aggregateFields(unlisted ...string) (all []resultField) {
	fields, naming := p.shownFields(), p.Output.Naming()
	for _, name := range appendNew(nil, unlisted...) {
		switch glob := p.listing(name); {
		case len(p.Fields) == 0:
			fields = append(fields, Field{Name: name})
		case glob != nil && glob.Name != name && !glob.Hidden:
			fields = append(fields, Field{Name: name, Type: glob.Type, Aggregates: glob.Aggregates})
		}
	}
	for _, f := range fields {
		if p.Window.Type == NoWindow {
			all = append(all, resultField{naming.Forwarded(f.Name), f.Name, ""})
			continue
		}
		for _, aggregate := range p.aggregatesOf(f) {
			all = append(all, resultField{naming.Field(f.Name, aggregate), f.Name, aggregate})
		}
	}
	return all
}

func (p *Pipeline) aggregatesOf(f Field) []string {
	if len(f.Aggregates) > 0 {
		return f.Aggregates
	}
	return aggregates.Applicable(p.Aggregates, f.Type.kind())
}

// namedFields is the fields that the config mentions, and anyField for all others.
func (p *Pipeline) namedFields() []string {
	names := []string{anyField}
	for _, f := range p.Fields {
		names = append(names, f.Name)
	}
	for _, r := range p.Output.Rename {
		if p.Window.Type == NoWindow {
			names = append(names, r.From)
		}
		aggregates.Split(r.From, func(field, _ string, _ aggregates.Aggregate) { names = append(names, field) })
	}
	return names
}

// sameName finds two of a pipeline's result fields that have one name.
func (p *Pipeline) sameName(involving func(resultField) bool) (a, b resultField, found bool) {
	seen := map[string]resultField{}
	if p.Top != nil {
		seen["rank"] = resultField{"rank", "top", "rank"}
	}
	for _, f := range p.aggregateFields(p.namedFields()...) {
		earlier, taken := seen[f.name]
		// Unless the fields are listed, one spelling can be read two ways, of which a device sends only one.
		twoReadings := p.hasOpenFields() && earlier.field+"_"+earlier.aggregate == f.field+"_"+f.aggregate
		if taken && !twoReadings && (involving(f) || involving(earlier)) {
			return earlier, f, true
		}
		seen[f.name] = f
	}
	return a, b, false
}

func (p *Pipeline) renameCollides(r Rename) bool {
	_, _, found := p.sameName(func(f resultField) bool {
		return r.From == f.aggregate || r.From == f.field+"_"+f.aggregate || f.aggregate == "" && r.From == f.field
	})
	return found
}

func (p *Pipeline) checkNamesDiffer(c checker) {
	reported := c.at("field_name").failed() || slices.ContainsFunc(p.Output.Rename, p.renameCollides)
	a, b, found := p.sameName(func(resultField) bool { return true })
	if found && !reported && a != b {
		c.at("rename").fail("the %s of %s and the %s of %s would both be named %q; rename a field, or change field_name",
			a.aggregate, a.field, b.aggregate, b.field, a.name)
	}
}

// mayOverwrite reports whether two pipelines can write one field of one series in one database.
func (p *Pipeline) mayOverwrite(other *Pipeline) bool {
	sameDatabase := p.Upstreams == nil || other.Upstreams == nil || slices.ContainsFunc(p.Upstreams, other.SendsTo)
	if !p.mayShareSeries(other) || !sameDatabase || p.OnlyAlarms() || other.OnlyAlarms() {
		return false
	}
	fields := append(p.namedFields(), other.namedFields()...)
	theirs := other.resultFields(fields...)
	return slices.ContainsFunc(p.resultFields(fields...), func(mine resultField) bool {
		return slices.ContainsFunc(theirs, func(f resultField) bool { return f.name == mine.name })
	})
}
