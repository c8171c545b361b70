package series

import (
	"time"

	"weir/stream"
	"weir/watermark"
)

// Retime comes before a device's first reading since an edit of how its times are read. If they have gone back,
// or leapt, that need not be doubted or guessed: each meter goes on from its last value, which came a pause before.
func (t *Tracker) Retime(out credits, d Device, timing *watermark.Timing, first stream.Time, pause time.Duration, leapt bool) credits {
	v := t.visit(out, d, timing)
	retime := func(f *field) {
		v.believe(f)
		if newest, started := f.newest(); !started || newest <= first && !leapt {
			return
		}
		f.level.restart()
		v.restartMeter(f, first.Add(-pause))
		if carried := f.meter.last(); carried != nil {
			carried.thinned = true // the rises up to it have been booked
		}
	}
	retime(d.Fields.presence())
	for i := range d.Fields.list {
		retime(&d.Fields.list[i])
	}
	return v.out
}
