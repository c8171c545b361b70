package pipeline

import (
	"weir/devices"
	"weir/operator"
	"weir/state"
	"weir/stream"
)

// DeviceInfo is what is known of one device in one pipeline, since it was first heard.
type DeviceInfo struct {
	Pipeline  int
	Device    string // as stream.Reading.Device
	Labels    []stream.Label
	LastHeard stream.Running
	OnArrival bool        // its readings carry no time
	Watermark stream.Time // 0: none yet
	devices.Tally
}

// DeviceDetail adds the windows of the device's key.
type DeviceDetail struct {
	DeviceInfo
	Key     []stream.Label        // as in its results
	Windows []operator.OpenWindow // the first MaxWindows, by end
}

// MaxWindows bounds DeviceDetail.Windows.
const MaxWindows = 200

// Devices visits every device until visit returns false. The DeviceInfo is reused. visit may step and
// save the Graph, so that a long pass need not hold it up; a device that changes meanwhile is shown as it
// was or as it is. After Reconfigure, visit must return false.
func (g *Graph) Devices(visit func(*DeviceInfo) bool) {
	var info DeviceInfo
	for i, p := range g.pipelines {
		more := p.devices.space.Each(func(_ string, v state.Value) bool {
			r := v.(*record)
			if !r.isDevice {
				return true
			}
			p.describe(&info, i, r)
			return visit(&info)
		})
		if !more {
			return
		}
	}
}

func (p *pipeline) describe(info *DeviceInfo, index int, r *record) {
	*info = DeviceInfo{
		Pipeline: index, Device: r.name, Labels: stream.NameLabels(info.Labels[:0], p.DeviceLabels, r.name),
		LastHeard: r.heard, OnArrival: r.device.Clock.FollowsArrival() && !p.Merges, Tally: r.device.Tally,
	}
	if mark := p.marks.Mark(&r.device.Clock); mark > -stream.Forever {
		info.Watermark = mark
	}
}

// Device looks up a DeviceInfo.Device.
func (g *Graph) Device(pipeline int, device string) (detail DeviceDetail, found bool) {
	if pipeline < 0 || pipeline >= len(g.pipelines) {
		return detail, false
	}
	p := g.pipelines[pipeline]
	p.devices.space.Peek(device, func(v state.Value) {
		r := v.(*record)
		found = r.isDevice
		if !found {
			return
		}
		p.describe(&detail.DeviceInfo, pipeline, r)
		key := r.device.Key
		if p.KeyBy != nil {
			key = string(p.keyOf(r.device, stream.Labels(device)))
		}
		detail.Key = stream.NameLabels(nil, p.KeyLabels, key)
		for _, b := range p.operators {
			detail.Windows = append(detail.Windows, b.openWindows(r, key)...)
		}
	})
	return detail, found
}

func (b *binding) openWindows(device *record, key string) (open []operator.OpenWindow) {
	list := func(v state.Value) {
		k := v.(*record).keys[b.index]
		if lister, lists := b.Operator.(operator.Lister); lists && k != nil {
			open = lister.OpenWindows(k, key, MaxWindows)
		}
	}
	if b.home.ofDevices {
		list(device)
	} else {
		b.home.space.Peek(string(b.nameOf(stream.Labels(key))), list)
	}
	return open
}
