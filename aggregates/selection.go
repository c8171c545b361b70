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
	KeepsTypes  bool // a field with no Type has that of its values, and is not a float
	Naming      Naming
	FloatCounts bool
	ZeroCounts  bool  // a field with no value has the count 0, not none
	Always      Parts // kept for every field, whatever is emitted
	Merged      Parts // also kept where a pipeline below has them
	MaxValues   int   // for an exact median
	MaxFields   int   // for each key; 0 is no limit
}

// Listed is a field that the config names, or a glob of them. A name goes before any glob, and a glob before those after it.
type Listed struct {
	Name       string
	Type       stream.Kind // null if the config gives none
	Aggregates []string    // none: the pipeline's
	Hidden     bool
}

// Selection applies a SelectionSpec to the fields that turn up. It is for one goroutine.
// Its conditions, and those of the pipelines that it feeds, are compiled before it meets a field.
type Selection struct {
	spec     SelectionSpec
	listed   map[string]*Listed
	globs    []*Listed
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
	Type     stream.Kind // null where its values tell
	Plan     Plan
	Shown    string // its name where it is forwarded as it came; empty if it is in no result
	selected bool
	referred bool // a condition or a ranking names it
	outputs  []output
}

// size is about how many bytes the field takes, in a schema.
func (f *Field) size() int { return (2 + len(f.outputs)) * (80 + len(f.Name)) }

// NewSelection returns a pipeline's selection. below is that of the pipeline that feeds it, or nil.
func NewSelection(spec SelectionSpec, below *Selection) *Selection {
	s := &Selection{
		spec: spec, below: below,
		listed: map[string]*Listed{}, referred: map[string]Parts{}, known: map[string]*Field{}, schemas: map[string]*Schema{},
	}
	for i := range spec.Listed {
		if f := &spec.Listed[i]; stream.IsGlob(f.Name) {
			s.globs = append(s.globs, f)
		} else {
			s.listed[f.Name] = f
		}
	}
	if below != nil {
		below.above = append(below.above, s)
	}
	return s
}

// listing returns what the config says of a field, or nil.
func (s *Selection) listing(name string) *Listed {
	if f := s.listed[name]; f != nil {
		return f
	}
	for _, f := range s.globs {
		if stream.MatchGlob(f.Name, name) && !slices.Contains(s.spec.Supplied, name) {
			return f
		}
	}
	return nil
}

// isOpen reports whether devices may bring fields that the config does not name.
func (s *Selection) isOpen() bool { return len(s.spec.Listed) == 0 || len(s.globs) > 0 }

// Selects reports whether the pipeline takes a field.
func (s *Selection) Selects(name string) bool {
	if slices.Contains(s.spec.Supplied, name) {
		return slices.ContainsFunc(s.spec.Listed, func(l Listed) bool { return l.Name == name })
	}
	return s.listing(name) != nil || len(s.spec.Listed) == 0
}

// Takes reports whether a reading's field is a value of one of the pipeline's.
func (s *Selection) Takes(f *stream.Field) bool {
	return s.Conform(f).Kind() != stream.KindNull && s.Selects(f.Name)
}

// Conform returns a value in its field's type. That is null for text which only an expression reads.
func (s *Selection) Conform(f *stream.Field) stream.Value {
	if f.Value.Kind() <= stream.KindFloat {
		return f.Value
	}
	return s.conformTyped(f)
}

func (s *Selection) conformTyped(f *stream.Field) stream.Value {
	return f.Value.As(s.Field(f.Name).Type)
}

// typeOf is null where a field's values tell.
func (s *Selection) typeOf(name string) stream.Kind {
	f := s.listing(name)
	switch {
	case f != nil && f.Type != stream.KindNull:
		return f.Type
	case s.below != nil:
		return s.below.typeOf(name)
	case s.spec.KeepsTypes:
		return stream.KindNull
	}
	return stream.KindFloat
}

// hides reports whether a field is in no result. One hidden below stays so, unless this pipeline names it.
func (s *Selection) hides(name string) bool {
	if f := s.listing(name); f != nil && (f.Hidden || f.Name == name) {
		return f.Hidden
	}
	return s.below != nil && s.below.hides(name)
}

func (s *Selection) aggregatesOf(name string) []string {
	if !s.Selects(name) || s.hides(name) {
		return nil
	}
	all, kind := s.spec.Aggregates, s.typeOf(name)
	if f := s.listing(name); f != nil && len(f.Aggregates) > 0 {
		all = f.Aggregates
	}
	return Applicable(all, kind)
}

// Applicable returns those of the aggregates that a field of that type has.
func Applicable(aggregates []string, kind stream.Kind) []string {
	return slices.DeleteFunc(slices.Clone(aggregates), func(name string) bool {
		a, known := Parse(name)
		return known && !a.AppliesTo(kind)
	})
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
	f := &Field{Name: name, Type: s.typeOf(name), selected: s.Selects(name), Plan: Plan{s.partsOf(name) | s.spec.Merged, s.spec.MaxValues}}
	_, f.referred = s.referred[name]
	if f.selected && !s.hides(name) {
		f.Shown = s.spec.Naming.Forwarded(name)
	}
	for _, aggregate := range s.aggregatesOf(name) {
		f.outputs = append(f.outputs, s.newOutput(f, aggregate))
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
	return stream.Integer(int64(n)).As(s.countKind())
}

func (s *Selection) countKind() stream.Kind {
	if s.spec.FloatCounts {
		return stream.KindFloat
	}
	return stream.KindInteger
}

// emits reports whether results have that aggregate of a field of that name.
func (s *Selection) emits(field, aggregate string) bool {
	return slices.Contains(s.aggregatesOf(field), aggregate)
}
