// Package devices is what a pipeline remembers of each device, whatever its windows are:
// its clock, the readings that it has sent lately, and the last values of its fields.
package devices

import (
	"unsafe"

	"weir/series"
	"weir/state/wire"
	"weir/watermark"
)

// Device is one device's state in one pipeline. It outlives an edit of the window.
type Device struct {
	Clock   watermark.Clock
	Tally   Tally
	Seen    *Seen // nil without dedup
	Latest  Latest
	Series  series.Fields
	Context *Context // nil without carry or changing labels
	// Key is its latest key, as stream.Labels. It is kept only where its name does not tell that.
	Key string
}

// Size is about how many bytes the device holds.
func (d *Device) Size() int {
	size := int(unsafe.Sizeof(*d)) + d.Series.Size() + d.Latest.size() + len(d.Key) + d.Context.size()
	if d.Seen != nil {
		size += d.Seen.size()
	}
	return size
}

// Code writes or reads the device.
func (d *Device) Code(c *wire.Codec) {
	d.Clock.Code(c)
	d.Tally.Code(c)
	d.Tally.Incidents.Code(c)
	if wire.Optional(c, &d.Seen) {
		d.Seen.Code(c)
	}
	d.Latest.code(c)
	d.Series.Code(c)
	c.String(&d.Key)
	if wire.Optional(c, &d.Context) {
		d.Context.code(c)
	}
}
