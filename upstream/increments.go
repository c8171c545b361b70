package upstream

import (
	"slices"
	"strconv"

	"weir/results"
	"weir/stream"
)

// partTag keeps apart the results of one window, on a server that cannot overwrite.
const partTag = "weir_part"

// standingField says what a revision has made of its whole window: the revision times standingBase, plus
// its rank, or 1 if it has none, or 0 if it is withdrawn. So the greatest among a window's parts is the latest.
const (
	standingField = "weir_standing"
	standingBase  = 1_000_000
)

// partFields returns the values of the readings that no earlier part had.
func partFields(r *stream.Result) []stream.Field {
	switch {
	case r.Superseded: // its readings stay where they were sent
		return nil
	case r.Revision > 0:
		return r.Increment
	}
	return r.Fields
}

// appendStanding appends nothing for a result that changes no earlier one's standing.
func appendStanding(fields []stream.Field, r *stream.Result) []stream.Field {
	standing, ranked := rankOf(r)
	switch {
	case r.Superseded:
		standing = 0
	case ranked && r.Revision > 0:
		standing = min(standing, standingBase-1)
	case r.Reinstated:
		standing = max(standing, 1)
	default:
		return fields
	}
	return append(fields, stream.Field{Name: standingField, Value: stream.Integer(int64(r.Revision)*standingBase + standing)})
}

// rankField is what a pipeline with top adds to each result.
const rankField = "rank"

func rankOf(r *stream.Result) (rank int64, ranked bool) {
	i := slices.IndexFunc(r.Fields, func(f stream.Field) bool { return f.Name == rankField && f.Value.IsNumber() })
	if i < 0 || r.Shape != stream.Bounded {
		return 0, false
	}
	return r.Fields[i].Value.Integer(), true
}

// increments encodes for a server that cannot overwrite a point. Each reading goes up in exactly one
// point, and a result that is sent again lands on the same point with the same values.
type increments struct {
	lines  results.LineEncoder
	point  stream.Result
	tags   []stream.Label
	fields []stream.Field
}

func (e *increments) append(b []byte, r *stream.Result) ([]byte, error) {
	return e.appendAt(b, r, r.Point, 0)
}

// appendAt puts r's point at another time. If that loses the result's n, pass it, and it goes into the tag.
func (e *increments) appendAt(b []byte, r *stream.Result, at stream.Time, n int64) ([]byte, error) {
	e.point = *r
	e.point.Point, e.point.Superseded, e.point.Reinstated = at, false, false
	e.fields = appendStanding(append(e.fields[:0], partFields(r)...), r)
	e.point.Fields = e.fields
	if n > 0 || r.Revision > 0 {
		part := strconv.FormatInt(n, 10) + "." + strconv.FormatUint(uint64(r.Revision), 10)
		e.tags = append(append(e.tags[:0], r.Tags...), stream.Label{Name: partTag, Value: part})
		e.point.Tags = e.tags
	}
	return e.lines.Append(b, &e.point)
}
