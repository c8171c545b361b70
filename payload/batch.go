package payload

import (
	"bytes"

	"github.com/cespare/xxhash/v2"

	"weir/payload/clock"
	"weir/payload/document"
	"weir/stream"
)

// maxKeptFields is the largest batch whose memory is kept for the next message.
const maxKeptFields = 16384

// A reading's first fields are found by walking its list, and any others through an index.
const walkedFields = 16

// batch holds a message's readings until its end. Records of one device and time become one
// reading, as id/value/time rows need, unless they have a name in common.
type batch struct {
	readings []heldReading
	fields   []heldField
	labels   []byte
	latest   map[uint64]int32 // the newest reading for each hash of device and time
	index    map[fieldKey]int32
	gathered []stream.Field
}

type heldReading struct {
	device        span // in labels
	at            clock.Stamp
	first, last   int32 // a list of fields
	size, numbers int32
	isHistorical  bool
}

type heldField struct {
	stream.Field
	next int32
}

type fieldKey struct {
	first int32 // the reading's first field
	name  string
}

type span struct{ start, end int32 }

func (b *batch) keep(labels stream.Labels) span {
	start := len(b.labels)
	b.labels = append(b.labels, labels...)
	return span{int32(start), int32(len(b.labels))}
}

func (b *batch) kept(s span) stream.Labels { return b.labels[s.start:s.end:s.end] }

// add copies a record, and returns how many numbers its reading now has.
func (b *batch) add(r *record) (numbers int) {
	if b.latest == nil {
		b.latest, b.index = map[uint64]int32{}, map[fieldKey]int32{}
	}
	hash := xxhash.Sum64(r.device) + uint64(r.at.Time)
	i, found := b.latest[hash]
	if !found || !b.joins(&b.readings[i], r) {
		i = b.open(r)
		b.latest[hash] = i
	}
	into := &b.readings[i]
	for j := range r.fields {
		f := &r.fields[j]
		if f.Value.IsNumber() {
			into.numbers++
		} else if b.find(into, f.Name) != nil {
			continue
		}
		b.link(into, f)
	}
	return int(into.numbers)
}

// open starts a reading with the record's labels and time.
func (b *batch) open(r *record) int32 {
	fresh := heldReading{at: r.at, isHistorical: r.isHistorical}
	last := len(b.readings) - 1
	if last >= 0 && bytes.Equal(b.kept(b.readings[last].device), r.device) {
		fresh.device = b.readings[last].device
	} else {
		fresh.device = b.keep(r.device)
	}
	b.readings = append(b.readings, fresh)
	return int32(last + 1)
}

// joins reports whether the record can be part of a held reading.
func (b *batch) joins(to *heldReading, r *record) bool {
	sameTime := to.at.Time == r.at.Time && to.at.OnArrival == r.at.OnArrival && to.isHistorical == r.isHistorical
	if !sameTime || !bytes.Equal(b.kept(to.device), r.device) {
		return false
	}
	// With no field on one side, no name in common could show that they are two readings.
	if len(r.fields) == 0 || to.size == 0 {
		return r.isOneValue
	}
	for i := range r.fields {
		f := &r.fields[i]
		held := b.find(to, f.Name)
		if held == nil {
			continue
		}
		isSameText := !f.Value.IsNumber() && held.Value == f.Value
		if !isSameText {
			return false
		}
	}
	return true
}

func (b *batch) find(in *heldReading, name string) *heldField {
	i := in.first
	for range min(in.size, walkedFields) {
		if b.fields[i].Name == name {
			return &b.fields[i]
		}
		i = b.fields[i].next
	}
	if in.size > walkedFields {
		if i, found := b.index[fieldKey{in.first, name}]; found {
			return &b.fields[i]
		}
	}
	return nil
}

func (b *batch) link(to *heldReading, f *stream.Field) {
	i := int32(len(b.fields))
	b.fields = append(b.fields, heldField{Field: *f})
	if to.size == 0 {
		to.first = i
	} else {
		b.fields[to.last].next = i
	}
	to.last = i
	to.size++
	if to.size > walkedFields {
		b.index[fieldKey{to.first, f.Name}] = i
	}
}

// overflows reports whether the batch has outgrown what a message within the limits can give.
func (b *batch) overflows() bool {
	return max(len(b.fields), len(b.readings)) > 2*document.MaxValues || len(b.labels) > 64*document.MaxValues
}

// reading returns one of the readings. Its fields last until the next call.
func (b *batch) reading(i int) record {
	held := &b.readings[i]
	b.gathered = b.gathered[:0]
	next := held.first
	for range held.size {
		b.gathered = append(b.gathered, b.fields[next].Field)
		next = b.fields[next].next
	}
	return record{device: b.kept(held.device), at: held.at, fields: b.gathered, isHistorical: held.isHistorical}
}

func (b *batch) reset() {
	if max(len(b.fields), len(b.readings)) > maxKeptFields || len(b.labels) > 16*maxKeptFields {
		*b = batch{}
		return
	}
	b.readings, b.fields, b.labels = b.readings[:0], b.fields[:0], b.labels[:0]
	clear(b.latest)
	clear(b.index)
}
