package alarms

import (
	"time"

	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

const (
	// agreeing is how many readings in a row show that a clock has been stepped.
	agreeing = 3
	// shortestBeat is the least time over which a clock's pace is measured. Within it, batching blurs arrival.
	shortestBeat = time.Second
	// jitter is how much sooner than the one before a punctual reading may arrive, beyond the disorder.
	jitter = 5 * time.Second
)

// timing is how far an alarm trusts the times of its samples.
type timing struct {
	disorder time.Duration // how far behind the newest a sample may be, and still be live
	patience time.Duration // how long a change that is due waits for a sample that says otherwise
	// A sample that is further ahead than the time that has passed is doubted:
	// by leap in any case, and by slip if its device has been keeping pace.
	leap, slip time.Duration
}

func readingTimes(s watermark.Strategy) timing {
	return timing{disorder: s.OutOfOrderness, patience: s.OutOfOrderness, leap: watermark.Leap, slip: s.OutOfOrderness + jitter}
}

// resultTimes doubts little, since the window has doubted its devices' clocks already.
func resultTimes(s watermark.Strategy) timing {
	return timing{patience: s.Patience(), leap: watermark.Implausible, slip: watermark.Implausible}
}

// clock follows the time of a device, and runs on while it is silent.
//
// It is not the device's watermark.Clock, which windows need to follow a long backlog backwards and to believe
// any step under an hour. Either would raise or hide an alarm.
type clock struct {
	started bool
	stamped bool // it follows the device's own times, and not arrival
	newest  stream.Time
	heard   stream.Listening // when newest came
	stride  time.Duration    // from the one before
	pace    pace             // of the live samples
	ahead   *leap            // the latest samples, if they were doubted
	behind  *relapse         // the latest samples, if they were a backlog
}

// leap is a run of samples that are too far ahead, and agree with each other.
type leap struct {
	count  int64
	offset time.Duration // from the clock, which is where they are put meanwhile
	latest stream.Time
	isStep bool // the time between cannot have passed unheard
}

// relapse is a run of samples that are behind the clock. If they keep pace, they are no backlog: the clock was put back.
type relapse struct {
	began stream.Time
	pace
}

// pace tells whether times advance as fast as time passes.
type pace struct {
	time  stream.Time
	heard stream.Listening
	beats int64 // in a row in which they did
}

// shows is the clock's time, had it run on since its newest sample.
func (c *clock) shows(now stream.Listening) stream.Time { return c.newest.Add(now.Sub(c.heard)) }

// when is the listening time at which the clock shows t.
func (c *clock) when(t stream.Time) stream.Listening { return c.heard.Add(t.Sub(c.newest)) }

func (c *clock) set(t stream.Time, now stream.Listening) {
	c.started, c.newest, c.heard, c.stride = true, t, now, 0
	c.pace, c.ahead, c.behind = pace{time: t, heard: now}, nil, nil
}

// advance believes a time that is later than the newest.
func (c *clock) advance(t stream.Time, now stream.Listening) {
	c.newest, c.heard, c.stride = t, now, t.Sub(c.newest)
	if c.pace.observe(t, now) > shortestBeat {
		c.pace.beats = 0 // it sends in batches, so being ahead proves nothing
	}
}

// observe takes a time. If that comes too soon to end a beat, it returns how far ahead it is.
func (p *pace) observe(t stream.Time, now stream.Listening) (ahead time.Duration) {
	moved, passed := t.Sub(p.time), now.Sub(p.heard)
	if passed < shortestBeat {
		return moved - passed
	}
	isStuck := moved == 0
	inStep := moved >= passed-passed/4 && moved <= passed+passed/4
	beats := int64(0)
	if inStep || isStuck {
		beats = min(p.beats+1, agreeing)
	}
	*p = pace{t, now, beats}
	return 0
}

func (p *pace) isKept() bool { return p.beats >= agreeing-1 }

// agrees reports whether a time goes on from the run's.
func (l *leap) agrees(t stream.Time) bool {
	stride := t.Sub(l.latest)
	return stride > -watermark.Leap && (!l.isStep || stride < watermark.Implausible)
}

func (c *clock) code(w *wire.Codec) {
	leapt, relapsed := c.ahead != nil, c.behind != nil
	w.Flags(&c.started, &c.stamped, &leapt, &relapsed)
	w.Time(&c.newest)
	w.Since((*int64)(&c.heard), 0)
	w.Since((*int64)(&c.stride), 0)
	c.pace.code(w, c.heard)
	if present(&c.ahead, leapt) {
		w.Int(&c.ahead.count)
		wire.Small(w, &c.ahead.offset)
		w.Time(&c.ahead.latest)
		w.Flags(&c.ahead.isStep)
	}
	if present(&c.behind, relapsed) {
		w.Time(&c.behind.began)
		c.behind.code(w, c.heard)
	}
}

func (p *pace) code(w *wire.Codec, near stream.Listening) {
	w.Time(&p.time)
	w.Since((*int64)(&p.heard), int64(near))
	w.Int(&p.beats)
}

// present makes a pointer agree with its flag, which it returns.
func present[T any](pointer **T, is bool) bool {
	switch {
	case !is:
		*pointer = nil
	case *pointer == nil:
		*pointer = new(T)
	}
	return is
}
