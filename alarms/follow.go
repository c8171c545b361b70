package alarms

import (
	"time"

	"weir/stream"
	"weir/watermark"
)

// This file has how a judge follows a clock that leaps, or is put back.

// step follows a clock that has been put forward or back, and now shows t. A condition has held no longer for that.
func (j *judge) step(k *subject, t stream.Time, by time.Duration) {
	k.live.shift(by)
	k.live.judged = min(k.live.judged, t)
	k.unbroken = k.unbroken.Add(by)
	k.clock.set(t, j.listening.Now())
}

// followGateway takes a time from the gateway's clock, which counts for no more than the time in which weir has listened.
func (j *judge) followGateway(k *subject, t stream.Time) {
	now := j.listening.Now()
	shown := k.clock.shows(now)
	switch ahead := t.Sub(shown); {
	case t >= k.clock.newest && ahead.Abs() < shortestBeat:
	case ahead > 0 && ahead < watermark.Implausible && j.listening.StoppedSince(k.clock.heard):
		j.judgeBefore(k, shown+1)
		k.live.unheard += ahead
		k.clock.set(t, now)
	default:
		j.step(k, t, ahead)
	}
}

// keepsPace reports whether a device's readings have been arriving as they were made, up to now.
func (j *judge) keepsPace(k *subject) bool {
	return k.clock.pace.isKept() && !j.listening.StoppedSince(k.clock.pace.heard)
}

// leaps reports whether a time is further ahead than can be believed of one sample.
func (j *judge) leaps(k *subject, t, wall stream.Time) bool {
	c := &k.clock
	ahead := t.Sub(c.shows(j.listening.Now()))
	switch {
	case ahead <= j.slip:
		return false
	case j.keepsPace(k):
		return true
	case ahead <= j.leap || ahead/2 <= c.stride:
		return false
	}
	passedUnheard := j.listening.StoppedSince(c.heard) && t <= wall.Add(j.slip) && ahead < watermark.Implausible
	return !passedUnheard
}

// followLeap takes a time that leaps, and reports whether it is now believed.
func (j *judge) followLeap(k *subject, t, wall stream.Time) bool {
	c := &k.clock
	if c.ahead == nil || !c.ahead.agrees(t) {
		offset := t.Sub(c.shows(j.listening.Now()))
		c.ahead = &leap{offset: offset, isStep: offset >= watermark.Implausible || j.keepsPace(k)}
	}
	run := c.ahead
	run.count++
	putRight := t.Sub(wall).Abs() <= jitter
	switch {
	case run.isStep && (run.count >= agreeing || putRight):
		j.step(k, t, run.offset)
	case !run.isStep && run.count > 1:
		j.believeGap(k)
	case !run.isStep && putRight:
	default:
		run.latest = t
		return false
	}
	return true
}

// believeGap gives a doubted sample its own time back, as the time before it has really passed.
func (j *judge) believeGap(k *subject) {
	run := k.clock.ahead
	k.live.postpone(run.latest.Add(-run.offset), run.latest)
	k.unbroken = run.latest
	k.clock.advance(run.latest, j.listening.Now())
}

// followBack takes a time that is behind those judged, and reports whether the clock has turned out to be put back.
func (j *judge) followBack(k *subject, t stream.Time) bool {
	c, now := &k.clock, j.listening.Now()
	if c.behind == nil {
		c.behind = &relapse{began: t, pace: pace{time: t, heard: now}}
	}
	run := c.behind
	run.observe(t, now)
	if !run.isKept() {
		if now == run.heard && run.beats == 0 {
			run.began = t
		}
		return false
	}
	j.judgeBefore(k, c.newest+1)
	j.step(k, t, t.Sub(c.shows(now)))
	j.adoptBacklog(k, run.began)
	return true
}
