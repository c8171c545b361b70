package pipeline

import (
	"weir/results"
	"weir/state"
	"weir/windows"
)

func (p *pipeline) nextDue() int64 {
	if p.oneClock && p.keys.NextDue(state.Event) <= p.clock.Mark(p.disorder) {
		return 0
	}
	return min(p.keys.NextDue(state.Running), p.shelf.NextDue(state.Running))
}

func (p *pipeline) advance() {
	if p.oneClock {
		p.wakeAll(state.Event, p.clock.Mark(p.disorder))
	}
	p.wakeAll(state.Running, p.core.now)
	p.expireShelf()
}

// wakeAll steps the keys whose timers on one clock are due. Any left for later lose nothing:
// a key catches up with the pipeline's mark before it takes a reading.
func (p *pipeline) wakeAll(clock state.Clock, now int64) {
	for range wakesPerStep {
		s, v := p.keys.Due(clock, now)
		if s == nil {
			return
		}
		k := v.(*key)
		p.refresh(k)
		if clock == state.Running && p.core.now-k.heard >= p.ttl {
			p.forget(k, true)
			p.keys.Delete(s)
		} else {
			if clock == state.Running {
				p.wake(k)
			}
			p.release(s, k)
		}
		p.core.table.Trim()
	}
}

// wake does what running time calls for: idle devices, timeouts and silence.
func (p *pipeline) wake(k *key) {
	if k.crowd != nil && !p.oneClock {
		p.raise(k, p.crowdMark(k))
	}
	now := p.core.now
	p.extendSilentSeries(k)
	p.correct(k)
	p.sweep(k, func(w *pane) bool {
		if p.trigger != nil && !w.ended && p.trigger.NextTimeout(w.triggered()) <= now && p.trigger.OnTime(w.triggered(), now) {
			p.fire(k, w, results.Early)
		}
		if w.idleDue <= now {
			p.preview(k, w)
		}
		return w.supplement && !w.changed()
	})
	if k.lane != nil {
		p.previewRuns(k, now)
	}
	p.reschedule(k)
}

// preview emits a pane for its silence, if it has anything new.
func (p *pipeline) preview(k *key, w *pane) {
	switch {
	case !w.changed():
	case w.ended:
		p.fire(k, w, results.Late)
	default:
		p.emit(k, w, results.Idle)
	}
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
	var latest *pane
	for _, w := range k.panes {
		if !w.ended {
			p.passTicksAndEnd(k, w)
		}
		if w.ended && !w.loose() {
			latest = w
		}
	}
	if p.AllowedLateness != nil || p.sliced {
		latest = nil
	}
	p.sweep(k, func(w *pane) bool { return w.ended && !w.changed() && w != latest && p.gone(k, w.end) })
	if k.lane != nil {
		p.closeLane(k)
	}
}

func (p *pipeline) passTicksAndEnd(k *key, w *pane) {
	if upTo := min(k.mark, w.lastTick()); p.trigger != nil && p.trigger.NextTick(w.triggered()) < upTo && p.trigger.OnMark(w.triggered(), upTo) {
		p.fire(k, w, results.Early)
	}
	if w.end > k.mark {
		return
	}
	w.ended, w.stray = true, false
	if !w.final {
		w.final = true
		p.fire(k, w, results.Final)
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
	k.mark = mark
	for _, w := range k.panes {
		if w.end > mark {
			w.ended, w.supplement = false, false
		}
	}
	p.reschedule(k)
	p.passMark(k)
}

// reschedule sets the key's timers afresh. Between calls they only move earlier, which costs a reading nothing.
func (p *pipeline) reschedule(k *key) {
	k.due = state.Dues{state.Running: windows.Plus(k.heard, p.ttl), state.Event: never}
	var open int64
	for _, w := range k.panes {
		if p.schedule(k, w); !w.ended {
			open++
		}
	}
	if k.lane != nil {
		open += k.lane.open
		p.scheduleLane(k)
	}
	p.setOpen(k, open)
	if c := k.crowd; c != nil && len(c.active) > 1 && !p.oneClock {
		k.due[state.Running] = min(k.due[state.Running], c.active[0].idleAt)
	}
	p.eachSeries(k, func(t tracked) { p.scheduleSeries(k, t) })
}
