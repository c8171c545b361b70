package stages

import (
	"weir/payload/number"
	"weir/stream"
)

// labelValue is a label as a field: text, which is also a number if it reads as one, so that floor > 2 works. Empty is null.
func labelValue(text string) stream.Value {
	if text == "" {
		return stream.Value{}
	}
	if n, length, isShort := number.ScanShort([]byte(text), '.'); isShort && length == len(text) {
		return stream.Float(n).Spelled(text)
	}
	return stream.Text(text)
}

// appendLabel appends the value of one of a reading's labels: the device's at that place, or with a place of -1 the field's.
func appendLabel(to stream.Labels, r *stream.Reading, place int, name string) stream.Labels {
	if place >= 0 {
		return to.Append(r.Device.At(place))
	}
	text, _ := r.Value(name).Text()
	return to.AppendString(text)
}
