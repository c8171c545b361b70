package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/stream"
)

// Whole implements operator.Emitter: it makes the message for a hub that has had none of the window.
func (o *output) Whole(r *stream.Result, all aggregates.Partial, closes bool) {
	if o.pipeline.ToHub {
		r.AllAccumulators = slices.Clone(o.encode(r, all, closes))
	}
}
