package payload

import (
	"slices"
	"strings"

	"weir/stream"
)

// MaxNameBytes bounds a value's name. A value with a longer one is skipped.
const MaxNameBytes = 512

// The table starts afresh past these sizes, so names that never come again cost nothing lasting.
const (
	maxNames      = 16384
	maxNamesBytes = 512 << 10
	maxRecent     = 256
)

// Name is all that the settings say about one name in a message. It depends on nothing
// else, so forgetting it changes no result.
type Name struct {
	text    string
	fields  []*field // that its value goes to; none if nothing reads it
	only    *field   // the one of them, if there is just one and it is a plain float
	asked   bool     // by name, so it counts even if it also serves as a label or a time
	tooLong bool
}

func (n *Name) String() string { return n.text }

// IsAsked reports whether the pipeline names it, and does not just take every value.
func (n *Name) IsAsked() bool { return n.asked }

// These stand for names that are not in the table.
var (
	unreadName = &Name{}
	longName   = &Name{tooLong: true}
)

// field is a name in a reading.
type field struct {
	name       string
	kind       stream.Kind // null if it keeps that of its first value
	wantsText  bool        // an expression reads its spelling
	isSequence bool
	record     uint64 // the last record that had it
}

// rename is a field that has a path.
type rename struct {
	name string
	path path
}

// nameRules say which fields a name in a message goes to.
type nameRules struct {
	all              bool
	numbers, texts   []string
	globs, sequences []string
	types            *Types
	renames          []rename
	labels           []string
	skip             []string // globs
}

func newNameRules(spec *Spec, from *Source) nameRules {
	isLabel := func(name string) bool { return slices.Contains(spec.Labels, name) }
	r := nameRules{
		all: spec.Wanted.All, numbers: spec.Wanted.Numbers, texts: spec.Wanted.Texts,
		labels: spec.Labels, skip: from.Skip, globs: spec.Wanted.Globs, sequences: spec.Wanted.Sequences, types: &spec.Wanted.Types,
	}
	if from.FieldsApart {
		r.labels = nil
	}
	for _, f := range spec.Paths {
		r.renames = append(r.renames, rename{f.Name, parsePath(f.Path)})
	}
	for _, name := range slices.Concat(r.numbers, r.texts) {
		isOwnPath := strings.Contains(name, ".") && !isLabel(name)
		if isOwnPath && !r.hasPath(name) {
			r.renames = append(r.renames, rename{name, parsePath(name)})
		}
	}
	if from.Quality != nil && from.Values == "" { // the quality lies among the values, and is not one
		r.skip = slices.Concat(r.skip, parsePath(from.Quality.Path).flatNames())
	}
	return r
}

func (r *nameRules) hasPath(name string) bool {
	return slices.ContainsFunc(r.renames, func(f rename) bool { return f.name == name })
}

// fieldsOf names the fields that a value goes to, and reports whether any was asked for by name.
func (r *nameRules) fieldsOf(name string) (fields []string, asked bool) {
	for _, f := range r.renames {
		if slices.Contains(f.path[:1].flatNames(), name) {
			fields = append(fields, f.name)
		}
	}
	asked = len(fields) > 0
	switch {
	case r.hasPath(name): // so the field of this name takes its value from there
		return fields, asked
	case slices.Contains(r.numbers, name), slices.Contains(r.texts, name):
		return append(fields, name), true
	case !r.all && !matchesAny(r.globs, []byte(name)), slices.Contains(r.labels, name), matchesAny(r.skip, []byte(name)):
		return fields, asked
	}
	return append(fields, name), asked
}

// nameTable applies the rules once for each name, and interns it.
type nameTable struct {
	rules      nameRules
	names      map[string]*Name
	fields     map[string]*field
	renames    []*Name // for each of the rules' renames, a name that goes to its field alone
	bytes      int
	generation int     // how often it has started afresh, after which the old Names must not be used
	recent     []*Name // in the order of the last record, which the next one is likely to repeat
	next       int
}

// rewind is called between records, the only time when no field is in use.
func (t *nameTable) rewind() {
	t.next = 0
	if t.names == nil || len(t.names) > maxNames || t.bytes > maxNamesBytes {
		t.reset()
	}
}

func (t *nameTable) reset() {
	*t = nameTable{rules: t.rules, generation: t.generation + 1, names: map[string]*Name{}, fields: map[string]*field{}}
	for _, r := range t.rules.renames {
		t.renames = append(t.renames, &Name{text: r.name, fields: []*field{t.field(r.name)}})
	}
}

func (t *nameTable) find(text []byte) *Name {
	place := t.next
	t.next++
	if place < len(t.recent) && t.recent[place].text == string(text) {
		return t.recent[place]
	}
	n := t.names[string(text)]
	if n == nil {
		n = t.add(string(text))
	}
	if place < len(t.recent) {
		t.recent[place] = n
	} else if place < maxRecent {
		t.recent = append(t.recent, n)
	}
	return n
}

func (t *nameTable) add(text string) *Name {
	fields, asked := t.rules.fieldsOf(text)
	n := &Name{text: text, asked: asked}
	for _, name := range fields {
		n.fields = append(n.fields, t.field(name))
	}
	if len(n.fields) == 1 && n.fields[0].kind == stream.KindFloat && !n.fields[0].isSequence {
		n.only = n.fields[0]
	}
	t.names[text] = n
	t.bytes += len(text)
	return n
}

func (t *nameTable) field(name string) *field {
	f := t.fields[name]
	if f == nil {
		f = &field{name: name, wantsText: slices.Contains(t.rules.texts, name)}
		f.kind, f.isSequence = t.rules.types.kindOf(name), slices.Contains(t.rules.sequences, name)
		t.fields[name] = f
	}
	return f
}
