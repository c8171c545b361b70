package windows

import (
	"weir/aggregates"
	"weir/operator"
	"weir/stream"
)

// placement finds where a key keeps an element or a credit. An operator has one, chosen by its assigner.
type placement interface {
	// place appends the panes that an element is to be added to, and reports whether any window takes it.
	place(to []*pane, k *Key, in *input) (panes []*pane, taken bool)
	credit(k *Key, c booking)
}

// booking is a credit on its way to a key's windows.
type booking struct {
	aggregates.Credit
	field int // its number in the key's schema
	from  *operator.Origin
	now   stream.Running
	own   *pane // the pane of the reading that caused it, if there is one
}

// liesIn reports that a window has all of the credit.
func (c *booking) liesIn(w Window) bool {
	if c.Part&aggregates.Spread != 0 {
		return w.Start <= c.From && c.From < c.To && c.To <= w.End
	}
	return w.Start <= c.To && c.To < w.End
}

// inPanes gives each window a pane. It serves any assigner.
type inPanes struct {
	*paneStore
	assigner Assigner
	find     func(k *Key, w Window, doubtful bool, near int) int // open, or merge
	windows  []Window                                            // reused from call to call
}

func (s *inPanes) place(to []*pane, k *Key, in *input) ([]*pane, bool) {
	s.windows = s.assigner.Assign(s.windows[:0], in.Placing, k)
	to = s.panesOf(to, k, s.windows, in.Origin)
	return to, len(to) > 0
}

// panesOf appends the panes of those windows, latest first, that the element is not too late for.
func (s *inPanes) panesOf(to []*pane, k *Key, windows []Window, from *operator.Origin) []*pane {
	near := len(k.panes)
	for _, w := range windows {
		if w.End <= from.LateBefore {
			break
		}
		if at := s.find(k, w, from.Doubtful(), near-1); at >= 0 { // overlapping windows are mostly next to each other
			to, near = append(to, k.panes[at]), at
		}
	}
	return to
}

// credit goes to the window that holds its reading. Where none does, as none that counts readings can, it goes to the element's own.
func (s *inPanes) credit(k *Key, c booking) {
	p := c.own
	if held := k.panes.holding(c.To); held != nil && held.bounded() {
		p = held
	}
	if p == nil && len(k.panes) > 0 {
		p = k.panes[len(k.panes)-1]
	}
	if p != nil {
		s.creditPane(k, p, &c)
	}
}

func (s *inPanes) creditPane(k *Key, p *pane, c *booking) {
	p.contents.(creditable).accumulatedFor(c.from.Key).credit(c.Credit, c.field, len(k.schema.Names))
	switch {
	case !p.bounded():
		return
	case p.ended && !s.corrections.supplements:
		p.previewAt = min(p.previewAt, s.corrections.dueAt(p.reopened, c.now))
	case p.changed():
	case p.ended:
		p.previewAt = c.now.Add(s.timing.Patience())
	default:
		p.previewAt = c.from.Lag.Add(s.timing.Patience()).When(p.End)
	}
	s.schedule(k, p)
	k.pending.credited = k.pending.credited || p.ended && !p.reopened
}

// inUnalignedPanes is inPanes for windows that depend on their neighbours, which may be in history.
type inUnalignedPanes struct {
	*inPanes
	neighbours Unaligned
}

func (s inUnalignedPanes) place(to []*pane, k *Key, in *input) ([]*pane, bool) {
	s.recallAround(k, s.neighbours.Neighbourhood(in.Placing, k))
	return s.inPanes.place(to, k, in)
}

func (s inUnalignedPanes) credit(k *Key, c booking) {
	s.recallAround(k, instant(c.To))
	s.inPanes.credit(k, c)
}

// inAlignedPanes is inPanes for windows that follow from the time alone, so that a credit can open them.
type inAlignedPanes struct {
	*inPanes
	timeline Aligned
}

func (s inAlignedPanes) credit(k *Key, c booking) {
	for at, piece := range pieces(s.timeline, c) {
		s.windows = s.timeline.Assign(s.windows[:0], Placing{Time: at}, k)
		s.creditWindows(k, s.windows, piece)
	}
}

// inTumblingPanes is inAlignedPanes with short cuts for the usual case: one window, which is the key's latest.
type inTumblingPanes struct {
	inAlignedPanes
	grid *Grid
}

func (s *inTumblingPanes) place(to []*pane, k *Key, in *input) ([]*pane, bool) {
	if len(k.panes) > 0 {
		latest, w := k.panes[len(k.panes)-1], s.grid.sliceAt(in.Time).latest
		isItsWindow := latest.Window == w && in.Time < w.End
		if isItsWindow && w.End > in.LateBefore {
			return append(to, latest), true
		}
	}
	return s.inPanes.place(to, k, in)
}

func (s *inTumblingPanes) credit(k *Key, c booking) {
	if c.own != nil && c.liesIn(c.own.Window) {
		s.creditPane(k, c.own, &c)
		return
	}
	s.inAlignedPanes.credit(k, c)
}

func (s *inPanes) creditWindows(k *Key, windows []Window, c booking) {
	near := len(k.panes)
	for _, w := range windows {
		if at := s.open(k, w, c.from.Doubtful(), near-1); at >= 0 {
			s.creditPane(k, k.panes[at], &c)
			near = at
		}
	}
}

// pieces cuts a credit at the edges of windows, and gives each piece with a time that is in its windows.
func pieces(timeline Aligned, c booking) func(yield func(stream.Time, booking) bool) {
	return func(yield func(stream.Time, booking) bool) {
		if c.Part&aggregates.Spread == 0 {
			yield(c.To, c)
			return
		}
		for piece := c; piece.From < c.To; piece.From = piece.To {
			piece.To = min(c.To, timeline.SliceEnd(piece.From))
			if !yield(piece.From, piece) {
				return
			}
		}
	}
}
