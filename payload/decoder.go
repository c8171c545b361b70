// Package payload turns messages into readings.
//
// A Decoder finds the source whose topic matches, and that source's Format reads the message. Each
// encoding is a package below this one. What is common to them is here: a DocumentReader finds records,
// labels, times and values by their paths, and a Builder makes readings of them.
//
// A record is one device's values at one time, as a message has them. Records of one
// device and time become one reading, unless they have a name in common.
package payload

import (
	"errors"
	"fmt"

	"weir/payload/document"
	"weir/stream"
)

// largeMessage is the size past which a message's buffers are not kept for the next.
const largeMessage = 128 << 10

// Decoder turns one pipeline's messages into readings. It is for one goroutine.
type Decoder struct {
	sources  []*source
	stateful Stateful // nil if no source's format is
	maxSize  int64
	report   Report
	habits   habits
	message  Message
}

// NewDecoder returns a decoder for a pipeline that has a topic.
func NewDecoder(spec Spec) (*Decoder, error) {
	if len(spec.Sources) == 0 {
		return nil, errors.New("there is no topic, so there is nothing to decode")
	}
	d := &Decoder{maxSize: spec.Limits.MessageSize}
	d.message.Nesting = spec.Limits.nesting()
	for i := range spec.Sources {
		s, err := newSource(&spec, &spec.Sources[i], &d.report, &d.habits)
		if err != nil {
			return nil, err
		}
		if err := d.shareState(s); err != nil {
			return nil, err
		}
		d.sources = append(d.sources, s)
	}
	return d, nil
}

// shareState lets a message on one source's topic, such as a Sparkplug birth, explain those on another's.
func (d *Decoder) shareState(s *source) error {
	own, isStateful := s.format.(Stateful)
	if !isStateful {
		return nil
	}
	for _, earlier := range d.sources {
		if earlier.encoding.Name == s.encoding.Name {
			s.format = earlier.format
			return nil
		}
	}
	if d.stateful != nil {
		return fmt.Errorf("format %s keeps state, and so does another; give each a pipeline of its own", s.encoding.Name)
	}
	d.stateful = own
	return nil
}

// Matches reports whether the topic is one of the pipeline's, excluded or not.
func (d *Decoder) Matches(topic []byte) bool {
	s, _ := d.match(topic)
	return s != nil
}

// match returns the first source that has the topic, and the values of its wildcards.
func (d *Decoder) match(topic []byte) (*source, [][]byte) {
	for _, s := range d.sources {
		if levels, ok := s.topic.match(topic); ok {
			return s, levels
		}
	}
	return nil, nil
}

// Decode calls emit with each of a message's readings. It does not change topic or body, nor read them later.
// An arrival time of 0 means that it is unknown.
func (d *Decoder) Decode(topic, body []byte, arrival int64, emit func(*stream.Reading)) (outcome Outcome) {
	s, levels := d.match(topic)
	switch {
	case s == nil:
		return Outcome{Verdict: Unmatched}
	case s.topic.excludes(topic):
		return Outcome{Verdict: Ignored}
	}
	d.message.Topic, d.message.Body, d.message.Arrival = topic, body, arrival
	d.read(s, s.format, s.encoding.Typing, levels, emit)
	d.report.describe(&outcome)
	return outcome
}

// DecodeBare decodes JSON that came with no topic. The topic's labels come from fields of the same names.
func (d *Decoder) DecodeBare(body []byte, arrival int64, emit func(*stream.Reading)) (outcome Outcome) {
	s := d.sources[len(d.sources)-1]
	d.message.Topic, d.message.Body, d.message.Arrival = nil, body, arrival
	d.read(s, s.bareFormat, s.bare.Typing, nil, emit)
	d.report.describe(&outcome)
	return outcome
}

// DecodeRow is DecodeBare for a table's row, whose text has been read into a document already.
func (d *Decoder) DecodeRow(text []byte, row *document.Document, arrival int64, emit func(*stream.Reading)) (outcome Outcome) {
	d.message.Topic, d.message.Body, d.message.Arrival = nil, text, arrival
	d.read(d.sources[len(d.sources)-1], rowFormat{row}, Untyped, nil, emit)
	d.report.describe(&outcome)
	return outcome
}

type rowFormat struct{ row *document.Document }

func (f rowFormat) Read(m *Message, out *Output) error {
	out.Documents.Read(m, f.row)
	return nil
}

func (d *Decoder) read(s *source, format Format, typing Typing, levels [][]byte, emit func(*stream.Reading)) {
	m := &d.message
	d.report.start()
	if d.maxSize > 0 && int64(len(m.Body)) > d.maxSize {
		d.report.refuse(fmt.Errorf("the message is larger than %d bytes; raise limits.message_size", d.maxSize))
		m.Body = nil
		return
	}
	s.out.Builder.start(m, typing, levels, emit)
	switch {
	case len(m.Body) == 0: // which clears a retained message
	case s.out.Builder.wantsEnds && readBareEnding(m, &s.out):
	default:
		d.report.refuse(format.Read(m, &s.out))
	}
	s.out.Builder.finish()
	if len(m.Body) > largeMessage {
		s.release()
		m.Body = nil
	}
}

// AppendState appends what the decoder must remember across a restart, which may be nothing.
func (d *Decoder) AppendState(b []byte) []byte {
	b = d.habits.appendState(b)
	if d.stateful == nil {
		return b
	}
	return d.stateful.AppendState(b)
}

// Restore replaces the decoder's state with what AppendState wrote. After an error it has none.
func (d *Decoder) Restore(b []byte) error {
	rest, err := d.habits.restore(b)
	if d.stateful != nil {
		err = errors.Join(err, d.stateful.Restore(rest))
	}
	if err != nil {
		d.habits = habits{}
	}
	return err
}

// Skips returns what has been skipped and why, the commonest first.
func (d *Decoder) Skips() []Skip { return d.report.skips.list() }

// OnFirstSkip has f told when a name is first skipped for a reason.
func (d *Decoder) OnFirstSkip(f func(Skip)) { d.report.skips.first = f }
