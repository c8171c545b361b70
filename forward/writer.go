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
	r := w.prepare(reading, labels)
	if r == nil {
		return
	}
	var point points.Point
	w.Book.Place(k, &point, reading.Time)
	w.Book.Address(r, &point)
	w.Out.Result(r)
	w.Book.Abandon(k.Ledger, &point)
}

// prepare returns all of a reading's result but its point, or nil if it has no shown field.
func (w *Writer) prepare(reading *stream.Reading, labels string) *stream.Result {
	fields := w.result.Fields[:0]
	for _, f := range reading.Fields {
		rules := w.Selection.Field(f.Name)
		if v := f.Value.As(rules.Type); rules.Shown != "" && v.Kind() != stream.KindNull {
			fields = append(fields, stream.Field{Name: rules.Shown, Value: v})
		}
	}
	if len(fields) == 0 {
		return nil
	}
	w.result = stream.Result{
		Upstreams: w.Upstreams, Key: stream.NameLabels(w.result.Key[:0], w.Labels, labels),
		Shape: stream.Single, Start: reading.Time, Pane: w.Pane, Fields: fields,
	}
	return &w.result
}
