package payload

import (
	"fmt"

	"weir/payload/clock"
)

// source is a Source, ready to read messages.
type source struct {
	topic              topicFilter
	encoding, bare     Encoding
	format, bareFormat Format
	out                Output
}

func newSource(spec *Spec, from *Source, report *Report, learnt *habits) (*source, error) {
	if from.Encoding.New == nil {
		return nil, fmt.Errorf("the format has no decoder: %s", from.Encoding.Name)
	}
	topic, err := newTopicFilter(from)
	if err != nil {
		return nil, err
	}
	deviceClock, err := clock.New(from.Time.Unit, from.Time.Layout, from.Time.Zone)
	if err != nil {
		return nil, err
	}
	labels := newLabelSet(spec, from, topic.named.Labels())
	builder := newBuilder(spec, from, labels, deviceClock, report)
	builder.hex, builder.emitter.uptimes = &learnt.hex, &learnt.uptimes
	builder.kept = newTypeKeeper(&spec.Wanted.Types, labels, &learnt.types)
	builder.origins = newOrigins(from, &topic, labels, &learnt.claims, report)
	builder.repeats = newRepeatFilter(from.Repeats, &learnt.sightings, report)
	documents := newDocumentReader(spec, from, topic.written.Labels(), builder, deviceClock)
	return &source{
		topic:    topic,
		encoding: from.Encoding, format: from.Encoding.New(),
		bare: from.Bare, bareFormat: from.Bare.New(),
		out: Output{Documents: documents, Builder: builder, Report: report},
	}, nil
}

// release drops the buffers that a large message has grown.
func (s *source) release() {
	if _, isStateful := s.format.(Stateful); !isStateful {
		s.format = s.encoding.New()
	}
	s.bareFormat = s.bare.New()
	s.out.Documents.release()
	s.out.Builder.release()
}
