// Package sparkplug reads Sparkplug B. Data may give only a metric's alias and no type,
// so the format remembers each birth certificate, and that is its state.
package sparkplug

import (
	"bytes"
	"cmp"
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/payload"
	"weir/payload/clock"
	"weir/payload/document"
)

var errTopic = errors.New("not a Sparkplug B topic, which is spBv1.0/group/type/node and perhaps /device")

// Format is a payload.Stateful. Its labels are the group, the edge node and the device.
type Format struct {
	births  births
	nodeKey []byte
	names   [2 * payload.MaxNameBytes]byte // room for a metric's name, after its template's
}

// New returns the format, which knows no birth.
func New() payload.Format { return &Format{} }

// topic is the parts of a message's topic. A node's own messages have no device.
type topic struct {
	stem                      []byte // all that comes before the type
	group, kind, node, device []byte
}

func parseTopic(text []byte) (t topic) {
	_, rest, _ := bytes.Cut(text, []byte("spBv1.0/"))
	t.group, rest, _ = bytes.Cut(rest, []byte{'/'})
	t.stem = text[:len(text)-len(rest)]
	t.kind, rest, _ = bytes.Cut(rest, []byte{'/'})
	t.node, t.device, _ = bytes.Cut(rest, []byte{'/'})
	return t
}

// isIgnored reports whether the topic's messages hold no readings and change no birth.
func (t *topic) isIgnored() bool {
	isCommand := string(t.kind) == "NCMD" || string(t.kind) == "DCMD"
	return isCommand || string(t.kind) == "DDEATH" || string(t.group) == "STATE"
}

// Read reads a birth, data or a death.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	t := parseTopic(m.Topic)
	switch {
	case t.isIgnored():
		return nil
	case len(t.node) == 0:
		return errTopic
	}
	out.Builder.SetFormatLabels(t.group, t.node, t.device)
	// The stem keeps apart nodes behind different prefixes.
	f.nodeKey = append(append(f.nodeKey[:0], t.stem...), t.node...)
	metrics := metricReader{message: m, out: out}
	switch string(t.kind) {
	case "NBIRTH":
		f.births.forgetNode(f.nodeKey)
		fallthrough
	case "DBIRTH":
		f.births.forget(f.nodeKey, t.device)
		metrics.born, metrics.isBirth = newCertificate(), true
		if err := metrics.readAll(f.names[:]); err != nil || out.Report.Refused() {
			return err
		}
		return f.births.add(f.nodeKey, t.device, metrics.born)
	case "NDATA", "DDATA":
		metrics.born = f.births.find(f.nodeKey, t.device)
		return metrics.readAll(f.names[:])
	case "NDEATH":
		return f.readDeath(f.nodeKey, m.Body)
	}
	return errTopic
}

// readDeath forgets a node's aliases: its next birth may change them, and might be missed.
// A death from an earlier session, delivered late, has another bdSeq.
func (f *Format) readDeath(nodeKey, body []byte) error {
	born := f.births.find(nodeKey, nil)
	r := wireReader{rest: body}
	for r.next() && born != nil {
		if r.field.number != payloadMetric {
			continue
		}
		var m metric
		if err := m.parse(r.field.bytes); err != nil {
			return err
		}
		if string(m.name) == "bdSeq" && m.value.bits == born.session {
			f.births.forgetNode(nodeKey)
		}
	}
	return r.err
}

// metricReader reads the metrics of one birth or data message.
type metricReader struct {
	message *payload.Message
	out     *payload.Output
	born    *certificate // nil before a birth
	isBirth bool         // so the metrics go into born
}

// parent is what a metric takes from the payload or the template that it is in.
type parent struct {
	prefix []byte // of its name, with room to append that
	time   uint64 // milliseconds; 0 if there is none
	depth  int
}

func (r *metricReader) readAll(room []byte) error {
	whole, count := parent{prefix: room[:0]}, 0
	fields := wireReader{rest: r.message.Body}
	for fields.next() {
		count++
		if fields.field.number == payloadTimestamp {
			whole.time = fields.field.bits
		}
	}
	switch {
	case count > document.MaxValues:
		return document.ErrTooManyValues
	case fields.err != nil:
		return fields.err
	}
	return r.readEach(r.message.Body, payloadMetric, whole)
}

// readEach reads the metrics that a sound message has under a field number.
func (r *metricReader) readEach(message []byte, number protowire.Number, in parent) error {
	fields := wireReader{rest: message}
	for fields.next() && !r.out.Report.Refused() {
		if fields.field.number != number {
			continue
		}
		if err := r.read(fields.field.bytes, in); err != nil {
			return err
		}
	}
	return nil
}

func (r *metricReader) read(encoded []byte, in parent) error {
	var m metric
	if err := m.parse(encoded); err != nil {
		return err
	}
	name := r.nameOf(&m, in.prefix)
	switch {
	case name == nil:
		r.out.Report.Reject("alias", errNoBirth)
		return nil
	case len(name) > payload.MaxNameBytes:
		r.out.Report.SkipLongName()
		return nil
	case r.isBirth:
		r.born.add(name, &m)
	case m.datatype == 0:
		m.datatype = r.born.typeOf(name)
	}
	time := cmp.Or(m.time, in.time)
	switch {
	case string(name) == "bdSeq":
		if r.isBirth {
			r.born.session = m.value.bits
		}
		return nil
	case bytes.HasPrefix(name, []byte("Node Control/")), bytes.HasPrefix(name, []byte("Device Control/")):
		return nil
	case m.value.number == metricTemplate:
		return r.readTemplate(m.value.bytes, parent{append(name, '/'), time, in.depth + 1})
	}
	b := r.out.Builder
	b.SetFieldLabel(name)
	b.Begin()
	if err := m.addTo(r.out); err != nil {
		return err
	}
	b.Commit(stamp(time, r.message.Arrival), payload.OneValue)
	return nil
}

// nameOf returns a metric's whole name, or nil if it has only an alias that no birth gave.
func (r *metricReader) nameOf(m *metric, prefix []byte) []byte {
	if len(m.name) > 0 {
		return append(prefix, m.name...)
	}
	known := r.born.nameOf(m.alias)
	if !m.hasAlias || known == "" {
		return nil
	}
	return append(prefix[len(prefix):], known...) // an alias stands for the prefix too
}

func (r *metricReader) readTemplate(template []byte, in parent) error {
	if in.depth > r.message.Nesting {
		return document.TooDeep(r.message.Nesting)
	}
	fields := wireReader{rest: template}
	for fields.next() {
		if fields.field.number == templateIsDefinition && fields.field.bits != 0 {
			return nil // its values are defaults, not measurements
		}
	}
	if fields.err != nil {
		return fields.err
	}
	return r.readEach(template, templateMetric, in)
}

func stamp(milliseconds uint64, arrival int64) clock.Stamp {
	if milliseconds == 0 {
		return clock.Arrival(arrival, clock.ErrNoTime)
	}
	return clock.Believe(int64(milliseconds/1e3), int64(milliseconds%1e3*1e6), arrival)
}
