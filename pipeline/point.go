package pipeline

import (
	"slices"

	"weir/state/wire"
	"weir/windows"
)

// point is where a window's results are written: at base + n, plus the floor that Distrust sets.
type point struct {
	base, n  int64
	revision uint32 // results so far that the next one includes
	placed   bool
}

// stalePoint was written by a session that has since merged or grown.
type stalePoint struct {
	bounds [2]int64
	point
}

func (pt *point) code(c *wire.Codec) {
	wire.Small(c, &pt.revision)
	if c.Flags(&pt.placed); pt.placed {
		c.Time(&pt.base)
		c.Int(&pt.n)
	}
}

const maxSpans = 4

// ledger remembers, in a few spans of time, the points that must not be written again.
// It may claim more than were written, never fewer.
type ledger struct {
	spans [maxSpans]span
	count int
}

// span says that the bases from..to have used every n up to its own.
type span struct{ from, to, n int64 }

func (a span) gap(b span) int64 {
	return max(windows.Distance(a.to, b.from), windows.Distance(b.to, a.from), 0)
}

func (a span) join(b span) span { return span{min(a.from, b.from), max(a.to, b.to), max(a.n, b.n)} }

// free is the lowest n that a base is sure not to have used.
func (l *ledger) free(base int64) (n int64) {
	for _, s := range l.spans[:l.count] {
		if s.from <= base && base <= s.to {
			n = max(n, s.n+1)
		}
	}
	if n > 0 && n%1000 == 0 { // a whole microsecond on may be another reading's time
		n++
	}
	return n
}

// add notes a span. One within reach of another with the same n extends it.
func (l *ledger) add(added span, reach int64) {
	for i, s := range l.spans[:l.count] {
		switch joined := s.join(added); {
		case joined == s:
			return
		case joined == added || s.n == added.n && s.gap(added) <= reach:
			l.spans[i] = joined
			return
		}
	}
	if l.count == maxSpans {
		a, b := 0, 1
		for i := range maxSpans {
			for j := range i {
				if l.spans[j].gap(l.spans[i]) < l.spans[a].gap(l.spans[b]) {
					a, b = j, i
				}
			}
		}
		l.spans[a] = l.spans[a].join(l.spans[b])
		l.count = len(slices.Delete(l.spans[:], b, b+1))
	}
	l.spans[l.count] = added
	l.count++
}

func (l *ledger) absorb(other *ledger) {
	for _, s := range other.spans[:other.count] {
		l.add(s, windows.Leap)
	}
}

func (l *ledger) code(c *wire.Codec) {
	l.count = c.Len(l.count)
	c.Require(l.count <= maxSpans)
	l.count = min(l.count, maxSpans)
	for i := range l.count {
		c.Time(&l.spans[i].from)
		c.Time(&l.spans[i].to)
		c.Int(&l.spans[i].n)
	}
}

// place gives a result a point that no other has, with an n of least or more.
func (p *pipeline) place(k *key, pt *point, base, least int64) {
	pt.base, pt.n, pt.placed = base, max(k.ledger.free(base), least), true
	if pt.n > 0 {
		p.note(k, pt)
	}
}

func (p *pipeline) note(k *key, pt *point) {
	reach := windows.Leap
	if p.grid != nil {
		_, slide := p.grid.Lengths()
		reach = slide + slide/4
	}
	k.ledger.add(span{pt.base, pt.base + pt.n, pt.n}, reach)
}

// abandon leaves a point as it is for good.
func (p *pipeline) abandon(k *key, pt *point) {
	if pt.placed {
		p.note(k, pt)
		pt.placed = false
	}
}

func (p *pipeline) abandonAll(k *key, w *pane) {
	w.eachShare(func(s *share) { p.abandon(k, &s.point) })
	if w.more != nil {
		for i := range w.more.stale {
			p.abandon(k, &w.more.stale[i].point)
		}
		w.more.stale = nil
	}
}

// distrust moves a key off its points, which lost state may have written with more readings.
// A window that has nothing unreported starts again, so that no reading is at two points.
func (p *pipeline) distrust(k *key) {
	for _, w := range k.panes {
		if p.abandonAll(k, w); p.bounded && !w.changed() && p.Top == nil {
			p.purge(k, w)
		}
	}
	if k.lane != nil {
		for i := range k.lane.receipts {
			p.abandon(k, &k.lane.receipts[i].point)
		}
	}
}
