// Package payload turns messages into readings: formats, times and field names.
package payload

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"weir/stream"
)

// Verdict is what became of a message.
type Verdict uint8

// A message is Ignored when it is sound but holds no reading: a status, a command, an excluded topic.
const (
	Unmatched Verdict = iota
	Ignored
	Decoded
	Refused
)

func (v Verdict) String() string {
	return [...]string{"unmatched", "ignored", "decoded", "refused"}[v]
}

// Outcome describes one message. A Refused message has emitted nothing.
type Outcome struct {
	Verdict       Verdict
	Reason        error // why it, or one of its records, was refused; a skipped value is only in Skips
	Readings      int
	TimeFallbacks int // readings stamped on arrival for want of a usable time
	Skipped       int // values and records
}

// Limits that are not settings. They bound the memory that one message can take.
const (
	maxValues        = 100_000   // in one message
	largeMessage     = 128 << 10 // the buffers of a larger one are not kept for the next
	maxAllNamesBytes = 4 << 20   // in one message, where each value repeats the keys around it
	maxNameBytes     = 512
	maxDeviceBytes   = 4096 // all of a reading's labels
)

var (
	errTooManyValues = fmt.Errorf("the message has more than %d values; send it in parts", maxValues)
	errLongNames     = fmt.Errorf("the names of the message's values take more than %d MiB; send it in parts", maxAllNamesBytes>>20)
	errLongLabels    = fmt.Errorf("the labels take more than %d bytes; shorten the device's name", maxDeviceBytes)
)

// Decoder turns one pipeline's messages into readings. It is for one goroutine.
type Decoder struct {
	shapes     []*shape
	limits     Limits
	keepsEmpty bool

	labelNames []string // the Device's labels
	keySlots   []int    // where the Key's labels are among them
	keyIsAll   bool
	textSlots  []int // labels that an expression reads
	fieldSlot  int   // the slot after them, for the label that names values

	births births
	texts  textCache
	skips  skipLog

	// The message in hand.
	shape    *shape
	topic    []byte // nil for a bare row
	arrival  int64
	emit     func(*stream.Reading)
	outcome  Outcome
	fatal    error // refuses the whole message
	rejected error // refuses it only if no other record gave a reading
	labels   [][]byte
	captured [][]byte
	record   record
	stage    stage
	json     jsonReader
	rows     rowBuffers
}

// NewDecoder returns a decoder for a pipeline that has a topic.
func NewDecoder(spec Spec) (*Decoder, error) {
	d := &Decoder{limits: spec.Limits, keepsEmpty: spec.Wanted.Empty, labelNames: spec.Labels, texts: textCache{}}
	d.fieldSlot = len(d.labelNames)
	d.labels = make([][]byte, d.fieldSlot+1)
	d.keyIsAll = slices.Equal(spec.Key, d.labelNames)
	for _, name := range spec.Key {
		d.keySlots = append(d.keySlots, d.slot(name))
	}
	for slot, name := range d.labelNames {
		if slices.Contains(spec.Wanted.Texts, name) {
			d.textSlots = append(d.textSlots, slot)
		}
	}
	for _, source := range spec.Sources {
		s, err := d.newShape(&spec, &source)
		if err != nil {
			return nil, err
		}
		d.shapes = append(d.shapes, s)
	}
	if len(d.shapes) == 0 {
		return nil, errors.New("there is no topic, so there is nothing to decode")
	}
	return d, nil
}

// slot returns a label's place in d.labels, or -1 if nothing reads it.
func (d *Decoder) slot(name string) int {
	slot := slices.Index(d.labelNames, name)
	if slot < 0 && name == FieldLabel {
		return d.fieldSlot
	}
	return slot
}

// Matches reports whether the topic is one of the pipeline's, excluded or not.
func (d *Decoder) Matches(topic []byte) bool { return d.match(topic) != nil }

func (d *Decoder) match(topic []byte) *shape {
	for _, s := range d.shapes {
		var ok bool
		if d.captured, ok = s.named.Match(topic, d.captured[:0]); ok {
			return s
		}
		if s.endsInHash { // which, unlike a label, also matches no level at all
			if _, ok = s.pattern.Match(topic, d.captured[len(d.captured):]); ok {
				d.captured[len(d.captured)-1] = nil
				return s
			}
		}
	}
	return nil
}

// Decode calls emit with each of a message's readings. It neither changes nor keeps topic and body.
// An arrival time of 0 means that it is unknown.
func (d *Decoder) Decode(topic, body []byte, arrival int64, emit func(*stream.Reading)) Outcome {
	s := d.match(topic)
	if s == nil {
		return Outcome{}
	}
	for i := range s.exclude {
		if s.exclude[i].matches(topic) {
			return Outcome{Verdict: Ignored}
		}
	}
	d.topic = topic
	return d.decode(s, s.read, body, arrival, emit)
}

// DecodeBare decodes JSON that came with no topic. The topic's labels come from fields of the same names.
func (d *Decoder) DecodeBare(body []byte, arrival int64, emit func(*stream.Reading)) Outcome {
	s, read := d.shapes[len(d.shapes)-1], (*Decoder).readJSON
	if s.format == "senml" {
		read = s.read
	}
	d.topic, d.captured = nil, d.captured[:0]
	return d.decode(s, read, body, arrival, emit)
}

func (d *Decoder) decode(s *shape, read func(*Decoder, []byte), body []byte, arrival int64, emit func(*stream.Reading)) Outcome {
	if limit := d.limits.MessageSize; limit > 0 && int64(len(body)) > limit {
		return Outcome{Verdict: Refused, Reason: fmt.Errorf("the message is larger than %d bytes; raise limits.message_size", limit)}
	}
	d.shape, d.arrival, d.emit = s, arrival, emit
	d.outcome, d.fatal, d.rejected, d.record.nameBytes = Outcome{}, nil, nil, 0
	clear(d.labels)
	for i, value := range d.captured {
		d.setLabel(s.topicSlots[i], value)
	}
	d.setLabel(s.wholeSlot, d.topic)
	if len(body) > 0 { // an empty message clears a retained one
		read(d, body)
	}
	d.flush()
	d.json.release(len(body))
	if len(body) > largeMessage {
		d.rows, d.record = rowBuffers{}, record{serial: d.record.serial}
		clear(d.labels)
		s.names.rewind()
	}
	verdict := Ignored
	switch {
	case d.fatal != nil:
		return Outcome{Verdict: Refused, Reason: d.fatal}
	case d.outcome.Readings > 0:
		verdict = Decoded
	case d.rejected != nil:
		verdict = Refused
	}
	return Outcome{verdict, d.rejected, d.outcome.Readings, d.outcome.TimeFallbacks, d.outcome.Skipped}
}

func (d *Decoder) setLabel(slot int, value []byte) {
	if slot >= 0 {
		d.labels[slot] = value
	}
}

// refuse gives up the whole message.
func (d *Decoder) refuse(reason error) {
	if d.fatal == nil {
		d.fatal = reason
	}
}

// reject gives up one record of a message. The name and reason come from small sets.
func (d *Decoder) reject(name string, reason error) {
	d.skip(name, reason)
	if d.rejected == nil {
		d.rejected = reason
	}
}

// skip notes something that is left out although the message is sound.
func (d *Decoder) skip(name string, reason error) {
	d.skips.add(name, reason)
	d.outcome.Skipped++
}

// trimText removes what firmware leaves around text: a byte order mark, white space, a C string's NUL.
func trimText(body []byte) []byte {
	if len(body) > 0 && body[0] == '{' && body[len(body)-1] == '}' {
		return body
	}
	return bytes.TrimSpace(bytes.TrimRight(bytes.TrimPrefix(body, byteOrderMark), "\x00"))
}

var byteOrderMark = []byte{0xEF, 0xBB, 0xBF}

var errNoDecoder = errors.New("the format has no decoder")

// readValue reads a payload that is one bare value.
func (d *Decoder) readValue(body []byte) {
	body = trimText(body)
	if len(body) >= 2 && body[0] == '"' && body[len(body)-1] == '"' {
		body = body[1 : len(body)-1]
	}
	d.begin()
	d.addText(d.leaf(), body)
	if d.record.empty() && !isNumber(body) { // a status, such as online
		return
	}
	d.record.at = stamp{time: d.arrival, onArrival: true}
	d.commit(true)
}
