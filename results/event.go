package results

import (
	"fmt"
	"slices"

	"weir/stream"
)

// appendEventJSON appends an alarm's event. The members tags, late, reason and message appear only when they say something.
func appendEventJSON(b []byte, r *stream.Result) []byte {
	e := r.Event
	b = appendName(append(b, `,"alarm":`...), e.Alarm)
	b = appendName(append(b, `,"severity":`...), e.Severity)
	b = appendName(append(b, `,"state":`...), e.State())
	b = appendTime(append(b, `,"time":"`...), r.Point)
	b = appendTime(append(b, `","since":"`...), e.Since)
	b = fmt.Appendf(b, `","id":"%016x"`, e.ID)
	if e.Late {
		b = append(b, `,"late":true`...)
	}
	if e.Reason != "" {
		b = appendValue(append(b, `,"reason":`...), stream.Text(e.Reason))
	}
	if e.Message != "" {
		b = appendValue(append(b, `,"message":`...), stream.Text(e.Message))
	}
	return appendFields(b, r.Fields)
}

// pointOf returns an event as a database stores it. The alarm's values are left out, as a field must keep one type there.
func pointOf(r *stream.Result) *stream.Result {
	e, point := r.Event, *r
	point.Event = nil
	point.Tags = slices.Concat(r.Tags, []stream.Label{{Name: "alarm", Value: e.Alarm}, {Name: "severity", Value: e.Severity}})
	point.Fields = []stream.Field{{Name: "active", Value: stream.Integer(stream.Boolean(e.Raised).Integer())}}
	if e.Late {
		point.Fields = append(point.Fields, stream.Field{Name: "late", Value: stream.Boolean(true)})
	}
	if e.Reason != "" {
		point.Fields = append(point.Fields, stream.Field{Name: "reason", Value: stream.Text(e.Reason)})
	}
	if e.Message != "" {
		point.Fields = append(point.Fields, stream.Field{Name: "message", Value: stream.Text(e.Message)})
	}
	return &point
}

// appendEventCells ends a table's row, from the column of the pane on.
func (t *table) appendEventCells(b []byte, r *stream.Result) []byte {
	e := r.Event
	b = heading(b, e.State(), &t.pane)
	b = appendShown(append(appendShown(b, e.Alarm), " ("...), e.Severity)
	b = appendShownTime(append(b, ") since "...), e.Since)
	for _, f := range r.Fields {
		b = appendShownValue(append(appendShown(append(b, ' '), f.Name), '='), f.Value)
	}
	if e.Message != "" {
		b = appendShown(append(b, ' '), e.Message)
	}
	if e.Late {
		b = append(b, " (late)"...)
	}
	if e.Reason != "" {
		b = append(append(append(b, " ("...), e.Reason...), ')')
	}
	return append(b, '\n')
}
