package sparkplug

import (
	"bytes"
	"cmp"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/payload"
	"weir/payload/clock"
	"weir/payload/document"
)

// header is what a payload says of itself.
type header struct {
	time   uint64 // milliseconds; 0 if there is none
	seq    uint8
	hasSeq bool
}

// readHeader also checks that the payload's fields are sound, and not too many.
func readHeader(body []byte) (h header, err error) {
	count, fields := 0, wireReader{rest: body}
	for fields.next() {
		count++
		switch fields.field.number {
		case payloadTimestamp:
			h.time = fields.field.bits
		case payloadSeq:
			h.seq, h.hasSeq = uint8(fields.field.bits), true
		}
	}
	if count > document.MaxValues {
		return h, document.ErrTooManyValues
	}
	return h, fields.err
}

// metricReader reads the metrics of one birth or data message.
type metricReader struct {
	message *payload.Message
	out     *payload.Output
	born    *certificate // nil before a birth
	isBirth bool         // so the metrics go into born

	asksRebirth   bool
	isUnexplained bool // some metric needed a birth
}

// parent is what a metric takes from the payload or the template that it is in.
type parent struct {
	prefix []byte // of its name, with room to append that
	time   uint64 // milliseconds; 0 if there is none
	depth  int

	isHistorical, isTransient bool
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
		r.rejectUnborn("alias")
		return nil
	case len(name) > payload.MaxNameBytes:
		r.out.Report.SkipLongName()
		return nil
	case r.isBirth:
		r.born.add(name, &m)
	default:
		r.born.complete(name, &m)
	}
	m.isHistorical, m.isTransient = m.isHistorical || in.isHistorical, m.isTransient || in.isTransient
	time := cmp.Or(m.time, in.time)
	switch {
	case string(name) == sessionMetric:
		if r.isBirth {
			r.born.session = m.value.bits
		}
		return nil
	case bytes.HasPrefix(name, []byte("Node Control/")), bytes.HasPrefix(name, []byte("Device Control/")):
		return nil
	case m.value.number == metricTemplate:
		return r.readTemplate(m.value.bytes, parent{append(name, '/'), time, in.depth + 1, m.isHistorical, m.isTransient})
	}
	b := r.out.Builder
	b.SetFieldLabel(name)
	b.Begin()
	if err := m.addTo(r); err != nil {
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
