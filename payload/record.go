package payload

import (
	"bytes"
	"fmt"
	"math"

	"weir/stream"
)

// defaultName is the name of a value that has none.
const defaultName = "value"

// stamp is a record's time.
type stamp struct {
	time      int64
	onArrival bool
	fallback  error // why the device's own time was not used
}

// record is the reading being put together. Every format fills it in the same way:
// begin, then values, then commit.
type record struct {
	serial    uint64
	name      []byte // of the value in hand
	nameBytes int    // of all the message's values so far
	at        stamp
	values    []namedNumber
	texts     []namedText
	key       []byte
	device    []byte
	reading   stream.Reading
	fields    []stream.Field
}

type namedNumber struct {
	Name   string
	Number float64
}

type namedText struct {
	Name  string
	Value []byte
}

// begin starts a record, whose names all start with the field label, if there is one.
func (d *Decoder) begin() {
	r := &d.record
	r.serial++
	r.values, r.texts = r.values[:0], r.texts[:0]
	d.shape.names.rewind()
	prefix := d.labels[d.fieldSlot]
	r.name = append(r.name[:0], prefix[:min(len(prefix), maxNameBytes+1)]...)
	for i, c := range r.name {
		if c == '/' {
			r.name[i] = '_'
		}
	}
}

// leaf returns the name in hand.
func (d *Decoder) leaf() *name {
	r := &d.record
	switch r.nameBytes += len(r.name); {
	case r.nameBytes > maxAllNamesBytes:
		d.refuse(errLongNames)
		return &unread
	case len(r.name) == 0:
		name := append(r.name, defaultName...)
		r.name = name[:0]
		return d.shape.names.find(name)
	case len(r.name) > maxNameBytes:
		d.skip(otherNames, errLongName)
		return &unread
	}
	return d.shape.names.find(r.name)
}

var unread name

func (d *Decoder) addNumber(n *name, number float64) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		d.skipValue(n, errNotFinite)
		return
	}
	for _, o := range n.outputs {
		if d.claim(o) {
			d.record.values = append(d.record.values, namedNumber{o.name, number})
		}
	}
	if limit := d.limits.Fields; limit > 0 && len(d.record.values) > limit {
		d.refuseFields()
	}
}

func (d *Decoder) refuseFields() {
	if d.fatal == nil {
		d.fatal = fmt.Errorf("a reading has more than %d fields; list the wanted ones under fields, read arrays with samples, or raise limits.fields", d.limits.Fields)
	}
}

// addText adds text as a number if it reads as one, and as text where an expression wants that.
func (d *Decoder) addText(n *name, text []byte) {
	if len(n.outputs) == 0 {
		return
	}
	point := byte('.')
	if d.shape.separator != "," {
		point = ','
	}
	number, isNumber := parseText(text, point)
	finite := isNumber && !math.IsNaN(number) && !math.IsInf(number, 0)
	for _, o := range n.outputs {
		switch {
		case o.text || finite:
			if !d.claim(o) {
				continue
			}
			if o.text {
				d.record.texts = append(d.record.texts, namedText{o.name, text})
			}
			if finite && (o.number || o.text) {
				d.record.values = append(d.record.values, namedNumber{o.name, number})
			}
		case isNumber:
			d.skip(o.name, errNotFinite)
		case len(bytes.TrimSpace(text)) == 0:
			d.skip(o.name, errNull)
		default:
			d.skip(o.name, errText)
		}
	}
	if limit := d.limits.Fields; limit > 0 && len(d.record.values) > limit {
		d.refuseFields()
	}
}

// claim reports whether the record has no value of that name yet.
func (d *Decoder) claim(o output) bool {
	if o.record == d.record.serial {
		d.skip(o.name, errRepeated)
		return false
	}
	o.record = d.record.serial
	return true
}

func (d *Decoder) skipValue(n *name, reason error) {
	for _, o := range n.outputs {
		d.skip(o.name, reason)
	}
}

func (r *record) empty() bool { return len(r.values) == 0 && len(r.texts) == 0 }

// commit ends the record. The only record of a message is emitted at once; others
// wait until all of the message is known to be sound.
func (d *Decoder) commit(only bool) {
	r := &d.record
	if r.empty() && !d.keepsEmpty || d.fatal != nil {
		return
	}
	r.device = r.device[:0]
	for _, value := range d.labels[:d.fieldSlot] {
		if len(r.device)+len(value) > maxDeviceBytes {
			d.refuse(errLongLabels)
			return
		}
		r.device = stream.Labels(r.device).Append(value)
	}
	key := r.device
	if !d.keyIsAll {
		r.key = r.key[:0]
		for _, slot := range d.keySlots {
			r.key = stream.Labels(r.key).Append(d.labels[slot])
		}
		key = r.key
	}
	for _, slot := range d.textSlots {
		r.texts = append(r.texts, namedText{d.labelNames[slot], d.labels[slot]})
	}
	if only {
		d.send(key, r.device, r.at)
	} else {
		d.hold(key)
	}
}

// send emits the record's values and texts.
func (d *Decoder) send(key, device []byte, at stamp) {
	r := &d.record
	d.outcome.Readings++
	if at.fallback != nil {
		d.outcome.TimeFallbacks++
		d.skips.add(d.shape.timeName, at.fallback)
	}
	if d.arrival == 0 {
		at.time = d.shape.clock.fold.place(at.time, device, r.values)
	}
	out := &r.reading
	*out = stream.Reading{Key: key, Device: device, Time: stream.Time(at.time), OnArrival: at.onArrival, Fields: r.fields[:0]}
	for _, v := range r.values {
		out.Fields = append(out.Fields, stream.Field{Name: v.Name, Value: stream.Float(v.Number)})
	}
	for _, t := range r.texts {
		text := d.texts.intern(t.Value)
		if i := out.Index(t.Name); i >= 0 {
			out.Fields[i].Value = out.Fields[i].Value.Spelled(text)
		} else {
			out.Fields = append(out.Fields, stream.Field{Name: t.Name, Value: stream.Text(text)})
		}
	}
	r.fields = out.Fields
	d.emit(out)
}
