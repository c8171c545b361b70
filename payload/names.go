package payload

import "slices"

// The table starts afresh past these sizes, so names that never come again cost nothing lasting.
const (
	maxNames      = 16384
	maxNamesBytes = 512 << 10
	maxRecent     = 256
)

// name is all that the settings say about one flattened name. It depends on nothing
// else, so forgetting it changes no result.
type name struct {
	text    string
	outputs []output // none: nothing reads it
	asked   bool     // by name, so it counts even if it also serves as a label or a time
}

// output is a name under which a value goes into readings.
type output struct {
	*field
	number, text bool
}

// field is a name in a reading.
type field struct {
	name   string
	record uint64 // the last record that had it
}

// nameTable interns names.
type nameTable struct {
	wanted  Wanted
	renames []rename
	skip    []string
	labels  []string

	names   map[string]*name
	fields  map[string]*field
	bytes   int
	recent  []*name // in the order of the last record, which the next one is likely to repeat
	next    int
	outline outline
}

// rewind is called between records, the only time when no field is in use.
func (t *nameTable) rewind() {
	t.next = 0
	if t.names == nil || len(t.names) > maxNames || t.bytes > maxNamesBytes {
		t.names, t.fields, t.bytes, t.recent, t.outline = map[string]*name{}, map[string]*field{}, 0, nil, nil
	}
}

func (t *nameTable) find(text []byte) *name {
	place := t.next
	t.next++
	if place < len(t.recent) && t.recent[place].text == string(text) {
		return t.recent[place]
	}
	n := t.lookUp(text)
	if place < len(t.recent) {
		t.recent[place] = n
	} else if place < maxRecent {
		t.recent = append(t.recent, n)
	}
	return n
}

func (t *nameTable) lookUp(text []byte) *name {
	n := t.names[string(text)]
	if n == nil {
		n = t.describe(text)
		t.names[n.text] = n
		t.bytes += len(text)
	}
	return n
}

func (t *nameTable) describe(text []byte) *name {
	n := &name{text: string(text)}
	taken := false // by a field whose path is another
	for _, r := range t.renames {
		taken = taken || r.name == n.text
		if slices.Contains(r.path[:1].flatNames(), n.text) {
			n.outputs, n.asked = append(n.outputs, t.output(r.name)), true
		}
	}
	switch {
	case taken:
	case slices.Contains(t.wanted.Numbers, n.text) || slices.Contains(t.wanted.Texts, n.text):
		n.outputs, n.asked = append(n.outputs, t.output(n.text)), true
	case t.wanted.All && !slices.Contains(t.labels, n.text) &&
		!slices.ContainsFunc(t.skip, func(pattern string) bool { return matchGlob(pattern, text) }):
		n.outputs = append(n.outputs, t.output(n.text))
	}
	return n
}

func (t *nameTable) output(text string) output {
	f := t.fields[text]
	if f == nil {
		f = &field{name: text}
		t.fields[text] = f
	}
	asText := slices.Contains(t.wanted.Texts, text)
	return output{
		field:  f,
		number: t.wanted.All || !asText || slices.Contains(t.wanted.Numbers, text),
		text:   asText && !slices.Contains(t.labels, text),
	}
}
