package pipeline

import (
	"slices"

	"weir/source"
	"weir/stages"
	"weir/stream"
)

// stamper finds what sets the message in hand apart from its device's others.
type stamper struct {
	sequences []string // the fields that the input's pipelines name in dedup
	stamp     source.Stamp
}

func newStamper(consumers []consumer) (s stamper) {
	for i := range consumers {
		for _, stage := range consumers[i].DeviceStages {
			if dedup, is := stage.(stages.Dedup); is && dedup.Sequence != "" {
				s.sequences = append(s.sequences, dedup.Sequence)
			}
		}
	}
	return s
}

func (s *stamper) note(r *stream.Reading) {
	isNumbered := func(field string) bool { return r.Value(field).IsNumber() }
	switch {
	case !r.OnArrival:
		s.stamp = source.OwnTime
	case slices.ContainsFunc(s.sequences, isNumbered):
		s.stamp = max(s.stamp, source.Sequence)
	}
}

// take returns the stamp of the readings noted since the last call.
func (s *stamper) take() (stamp source.Stamp) {
	stamp, s.stamp = s.stamp, source.Unstamped
	return stamp
}

// Stamps returns the memory of the stamped messages that have been counted.
func (r *router) Stamps() *source.Stamps { return &r.stamps }
