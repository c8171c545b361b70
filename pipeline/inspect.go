package pipeline

import (
	"slices"
	"time"

	"weir/state"
	"weir/stream"
	"weir/windows"
)

// Stats is one pipeline's figures. The counters run from Open or ResetStats.
// Where the input is accumulators, Counted and Duplicates count their readings.
type Stats struct {
	Name                                  string
	Counted, Duplicates, TooLate, Refused uint64
	Firings                               [stream.Panes]uint64
	Keys, OpenWindows                     int
	WatermarkLag                          time.Duration // wall time minus the mark, for the key that last had input
}

// Offered is all the readings that reached the pipeline.
func (s *Stats) Offered() uint64 { return s.Counted + s.Duplicates + s.TooLate + s.Refused }

// Stats is by pipeline.
func (c *Core) Stats() []Stats {
	stats := make([]Stats, len(c.pipelines))
	for i, p := range c.pipelines {
		stats[i] = p.stats
		stats[i].Name, stats[i].Keys, stats[i].OpenWindows = p.Name, int(max(p.keyCount, 0)), int(max(p.openings, 0))
	}
	return stats
}

// ResetStats zeroes the counters.
func (c *Core) ResetStats() {
	for _, p := range c.pipelines {
		p.stats = Stats{WatermarkLag: p.stats.WatermarkLag}
	}
}

// DeviceInfo is what is known of one device in one pipeline, since it was first heard.
type DeviceInfo struct {
	Pipeline int
	Device   string // as stream.Reading.Device
	Labels   []stream.Label

	LastHeard    time.Duration // running time
	Interval     time.Duration // typical time between its uploads; 0 unknown
	ClockOffset  time.Duration // its time minus wall time, at its latest upload
	SteadyOffset bool          // which has stayed within a minute for the last few readings
	OnArrival    bool          // its readings carry no time
	Watermark    int64         // 0: none yet

	Readings    uint64
	Stragglers  uint64        // behind the watermark, and not backlog
	MaxDisorder time.Duration // how far the worst of those was behind its newest time
	Backlog     uint64        // behind the watermark by minutes, or many in a row
	TooLate     uint64
	Duplicates  uint64
}

// DeviceDetail adds the windows of the device's key.
type DeviceDetail struct {
	DeviceInfo
	Key     []stream.Label // as in its results
	Windows []OpenWindow   // the first MaxWindows, by end
}

// MaxWindows bounds DeviceDetail.Windows.
const MaxWindows = 200

// OpenWindow is a window that has a result still to give.
type OpenWindow struct {
	Start, End int64 // End is 0 for count and global windows
	Readings   int64
	Supplement bool
}

// Devices visits every device until visit returns false. The DeviceInfo is reused. visit may step and
// save the Core, so that a long pass need not hold it up; a device that changes meanwhile is shown as it
// was or as it is. After Reconfigure, visit must return false.
func (c *Core) Devices(visit func(*DeviceInfo) bool) {
	var info DeviceInfo
	for i, p := range c.pipelines {
		if !p.keys.Each(func(_ string, v state.Value) bool {
			devices := p.devices(v.(*key))
			if len(devices) > 1 {
				devices = slices.Clone(devices) // visit may expire some
			}
			return !slices.ContainsFunc(devices, func(d *device) bool {
				p.describe(&info, i, d)
				return !visit(&info)
			})
		}) {
			return
		}
	}
}

func (p *pipeline) describe(info *DeviceInfo, index int, d *device) {
	t, milliseconds := &d.tally, func(n int64) time.Duration { return time.Duration(n) * time.Millisecond }
	*info = DeviceInfo{
		Pipeline: index, Device: d.name, Labels: p.appendLabels(info.Labels[:0], p.deviceLabels, d.name),
		LastHeard: time.Duration(d.heard), Interval: milliseconds(t.interval), ClockOffset: milliseconds(t.offset),
		SteadyOffset: t.steady >= 3, OnArrival: d.clock.FollowsArrival() && !p.merges,
		Readings: uint64(t.readings), Stragglers: uint64(t.stragglers), MaxDisorder: milliseconds(t.maxDisorder),
		Backlog: uint64(t.backlog), TooLate: uint64(t.tooLate), Duplicates: uint64(t.duplicates),
	}
	clock := &d.clock
	if p.oneClock {
		clock = &p.clock
	}
	if clock.Started {
		info.Watermark = clock.Mark(p.disorder)
	}
}

// Device looks up a DeviceInfo.Device.
func (c *Core) Device(pipeline int, device string) (detail DeviceDetail, found bool) {
	if pipeline < 0 || pipeline >= len(c.pipelines) {
		return detail, false
	}
	p := c.pipelines[pipeline]
	look := func(v state.Value) {
		k := v.(*key)
		if d := k.findDevice([]byte(device)); d != nil {
			p.describe(&detail.DeviceInfo, pipeline, d)
			detail.Key, detail.Windows, found = p.appendLabels(nil, p.keyLabels, k.name+d.member), p.openWindows(k, d), true
		}
	}
	if name, ok := p.keyOf(device); ok {
		p.keys.Peek(name, look)
	} else {
		p.keys.Each(func(_ string, v state.Value) bool { look(v); return !found })
	}
	return detail, found
}

// keyOf works out a device's key, unless the key has labels that the device does not.
func (p *pipeline) keyOf(device string) (string, bool) {
	if p.Top != nil {
		return "", true
	}
	var name []byte
	values := stream.SplitLabels(nil, device)
	for _, label := range p.keyLabels {
		i := slices.Index(p.deviceLabels, label)
		if i < 0 || i >= len(values) {
			return "", false
		}
		name = stream.Labels(name).Append([]byte(values[i]))
	}
	return string(name), true
}

func (p *pipeline) openWindows(k *key, d *device) (open []OpenWindow) {
	for _, w := range k.panes {
		if w.ended && !w.supplement || len(open) == MaxWindows {
			continue
		}
		shown := OpenWindow{Start: w.start, End: w.end, Readings: w.total.Readings, Supplement: w.supplement}
		if w.end > windows.Forever {
			shown.End = 0
		}
		if more := w.more; more != nil {
			if shown.Readings += int64(len(more.rows.List)); more.byName[d.member] != nil {
				shown.Readings = more.byName[d.member].total.Readings
			} else if more.counted != nil {
				shown.Readings = more.counted.Readings(more.counted.Window())
			}
		}
		open = append(open, shown)
	}
	if l := k.lane; l != nil {
		for window, ok := l.Next(l.closed); ok && len(open) < MaxWindows; window, ok = l.Next(window) {
			open = append(open, OpenWindow{Start: p.grid.Start(window), End: p.grid.End(window), Readings: l.Readings(window)})
		}
	}
	return open
}
