package aggregates

import (
	"slices"
	"strings"

	"weir/stream"
)

const (
	maxCacheBytes = 2 << 20 // of fields, and of schemas; a cache is emptied when it is full
	sharedSchemas = 64
)

// SelectionSpec says which fields a pipeline takes, and what it emits of them.
type SelectionSpec struct {
	Listed      []Listed // none: every field
	Supplied    []string // what the pipeline itself adds to readings, which is taken only if it is listed by name
	Aggregates  []string
	Naming      Naming
	FloatCounts bool
	ZeroCounts  bool  // a field with no value has the count 0, not none
	Always      Parts // kept for every field, whatever is emitted
	Merged      Parts // also kept where a pipeline below has them
	MaxValues   int   // for an exact median
	MaxFields   int   // for each key; 0 is no limit
}

// Listed is a field that the config names.
type Listed struct {
	Name       string
	Aggregates []string // none: the pipeline's
	Hidden     bool
}

// Selection applies a SelectionSpec to the fields that turn up. It is for one goroutine.
// Its conditions, and those of the pipelines that it feeds, are compiled before it meets a field.
type Selection struct {
	spec     SelectionSpec
	listed   map[string]*Listed
	referred map[string]Parts // what conditions need
	computed []computed
	below    *Selection
	above    []*Selection

	known   map[string]*Field
	schemas map[string]*Schema

	knownBytes, schemaBytes, schemasMade int
}

// Field is what is kept and emitted for one field.
type Field struct {
	Name     string
	Plan     Plan
	Shown    string // its name where it is forwarded as it came; empty if it is in no result
	selected bool
	referred bool // a condition or a ranking names it
	outputs  []output
}

// size is about how many bytes the field takes, in a schema.
func (f *Field) size() int { return (2 + len(f.outputs)) * (80 + len(f.Name)) }

// output is one field of a result.
type output struct {
	Aggregate
	name    string
	integer bool
	always  bool // it is 0 where the field has no value
}

// NewSelection returns a pipeline's selection. below is that of the pipeline that feeds it, or nil.
func NewSelection(spec SelectionSpec, below *Selection) *Selection {
	s := &Selection{
		spec: spec, below: below,
		listed: map[string]*Listed{}, referred: map[string]Parts{}, known: map[string]*Field{}, schemas: map[string]*Schema{},
	}
	for i := range spec.Listed {
		s.listed[spec.Listed[i].Name] = &spec.Listed[i]
	}
	if below != nil {
		below.above = append(below.above, s)
	}
	return s
}

// Selects reports whether the pipeline takes a field.
func (s *Selection) Selects(name string) bool {
	return s.listed[name] != nil || len(s.listed) == 0 && !slices.Contains(s.spec.Supplied, name)
}

// hides reports whether a field is in no result. One hidden below stays so, unless this pipeline lists it.
func (s *Selection) hides(name string) bool {
	if f := s.listed[name]; f != nil {
		return f.Hidden
	}
	return s.below != nil && s.below.hides(name)
}

func (s *Selection) aggregatesOf(name string) []string {
	if !s.Selects(name) || s.hides(name) {
		return nil
	}
	if f := s.listed[name]; f != nil && len(f.Aggregates) > 0 {
		return f.Aggregates
	}
	return s.spec.Aggregates
}

// partsOf is what this pipeline, those that it feeds, and any hub need of a field.
func (s *Selection) partsOf(name string) Parts {
	if !s.Selects(name) {
		return 0
	}
	parts := s.spec.Always | s.referred[name] | partsFor(s.aggregatesOf(name))
	for _, above := range s.above {
		parts |= above.partsOf(name)
	}
	return parts
}

// Parts is all that any field may need.
func (s *Selection) Parts() Parts {
	parts := s.spec.Always | partsFor(s.spec.Aggregates)
	for _, f := range s.spec.Listed {
		parts |= partsFor(f.Aggregates)
	}
	for _, referred := range s.referred {
		parts |= referred
	}
	for _, above := range s.above {
		parts |= above.Parts()
	}
	return parts
}

func partsFor(aggregates []string) (parts Parts) {
	for _, name := range aggregates {
		a, _ := Parse(name)
		parts |= a.Parts()
	}
	return parts
}

// Field returns the rules for a field.
func (s *Selection) Field(name string) *Field {
	if f := s.known[name]; f != nil {
		return f
	}
	f := s.newField(strings.Clone(name))
	if s.knownBytes > maxCacheBytes {
		clear(s.known)
		s.knownBytes = 0
	}
	s.known[f.Name], s.knownBytes = f, s.knownBytes+f.size()
	return f
}

func (s *Selection) newField(name string) *Field {
	f := &Field{Name: name, selected: s.Selects(name), Plan: Plan{s.partsOf(name) | s.spec.Merged, s.spec.MaxValues}}
	_, f.referred = s.referred[name]
	if f.selected && !s.hides(name) {
		f.Shown = s.spec.Naming.Forwarded(name)
	}
	for _, aggregate := range s.aggregatesOf(name) {
		a, _ := Parse(aggregate)
		a.Holds = s.holds()
		f.outputs = append(f.outputs, output{
			Aggregate: a, name: s.spec.Naming.Field(name, aggregate),
			integer: a.Counts() && !s.spec.FloatCounts, always: a.Counts() && s.spec.ZeroCounts,
		})
	}
	return f
}

// holds reports whether this pipeline fills empty windows, or may be given windows that were filled.
func (s *Selection) holds() bool {
	if s.below != nil {
		return s.below.holds()
	}
	return (s.spec.Always|s.spec.Merged)&Level != 0
}

// Count gives a number of things the type that the pipeline writes counts in.
func (s *Selection) Count(n int) stream.Value {
	return typed(stream.Float(float64(n)), !s.spec.FloatCounts)
}

func typed(v stream.Value, integer bool) stream.Value {
	if integer {
		return stream.Integer(v.Integer())
	}
	return v
}

// emits reports whether results have that aggregate of a field of that name.
func (s *Selection) emits(field, aggregate string) bool {
	return slices.Contains(s.aggregatesOf(field), aggregate)
}
