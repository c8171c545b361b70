package watermark

import (
	"time"

	"weir/stream"
)

// Strategy is a pipeline's rules for event time, as Flink's WatermarkStrategy.
type Strategy struct {
	OutOfOrderness  time.Duration
	IdleTimeout     time.Duration
	AllowedLateness *time.Duration // nil: nothing is too late
	Shared          bool           // one watermark serves all devices, as in Flink
}

// Patience is how long after a window's end silence emits it.
func (s Strategy) Patience() time.Duration { return s.OutOfOrderness + s.IdleTimeout }

// Timing is what a pipeline knows of one device's event time, once an element has been observed.
type Timing struct {
	Step       Step
	Mark       stream.Time // the device's, or the shared one; -stream.Forever if the element says nothing of it
	LateBefore stream.Time // a window that ends by then takes nothing more
	Rewound    bool        // the element is well before its device's newest time
	InOrder    bool        // all its device's times are the gateway's, so none is a straggler, however that clock has stepped

	Newest stream.Time // the device's own
	Lag    stream.Lag
	IdleAt stream.Running // when the device stops holding back a key that it shares
}

// Doubtful reports that the element's time is not believed.
func (t *Timing) Doubtful() bool { return t.Step == Doubtful }

// Generator makes the watermarks of one pipeline.
type Generator struct {
	Strategy
	Pipeline *Clock // moves only if the watermark is Shared
}

// Mark is the watermark that judges a device's readings.
func (g *Generator) Mark(device *Clock) stream.Time { return g.judge(device).Mark(g.OutOfOrderness) }

// SharedMark is the pipeline's watermark, or -stream.Forever if each device has its own.
func (g *Generator) SharedMark() stream.Time {
	if !g.Shared {
		return -stream.Forever
	}
	return g.Pipeline.Mark(g.OutOfOrderness)
}

func (g *Generator) judge(device *Clock) *Clock {
	if g.Shared {
		return g.Pipeline
	}
	return device
}

// Observe moves the clocks for a reading.
func (g *Generator) Observe(device *Clock, r *stream.Reading, now stream.Running) Timing {
	behind, lateBefore := g.OutOfOrderness, -stream.Forever
	if g.AllowedLateness != nil {
		behind += *g.AllowedLateness
		lateBefore = g.Mark(device).Add(-*g.AllowedLateness)
	}
	rewound := device.Started && device.Newest.Sub(r.Time) > Leap
	step := device.observe(r, now, behind)
	if g.Shared {
		step = g.Pipeline.observe(r, now, behind)
	}
	if r.OnArrival || step == Back {
		lateBefore = -stream.Forever
	}
	return Timing{
		Step: step, Mark: g.Mark(device), LateBefore: lateBefore, Rewound: rewound, InOrder: device.FollowsArrival(),
		Newest: device.Newest, Lag: device.Lag(), IdleAt: now.Add(g.IdleTimeout),
	}
}

// Follow takes the mark of a key in the pipeline below, which has no more to say for as long as quiet.
// A mark of -stream.Forever is none.
func (g *Generator) Follow(device *Clock, mark stream.Time, quiet time.Duration, now stream.Running) Timing {
	if mark == -stream.Forever {
		return Silent(device)
	}
	step := device.follow(mark, now)
	t := Silent(device)
	t.Step, t.Mark, t.IdleAt = step, g.Mark(device), now.Add(quiet+g.Patience())
	return t
}

// Silent is the Timing of something that happens to a device and moves no clock.
func Silent(device *Clock) Timing {
	return Timing{Mark: -stream.Forever, LateBefore: -stream.Forever, InOrder: device.Started && device.FollowsArrival(), Newest: device.Newest, Lag: device.Lag()}
}
