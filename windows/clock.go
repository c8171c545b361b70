package windows

import (
	"time"

	"weir/state/wire"
)

const (
	// Leap is how far a reading may be from its device's time and still be believed at once.
	Leap = int64(time.Hour)
	// Implausible is a leap that no slow reporter and no backlog explains.
	Implausible = 32 * day

	agreeing = 3
)

// Clock follows the time of a device, or of a whole pipeline, and doubts it when it leaps.
type Clock struct {
	Newest   int64 // meaningful once Started
	Started  bool
	newestAt int64 // running time
	stamped  bool  // it follows a device's own times, not arrival

	doubted                     int64 // leaping readings in a row that agree
	doubt, doubtAt, doubtStride int64
}

// Step is what a reading's time did to a Clock.
type Step uint8

// The steps.
const (
	Steady   Step = iota // believed; the clock moved forward or stayed
	Doubtful             // it leapt, or is not this clock's time; the clock stayed
	Back                 // believed; the clock moved back
)

// Mark is the watermark: disorder behind the newest time.
func (c *Clock) Mark(disorder int64) int64 {
	if !c.Started {
		return -Forever
	}
	return max(Plus(c.Newest, -disorder), -Forever)
}

// Observe takes a reading's time t at running time now. behind is how far back is no leap, beyond Leap.
func (c *Clock) Observe(t, now, behind int64, onArrival bool) Step {
	switch {
	case onArrival && c.stamped:
		return Doubtful
	case !c.Started || !onArrival && !c.stamped:
		c.stamped = !onArrival
		return c.set(t, now)
	}
	ahead := Distance(c.Newest, t)
	if near(ahead, now-c.newestAt, behind) {
		if c.doubted = 0; ahead > 0 {
			c.Newest, c.newestAt = t, now
		}
		return Steady
	}
	stride := Distance(c.doubt, t)
	// A device that reports less than hourly leaps each time when it is replayed, but at a steady stride.
	regular := stride > 0 && stride < Implausible && stride/2 <= c.doubtStride && c.doubtStride/2 <= stride
	if c.doubted == 0 || !regular && !near(stride, now-c.doubtAt, 0) {
		if c.doubted == 0 {
			stride = ahead
		}
		c.doubted = 0
	}
	c.doubt, c.doubtAt, c.doubtStride = t, now, stride
	if c.doubted++; c.doubted < agreeing {
		return Doubtful
	}
	step := c.set(t, now)
	if regular {
		c.doubted = agreeing - 1 // so the next such stride is believed at once
	}
	return step
}

func near(ahead, elapsed, behind int64) bool {
	return ahead >= -Leap-behind && ahead-Leap <= elapsed
}

// Follow takes another pipeline's mark, which has been doubted already.
func (c *Clock) Follow(mark, now int64) Step {
	if c.Started && mark <= c.Newest && Distance(mark, c.Newest) <= Leap {
		return Steady
	}
	return c.set(mark, now)
}

func (c *Clock) set(t, now int64) Step {
	back := c.Started && t < c.Newest
	c.Newest, c.newestAt, c.Started, c.doubted = t, now, true, 0
	if back {
		return Back
	}
	return Steady
}

// Code writes or reads the clock.
func (c *Clock) Code(w *wire.Codec) {
	w.Flags(&c.Started, &c.stamped)
	w.Time(&c.Newest)
	w.Running(&c.newestAt)
	if w.Int(&c.doubted); c.doubted > 0 {
		w.Time(&c.doubt)
		w.Running(&c.doubtAt)
		w.Int(&c.doubtStride)
	}
}

// Lag is running time minus the clock's time, as of its newest reading.
func (c *Clock) Lag() int64 { return Distance(c.Newest, c.newestAt) }

// FollowsArrival reports that no reading has carried a time of its own.
func (c *Clock) FollowsArrival() bool { return !c.stamped }
