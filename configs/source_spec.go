package configs

import (
	"cmp"
	"slices"
	"time"

	"weir/payload"
	"weir/payload/jsonformat"
)

// DecoderSpec describes the decoder of a pipeline that has a topic.
func (p *Pipeline) DecoderSpec(limits Limits, wanted payload.Wanted) payload.Spec {
	spec := payload.Spec{
		Labels: p.decodedLabels(),
		Key:    without(p.KeyLabels(), slices.Concat(p.lookupLabels(), p.changingLabels())),
		Wanted: wanted,
		Limits: payload.Limits{MessageSize: int64(limits.MessageSize), Nesting: limits.Nesting, Fields: limits.Fields},
	}
	for _, f := range p.Fields {
		if f.Path != "" {
			spec.Paths = append(spec.Paths, payload.FieldPath{Name: f.Name, Path: f.Path})
		}
	}
	for _, s := range p.Sources() {
		// The pipeline's own exclusions, skipped names, zone and repeats hold for the topics under also too.
		s.Exclude = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Exclude, s.Exclude))))
		s.Skip = appendNew(slices.Clone(s.Skip), p.Skip...)
		s.Time.Zone = cmp.Or(s.Time.Zone, p.Time.Zone)
		s.Repeats, s.Labels = p.Repeats, p.labelsFor(&s)
		spec.Sources = append(spec.Sources, s.spec())
	}
	return spec
}

func (s *Source) spec() payload.Source {
	format := s.format()
	spec := payload.Source{
		Topic: s.Topic, NamedTopic: s.NamedTopic(), TopicLabel: s.TopicLabel, Exclude: s.Exclude,
		Encoding:  payload.Encoding{Name: format.name, New: format.new, Typing: format.typing},
		Bare:      payload.Encoding{Name: FormatJSON, New: jsonformat.New},
		NewParser: jsonformat.NewParser, DecimalComma: s.Decimal == "comma",
		FormatLabels: s.FormatLabels(),
		Records:      s.Records, Values: s.Values, Skip: s.Skip,
		Time:    payload.Time{Field: s.Time.Field, Nanos: s.Time.Nanos, Unit: timeUnits[s.Time.Unit], Layout: s.Time.Layout, Zone: s.Time.Zone},
		Quality: (*payload.Quality)(s.Quality),
	}
	for _, l := range s.Labels {
		spec.Labels = append(spec.Labels, payload.Label{Name: l.Name, Path: l.Path, Split: l.Split, First: l.First, Last: l.Last, Optional: l.Optional})
	}
	if v := s.Samples; v != nil {
		spec.Samples = &payload.Samples{
			Interval: time.Duration(v.Interval), IntervalFrom: v.IntervalFrom, Rate: v.Rate, RateFrom: v.RateFrom,
			Unit: timeUnits[v.Unit], TimeOfLast: v.TimeOf == "last",
		}
	}
	s.addSignals(&spec)
	if format.adjust != nil {
		format.adjust(s, &spec)
	}
	return spec
}

var timeUnits = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}
