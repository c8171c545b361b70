package windows

import (
	"slices"

	"weir/operator"
	"weir/stream"
)

// Outdated implements operator.Flusher.
func (o *Operator) Outdated(state operator.Key) bool {
	k := state.(*Key)
	if w := k.sliced; w != nil && (len(w.corrected) > 0 || slices.ContainsFunc(w.emitted, w.outdated)) {
		return true
	}
	return slices.ContainsFunc(k.panes, (*pane).outdated)
}

// Flush implements operator.Flusher.
func (o *Operator) Flush(state operator.Key, now operator.Now) {
	k, c := o.current(state, now), o.closer
	if w := k.sliced; w != nil {
		c.slicer.correct(k, everything)
		for _, e := range w.emitted {
			if w.outdated(e) {
				c.slicer.emitWindow(k, e.number, stream.Idle)
			}
		}
	}
	for _, p := range k.panes {
		if p.outdated() {
			c.flush(k, p)
		}
	}
}

func (p *pane) outdated() bool {
	for i := 0; p.changed() && p.outlet(i) != nil; i++ {
		if p.outlet(i).Revision > 0 {
			return true
		}
	}
	return false
}

func (s *slicedWindows) outdated(e emittedWindow) bool {
	covers := func(run unreportedRun) bool { return run.next <= e.number && e.number <= run.last }
	return e.Revision > 0 && slices.ContainsFunc(s.unreported, covers)
}
