package snapshots

import (
	"encoding/binary"
	"slices"
	"strings"

	"weir/state/wire"
	"weir/stream"
)

// A block of the outbox is a roll (a list of the upstreams), then entries. An entry is a length and either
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
	reinstated
	withReason
	ofAlarm
	unfamiliar
)

// rollEntry is a queue, what results called its upstream at the time, and how many it had been given before this block.
type rollEntry struct {
	queue, upstream string
	before          uint64
}

// rollSeparator comes between a queue's name and its upstream's, where the two differ.
const rollSeparator = "\x00"

func addressed(upstreams []string, name string) bool {
	return upstreams == nil || slices.Contains(upstreams, name)
}

type knownLayout struct {
	number uint64
	forms  []byte // as last used, for Fields and then Increment
}

// blockWriter encodes the results of one block after another.
type blockWriter struct {
	layouts       map[string]knownLayout
	layout, entry []byte
	values        wire.Codec
}

func (w *blockWriter) start(queues []*Queue) []byte {
	w.layouts = map[string]knownLayout{}
	b := binary.AppendUvarint(make([]byte, 0, 1024), uint64(len(queues)))
	for _, q := range queues {
		names := q.roll
		if q.address() != q.roll {
			names += rollSeparator + q.address()
		}
		b = binary.AppendUvarint(wire.AppendBlob(b, names), q.produced)
	}
	return b
}

// append adds a result. reason says why it was refused, if it was.
func (w *blockWriter) append(b []byte, r *stream.Result, reason string) []byte {
	w.layout = appendLayout(w.layout[:0], r, reason)
	kind, known := w.layouts[string(w.layout)]
	if !known {
		kind = knownLayout{uint64(len(w.layouts) + 1), make([]byte, len(r.Fields)+len(r.Increment))}
		w.layouts[string(w.layout)] = kind
		b = wire.AppendBlob(b, w.layout)
	}
	w.values.Write(w.values.Bytes()[:0])
	writeValues(&w.values, r.Fields, kind.forms)
	writeValues(&w.values, r.Increment, kind.forms[len(r.Fields):])
	if r.Event != nil {
		codeEvent(&w.values, r.Event)
	}

	// What neighbours share comes first and together, where the compressor finds it in one match.
	e := binary.AppendUvarint(w.entry[:0], kind.number)
	e = append(e, byte(r.Shape), byte(r.Pane))
	e = binary.AppendUvarint(e, uint64(r.Revision))
	e = append(e, kind.forms...)
	e = binary.AppendVarint(e, int64(r.Start))
	e = binary.AppendVarint(e, int64(r.End-r.Start))
	e = binary.AppendVarint(e, int64(r.Point-r.Start))
	for _, label := range r.Key {
		e = wire.AppendBlob(e, label.Value)
	}
	w.entry = append(append(e, w.values.Bytes()...), r.Accumulators...)
	return wire.AppendBlob(b, w.entry)
}

func flagIf(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func appendLayout(b []byte, r *stream.Result, reason string) []byte {
	b = append(b, layoutEntry, flagIf(r.Upstreams != nil, toSomeUpstreams)|flagIf(r.Increment != nil, withIncrement)|
		flagIf(r.Accumulators != nil, withAccumulators)|flagIf(r.Superseded, superseded)|flagIf(r.Reinstated, reinstated)|
		flagIf(reason != "", withReason)|flagIf(r.Event != nil, ofAlarm)|flagIf(r.Unfamiliar, unfamiliar))
	b = wire.AppendBlob(wire.AppendBlob(b, r.Pipeline), r.Measurement)
	b = binary.AppendUvarint(b, uint64(len(r.Key)))
	for _, label := range r.Key {
		b = wire.AppendBlob(b, label.Name)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Tags)))
	for _, tag := range r.Tags {
		b = wire.AppendBlob(wire.AppendBlob(b, tag.Name), tag.Value)
	}
	b = binary.AppendUvarint(b, uint64(len(r.Upstreams)))
	for _, name := range r.Upstreams {
		b = wire.AppendBlob(b, name)
	}
	for _, fields := range [...][]stream.Field{r.Fields, r.Increment} {
		b = binary.AppendUvarint(b, uint64(len(fields)))
		for _, field := range fields {
			b = append(wire.AppendBlob(b, field.Name), flagIf(field.Value.Kind() == stream.KindInteger, 1))
		}
	}
	if reason != "" {
		b = wire.AppendBlob(b, reason)
	}
	return b
}

// A layout is a result with all but its key's values, its times and its fields' values.
type layout struct {
	*stream.Result
	reason string
}

func readLayout(c *wire.Codec) layout {
	var flags byte
	wire.Byte(c, &flags)
	r := &stream.Result{Superseded: flags&superseded != 0, Reinstated: flags&reinstated != 0, Unfamiliar: flags&unfamiliar != 0}
	c.Text(&r.Pipeline)
	c.Text(&r.Measurement)
	if flags&toSomeUpstreams != 0 {
		r.Upstreams = []string{}
	}
	if flags&ofAlarm != 0 {
		r.Event = new(stream.Event)
	}
	if flags&withIncrement != 0 {
		r.Increment = []stream.Field{}
	}
	if flags&withAccumulators != 0 {
		r.Accumulators = []byte{}
	}
	for i := range wire.Counted(c, &r.Key) {
		c.Text(&r.Key[i].Name)
	}
	for i := range wire.Counted(c, &r.Tags) {
		c.Text(&r.Tags[i].Name)
		c.Text(&r.Tags[i].Value)
	}
	for i := range wire.Counted(c, &r.Upstreams) {
		c.Text(&r.Upstreams[i])
	}
	readFieldNames(c, wire.Counted(c, &r.Fields))
	readFieldNames(c, wire.Counted(c, &r.Increment))
	var reason string
	if flags&withReason != 0 {
		c.Text(&reason)
	}
	return layout{r, reason}
}

func readFieldNames(c *wire.Codec, fields []stream.Field) {
	for i := range fields {
		var integer bool
		c.Text(&fields[i].Name)
		c.Flags(&integer)
		if integer {
			fields[i].Value = stream.Integer(0)
		}
	}
}

// blockReader goes through one block's results. After a fault it yields no more.
type blockReader struct {
	block, entry wire.Codec
	roll         []rollEntry
	layouts      []layout
	layout       layout // the current result's
}

func newBlockReader(block []byte) *blockReader {
	r := new(blockReader)
	r.block.Read(block)
	for i := range wire.Counted(&r.block, &r.roll) {
		entry := &r.roll[i]
		var renamed bool
		r.block.Text(&entry.queue)
		r.block.Uint(&entry.before)
		entry.queue, entry.upstream, renamed = strings.Cut(entry.queue, rollSeparator)
		if !renamed {
			entry.upstream = entry.queue
		}
	}
	return r
}

// listed finds a queue on the roll.
func (r *blockReader) listed(queue string) (rollEntry, bool) {
	for _, entry := range r.roll {
		if entry.queue == queue {
			return entry, !r.block.Failed()
		}
	}
	return rollEntry{}, false
}

// after is how many results a queue had been given by the end of a block, if it is on the roll.
func after(block []byte, queue string) (position uint64, listed bool) {
	r := newBlockReader(block)
	entry, listed := r.listed(queue)
	for position = entry.before; listed && r.next(entry.upstream); {
		position++
	}
	return position, listed
}

// next moves to the next result for an upstream, without decoding it.
func (r *blockReader) next(name string) bool {
	for r.block.More() {
		var number uint64
		r.entry.Read(r.block.Blob(nil))
		r.entry.Uint(&number)
		switch {
		case number == layoutEntry:
			r.layouts = append(r.layouts, readLayout(&r.entry))
			r.block.Require(!r.entry.Failed())
		case number > uint64(len(r.layouts)):
			r.block.Require(false)
		case addressed(r.layouts[number-1].Upstreams, name):
			r.layout = r.layouts[number-1]
			return true
		}
	}
	return false
}

// result decodes the current result, which is valid until the next call. It is nil after a fault.
func (r *blockReader) result() *stream.Result {
	readResult(&r.entry, r.layout.Result)
	if r.entry.Failed() {
		r.block.Require(false)
		return nil
	}
	return r.layout.Result
}

// readResult fills in what readLayout left out.
func readResult(c *wire.Codec, r *stream.Result) {
	var revision uint64
	wire.Byte(c, &r.Shape)
	wire.Byte(c, &r.Pane)
	c.Uint(&revision)
	r.Revision = uint32(revision)
	forms := c.Take(uint64(len(r.Fields) + len(r.Increment)))
	c.Require(r.Shape <= stream.Single && r.Pane < stream.Panes)
	if c.Failed() {
		return
	}
	var start, toEnd, toPoint int64
	c.Int(&start)
	c.Int(&toEnd)
	c.Int(&toPoint)
	r.Start, r.End, r.Point = stream.Time(start), stream.Time(start+toEnd), stream.Time(start+toPoint)
	for i := range r.Key {
		c.Text(&r.Key[i].Value)
	}
	readValues(c, r.Fields, forms)
	readValues(c, r.Increment, forms[len(r.Fields):])
	if r.Event != nil {
		codeEvent(c, r.Event)
	}
	if r.Accumulators != nil {
		r.Accumulators = append(r.Accumulators[:0], c.Bytes()...)
	}
}
