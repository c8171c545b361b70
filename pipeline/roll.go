package pipeline

import (
	"iter"
	"time"

	"weir/state"
)

// Devices visits every device in order of name, so that its records in several pipelines come in a row, until visit
// returns false. The DeviceInfo is reused. visit may step and save the Graph, so that a long pass need not hold it
// up; a device that changes meanwhile is shown as it was or as it is. After Reconfigure, visit must return false.
func (g *Graph) Devices(visit func(*DeviceInfo) bool) {
	if len(g.pipelines) == 1 {
		g.devicesOf(0)(visit)
		return
	}
	heads := make([]*DeviceInfo, len(g.pipelines)) // nil where a pipeline has no more
	next := make([]func() (*DeviceInfo, bool), len(g.pipelines))
	for i := range g.pipelines {
		var stop func()
		next[i], stop = iter.Pull(g.devicesOf(i))
		defer stop()
		heads[i], _ = next[i]()
	}
	for {
		var first *DeviceInfo
		for _, head := range heads {
			if head != nil && (first == nil || head.Device < first.Device) {
				first = head
			}
		}
		if first == nil || !visit(first) {
			return
		}
		i := first.Pipeline
		heads[i], _ = next[i]()
	}
}

func (g *Graph) devicesOf(index int) iter.Seq[*DeviceInfo] {
	p := g.pipelines[index]
	return func(yield func(*DeviceInfo) bool) {
		var info DeviceInfo
		p.devices.space.Each(func(_ string, v state.Value) bool {
			r := v.(*record)
			if !r.isDevice {
				return true
			}
			p.describe(&info, index, r)
			return yield(&info)
		})
	}
}

// ClockWasPutBack reports that a device has gone on sending, but only times well behind its newest.
// Its Offset is then out of date, and stays so until its clock passes that time again.
func (g *Graph) ClockWasPutBack(pipeline int, device string) (putBack bool) {
	g.pipelines[pipeline].peekDevice(device, func(r *record, _ string) {
		clock, tally := &r.device.Clock, &r.device.Tally
		stoodStill := r.heard.Sub(clock.Lag().When(clock.Newest))
		putBack = tally.Backlog > 0 && stoodStill > max(time.Second, tally.Interval.Duration()/2)
	})
	return putBack
}
