package windows

import (
	"cmp"
	"slices"
	"time"
	"unsafe"

	"weir/points"
	"weir/state/wire"
	"weir/stream"
	"weir/triggers"
)

// pane is one window of one key. An endless one starts at its first reading.
type pane struct {
	Window
	newest    stream.Time
	previewAt stream.Running // stream.Never while nothing in it is new
	batch     int64          // readings towards a count window's next firing

	ended      bool // the mark has passed its end
	final      bool // it has fired for that
	reopened   bool // it was gone: it leaves again once its correction has
	supplement bool // history had dropped it, so it lacks what its first point has
	exact      bool // it has had no points but its own, so the key's ledger need not guess
	stray      bool

	trigger *triggers.State // nil until a trigger has seen a reading
	contents
}

// begin makes an empty pane that of a window with no readings.
func (p *pane) begin(w Window) { p.Window, p.newest, p.previewAt = w, -stream.Forever, stream.Never }

// changed reports that the pane has something that no result has.
func (p *pane) changed() bool { return p.previewAt != stream.Never }

// unwatched reports that no mark may ever close the window.
func (p *pane) unwatched() bool { return p.reopened || p.stray }

// lastTick is where a trigger's ticks stop: in Flink, one in a window's last millisecond is its end.
func (p *pane) lastTick() stream.Time { return p.End.Add(-time.Millisecond) }

func (p *pane) size() int {
	size := int(unsafe.Sizeof(*p)) + p.contents.size()
	if p.trigger != nil {
		size += int(unsafe.Sizeof(*p.trigger))
	}
	return size
}

// clear leaves the pane as new, but for its memory.
func (p *pane) clear() {
	p.purge()
	if o := p.outlet(0); o != nil {
		o.Point = points.Point{}
	}
	if p.trigger != nil {
		p.trigger.Fired()
		p.trigger.Forget()
	}
	*p = pane{contents: p.contents, trigger: p.trigger}
}

func (p *pane) code(c *wire.Codec, fields int) {
	changed, batches, triggered := p.changed(), p.batch > 0, p.trigger != nil
	c.Flags(&p.ended, &p.final, &p.reopened, &p.stray, &changed, &batches, &triggered, &p.exact)
	c.Flags(&p.supplement)
	c.Time(&p.Start)
	c.Time(&p.newest)
	c.Time(&p.End)
	if changed {
		c.Running(&p.previewAt)
	} else {
		p.previewAt = stream.Never
	}
	if batches {
		c.Int(&p.batch)
	}
	if triggered {
		need(&p.trigger).Code(c)
	}
	p.contents.code(c, fields)
}

// paneList is a key's panes, by end and then by start.
type paneList []*pane

// search finds a window's place. It tries near and the one before it first.
func (l paneList) search(w Window, near int) (int, bool) {
	for i := min(near, len(l)-1); i >= max(near-1, 0); i-- {
		if l[i].Window == w {
			return i, true
		}
	}
	return slices.BinarySearchFunc(l, w, func(p *pane, w Window) int {
		return cmp.Or(cmp.Compare(p.End, w.End), cmp.Compare(p.Start, w.Start))
	})
}

// endingAfter is the place of the first pane that ends after t.
func (l paneList) endingAfter(t stream.Time) int {
	i, _ := l.search(Window{stream.EndOfTime, t}, -1)
	return i
}

// holding returns the pane that holds t, or nil. The panes must not overlap.
func (l paneList) holding(t stream.Time) *pane {
	if i := l.endingAfter(t); i < len(l) && l[i].Start <= t {
		return l[i]
	}
	return nil
}

// overlaps reports whether any pane shares an instant with w. The panes must not overlap.
func (l paneList) overlaps(w Window) bool {
	i := l.endingAfter(w.Start)
	return i < len(l) && l[i].Start < w.End
}

// touching returns the panes that overlap w or meet it end to start. The panes must not overlap.
func (l paneList) touching(w Window) paneList {
	from := l.endingAfter(w.Start - 1)
	to := from
	for to < len(l) && l[to].Start <= w.End {
		to++
	}
	return l[from:to]
}

// firstOpen is the place of the first pane that has not ended.
func (l paneList) firstOpen() int {
	i := len(l)
	for i > 0 && !l[i-1].ended {
		i--
	}
	return i
}

// size looks at one pane of many, to stay cheap.
func (l paneList) size() (size int) {
	if len(l) > 4 {
		return len(l) * l[len(l)/2].size()
	}
	for _, p := range l {
		size += p.size()
	}
	return size
}
