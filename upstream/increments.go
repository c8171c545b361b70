package upstream

import (
	"strconv"

	"weir/results"
	"weir/stream"
)

// partTag keeps apart the results of one window, on a server that cannot overwrite.
const partTag = "weir_part"

// increments encodes for a server that cannot overwrite a point. Each reading goes up in exactly one
// point, and a result that is sent again lands on the same point with the same values.
type increments struct {
	lines results.LineEncoder
	point stream.Result
	tags  []stream.Label
}

func (e *increments) append(b []byte, r *stream.Result) ([]byte, error) {
	return e.appendAt(b, r, r.Point, 0)
}

// appendAt puts r's point at another time. If that loses the result's n, pass it, and it goes into the tag.
func (e *increments) appendAt(b []byte, r *stream.Result, at stream.Time, n int64) ([]byte, error) {
	if r.Superseded {
		return b, nil // its readings stay where they were sent, and the merged session adds only new ones
	}
	e.point = *r
	e.point.Point = at
	if r.Revision > 0 {
		e.point.Fields = r.Increment
	}
	if n > 0 || r.Revision > 0 {
		part := strconv.FormatInt(n, 10) + "." + strconv.FormatUint(uint64(r.Revision), 10)
		e.tags = append(append(e.tags[:0], r.Tags...), stream.Label{Name: partTag, Value: part})
		e.point.Tags = e.tags
	}
	return e.lines.Append(b, &e.point)
}
