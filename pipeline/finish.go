package pipeline

import (
	"weir/operator"
	"weir/state"
	"weir/stream"
	"weir/watermark"
)

// lastCredits returns what credits all that a device has held back, as its pipeline is edited or its recording ends.
func (p *pipeline) lastCredits(cause operator.Cause) func(held) {
	holds := p.Series != nil && p.Series.Hold > 0 && p.Series.Timeline != nil
	if cause == operator.Edited || !holds {
		return func(d held) { p.flushSeries(d, cause != operator.Edited) } // at an edit, the rest of a window has yet to come
	}
	// A recording cannot tell what came after it, so hold lets values stand only through the windows of its last reading.
	last := p.newestReading()
	return func(d held) {
		if !d.isDevice {
			return
		}
		p.flushSeries(d, false)
		own := last
		for i := range p.credits { // of readings that the device's clock had doubted
			own = max(own, p.credits[i].To)
		}
		_, end := p.Series.Timeline.Span(own)
		timing := watermark.Silent(&d.device.Clock)
		p.creditAside(d, p.Series.OnTimer(p.credits[:0], tracked(d.device, p.nameOf(d)), &timing, p.graph.now.Running, end))
	}
}

func (p *pipeline) newestReading() stream.Time {
	newest := -stream.Limit
	p.devices.space.Each(func(_ string, v state.Value) bool {
		if r := v.(*record); r.isDevice && r.device.Clock.Started {
			newest = max(newest, r.device.Clock.Newest)
		}
		return true
	})
	return newest
}
