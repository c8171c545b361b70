package pipeline

import (
	"cmp"
	"slices"

	"weir/aggregates"
	"weir/state"
	"weir/state/wire"
	"weir/stream"
	"weir/windows"
)

// lane is a key's sliding windows where they share slices. It has the windows above floor;
// those up to it are gone, and any that come back do so as panes.
type lane struct {
	windows.Slices
	floor, closed int64 // window numbers
	open          int64
	runs          []run     // in order, and apart
	receipts      []receipt // by window
}

// run is open windows, next to last, that have something new. Silence emits each at lag + its end.
type run struct{ next, last, newest, lag int64 }

// receipt is the point of a window that has been emitted.
type receipt struct {
	window int64
	point
}

// stirred is what a step has changed, for the end of the step to act on.
type stirred struct {
	opened     bool // a pane
	loose      bool // and a loose one
	endedPanes bool // were credited with time or increase
	inLane     bool // closed windows, from..to
	from, to   int64
}

// sliceAt returns the slice for time t, to add to, and the last of t's windows that needs a pane instead.
func (p *pipeline) sliceAt(k *key, t, newest, lag int64) (slice *aggregates.Set, rest int64) {
	l := k.lane
	if l == nil {
		l = &lane{floor: p.grid.Closed(k.mark - p.retention)}
		if n := len(k.panes); n > 0 {
			l.floor = max(l.floor, p.grid.Closed(k.panes[n-1].end))
		}
		l.closed = max(l.floor, p.grid.Closed(k.mark))
	}
	first, last := p.grid.Range(t)
	if last <= l.floor {
		return nil, last
	}
	slice, opened := l.Change(first, last, l.closed)
	if k.lane == nil || opened > 0 {
		k.lane, l.open = l, l.open+opened
		p.setOpen(k, k.open+opened)
		p.scheduleLane(k)
	}
	if s := &p.stirred; first <= l.closed {
		if !s.inLane {
			s.inLane, s.from, s.to = true, first, last
		}
		s.from, s.to = min(s.from, first), max(s.to, last)
	}
	if last > l.closed {
		p.extendRun(k, run{max(first, l.closed+1), last, newest, lag})
	}
	return slice, l.floor
}

// extendRun notes windows that have something new. A run only grows forward, so that
// a straggler does not put off the previews of later windows.
func (p *pipeline) extendRun(k *key, added run) {
	l, i := k.lane, len(k.lane.runs)
	for i > 0 && l.runs[i-1].last+1 >= added.next {
		i--
	}
	for ; added.next <= added.last; i++ {
		if i == len(l.runs) || l.runs[i].next > added.next {
			l.runs = slices.Insert(l.runs, i, run{added.next, added.next, added.newest, added.lag})
		}
		r, last := &l.runs[i], added.last
		if i+1 < len(l.runs) {
			last = min(last, l.runs[i+1].next-1)
		}
		if r.last = max(r.last, last); added.newest >= r.newest {
			r.newest, r.lag = added.newest, added.lag
		}
		added.next = r.last + 1
		k.due[state.Running] = min(k.due[state.Running], p.runDue(*r))
	}
}

func (p *pipeline) runDue(r run) int64 { return windows.Plus(r.lag, p.grid.End(r.next)) }

func (p *pipeline) scheduleLane(k *key) {
	l := k.lane
	k.due[state.Event] = min(k.due[state.Event], p.grid.End(l.closed+1), p.grid.End(l.floor+1)+p.retention)
	for _, r := range l.runs {
		k.due[state.Running] = min(k.due[state.Running], p.runDue(r))
	}
}

func (l *lane) receipt(window int64) *receipt {
	i, found := slices.BinarySearchFunc(l.receipts, window, func(r receipt, window int64) int { return cmp.Compare(r.window, window) })
	if !found {
		l.receipts = slices.Insert(l.receipts, i, receipt{window: window})
	}
	return &l.receipts[i]
}

func (p *pipeline) emitSliced(k *key, window int64, kind stream.Pane) {
	w, r := &p.view, k.lane.receipt(window)
	w.total.Reset()
	k.lane.Fold(&w.total, window, k.layout.plans)
	w.start, w.end, w.point = p.grid.Start(window), p.grid.End(window), r.point
	p.emit(k, w, kind)
	r.point = w.point
}

// correct emits the closed windows that a step changed, and that no reading has fired already.
func (p *pipeline) correct(k *key) {
	s := &p.stirred
	if s.endedPanes {
		s.endedPanes = false
		for _, w := range k.panes {
			if w.ended && !w.supplement {
				p.preview(k, w)
			}
		}
	}
	if s.inLane {
		s.inLane = false
		for window := min(s.to, k.lane.closed); window >= max(s.from, k.lane.floor+1); window-- {
			p.emitSliced(k, window, stream.Late)
		}
	}
}

func (p *pipeline) closeLane(k *key) {
	l, closed := k.lane, p.grid.Closed(k.mark)
	floor := max(l.floor, p.grid.Closed(k.mark-p.retention))
	if k.mark == windows.Forever {
		closed = max(closed, l.closed)
		floor = closed
	}
	for window, ok := l.Next(l.closed); ok && window <= closed; window, ok = l.Next(window) {
		p.emitSliced(k, window, stream.Final)
		l.open--
	}
	l.closed, l.floor = max(l.closed, closed), floor
	for len(l.receipts) > 0 && l.receipts[0].window <= floor {
		p.abandon(k, &l.receipts[0].point)
		l.receipts = l.receipts[1:]
	}
	for i := range l.runs {
		l.runs[i].next = max(l.runs[i].next, l.closed+1)
	}
	l.dropFinishedRuns()
	if l.Drop(floor); l.Empty() {
		k.lane = nil
	}
}

func (l *lane) dropFinishedRuns() {
	l.runs = slices.DeleteFunc(l.runs, func(r run) bool { return r.next > r.last })
}

func (p *pipeline) previewRuns(k *key, now int64) {
	for i := range k.lane.runs {
		for r := &k.lane.runs[i]; r.next <= r.last && p.runDue(*r) <= now; r.next++ {
			p.emitSliced(k, r.next, stream.Idle)
		}
	}
	k.lane.dropFinishedRuns()
}

// dropLane previews and forgets windows that a wrong clock left far ahead.
func (p *pipeline) dropLane(k *key) {
	p.previewRuns(k, never)
	for i := range k.lane.receipts {
		p.abandon(k, &k.lane.receipts[i].point)
	}
	k.lane = nil
}

// unslice gives each window of a lane a pane, as an edit has added something that slices cannot do.
func (p *pipeline) unslice(k *key) {
	l := k.lane
	k.lane = nil
	for window, ok := l.Next(l.floor); ok; window, ok = l.Next(window) {
		w := p.paneAt(k, p.grid.Start(window), p.grid.End(window))
		l.Fold(&w.total, window, k.layout.plans)
		w.point, w.final = l.receipt(window).point, window <= l.closed
		for _, r := range l.runs {
			if r.next <= window && window <= r.last {
				w.idleDue, w.newest = windows.Plus(r.lag, w.end), min(r.newest, w.end-1)
				if p.keepsFresh && w.revision > 0 { // what the preview had cannot be told from the rest
					p.abandon(k, &w.point)
					w.revision = 0
				}
			}
		}
	}
	p.reschedule(k)
}

func (l *lane) code(c *wire.Codec, fields int) {
	c.Int(&l.floor)
	c.Int(&l.closed)
	c.Int(&l.open)
	l.Code(c, fields)
	for i := range wire.List(c, &l.runs) {
		r := &l.runs[i]
		c.Int(&r.next)
		c.Int(&r.last)
		c.Time(&r.newest)
		c.Int(&r.lag)
	}
	previous := l.floor
	for i := range wire.List(c, &l.receipts) {
		r := &l.receipts[i]
		step := r.window - previous
		c.Int(&step)
		r.window = previous + step
		previous = r.window
		r.code(c)
	}
}
