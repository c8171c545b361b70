package upstream

import (
	"errors"
	"strconv"
	"time"

	"weir/results"
	"weir/stream"
)

// partTag keeps apart the results of one window, on a server that cannot overwrite.
const partTag = "weir_part"

// What VictoriaMetrics silently cuts off by default, which could make two devices one.
const (
	victoriaLabels     = 30
	victoriaLabelBytes = 16 << 10
)

// increments encodes for a server that cannot overwrite a point. Each reading goes up in exactly one
// point, and a result that is sent again lands on the same point with the same values.
type increments struct {
	lines results.LineEncoder
	point stream.Result
	tags  []stream.Label
}

func (e *increments) append(b []byte, r *stream.Result) ([]byte, error) {
	if r.Superseded {
		return b, nil // its readings stay where they were sent, and the merged session adds only new ones
	}
	e.point = *r
	if r.Revision > 0 {
		e.point.Fields = r.Increment
	}
	var n int64
	if e.lines.Dialect == results.VictoriaMetrics {
		if err := fitsVictoria(r); err != nil {
			return b, err
		}
		// It keeps milliseconds, so n moves from the time to the tag. It reads a time of 0 as now.
		n = r.N()
		e.point.Point = max(r.Point-n, int64(time.Millisecond))
	}
	if n > 0 || r.Revision > 0 {
		part := strconv.FormatInt(n, 10) + "." + strconv.FormatUint(uint64(r.Revision), 10)
		e.tags = append(append(e.tags[:0], r.Tags...), stream.Label{Name: partTag, Value: part})
		e.point.Tags = e.tags
	}
	return e.lines.Append(b, &e.point)
}

// fitsVictoria refuses what VictoriaMetrics would acknowledge, and then drop or shorten.
func fitsVictoria(r *stream.Result) error {
	if r.Point < 0 {
		return errors.New("VictoriaMetrics stores no time before 1970")
	}
	const ownLabels = 3 // the metric's name, db and partTag
	if len(r.Key)+len(r.Tags)+ownLabels > victoriaLabels {
		return errors.New("VictoriaMetrics keeps only 30 labels; use fewer tags")
	}
	for _, l := range r.Key {
		if len(l.Value) > victoriaLabelBytes/len("%XX") {
			return errors.New("a label's value is too long for VictoriaMetrics")
		}
	}
	return nil
}
