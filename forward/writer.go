package forward

import (
	"weir/operator"
	"weir/points"
	"weir/stream"
)

// Writer makes a result of a single reading.
type Writer struct {
	Spec
	Labels []string
	Pane   stream.Pane
	Placer *points.Placer
	Out    operator.Emitter

	result stream.Result
}

// Write emits a reading's shown fields, if it has any, at a point of its own. labels is as stream.Labels.
func (w *Writer) Write(reading *stream.Reading, labels string, ledger *points.Ledger) {
	fields := w.result.Fields[:0]
	for _, f := range reading.Fields {
		if name := w.Selection.Field(f.Name).Shown; name != "" && f.Value.IsNumber() {
			fields = append(fields, stream.Field{Name: name, Value: stream.Float(f.Value.Float())})
		}
	}
	if len(fields) == 0 {
		return
	}
	var point points.Point
	w.Placer.Place(ledger, &point, reading.Time, 0)
	w.result = stream.Result{
		Measurement: w.Measurement, Upstreams: w.Upstreams, Key: stream.NameLabels(w.result.Key[:0], w.Labels, labels),
		Shape: stream.Single, Start: reading.Time, Point: w.Placer.Timestamp(&point), Pane: w.Pane, Fields: fields,
	}
	w.Out.Result(&w.result)
	w.Placer.Abandon(ledger, &point)
}
