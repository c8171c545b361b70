package payload

import (
	"errors"
	"slices"

	"weir/payload/clock"
	"weir/payload/document"
)

// DocumentReader finds a document's records, and their labels, times and values, where a Source says they are.
type DocumentReader struct {
	builder *Builder

	records    []recordPath
	labels     []labelPath
	bareLabels []labelPath // the same, and those that a topic would give
	times      timeReader
	quality    *quality // nil: every record is good
	values     path
	samples    *sampler // nil: an array's items are values of their own

	scope    scope
	flat     flattener
	overlay  overlay
	embedded embedded
	columns  columns
}

func newDocumentReader(spec *Spec, from *Source, topicLabels []string, builder *Builder, deviceClock *clock.Clock) *DocumentReader {
	r := &DocumentReader{
		builder: builder,
		records: parseRecordPaths(from.Records, builder.labels),
		times:   newTimeReader(from.Time, deviceClock),
		quality: newQuality(from.Quality), values: parsePath(from.Values), samples: newSampler(from.Samples, builder),
		flat: flattener{builder: builder, findsSeries: from.Samples != nil, items: itemNamer{keys: from.ItemNames}},
	}
	r.embedded = embedded{newParser: from.NewParser, overlay: &r.overlay, report: builder.report, nesting: spec.Limits.nesting()}
	r.scope.embedded, r.overlay.changed = &r.embedded, r.flat.forget
	r.labels, r.bareLabels = newLabelPaths(spec, from, topicLabels, r.records, builder.labels)
	return r
}

// TakesLabels reports whether some label comes from the payload, which a bare value could not give.
func (r *DocumentReader) TakesLabels() bool { return len(r.labels) > 0 }

// Read reads each record of a document that is a whole message.
func (r *DocumentReader) Read(m *Message, doc *document.Document) {
	root := doc.Root()
	if root.Kind == document.Text { // it may have been encoded twice
		r.embedded.open(root)
	}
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
	r.restore()
}

// ReadRow reads a document that is one record.
func (r *DocumentReader) ReadRow(m *Message, row *document.Document, extent Extent) {
	r.readRecord(m, row, row.Root(), extent)
	r.restore()
}

// restore leaves a document as its format made it.
func (r *DocumentReader) restore() {
	if len(r.overlay.saved) > 0 || r.columns.steps > 0 {
		r.forgetDocument()
	}
}

func (r *DocumentReader) forgetDocument() {
	r.overlay.undo(0)
	r.embedded.inUse, r.columns.steps = false, 0
	clear(r.columns.constants)
}

func (r *DocumentReader) readRecord(m *Message, doc *document.Document, record *document.Node, extent Extent) {
	b := r.builder
	r.scope.enterRecord(record)
	defer r.scope.leave()

	missing := r.readLabels(m)
	if b.origins.path != nil {
		b.origins.readRecord(&r.scope)
	}
	b.Begin()
	at := r.times.read(&r.scope, m.Arrival)
	isIncomplete := missing != nil || at.Fallback != nil
	if isIncomplete && r.readOtherwise(m, doc, record, missing, at) {
		return
	}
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
	if b.repeats != nil && missing == nil && b.repeats.dropsRecord(b.labels.hash(), record, r.scope.taken, at) {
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

// readOtherwise deals with a record that lacks its time or a label because it is not one record, and reports whether it was not.
func (r *DocumentReader) readOtherwise(m *Message, doc *document.Document, record *document.Node, missing *labelPath, at clock.Stamp) bool {
	if r.times.hasKey && errors.Is(at.Fallback, clock.ErrBadTime) {
		if record.IsContainer() || readsAsNumber(record) {
			r.builder.report.Reject(TimeStep, errKeyIsNoTime)
		}
		return true
	}
	return r.readColumns(m, doc, record, missing)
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

// valuesOf returns the part of a record that holds its values, or nil.
func (r *DocumentReader) valuesOf(record *document.Node) *document.Node {
	if r.values == nil {
		return record
	}
	values := r.values.in(record)
	if values == nil && r.embedded.openAlong(r.values, record) {
		values = r.values.in(record)
	}
	isNamedValue := len(r.builder.prefix) > 0 // whose text is its own, whatever it holds
	if values != nil && values.Kind == document.Text && !isNamedValue {
		r.embedded.open(values)
	}
	return values
}

// readValues adds the record's scalars, and returns its arrays of samples.
func (r *DocumentReader) readValues(doc *document.Document, record *document.Node) (found []series) {
	b, values := r.builder, r.valuesOf(record)
	if values != nil {
		r.flatten(doc, values)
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

// flatten finds the leaves and the series among a record's values.
func (r *DocumentReader) flatten(doc *document.Document, values *document.Node) {
	r.flat.flattenOnce(doc, values, r.builder.prefix)
	if r.columns.repeats {
		r.flat.leaves = slices.DeleteFunc(r.flat.leaves, func(l leaf) bool { return r.columns.isRepeat(l.node) })
	}
}

// readPath reads a field whose path may lead outside the values, such as to a radio's signal strength.
func (r *DocumentReader) readPath(name *Name, p path, values *document.Node) {
	node := r.scope.scalar(p)
	if node == nil && values != nil {
		node = p.scalar([]*document.Node{values})
	}
	if r.columns.isRepeat(node) {
		return
	}
	wantsText := name.fields[0].wantsText || name.fields[0].takesText()
	// Any other value was counted as skipped when it was met among the values.
	if node != nil && (wantsText || readsAsNumber(node) || r.builder.IsNumber(node.Text)) {
		r.builder.AddNode(name, node)
	} else if r.builder.wantsEnds {
		r.endAtPath(name, p)
	}
}

func (r *DocumentReader) release() {
	r.scope, r.columns, r.overlay.saved = scope{embedded: &r.embedded}, columns{}, nil
	r.embedded.release()
	r.flat.release()
	if r.samples != nil {
		r.samples.release()
	}
}
