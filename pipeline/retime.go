package pipeline

import (
	"weir/aggregates"
	"weir/stream"
	"weir/watermark"
)

// noteRetiming follows an edit. One of time, or of the machine's zone, may move every device's clock at once.
func (p *pipeline) noteRetiming(heir *pipeline) {
	if heir != nil && heir.Timing != p.Timing && p.progress.devices > 0 && !p.OfFormat1 {
		heir.legacy.retimedBefore = p.graph.now.Running + 1
	}
}

// isRetimed reports that a device has had no reading since such an edit.
func (p *pipeline) isRetimed(d held) bool {
	before := p.legacy.retimedBefore
	return before > 0 && (d.heard < before || !d.device.Clock.Started)
}

// retime readies such a device for a reading, and appends the credits that it had held back.
func (p *pipeline) retime(credits []aggregates.Credit, d held, r *stream.Reading) []aggregates.Credit {
	clock := &d.device.Clock
	if p.Series != nil && !r.Historical {
		timing, pause := watermark.Silent(clock), p.graph.now.Running.Sub(d.heard)
		leapt := clock.Started && r.Time.Sub(clock.Newest)-pause > watermark.Leap
		credits = p.Series.Retime(credits, tracked(d.device, r.Device), &timing, r.Time, pause, leapt)
	}
	if r.OnArrival && !clock.FollowsArrival() { // or it would doubt every reading from now on
		*clock = watermark.Clock{}
	}
	return credits
}
