package windows

import (
	"time"

	"weir/stream"
	"weir/watermark"
)

// closer does what the passing of time calls for: it moves a key's mark, ends windows, and previews those that fall silent.
type closer struct {
	*paneStore
	slicer   *slicer // nil unless the assigner is a Grid
	marks    markSource
	timeline Aligned       // may be nil
	longest  time.Duration // of any window
	// maxUnwatched bounds the panes that no mark will close, as from a long backlog or a clock gone mad.
	maxUnwatched int
	maxBytes     int // of one key's panes, unless they are fewer than that
}

// conclude ends an element's step: it emits the corrections that are left, and then moves the mark.
func (c *closer) conclude(k *Key, mark stream.Time) {
	if c.corrections.atOnce {
		c.correct(k)
	}
	step := k.pending
	k.pending = pending{}
	if step.unwatched {
		c.flushExcess(k)
	}
	closed := c.raise(k, mark)
	if step.opened {
		c.spill(k)
	}
	if step.opened && !closed {
		c.announce(k) // so that a window above waits for this key
	}
}

// correct emits the closed windows that a step changed, and that no reading has fired already.
func (c *closer) correct(k *Key) {
	if k.pending.credited {
		k.pending.credited = false
		for _, p := range k.panes {
			if p.ended && !p.reopened {
				c.flush(k, p)
			}
		}
	}
	if k.sliced != nil {
		c.slicer.correct(k, c.slicer.room)
	}
}

// flushExcess emits and forgets the earliest unwatched panes before their silence, if there are too many.
func (c *closer) flushExcess(k *Key) {
	const slack = 128 // so that this is not done for every pane
	if len(k.panes) <= c.maxUnwatched {
		return
	}
	excess := -c.maxUnwatched
	for _, p := range k.panes {
		if p.unwatched() {
			excess++
		}
	}
	if excess <= 0 {
		return
	}
	excess += slack
	c.discard(k, len(k.panes), func(p *pane) bool {
		if !p.unwatched() || excess == 0 {
			return false
		}
		excess--
		c.flush(k, p)
		return true
	})
	c.reschedule(k)
}

// spill emits the earliest panes and leaves them to history, if the key holds too much. A later reading recalls them as it would any other.
func (c *closer) spill(k *Key) {
	if len(k.panes) <= c.maxUnwatched || k.panes.size() <= c.maxBytes {
		return
	}
	c.discard(k, (len(k.panes)-c.maxUnwatched/2)/2, func(p *pane) bool {
		c.flush(k, p)
		return true
	})
	c.reschedule(k)
}

func (c *closer) announce(k *Key) { c.out.emitter.Mark(k.name, k.mark, c.longest) }

// raise moves a key's mark forward, and reports whether any window had work for that.
func (c *closer) raise(k *Key, mark stream.Time) bool {
	if mark <= k.mark {
		return false
	}
	k.mark = mark
	if mark < k.due.Event {
		return false
	}
	c.close(k)
	c.reschedule(k)
	c.announce(k)
	return true
}

// close fires the ticks and ends that the mark has passed, and discards what need no longer be kept.
func (c *closer) close(k *Key) {
	ended, _ := c.retention.busy(k)
	for _, p := range ended {
		if !c.corrections.supplements { // corrections come before what follows them
			c.flush(k, p)
		}
	}
	for _, p := range k.panes[k.panes.firstOpen():] {
		c.onMark(k, p)
	}
	latest := c.retention.latestKept(k)
	c.discard(k, c.retention.countGone(k), func(p *pane) bool { return !p.changed() && p != latest })
	if k.sliced != nil {
		c.slicer.close(k, c.slicer.room)
	}
}

// closeAll ends every time window of a key that is retired, and moves it to history.
func (c *closer) closeAll(k *Key) {
	k.mark, k.settled = stream.Forever, false
	for _, p := range k.panes[k.panes.firstOpen():] {
		hadEnded := p.final
		c.onMark(k, p)
		p.final = hadEnded // should the key come back, the window's true end is still to fire
	}
	if k.sliced != nil {
		c.slicer.close(k, everything)
	}
	if k.sliced != nil {
		c.slicer.drop(k)
	}
	c.discard(k, len(k.panes), func(p *pane) bool {
		c.flush(k, p)
		return true
	})
}

// rewind moves a key's mark back, for a clock that was put right or a long backlog. Windows beyond it open again.
func (c *closer) rewind(k *Key, mark stream.Time) {
	if k.mark.Sub(mark) > watermark.Implausible {
		k.sizes = nil
		if k.sliced != nil {
			c.slicer.drop(k)
		}
	}
	if k.sliced != nil {
		c.slicer.rewind(k, mark)
	}
	k.mark, k.settled = mark, false
	for _, p := range k.panes {
		if p.End > mark {
			p.ended, p.reopened = false, false
		}
	}
	c.reschedule(k)
	c.announce(k)
}

// follow brings a key to the pipeline's shared mark, whichever way that has moved.
func (c *closer) follow(k *Key, mark stream.Time) {
	if mark == -stream.Forever {
		return
	}
	if k.mark.Sub(mark) > watermark.Leap/2 {
		c.rewind(k, mark)
	}
	c.raise(k, mark)
}

// skipped reports that the key's mark has passed the windows at this one without emitting any.
func (c *closer) skipped(k *Key, mark stream.Time) bool {
	endless := len(k.panes) > 0 && !k.panes[0].bounded()
	if endless || mark >= k.mark || !c.retention.gone(k, mark) {
		return false
	}
	base := mark.Add(c.timing.OutOfOrderness)
	if c.timeline != nil {
		next := c.timeline.Next(base)
		base = next.Start
		if c.out.AtEnd {
			base = next.End
		}
	}
	emitted := len(k.panes) > 0 && k.panes[0].Start <= base && k.panes[0].final
	return !emitted && k.ledger.Free(base) == 0
}

// wake does what running time calls for: idle devices, timeouts and silence.
func (c *closer) wake(k *Key, now stream.Running) {
	if k.sliced != nil && c.slicer.behind(k) {
		c.slicer.close(k, c.slicer.room)
	}
	c.raise(k, c.marks.idle(k, now))
	ended, open := c.retention.busy(k)
	for _, p := range ended {
		if p.previewAt <= now {
			c.flush(k, p)
		}
	}
	for _, p := range open {
		c.onTime(k, p, now)
		if p.previewAt <= now {
			c.flush(k, p)
		}
	}
	c.discard(k, len(ended), func(p *pane) bool { return p.reopened && !p.changed() })
	if k.sliced != nil {
		c.slicer.wake(k, now)
	}
	c.reschedule(k)
}

// reschedule sets the key's timers afresh. Between calls they only move earlier, which costs a reading nothing.
func (c *closer) reschedule(k *Key) {
	k.due = stream.Due{Running: c.marks.nextIdle(k), Event: stream.EndOfTime}
	ended, unended := c.retention.busy(k)
	k.settled = true // until a pane says otherwise
	for _, panes := range [...]paneList{ended, unended} {
		for _, p := range panes {
			c.schedule(k, p)
		}
	}
	open := int64(len(unended))
	if k.sliced != nil {
		open += k.sliced.unfinished.count()
		c.slicer.schedule(k)
	}
	c.setOpen(k, open)
}
