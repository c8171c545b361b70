// Package watermark follows event time: how far each device, each key and the pipeline have got.
//
// A watermark, or mark, is a time before which everything has come. It excludes itself, so a window closes
// when the mark reaches its end. As in Flink, it is the newest time seen less the out-of-orderness. Unlike
// Flink's, it belongs to one device by default, doubts a time that leaps, and goes back when a clock is put right.
package watermark

import (
	"time"

	"weir/state/wire"
	"weir/stream"
)

const (
	// Leap is how far a reading may be from its device's time and still be believed at once.
	Leap = time.Hour
	// Implausible is a leap that no slow reporter and no backlog explains.
	Implausible = 32 * 24 * time.Hour

	agreeing = 3 // leaping readings in a row that a clock follows
)

// Clock follows the time of a device, or of a whole pipeline, and doubts it when it leaps.
type Clock struct {
	Newest   stream.Time // meaningful once Started
	Started  bool
	newestAt stream.Running
	stamped  bool // it follows a device's own times, not arrival
	doubt    doubt
}

// doubt is the latest of some leaping readings that agree with each other.
type doubt struct {
	count  int64
	time   stream.Time
	at     stream.Running
	stride time.Duration // since the one before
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
func (c *Clock) Mark(disorder time.Duration) stream.Time {
	if !c.Started {
		return -stream.Forever
	}
	return max(c.Newest.Add(-disorder), -stream.Forever)
}

// observe takes a reading's time. behind is how far back, beyond Leap, is no leap.
func (c *Clock) observe(r *stream.Reading, now stream.Running, behind time.Duration) Step {
	switch {
	case r.OnArrival && c.stamped:
		return Doubtful
	case !c.Started || !r.OnArrival && !c.stamped:
		c.stamped = !r.OnArrival
		return c.set(r.Time, now)
	case !near(r.Time.Sub(c.Newest), now.Sub(c.newestAt), behind):
		return c.observeLeap(r.Time, now)
	}
	c.doubt.count = 0
	if r.Time > c.Newest {
		c.Newest, c.newestAt = r.Time, now
	}
	return Steady
}

func (c *Clock) observeLeap(t stream.Time, now stream.Running) Step {
	last := c.doubt
	next := doubt{count: 1, time: t, at: now, stride: t.Sub(last.time)}
	// A device that reports less than hourly leaps each time when it is replayed, but at a steady stride.
	regular := next.stride > 0 && next.stride < Implausible && next.stride/2 <= last.stride && last.stride/2 <= next.stride
	switch {
	case last.count == 0:
		next.stride = t.Sub(c.Newest)
	case regular || near(next.stride, now.Sub(last.at), 0):
		next.count = last.count + 1
	}
	c.doubt = next
	if next.count < agreeing {
		return Doubtful
	}
	step := c.set(t, now)
	if regular {
		c.doubt.count = agreeing - 1 // so the next such stride is believed at once
	}
	return step
}

// near reports whether a clock can have moved ahead by that much while elapsed passed.
func near(ahead, elapsed, behind time.Duration) bool {
	return ahead >= -Leap-behind && ahead-Leap <= elapsed
}

// follow takes another pipeline's mark, which has been doubted already.
func (c *Clock) follow(mark stream.Time, now stream.Running) Step {
	if c.Started && mark <= c.Newest && c.Newest.Sub(mark) <= Leap {
		return Steady
	}
	return c.set(mark, now)
}

func (c *Clock) set(t stream.Time, now stream.Running) Step {
	back := c.Started && t < c.Newest
	c.Newest, c.newestAt, c.Started, c.doubt.count = t, now, true, 0
	if back {
		return Back
	}
	return Steady
}

// Lag is the clock's lag as of its newest reading.
func (c *Clock) Lag() stream.Lag { return stream.LagOf(c.Newest, c.newestAt) }

// FollowsArrival reports that no reading has carried a time of its own.
func (c *Clock) FollowsArrival() bool { return !c.stamped }

// Code writes or reads the clock.
func (c *Clock) Code(w *wire.Codec) {
	w.Flags(&c.Started, &c.stamped)
	w.Time(&c.Newest)
	w.Running(&c.newestAt)
	w.Int(&c.doubt.count)
	if c.doubt.count > 0 {
		w.Time(&c.doubt.time)
		w.Running(&c.doubt.at)
		wire.Small(w, &c.doubt.stride)
	}
}
