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
	p.peekDevice(device, func(r *record, key string) {
		p.describe(&detail.DeviceInfo, pipeline, r)
		detail.Key, found = stream.NameLabels(nil, p.KeyLabels, key), true
		for _, b := range p.operators {
			b.list(r, key, func(lister operator.Lister, k operator.Key) {
				if k != nil {
					detail.Windows = append(detail.Windows, lister.OpenWindows(k, key, MaxWindows)...)
				}
			})
		}
	})
	return detail, found
}

// peekDevice shows a device's record and its key, if there is such a device.
func (p *pipeline) peekDevice(name string, visit func(r *record, key string)) {
	p.devices.space.Peek(name, func(v state.Value) {
		switch r := v.(*record); {
		case !r.isDevice:
		case p.KeyBy == nil:
			visit(r, r.device.Key)
		default:
			visit(r, string(p.keyOf(r.device, stream.Labels(name))))
		}
	})
}

// list shows an operator that can list windows with its state for a device's key, which may be nil.
func (b *binding) list(device *record, key string, visit func(operator.Lister, operator.Key)) {
	lister, lists := b.Operator.(operator.Lister)
	switch {
	case !lists:
	case b.home.ofDevices:
		visit(lister, device.keys[b.index])
	default:
		b.home.space.Peek(string(b.nameOf(stream.Labels(key))), func(v state.Value) { visit(lister, v.(*record).keys[b.index]) })
	}
}

// History visits the windows of a device's key as they now stand, oldest first, until visit returns false.
// It has those whose points stand from one time to another, on disk or in memory. The Result is reused.
func (g *Graph) History(pipeline int, device string, from, to stream.Time, visit func(*stream.Result) bool) {
	if pipeline < 0 || pipeline >= len(g.pipelines) {
		return
	}
	p := g.pipelines[pipeline]
	p.peekDevice(device, func(r *record, key string) {
		for _, b := range p.operators {
			q := operator.Query{Name: string(b.nameOf(stream.Labels(key))), Member: key, From: from, To: to}
			b.list(r, key, func(lister operator.Lister, k operator.Key) {
				lister.Results(k, q, func(result *stream.Result) bool {
					result.Pipeline = p.Name
					return visit(result)
				})
			})
		}
	})
}
