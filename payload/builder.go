package payload

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// defaultName is the name of a value that has none.
const defaultName = "value"

// maxAllNamesBytes bounds the names in one message, where each value repeats the keys around it.
const maxAllNamesBytes = 4 << 20

var errLongNames = fmt.Errorf("the names of the message's values take more than %d MiB; send it in parts", maxAllNamesBytes>>20)

// Builder makes readings of typed values. For each record, a format sets its labels, calls Begin,
// adds the values, and calls Commit. Which values become fields, and of what type, is decided here alone.
type Builder struct {
	report     *Report
	labels     *labelSet
	names      nameTable
	texts      textCache
	hex        *hexNames
	origins    origins
	repeats    *repeatFilter // nil: all are counted
	emitter    emitter
	point      byte // a decimal mark that text may have
	keepsEmpty bool
	wantsEnds  bool

	kept        typeKeeper
	maxText     int
	errLongText error

	// Of the message in hand.
	typing    Typing
	nameBytes int // of all its values so far

	// The record in hand.
	serial       uint64
	prefix       []byte // of all its names
	fields       []stream.Field
	numbers      int // among the fields, counting those whose values are text
	endings      []ending
	isHistorical bool
}

func newBuilder(spec *Spec, from *Source, labels *labelSet, deviceClock *clock.Clock, report *Report) *Builder {
	b := &Builder{
		report: report, labels: labels, names: nameTable{rules: newNameRules(spec, from)}, texts: textCache{},
		emitter: newEmitter(spec, from, deviceClock, report), point: '.', keepsEmpty: spec.Wanted.Empty, wantsEnds: spec.Wanted.Ends,
		maxText: spec.Wanted.Types.MaxText, errLongText: tooLongText(spec.Wanted.Types.MaxText),
	}
	if from.DecimalComma {
		b.point = ','
	}
	return b
}

// SetFormatLabels gives the Source's FormatLabels their values, for this record and the message's later ones.
func (b *Builder) SetFormatLabels(values ...[]byte) {
	for i, place := range b.labels.ofFormat {
		b.labels.set(place, values[i])
	}
}

// SetFieldLabel names the values of the records that begin from now on, in place of the topic's {field}.
func (b *Builder) SetFieldLabel(name []byte) { b.labels.set(b.labels.fieldSlot(), name) }

// HasOtherLabels reports whether anything but the format tells devices apart.
func (b *Builder) HasOtherLabels() bool { return len(b.labels.names) > len(b.labels.ofFormat) }

// Begin starts a record, whose names all start with the field label, if there is one.
func (b *Builder) Begin() {
	b.serial++
	b.fields, b.numbers = b.fields[:0], 0
	b.endings, b.isHistorical = b.endings[:0], false
	b.names.rewind()
	b.prefix = b.prefix[:0]
	if len(b.labels.field()) > 0 {
		b.prefix = b.origins.nameField(b.prefix, b.labels)
	}
}

// appendName appends no more than it takes to tell that a name is too long.
func appendName(name, part []byte) []byte {
	return append(name, part[:min(len(part), MaxNameBytes+1)]...)
}

// appendJoint readies a name for a key or an index.
func appendJoint(name []byte) []byte {
	if len(name) > 0 {
		return append(name, '_')
	}
	return name
}

// Name returns the name of one of the record's values, which lasts until the next Begin.
// With no key, it is the field label alone.
func (b *Builder) Name(key string) *Name {
	if key == "" {
		return b.lookUp(b.prefix)
	}
	name := append(appendJoint(b.prefix), key...)
	b.prefix = name[:len(b.prefix)] // with any room that it has gained
	return b.lookUp(name)
}

func (b *Builder) lookUp(name []byte) *Name {
	b.nameBytes += len(name)
	switch {
	case b.nameBytes > maxAllNamesBytes:
		b.report.refuse(errLongNames)
		return unreadName
	case len(name) > MaxNameBytes:
		return longName
	case len(name) == 0:
		return b.names.find([]byte(defaultName))
	}
	return b.names.find(name)
}

// Add adds a float, an integer, a boolean or a null. It takes its field's type, and a null ends the value.
func (b *Builder) Add(n *Name, v stream.Value) { b.addValue(n, v, nil) }

func (b *Builder) addValue(n *Name, v stream.Value, spelling []byte) {
	float := v.Float()
	switch {
	case v.Kind() == stream.KindNull:
		b.End(n, errNull)
	case !isFinite(float):
		b.End(n, errNotFinite)
	case n.tooLong:
		b.report.SkipLongName()
	default:
		for _, f := range n.fields {
			if f.isTyped(float) {
				b.putTyped(f, &scalar{number: v, text: spelling})
			} else {
				b.put(f, stream.Float(float))
			}
		}
	}
}

// IsNumber reports whether text reads as a number or a boolean.
func (b *Builder) IsNumber(text []byte) bool {
	_, ok := number.FromText(text, b.point)
	return ok
}

// AddText adds text as a number if it reads as one, and as text where that is wanted.
func (b *Builder) AddText(n *Name, text []byte) { b.addText(n, text, b.typing == Typed) }

// addText is told whether the format has said that this is text, and not just spelt a value.
func (b *Builder) addText(n *Name, text []byte, quoted bool) {
	if len(n.fields) == 0 {
		b.Skip(n, errText)
		return
	}
	value, isNumber := number.FromText(text, b.point)
	isHex := (!isNumber || len(b.hex.known) > 0) && b.hex.isHex(b.labels, n.text, text)
	if isHex {
		value = stream.Value{}
	}
	float := value.Float()
	if b.wantsEnds && !isFinite(float) && b.endAtText(n, text) {
		return
	}
	for _, f := range n.fields {
		switch {
		case f.isTyped(float):
			b.addTypedText(f, text, value, quoted)
		case isFinite(float) && f.wantsText:
			b.put(f, stream.Float(float).Spelled(b.texts.intern(text)))
		case isFinite(float):
			b.put(f, stream.Float(float))
		case f.wantsText:
			b.put(f, stream.Text(b.texts.intern(text)))
		case isHex:
			b.report.skip(f.name, errHex)
		case isNumber:
			b.report.skip(f.name, errNotFinite)
			b.end(f, "")
		case len(bytes.TrimSpace(text)) == 0:
			b.report.skip(f.name, errNull)
		default:
			b.report.skip(f.name, errText)
		}
	}
}

// AddNode adds one of a document's scalars. Any other node counts as null.
func (b *Builder) AddNode(n *Name, node *document.Node) {
	switch node.Kind {
	case document.Value:
		b.addValue(n, node.Value, node.Text)
	case document.Text:
		b.addText(n, node.Text, b.typing != Untyped)
	case document.Malformed:
		b.report.refuse(errMalformedNumber)
	default:
		b.Skip(n, errNull)
	}
}

// addLeaves adds a record's scalars, less those that were taken to describe it and not asked for.
func (b *Builder) addLeaves(leaves []leaf, taken []*document.Node) {
	for _, l := range leaves {
		f, node := l.name.only, l.node
		isFiniteFloat := node.Is(stream.KindFloat) && isFinite(node.Value.Float())
		switch {
		case slices.Contains(taken, node) && !l.name.asked:
		case isFiniteFloat && f != nil && !b.has(f): // as most are, and there is nothing to decide
			b.append(f, node.Value)
			b.numbers++
		default:
			b.AddNode(l.name, node)
		}
	}
}

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// Skip notes that a value is left out, if anything would have read it.
func (b *Builder) Skip(n *Name, reason error) {
	if n.tooLong {
		b.report.SkipLongName()
	}
	for _, f := range n.fields {
		b.report.skip(f.name, reason)
	}
}

// put adds a field, unless the record has one of that name.
func (b *Builder) put(f *field, v stream.Value) {
	if b.has(f) {
		b.report.skip(f.name, errRepeated)
		return
	}
	b.append(f, v)
	if v.IsNumber() || f.takesText() {
		b.numbers++
	}
}

func (b *Builder) append(f *field, v stream.Value) {
	f.record = b.serial
	last := len(b.fields)
	if last == cap(b.fields) {
		b.fields = append(b.fields, stream.Field{})
	}
	b.fields = b.fields[:last+1]
	b.fields[last].Name, b.fields[last].Value = f.name, v // in place, which is faster than copying a whole Field
}

func (b *Builder) has(f *field) bool { return f.record == b.serial }

// Empty reports whether the record has no field, not even one that ends.
func (b *Builder) Empty() bool { return len(b.fields)+len(b.endings) == 0 }

// Extent says how much of its message a record is.
type Extent uint8

// Only a WholeMessage is emitted at once. The others wait until all of the message is known to be sound.
const (
	WholeMessage Extent = iota
	OneRecord
	OneValue // such as a row of id, value and time, which joins its device's reading even with no wanted field
)

// Commit ends the record.
func (b *Builder) Commit(at clock.Stamp, extent Extent) {
	if b.report.Refused() || b.Empty() && !b.keepsEmpty {
		return
	}
	if !b.emitter.allows(b.numbers) {
		return
	}
	b.addEndings()
	if b.repeats != nil && !b.Empty() && !b.dropRepeatedValues() {
		return
	}
	device, err := b.labels.join()
	if err != nil {
		b.report.refuse(err)
		return
	}
	r := record{device: device, at: at, fields: b.fields, isHistorical: b.isHistorical}
	if b.origins.splitsDevices() && (extent == WholeMessage || b.origins.path != nil) {
		b.origins.place(&r)
	}
	if extent == WholeMessage {
		b.emitter.send(&r)
		return
	}
	r.isOneValue = extent == OneValue || len(b.labels.field()) > 0
	b.emitter.hold(&r)
}

// dropRepeatedValues reports whether the record has any other.
func (b *Builder) dropRepeatedValues() bool {
	if b.repeats.AcrossTopics {
		b.fields = b.repeats.dropValues(b.labels.hash(), b.fields)
	}
	return len(b.fields) > 0
}

// start opens a message, given the values of its topic's wildcards.
func (b *Builder) start(m *Message, typing Typing, levels [][]byte, emit func(*stream.Reading)) {
	b.typing, b.nameBytes = typing, 0
	b.labels.start(m.Topic, levels)
	if b.origins.of != "" {
		b.origins.readTopic(levels)
	}
	if b.repeats != nil {
		b.repeats.start(m)
	}
	b.emitter.arrival, b.emitter.emit = m.Arrival, emit
}

// finish emits the readings that waited for the message's end.
// Where the topic is their origin, they are placed only now, so that a reading's fields stay together.
func (b *Builder) finish() {
	if b.origins.splitsDevices() && b.origins.path == nil {
		b.emitter.flush(&b.origins)
	} else {
		b.emitter.flush(nil)
	}
}

func (b *Builder) release() {
	b.fields, b.endings, b.emitter.reading = nil, nil, stream.Reading{}
	b.labels.start(nil, nil)
	b.names.rewind()
}
