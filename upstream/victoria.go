package upstream

import (
	"errors"
	"time"

	"weir/results"
	"weir/stream"
)

// VictoriaMetrics is that server's endpoint for line protocol. It stores no text, and is sent none.
type VictoriaMetrics struct {
	HTTP
	Database string // becomes the label db
}

// What VictoriaMetrics silently cuts off by default, which could make two devices one.
const (
	victoriaLabels     = 30
	victoriaLabelBytes = 16 << 10
)

func (d VictoriaMetrics) open() (*receiver, error) {
	parts := increments{lines: results.LineEncoder{Dialect: results.VictoriaMetrics}}
	encode := func(b []byte, r *stream.Result) ([]byte, error) {
		if err := fitsVictoria(r); err != nil && !r.Superseded {
			return b, err
		}
		// It keeps milliseconds, so n moves from the time to the tag. It reads a time of 0 as now.
		n := r.N()
		return parts.appendAt(b, r, max(r.Point-stream.Time(n), stream.Time(time.Millisecond)), n)
	}
	e, err := d.writeEndpoint(version1API(d.Database, "", "Bearer"))
	if err != nil {
		return nil, err
	}
	sink := &resender{endpoint: e, now: time.Now}
	to := d.receiver(e, encode)
	to.Sink, to.confirm, to.leftOut = sink, sink.confirm, textValues
	return to, nil
}

func textValues(r *stream.Result) (count int) {
	if r.Event != nil { // no database is sent its values
		return 0
	}
	for _, f := range partFields(r) {
		if f.Value.Kind() == stream.KindText {
			count++
		}
	}
	return count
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
