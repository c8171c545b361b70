package snapshots

import (
	"encoding/binary"
	"slices"

	"weir/stream"
)

// A block of the outbox is a roll of the upstreams, then entries. An entry is a length and either
// a layout (all that results of one kind have in common) or a result that refers to one.
const (
	blockSize   = 64 << 10 // before compression
	layoutEntry = 0        // a result starts with its layout's number, counted from 1
)

// Flags of a layout.
const (
	toSomeUpstreams = 1 << iota
	withIncrement
	withAccumulators
	superseded
)

// rollEntry is an upstream, and how many results it had been given before this block.
type rollEntry struct {
	name   string
	before uint64
}

func addressed(upstreams []string, name string) bool {
	return upstreams == nil || slices.Contains(upstreams, name)
}

type knownLayout struct {
	number uint64
	forms  []byte // as last used, for Fields and then Increment
}

// blockWriter encodes the results of one block after another.
type blockWriter struct {
	layouts               map[string]knownLayout
	layout, entry, values []byte
}

func (w *blockWriter) start(queues []*Queue) []byte {
	w.layouts = map[string]knownLayout{}
	b := binary.AppendUvarint(make([]byte, 0, 1024), uint64(len(queues)))
	for _, q := range queues {
		b = binary.AppendUvarint(appendSized(b, q.name), q.produced)
	}
	return b
}

func (w *blockWriter) append(b []byte, r *stream.Result) []byte {
	w.layout = appendLayout(w.layout[:0], r)
	layout, known := w.layouts[string(w.layout)]
	if !known {
		layout = knownLayout{uint64(len(w.layouts) + 1), make([]byte, len(r.Fields)+len(r.Increment))}
		w.layouts[string(w.layout)] = layout
		b = appendSized(b, w.layout)
	}
	w.values = appendValues(w.values[:0], r.Fields, layout.forms)
	w.values = appendValues(w.values, r.Increment, layout.forms[len(r.Fields):])

	// What neighbours share comes first and together, where the compressor finds it in one match.
	e := binary.AppendUvarint(w.entry[:0], layout.number)
	e = append(e, byte(r.Shape), byte(r.Pane))
	e = binary.AppendUvarint(e, uint64(r.Revision))
	e = append(e, layout.forms...)
	e = binary.AppendVarint(e, r.Start)
	e = binary.AppendVarint(e, r.End-r.Start)
	e = binary.AppendVarint(e, r.Point-r.Start)
	for _, label := range r.Key {
		e = appendSized(e, label.Value)
	}
	w.entry = append(append(e, w.values...), r.Accumulators...)
	return appendSized(b, w.entry)
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func appendLayout(b []byte, r *stream.Result) []byte {
	b = append(b, layoutEntry, flagIf(r.Upstreams != nil, toSomeUpstreams)|flagIf(r.Increment != nil, withIncrement)|
		flagIf(r.Accumulators != nil, withAccumulators)|flagIf(r.Superseded, superseded))
	b = appendSized(appendSized(b, r.Pipeline), r.Measurement)
	b = binary.AppendUvarint(b, uint64(len(r.Key)))
	for _, label := range r.Key {
		b = appendSized(b, label.Name)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Tags)))
	for _, tag := range r.Tags {
		b = appendSized(appendSized(b, tag.Name), tag.Value)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Upstreams)))
	for _, name := range r.Upstreams {
		b = appendSized(b, name)
	}
	for _, fields := range [...][]stream.Field{r.Fields, r.Increment} {
		b = binary.AppendUvarint(b, uint64(len(fields)))
		for _, field := range fields {
			b = append(appendSized(b, field.Name), flagIf(field.Value.Kind() == stream.KindInteger, 1))
		}
	}
	return b
}

// readLayout returns a result with all but its key's values, times and numbers.
func readLayout(c *cursor) *stream.Result {
	flags := c.byte()
	r := &stream.Result{Pipeline: c.text(), Measurement: c.text(), Superseded: flags&superseded != 0}
	if flags&toSomeUpstreams != 0 {
		r.Upstreams = []string{}
	}
	if flags&withIncrement != 0 {
		r.Increment = []stream.Field{}
	}
	if flags&withAccumulators != 0 {
		r.Accumulators = []byte{}
	}
	for range c.count() {
		r.Key = append(r.Key, stream.Label{Name: c.text()})
	}
	for range c.count() {
		r.Tags = append(r.Tags, stream.Label{Name: c.text(), Value: c.text()})
	}
	for range c.count() {
		r.Upstreams = append(r.Upstreams, c.text())
	}
	for _, fields := range [...]*[]stream.Field{&r.Fields, &r.Increment} {
		for range c.count() {
			*fields = append(*fields, stream.Field{Name: c.text(), Value: numberOf(0, c.byte() != 0)})
		}
	}
	return r
}

// blockReader goes through one block's results. After a fault it yields no more, and err is set.
type blockReader struct {
	cursor
	roll    []rollEntry
	layouts []*stream.Result
	layout  *stream.Result // the current result's
	entry   cursor
}

func newBlockReader(block []byte) *blockReader {
	r := &blockReader{cursor: cursor{rest: block}}
	for range r.count() {
		r.roll = append(r.roll, rollEntry{r.text(), r.uvarint()})
	}
	return r
}

// before is how many results an upstream had been given before this block, if it is on the roll.
func (r *blockReader) before(name string) (uint64, bool) {
	for _, entry := range r.roll {
		if entry.name == name {
			return entry.before, r.err == nil
		}
	}
	return 0, false
}

// next moves to the next result for an upstream, without decoding it.
func (r *blockReader) next(name string) bool {
	for len(r.rest) > 0 {
		r.entry = cursor{rest: r.sized()}
		switch number := r.entry.uvarint(); {
		case number == layoutEntry:
			if r.layouts = append(r.layouts, readLayout(&r.entry)); r.entry.err != nil {
				r.fail()
			}
		case number > uint64(len(r.layouts)):
			r.fail()
		case addressed(r.layouts[number-1].Upstreams, name):
			r.layout = r.layouts[number-1]
			return true
		}
	}
	return false
}

// result decodes the current result, which is valid until the next call. It is nil after a fault.
func (r *blockReader) result() *stream.Result {
	c, result := &r.entry, r.layout
	result.Shape, result.Pane, result.Revision = stream.Shape(c.byte()), stream.Pane(c.byte()), uint32(c.uvarint())
	forms := c.take(len(result.Fields) + len(result.Increment))
	result.Start = c.varint()
	result.End = result.Start + c.varint()
	result.Point = result.Start + c.varint()
	for i := range result.Key {
		result.Key[i].Value = c.text()
	}
	readValues(c, result.Fields, forms)
	readValues(c, result.Increment, forms[len(result.Fields):])
	if result.Accumulators != nil {
		result.Accumulators = append(result.Accumulators[:0], c.rest...)
	}
	if c.err != nil || result.Pane >= stream.Panes || result.Shape > stream.Single {
		r.fail()
		return nil
	}
	return result
}
