package pipeline

import (
	"fmt"
	"slices"

	"weir/aggregates"
	"weir/devices"
	"weir/series"
	"weir/stream"
	"weir/watermark"
)

// This file has what reaches a device's series without being a reading, and what is left of them once it has expired.

func tracked(d *devices.Device, name stream.Labels) series.Device {
	return series.Device{Name: name, Fields: &d.Series, Incidents: &d.Tally.Incidents}
}

// nameOf returns a record's name, until the next call.
func (p *pipeline) nameOf(h held) stream.Labels {
	p.name = append(p.name[:0], h.name...)
	return p.name
}

func isNull(f stream.Field) bool { return f.Value.Kind() == stream.KindNull }

// onlyEnds reports that a reading says nothing but that some values no longer stand.
func onlyEnds(r *stream.Reading) bool {
	return len(r.Fields) > 0 && !slices.ContainsFunc(r.Fields, func(f stream.Field) bool { return !isNull(f) })
}

// endValues gives the nulls of a reading that goes to no window, or a death, to a device that is known.
func (p *pipeline) endValues(r *stream.Reading) error {
	r.Fields = slices.DeleteFunc(r.Fields, func(f stream.Field) bool { return !isNull(f) })
	saysNothing := len(r.Fields) == 0 && !r.Gone
	if p.Series == nil || saysNothing || isBeyondLimit(r.Time) {
		return nil
	}
	d, _ := p.devices.find(r.Device) // a name that is too long is no device's, and a failure to read is the graph's to report
	if d.record == nil || !d.isDevice {
		return nil
	}
	if len(d.waiting) > 0 {
		p.postpone(d, r)
	} else {
		p.end(d, r)
	}
	return p.finishStep(nil)
}

func (p *pipeline) end(d held, r *stream.Reading) {
	clock := &d.device.Clock
	present, timing := clock.Lag().Shows(p.graph.now.Running), p.timingAside(clock, r)
	if r.OnArrival && !clock.FollowsArrival() {
		r.Time = present
	}
	if r.Time.Sub(present) > watermark.Leap {
		timing.Step = watermark.Doubtful
	}
	d.heard = p.graph.now.Running
	p.creditAside(d, p.Series.End(p.credits[:0], tracked(d.device, r.Device), r, &timing))
	p.devices.release(d)
}

// resumeValues takes repeated values as a sign that they stand again, if a null or a death had ended them.
func (p *pipeline) resumeValues(d held, r *stream.Reading) {
	if p.Series != nil && d.isDevice && d.device.Clock.Started && !r.Historical {
		timing := watermark.Silent(&d.device.Clock)
		p.creditAside(d, p.Series.Resume(p.credits[:0], tracked(d.device, r.Device), r.Fields, timing.Lag.Shows(p.graph.now.Running), &timing))
	}
}

func (p *pipeline) creditAside(d held, credits []aggregates.Credit) {
	p.credits = credits
	p.credit(d, credits)
	d.due.Lower(p.Series.Due(&d.device.Series, d.device.Clock.Lag()))
}

// timingAside is the timing of a reading that has no say in its device's clock.
func (p *pipeline) timingAside(clock *watermark.Clock, r *stream.Reading) watermark.Timing {
	timing := watermark.Silent(clock)
	timing.InOrder = timing.InOrder && r.OnArrival
	if !clock.Started {
		timing.Newest, timing.Lag = r.Time, stream.LagOf(r.Time, p.graph.now.Running)
	}
	if lateness := p.Watermark.AllowedLateness; lateness != nil && !r.OnArrival {
		timing.LateBefore = p.marks.Mark(clock).Add(-*lateness)
	}
	return timing
}

// newRemnants returns the store for the last values of the meters of expired devices. It lasts as long as the devices' own.
func (p *pipeline) newRemnants() *store {
	s := p.newStore(digest(fmt.Sprint("remnants of ", p.progress.devicesID)), series.Remembered)
	s.ofDevices = true
	return s
}

func (p *pipeline) leaveRemnant(d held) {
	fields, found := d.device.Series.Remnant()
	if !found || d.heard.Add(p.remnants.ttl) <= p.graph.now.Running {
		return
	}
	h := p.remnants.findOrCreate([]byte(d.name), d.heard)
	h.isDevice, h.device.Series = true, fields
	p.remnants.release(h)
}

// reclaimRemnant gives a device that has come back the last values of its meters, if there are any of that name.
func (p *pipeline) reclaimRemnant(d held, name stream.Labels) (found bool) {
	h, _ := p.remnants.find(name)
	if h.record != nil {
		d.device.Series, h.device.Series = h.device.Series, series.Fields{}
		p.remnants.space.Delete(h.slot)
	}
	return h.record != nil
}
