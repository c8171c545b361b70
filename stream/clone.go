package stream

import "slices"

// Clone returns a copy that shares nothing which the result's producer reuses.
func (r *Result) Clone() *Result {
	own := *r
	own.Key, own.Tags = slices.Clone(r.Key), slices.Clone(r.Tags)
	own.Fields, own.Increment = slices.Clone(r.Fields), slices.Clone(r.Increment)
	own.Accumulators = slices.Clone(r.Accumulators)
	if r.Event != nil {
		own.Event = new(*r.Event)
	}
	return &own
}
