package pipeline

import (
	"container/heap"

	"weir/state"
	"weir/stream"
	"weir/windows"
)

// observe moves the clocks, and returns the mark that the key is to have once the reading is counted.
func (p *pipeline) observe(k *key, d *device, r *stream.Reading) int64 {
	in, now, clock, behind := &p.in, p.core.now, &d.clock, p.disorder
	if p.AllowedLateness != nil {
		behind += p.retention
	}
	if p.oneClock {
		clock = &p.clock
	}
	before := clock.Mark(p.disorder)
	d.tally.count(&d.clock, r.Time, before, p.core.wall, in.pause/millisecond)
	in.rewound = d.clock.Started && windows.Distance(r.Time, d.clock.Newest) > windows.Leap
	step := d.clock.Observe(r.Time, now, behind, r.OnArrival)
	if p.oneClock {
		step = clock.Observe(r.Time, now, behind, r.OnArrival)
	}
	in.stray, in.lateMark = step == windows.Doubtful, -windows.Forever
	if p.AllowedLateness != nil && !r.OnArrival && step != windows.Back {
		in.lateMark = before - p.retention
	}
	d.idleAt = now + int64(p.Watermark.IdleTimeout)
	return p.markAfter(k, d, clock, step)
}

// markAfter finds a key's mark after one clock's step. A step back takes effect at once.
func (p *pipeline) markAfter(k *key, d *device, clock *windows.Clock, step windows.Step) int64 {
	mark, back := clock.Mark(p.disorder), step == windows.Back
	if k.crowd != nil {
		k.crowd.expire(p.core.now, p.ttl)
		if k.crowd.moved(d); !p.oneClock {
			mark = p.crowdMark(k)
			back = windows.Distance(mark, k.mark) > windows.Leap || p.skipped(k, mark)
		}
	}
	if back && mark < k.mark {
		p.rewind(k, mark)
	}
	return mark
}

// crowdMark is the lowest mark among the devices that are not idle.
func (p *pipeline) crowdMark(k *key) int64 {
	c, now := k.crowd, p.core.now
	if now-c.pausedAt > p.retention+p.patience {
		c.paused, c.pausedAt = [2]int64{never, c.paused[0]}, now
	}
	for len(c.active) > 0 && c.active[0].idleAt <= now {
		if mark := heap.Pop(&c.active).(*device).clock.Mark(p.disorder); mark < c.paused[0] {
			c.paused[0], k.settled = mark, false
		}
	}
	if len(c.active) == 0 {
		return k.mark
	}
	if len(c.active) > 1 {
		k.due[state.Running] = min(k.due[state.Running], c.active[0].idleAt)
	}
	mark, waited := c.active[0].clock.Mark(p.disorder), now-c.agreedAt
	if windows.Distance(k.mark, mark) > windows.Leap+waited && waited < windows.Leap && 2*len(c.active) <= len(c.list) {
		return k.mark // a few fast clocks must not close the windows of devices that merely pause
	}
	c.agreedAt = now
	return mark
}

// skipped reports that the key's mark has passed the windows at this one without emitting
// any, as when a fast clock was heard first. Were it to stay, every other device would be late.
func (p *pipeline) skipped(k *key, mark int64) bool {
	if !p.bounded || mark >= k.mark || !p.gone(k, mark) {
		return false
	}
	base := mark + p.disorder
	if p.grid != nil {
		window := p.grid.Closed(base) + 1
		base = p.baseOf(&pane{start: p.grid.Start(window), end: p.grid.End(window)})
	}
	emitted := len(k.panes) > 0 && k.panes[0].start <= base && k.panes[0].final
	return !emitted && k.ledger.free(base) == 0
}

// follow brings a key to the pipeline's mark, whichever way that has moved.
func (p *pipeline) follow(k *key, mark int64) {
	if p.clock.Started && windows.Distance(mark, k.mark) > windows.Leap/2 {
		p.rewind(k, mark)
	}
	p.raise(k, mark)
}

// raise moves a key's mark forward, and reports whether any window had work for that.
func (p *pipeline) raise(k *key, mark int64) bool {
	if mark <= k.mark {
		return false
	}
	if mark < k.due[state.Event] {
		k.mark = mark
		return false
	}
	p.extendSeries(k, mark)
	p.correct(k)
	k.mark = mark
	p.closeWindows(k)
	p.reschedule(k)
	p.passMark(k)
	return true
}

// closeWindows fires the ticks and ends that the mark has passed, and discards what need no longer be kept.
func (p *pipeline) closeWindows(k *key) {
	for _, w := range k.panes[k.firstOpen():] {
		p.passTicksAndEnd(k, w)
	}
	var latest *pane // by default it is kept until another closes
	for i := k.firstOpen() - 1; i >= 0 && latest == nil && p.AllowedLateness == nil && !p.sliced; i-- {
		if !k.panes[i].loose() {
			latest = k.panes[i]
		}
	}
	p.sweep(k, p.countGone(k), func(w *pane) bool { return !w.changed() && w != latest })
	if k.lane != nil {
		p.closeLane(k)
	}
}

func (p *pipeline) passTicksAndEnd(k *key, w *pane) {
	if upTo := min(k.mark, w.lastTick()); p.trigger != nil && p.trigger.NextTick(w.triggered()) < upTo && p.trigger.OnMark(w.triggered(), upTo) {
		p.fire(k, w, stream.Early)
	}
	if w.end > k.mark {
		return
	}
	w.ended, w.stray = true, false
	if !w.final {
		w.final = true
		p.fire(k, w, stream.Final)
	} else {
		p.preview(k, w) // it was open again, after a clock went back
	}
}

// rewind moves a key's mark back, for a clock that was put right or a long backlog. Windows beyond it open again.
func (p *pipeline) rewind(k *key, mark int64) {
	if windows.Distance(mark, k.mark) > windows.Implausible {
		if k.adaptive = nil; k.lane != nil {
			p.dropLane(k)
		}
	}
	k.mark, k.settled = mark, false
	for _, w := range k.panes {
		if w.end > mark {
			w.ended, w.supplement = false, false
		}
	}
	p.reschedule(k)
	p.passMark(k)
}
