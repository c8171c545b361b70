package pipeline

import (
	"slices"
)

// sessionFor merges the input's own session with all that it touches. It returns nil if the result is too late.
func (p *pipeline) sessionFor(k *key) *pane {
	start, end := p.in.Time, p.in.Time+p.in.gap
	lo, _ := k.search(-never, start)
	hi := lo
	for hi < len(k.panes) && k.panes[hi].start <= end {
		hi++
	}
	if hi > lo {
		start, end = min(start, k.panes[lo].start), max(end, k.panes[hi-1].end)
	}
	switch {
	case end <= p.in.lateMark:
		return nil
	case hi == lo:
		return p.paneAt(k, start, end)
	}
	w, open := k.panes[lo], k.open
	if w.start == start && w.end == end {
		return w
	}
	for _, part := range k.panes[lo:hi] {
		if !part.ended {
			open--
		}
		if part != w {
			p.absorb(k, w, part)
			p.recyclePane(part)
		}
	}
	k.panes = slices.Delete(k.panes, lo+1, hi)
	w.start, w.end, w.final = start, end, false
	if w.ended, w.supplement = end <= k.mark, p.gone(k, end); !w.ended {
		open++
	}
	p.setOpen(k, open)
	return w
}

// absorb moves a later session's contents into w.
func (p *pipeline) absorb(k *key, w, later *pane) {
	if plans := k.layout.plans; p.keepsFresh && (w.revision > 0 || later.revision > 0) {
		if w.revision == 0 {
			need(&w.fresh).Merge(&w.total, plans)
		}
		need(&w.fresh).Merge(later.unpassed(), plans)
	}
	w.total.Merge(&later.total, k.layout.plans)
	w.revision, w.newest, w.stray = max(w.revision, later.revision), max(w.newest, later.newest), w.stray && later.stray
	if later.changed() {
		w.idleDue = later.idleDue
	}
	if p.trigger != nil {
		p.trigger.Absorb(w.triggered(), later.triggered())
	}
	if later.more == nil {
		return
	}
	later.outdate()
	more := w.extras()
	more.rows.Absorb(&later.more.rows)
	more.fired += later.more.fired
	more.stale = append(more.stale, later.more.stale...)
}

// outdate sets a session's point aside, to be superseded with its next result.
func (w *pane) outdate() {
	if w.placed {
		more := w.extras()
		more.stale, w.placed = append(more.stale, stalePoint{more.shown, w.point}), false
	}
}

// supersede zeroes the points whose readings a session is about to write elsewhere.
func (p *pipeline) supersede(k *key, w *pane) {
	if w.base != p.baseOf(w) {
		w.outdate()
	}
	more := w.extras()
	for i := range more.stale {
		p.retract(k, k.name, more.stale[i].bounds, &more.stale[i].point)
	}
	more.stale, more.shown = nil, [2]int64{w.start, w.end}
}
