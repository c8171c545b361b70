package forward

import (
	"weir/aggregates"
	"weir/operator"
	"weir/points"
	"weir/points/timestamps"
	"weir/stream"
)

// Writer makes a result of a single reading.
type Writer struct {
	Selection *aggregates.Selection
	Upstreams []string
	Labels    []string
	Pane      stream.Pane
	Book      timestamps.Book
	Out       operator.Emitter

	result stream.Result
}

// Write emits a reading's shown fields, if it has any, at a point of its own. labels is as stream.Labels.
func (w *Writer) Write(reading *stream.Reading, labels string, k timestamps.Owner) {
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
	w.Book.Place(k, &point, reading.Time)
	w.result = stream.Result{
		Upstreams: w.Upstreams, Key: stream.NameLabels(w.result.Key[:0], w.Labels, labels),
		Shape: stream.Single, Start: reading.Time, Pane: w.Pane, Fields: fields,
	}
	w.Book.Address(&w.result, &point)
	w.Out.Result(&w.result)
	w.Book.Abandon(k.Ledger, &point)
}
