package payload

import (
	"bytes"
	"slices"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/stream"
)

// This file has what a Builder does under Wanted.Ends. Without that, it only reports skips.

// ending is a field whose device says that it has no value.
type ending struct {
	field    *field
	spelling string // such as "unavailable", for an expression that compares the field as text
}

// saysUnavailable reports whether text is what hubs such as Home Assistant send in place of any value.
func saysUnavailable(text []byte) bool { return isOneOf(text, "unavailable", "unknown") }

// saysNoNumber reports whether text is a null or a NaN as firmware prints it. As a state, "none" is a value.
func saysNoNumber(text []byte) bool { return isOneOf(text, "null", "none", "nan") }

func isOneOf(text []byte, words ...string) bool {
	text = bytes.TrimSpace(text)
	return slices.ContainsFunc(words, func(word string) bool { return len(text) == len(word) && bytes.EqualFold(text, []byte(word)) })
}

// WantsEnds reports whether the pipeline has asked when values end, and which are historical or transient.
func (b *Builder) WantsEnds() bool { return b.wantsEnds }

// End skips a value, and notes that the one before it no longer stands.
func (b *Builder) End(n *Name, reason error) {
	b.Skip(n, reason)
	b.endAll(n)
}

func (b *Builder) endAll(n *Name) {
	for _, f := range n.fields {
		b.end(f, "")
	}
}

func (b *Builder) end(f *field, spelling string) {
	if b.wantsEnds {
		b.endings = append(b.endings, ending{f, spelling})
	}
}

// endAtText ends the name's fields if the text says that there is no value, and reports whether it did.
func (b *Builder) endAtText(n *Name, text []byte) bool {
	if !saysUnavailable(text) {
		for _, f := range n.fields {
			if !f.wantsText && !f.takesText() && saysNoNumber(text) {
				b.end(f, "")
			}
		}
		return false
	}
	for _, f := range n.fields {
		if f.wantsText || f.takesText() {
			b.end(f, b.texts.intern(text))
		} else {
			b.report.skip(f.name, errText)
			b.end(f, "")
		}
	}
	return true
}

// addEndings comes last in a record, so that any real value of the same name counts instead.
func (b *Builder) addEndings() {
	for _, e := range b.endings {
		if !b.has(e.field) {
			b.append(e.field, stream.Value{}.Spelled(e.spelling))
		}
	}
}

// MarkHistorical notes that the device calls the record in hand old.
func (b *Builder) MarkHistorical() { b.isHistorical = b.wantsEnds }

// CommitDeath says that the device whose labels are set has died. The message must be known to be sound.
func (b *Builder) CommitDeath(at clock.Stamp) {
	if !b.wantsEnds || b.report.Refused() {
		return
	}
	device, err := b.labels.join()
	b.report.refuse(err)
	if err == nil {
		b.emitter.send(&record{device: device, at: at, isDeath: true})
	}
}

// endValues ends all that a record of bad quality names. Such a record may leave its value out.
func (r *DocumentReader) endValues(doc *document.Document, record *document.Node) {
	b := r.builder
	if len(b.prefix) > 0 {
		b.endAll(b.Name(""))
	}
	values := r.valuesOf(record)
	if values == nil {
		return
	}
	r.flat.flattenOnce(doc, values, b.prefix)
	for _, l := range r.flat.leaves {
		if !slices.Contains(r.scope.taken, l.node) {
			b.endAll(l.name)
		}
	}
	for _, s := range r.flat.series {
		b.endAll(b.lookUp(s.name))
	}
}

// endAtPath ends a field whose path leads outside the values, to something that says that it has none.
func (r *DocumentReader) endAtPath(name *Name, p path) {
	for _, around := range slices.Backward(r.scope.nodes) {
		node := p.in(around)
		if node == nil {
			continue
		}
		isWord := node.Kind == document.Text && (saysUnavailable(node.Text) || saysNoNumber(node.Text))
		if isWord || node.Is(stream.KindNull) {
			r.builder.endAll(name)
		}
		return
	}
}

// readBareEnding reads a message that is only a word such as unavailable, which a topic of bare
// numbers may carry although it is no JSON. It reports whether the message was one.
func readBareEnding(m *Message, out *Output) bool {
	b, text := out.Builder, TrimText(m.Body)
	isWord := saysUnavailable(text) || saysNoNumber(text)
	needsLabels := m.Topic == nil || out.Documents.TakesLabels() || len(b.labels.ofFormat) > 0
	if !isWord || needsLabels {
		return false
	}
	b.Begin()
	b.AddText(b.Name(""), text)
	if !b.Empty() {
		b.Commit(clock.Arrival(m.Arrival, nil), WholeMessage)
	}
	return true
}
