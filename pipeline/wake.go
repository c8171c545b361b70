package pipeline

import (
	"weir/state"
	"weir/stream"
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
	ended, open := p.busy(k)
	for _, w := range ended {
		if w.idleDue <= now {
			p.preview(k, w)
		}
	}
	for _, w := range open {
		if p.trigger != nil && p.trigger.NextTimeout(w.triggered()) <= now && p.trigger.OnTime(w.triggered(), now) {
			p.fire(k, w, stream.Early)
		}
		if w.idleDue <= now {
			p.preview(k, w)
		}
	}
	p.sweep(k, len(ended), func(w *pane) bool { return w.supplement && !w.changed() })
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
		p.fire(k, w, stream.Late)
	default:
		p.emit(k, w, stream.Idle)
	}
}

// reschedule sets the key's timers afresh. Between calls they only move earlier, which costs a reading nothing.
func (p *pipeline) reschedule(k *key) {
	k.due = state.Dues{state.Running: windows.Plus(k.heard, p.ttl), state.Event: never}
	ended, unended := p.busy(k)
	k.settled = true // until a pane says otherwise
	for _, panes := range [...][]*pane{ended, unended} {
		for _, w := range panes {
			p.schedule(k, w)
		}
	}
	open := int64(len(unended))
	if k.lane != nil {
		open += k.lane.open
		p.scheduleLane(k)
	}
	p.setOpen(k, open)
	if c := k.crowd; c != nil && len(c.active) > 1 && !p.oneClock {
		k.due[state.Running] = min(k.due[state.Running], c.active[0].idleAt)
	}
	p.rescheduleSeries(k)
}
