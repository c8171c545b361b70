package payload

import (
	"bytes"
	"strconv"

	"weir/payload/document"
)

// flattener names each scalar under a node by the keys and indexes that lead to it.
type flattener struct {
	builder     *Builder
	findsSeries bool // an array is a series of samples, and not values named by index

	items itemNamer

	leaves []leaf // those that something reads
	series []series
	name   []byte

	origin origin // of the leaves and series
	prefix []byte
}

type leaf struct {
	name *Name
	node *document.Node
}

// origin is all that the names under a node depend on, but for their prefix.
type origin struct {
	node       *document.Node
	shape      uint64
	generation int
}

// flattenOnce keeps the last message's leaves if its format has only put new scalars in them.
func (f *flattener) flattenOnce(doc *document.Document, n *document.Node, prefix []byte) {
	from := origin{n, doc.Shape(), f.builder.names.generation}
	isSamePrefix := len(prefix)+len(f.prefix) == 0 || bytes.Equal(prefix, f.prefix)
	if from == f.origin && isSamePrefix {
		return
	}
	f.flatten(n, prefix)
	if !f.builder.report.Refused() && !f.items.hasMet {
		f.origin, f.prefix = from, append(f.prefix[:0], prefix...)
	}
}

// forget is for when a document has changed in more than its scalars.
func (f *flattener) forget() { f.origin = origin{} }

func (f *flattener) flatten(n *document.Node, prefix []byte) {
	f.origin, f.leaves, f.series = origin{}, f.leaves[:0], f.series[:0]
	f.name = append(f.name[:0], prefix...)
	f.items.start()
	f.walk(n)
}

// walk visits n, whose name is f.name.
func (f *flattener) walk(n *document.Node) {
	switch {
	case !n.IsContainer():
		f.noteLeaf(n, f.name)
	case n.Kind == document.Object:
		f.walkObject(n)
	case f.findsSeries:
		f.noteSeries(n)
	default:
		f.walkArray(n)
	}
}

func (f *flattener) walkObject(object *document.Node) {
	f.name = appendJoint(f.name)
	stem := len(f.name)
	for member := object.First(); member != nil && !f.builder.report.Refused(); member = member.Next() {
		if stem == 0 && !member.IsContainer() { // its key is its whole name, and needs no copy
			f.noteLeaf(member, member.Key[:min(len(member.Key), MaxNameBytes+1)])
			continue
		}
		f.name = appendName(f.name[:stem], member.Key)
		f.walk(member)
	}
}

func (f *flattener) walkArray(array *document.Node) {
	if len(f.name) == 0 {
		f.name = append(f.name, defaultName...)
	}
	f.name = appendJoint(f.name)
	stem, index := len(f.name), int64(0)
	for item := array.First(); item != nil && !f.builder.report.Refused(); item = item.Next() {
		f.name = f.name[:stem]
		isNamed := f.items.keys != nil && f.walkNamed(item)
		if !isNamed {
			f.name = strconv.AppendInt(f.name, index, 10)
			f.walk(item)
		}
		index++
	}
}

func (f *flattener) noteLeaf(n *document.Node, text []byte) {
	name := f.builder.lookUp(text)
	if len(name.fields) > 0 || name.tooLong {
		f.leaves = append(f.leaves, leaf{name, n})
	}
}

func (f *flattener) noteSeries(array *document.Node) {
	if array.First() == nil || !f.builder.emitter.allows(len(f.series)+1) {
		return
	}
	var name []byte
	if len(f.series) < cap(f.series) {
		name = f.series[:len(f.series)+1][len(f.series)].name[:0] // an earlier series' buffer
	}
	f.series = append(f.series, series{name: append(name, f.name...), array: array, length: array.Len()})
}

func (f *flattener) release() {
	*f = flattener{builder: f.builder, findsSeries: f.findsSeries, items: itemNamer{keys: f.items.keys}}
}
