package payload

import (
	"math"

	"weir/payload/clock"
	"weir/payload/document"
)

// DocumentReader finds a document's records, and their labels, times and values, where a Source says they are.
type DocumentReader struct {
	builder *Builder
	clock   *clock.Clock

	records     []recordPath
	labels      []labelPath
	bareLabels  []labelPath // the same, and those that a topic would give
	time, nanos path
	quality     *quality // nil: every record is good
	values      path
	samples     *sampler // nil: an array's items are values of their own

	scope scope
	flat  flattener
}

func newDocumentReader(spec *Spec, from *Source, topicLabels []string, builder *Builder, deviceClock *clock.Clock) *DocumentReader {
	r := &DocumentReader{
		builder: builder, clock: deviceClock,
		records: parseRecordPaths(from.Records, builder.labels),
		time:    parsePath(from.Time.Field), nanos: parsePath(from.Time.Nanos),
		quality: newQuality(from.Quality), values: parsePath(from.Values), samples: newSampler(from.Samples, builder),
		flat: flattener{builder: builder, findsSeries: from.Samples != nil},
	}
	r.labels, r.bareLabels = newLabelPaths(spec, from, topicLabels, r.records, builder.labels)
	return r
}

// TakesLabels reports whether some label comes from the payload, which a bare value could not give.
func (r *DocumentReader) TakesLabels() bool { return len(r.labels) > 0 }

// Read reads each record of a document that is a whole message.
func (r *DocumentReader) Read(m *Message, doc *document.Document) {
	root := doc.Root()
	switch {
	case isRecordList(root):
		for item := range root.Children() {
			r.findRecords(m, doc, item)
		}
	case r.records != nil:
		r.findRecords(m, doc, root)
	default:
		r.readRecord(m, doc, root, WholeMessage)
	}
}

// ReadRow reads a document that is one record.
func (r *DocumentReader) ReadRow(m *Message, row *document.Document, extent Extent) {
	r.readRecord(m, row, row.Root(), extent)
}

func (r *DocumentReader) readRecord(m *Message, doc *document.Document, record *document.Node, extent Extent) {
	b := r.builder
	r.scope.enterRecord(record)
	defer r.scope.leave()

	missing := r.readLabels(m)
	b.Begin()
	at := r.readTime(m.Arrival)
	if r.quality != nil && !r.quality.isGood(&r.scope) {
		b.Skip(b.Name(""), ErrBadQuality)
		if b.wantsEnds && missing == nil {
			r.endValues(doc, record)
		}
		if !b.Empty() {
			b.Commit(at, extent)
		}
		return
	}
	var interval float64
	if r.samples != nil { // before the values are read, so that it does not become one
		interval, extent = r.samples.interval(&r.scope), OneRecord
	}
	series := r.readValues(doc, record)
	countsEmpty := b.keepsEmpty && record.Kind == document.Object
	hasNoValue := len(b.fields) == 0 && len(series) == 0 && !countsEmpty
	switch {
	case hasNoValue && (b.Empty() || missing != nil):
	case missing != nil:
		b.report.Reject(missing.Name, missing.whyMissing)
	case len(series) > 0:
		r.samples.read(series, at, interval)
	default:
		b.Commit(at, extent)
	}
}

// readLabels sets the record's labels, and returns one that it must have and lacks.
func (r *DocumentReader) readLabels(m *Message) (missing *labelPath) {
	paths, labels := r.labels, r.builder.labels
	if m.Topic == nil {
		paths = r.bareLabels
	}
	for i := range paths {
		l := &paths[i]
		value, err := l.read(&r.scope)
		r.builder.report.refuse(err)
		if len(value) == 0 {
			value = labels.inTopic(l.slot)
		}
		if len(value) == 0 && !l.Optional {
			missing = l
		}
		labels.set(l.slot, value)
	}
	return missing
}

func (r *DocumentReader) readTime(arrival int64) clock.Stamp {
	if r.time == nil {
		return clock.Arrival(arrival, nil)
	}
	node := r.scope.take(r.time)
	if node == nil {
		return clock.Arrival(arrival, clock.ErrNoTime)
	}
	at := r.clock.Read(node, arrival)
	if r.nanos == nil {
		return at
	}
	nanos, found := r.scope.takeNumber(r.nanos)
	if found && !at.OnArrival && math.Abs(nanos) < 1e9 {
		at.Time += int64(nanos)
	}
	return at
}

// valuesOf returns the part of a record that holds its values, or nil.
func (r *DocumentReader) valuesOf(record *document.Node) *document.Node {
	if r.values == nil {
		return record
	}
	return r.values.in(record)
}

// readValues adds the record's scalars, and returns its arrays of samples.
func (r *DocumentReader) readValues(doc *document.Document, record *document.Node) (found []series) {
	b, values := r.builder, r.valuesOf(record)
	if values != nil {
		r.flat.flattenOnce(doc, values, b.prefix)
		b.addLeaves(r.flat.leaves, r.scope.taken)
		found = r.flat.series
	}
	if len(b.prefix) == 0 {
		for i, name := range b.names.renames {
			if !b.has(name.fields[0]) {
				r.readPath(name, b.names.rules.renames[i].path, values)
			}
		}
	}
	return found
}

// readPath reads a field whose path may lead outside the values, such as to a radio's signal strength.
func (r *DocumentReader) readPath(name *Name, p path, values *document.Node) {
	node := p.scalar(r.scope.nodes)
	if node == nil && values != nil {
		node = p.scalar([]*document.Node{values})
	}
	// Any other value was counted as skipped when it was met among the values.
	if node != nil && (name.fields[0].wantsText || readsAsNumber(node)) {
		r.builder.AddNode(name, node)
	} else if r.builder.wantsEnds {
		r.endAtPath(name, p)
	}
}

func (r *DocumentReader) release() {
	r.scope = scope{}
	r.flat.release()
	if r.samples != nil {
		r.samples.release()
	}
}
