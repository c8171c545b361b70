package aggregates

import "weir/stream"

// output is one field of a result, or for time_in one for each state.
type output struct {
	Aggregate
	name   string
	kind   stream.Kind // null where it follows the type of the field's values
	always bool        // it is 0 where the field has no value

	stateNames *stateNames // only for time_in
}

func (s *Selection) newOutput(f *Field, aggregate string) output {
	a, _ := Parse(aggregate)
	a.Holds = s.holds()
	o := output{Aggregate: a, name: s.spec.Naming.Field(f.Name, aggregate), kind: a.TypeFor(f.Type)}
	if a.Counts() {
		o.kind, o.always = s.countKind(), s.spec.ZeroCounts
	}
	if a.Kind == TimeIn {
		o.stateNames = &stateNames{naming: s.spec.Naming, field: f.Name}
	}
	return o
}

// typed gives a value of a cell the output's type.
func (o *output) typed(v stream.Value, c *Cell) stream.Value {
	if o.kind == stream.KindNull {
		return v.Rounded(o.TypeFor(c.kind()))
	}
	return v.Rounded(o.kind)
}

func (o *output) appendValues(fields []stream.Field, c *Cell) []stream.Field {
	if o.Kind == TimeIn {
		for _, s := range c.states() {
			fields = append(fields, stream.Field{Name: o.stateNames.of(s.name), Value: stream.Float(seconds(s.nanoseconds))})
		}
		return fields
	}
	v := c.Value(o.Aggregate)
	if v.Kind() == stream.KindNull && o.always {
		v = stream.Float(0)
	}
	if v.Kind() != o.kind {
		v = o.typed(v, c)
	}
	if v.Kind() == stream.KindNull {
		return fields
	}
	return append(fields, stream.Field{Name: o.name, Value: v})
}

func (o *output) appendZeros(fields []stream.Field, c *Cell) []stream.Field {
	typeUnknown := o.kind == stream.KindNull && c.Empty() // and then nothing was written
	switch {
	case o.Kind == TimeIn:
		for _, s := range c.states() {
			fields = append(fields, stream.Field{Name: o.stateNames.of(s.name), Value: stream.Float(0)})
		}
	case o.Additive() && o.AppliesTo(c.kind()) && !typeUnknown:
		fields = append(fields, stream.Field{Name: o.name, Value: o.typed(stream.Float(0), c)})
	}
	return fields
}

// stateNames names the results of one field's states, and makes each name once.
type stateNames struct {
	naming Naming
	field  string
	known  map[string]string
}

func (n *stateNames) of(state string) string {
	if name, found := n.known[state]; found {
		return name
	}
	if n.known == nil || len(n.known) > 2*MaxStates {
		n.known = map[string]string{}
	}
	n.known[state] = n.naming.State(n.field, state)
	return n.known[state]
}

// AppendResults computes a result's fields.
func (s *Schema) AppendResults(fields []stream.Field, set *Set) []stream.Field {
	for i, f := range s.fields {
		for j := range f.outputs {
			fields = f.outputs[j].appendValues(fields, set.peek(i))
		}
	}
	return fields
}

// AppendZeros gives the fields of a result that is withdrawn: 0 for each that adds up.
// The set has all the readings that the result had, and so tells its states and types.
func (s *Schema) AppendZeros(fields []stream.Field, set *Set) []stream.Field {
	for i, f := range s.fields {
		for j := range f.outputs {
			fields = f.outputs[j].appendZeros(fields, set.peek(i))
		}
	}
	return fields
}
