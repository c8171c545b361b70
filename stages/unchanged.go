package stages

import (
	"weir/devices"
	"weir/stream"
	"weir/watermark"
)

// Unchanged leaves out each value that its device has sent before with the same time, as in a key frame or a birth.
type Unchanged struct {
	Takes func(*stream.Field) bool
}

// Apply implements DeviceStage.
func (s Unchanged) Apply(d *devices.Device, r *stream.Reading) Verdict {
	if r.OnArrival {
		return Keep
	}
	var first, changed int
	kept := 0
	for i, f := range r.Fields {
		if s.Takes(&r.Fields[i]) {
			switch d.Latest.Note(f, r.Time) {
			case devices.First:
				first++
			case devices.Changed:
				changed++
			case devices.Repeated:
				continue
			}
		}
		r.Fields[kept], r.Fields[i] = r.Fields[i], r.Fields[kept]
		kept++
	}
	if first+changed == 0 {
		return Repeated
	}
	r.Fields = r.Fields[:kept]
	// A field's first value has the time at which it last changed, however long ago that was.
	if changed == 0 && d.Clock.Started && d.Clock.Newest.Sub(r.Time) > watermark.Leap {
		r.Historical = true
	}
	return Keep
}
