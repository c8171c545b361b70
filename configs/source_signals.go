package configs

import (
	"slices"
	"time"

	"weir/payload"
	"weir/payload/line"
)

// Origin tells apart signals that would have the same name.
type Origin struct {
	Of   string `json:"of"`             // device, series or field
	Path string `json:"path,omitempty"` // empty, or absent from a record: the topic's bare wildcards
}

// Repeats drops what a device sends more than once by design.
type Repeats struct {
	Within       Duration `json:"within"`
	Ignore       []string `json:"ignore,omitempty"` // keys that may differ between a record's repeats; * is any text
	AcrossTopics bool     `json:"across_topics,omitempty"`
}

func (s *Source) checkSignals(c checker) {
	if c.at("origin").node == nil {
		s.Origin = s.usualOrigin()
	} else if s.Origin != nil {
		at := c.at("origin")
		at.at("of").oneOf(s.Origin.Of, string(payload.OfDevice), string(payload.OfSeries), string(payload.OfField))
		checkPath(at.at("path"), s.Origin.Path)
		if !s.format().hasPaths {
			at.refuse("format "+s.Format+" has no paths", "path")
		}
	}
	if s.Repeats != nil {
		at := c.at("repeats")
		positive(at.at("within"), &s.Repeats.Within, Duration(2*time.Second))
		switch {
		case s.Repeats.AcrossTopics:
			at.refuse("across topics, each value is compared alone", "ignore")
		case !s.format().hasPaths:
			at.fail("format %s has no records to compare; use dedup, or set across_topics", s.Format)
		}
	}
}

// usualOrigin is that of a format whose devices may have several series. A line's labels or key, if they are
// listed, say which of its series belong together.
func (s *Source) usualOrigin() *Origin {
	switch {
	case s.Format == FormatSenML:
		return &Origin{Of: string(payload.OfSeries)}
	case s.Format == FormatLine && len(s.Labels) == 0 && len(s.FormatLabels()) == 0 && !slices.Contains(s.Key, s.deviceLabel()):
		return &Origin{Of: string(payload.OfSeries), Path: line.SeriesPath}
	}
	return nil
}

// deviceLabel returns the label that an origin is added to, if there is one.
func (s *Source) deviceLabel() string {
	for _, name := range []string{"base_name", "device", "id"} {
		if slices.Contains(s.ownLabels(), name) {
			return name
		}
	}
	return ""
}

func (s *Source) addSignals(spec *payload.Source) {
	spec.ItemNames = s.ItemNames
	if s.Origin != nil {
		spec.Origin = &payload.Origin{Of: payload.OriginOf(s.Origin.Of), Label: s.deviceLabel(), Path: s.Origin.Path}
	}
	if r := s.Repeats; r != nil {
		spec.Repeats = &payload.Repeats{Within: time.Duration(r.Within), Ignore: r.Ignore, AcrossTopics: r.AcrossTopics}
	}
}
