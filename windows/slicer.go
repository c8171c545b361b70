package windows

import (
	"weir/aggregates"
	"weir/stream"
)

// slicer is the placement that adds a reading to one slice, however many windows share that.
// It also fires those windows. Its other methods are for keys that have slices.
type slicer struct {
	*inPanes // for the windows that are gone
	grid     *Grid
	view     pane // the window that is being emitted
	folded   accumulated
}

func newSlicer(panes *inPanes, grid *Grid) *slicer {
	s := &slicer{inPanes: panes, grid: grid}
	s.view.contents = &s.folded
	return s
}

func (s *slicer) place(to []*pane, k *Key, in *input) ([]*pane, bool) {
	at := *s.grid.sliceAt(in.Time)
	if at.latest.End <= in.LateBefore {
		return to, false
	}
	slice, gone := s.sliceFor(k, at, in.until, stream.LagOf(in.until, in.now))
	if slice != nil {
		in.addTo(slice, k.schema.Plans)
	}
	s.windows = s.grid.appendWindows(s.windows[:0], at.first, gone)
	return s.panesOf(to, k, s.windows, in.Origin), true
}

func (s *slicer) credit(k *Key, c booking) {
	for t, piece := range pieces(s.grid, c) {
		at := *s.grid.sliceAt(t)
		slice, gone := s.sliceFor(k, at, min(t, c.from.Newest), c.from.Lag)
		if slice != nil {
			slice.Cell(c.field, len(k.schema.Names)).Credit(piece.Credit)
		}
		s.windows = s.grid.appendWindows(s.windows[:0], at.first, gone)
		s.creditWindows(k, s.windows, piece)
	}
}

// sliceFor returns a slice to add to, or nil, and the last of its windows that needs a pane instead.
func (s *slicer) sliceFor(k *Key, at gridSlice, newest stream.Time, lag stream.Lag) (slice *aggregates.Set, gone Number) {
	w, isNew := k.sliced, k.sliced == nil
	if isNew {
		w = s.start(k)
	}
	if at.last <= w.floor {
		return nil, at.last
	}
	slice, opened := w.Change(at.first, at.last, w.closed)
	if isNew || opened > 0 {
		k.sliced, w.open = w, w.open+opened
		s.setOpen(k, k.open+opened)
		s.schedule(k)
	}
	if at.first <= w.closed {
		w.corrected.include(at.first, at.last)
	}
	if at.last > w.closed {
		s.scheduleRuns(k, w.noteUnreported(unreportedRun{max(at.first, w.closed+1), at.last, newest, lag.Add(s.timing.Patience())}))
	}
	return slice, w.floor
}

// start returns empty slices for the windows that a key has neither lost nor given a pane.
func (s *slicer) start(k *Key) *slicedWindows {
	floor := s.floorAt(k.mark)
	if n := len(k.panes); n > 0 {
		floor = max(floor, s.grid.closed(k.panes[n-1].End))
	}
	return &slicedWindows{floor: floor, closed: max(floor, s.grid.closed(k.mark))}
}

func (s *slicer) floorAt(mark stream.Time) Number {
	return s.grid.closed(mark.Add(-s.retention.length))
}

func (s *slicer) previewAt(run unreportedRun) stream.Running {
	return run.lag.When(s.grid.end(run.next))
}

func (s *slicer) schedule(k *Key) {
	w := k.sliced
	k.due.Event = min(k.due.Event, s.grid.end(w.closed+1), s.grid.end(w.floor+1).Add(s.retention.length))
	s.scheduleRuns(k, w.unreported)
}

func (s *slicer) scheduleRuns(k *Key, runs []unreportedRun) {
	for _, run := range runs {
		k.due.Running = min(k.due.Running, s.previewAt(run))
	}
}

func (s *slicer) emitWindow(k *Key, n Number, kind stream.Pane) {
	point := k.sliced.pointOf(n)
	s.folded.total.Reset()
	k.sliced.Fold(&s.folded.total, n, k.schema.Plans)
	s.view.Window, s.folded.out.Point = s.grid.window(n), *point
	s.emit(k, &s.view, kind)
	*point = s.folded.out.Point
}

// correct emits the closed windows that this step has changed.
func (s *slicer) correct(k *Key) {
	w := k.sliced
	changed := w.corrected
	w.corrected = numberRange{}
	for n := min(changed.last, w.closed); changed.any && n >= max(changed.first, w.floor+1); n-- {
		s.emitWindow(k, n, stream.Late)
	}
}

// close fires the windows that the key's mark has passed, and discards what need no longer be kept.
func (s *slicer) close(k *Key) {
	w := k.sliced
	closed, floor := s.grid.closed(k.mark), max(w.floor, s.floorAt(k.mark))
	if k.mark == stream.Forever {
		closed = max(closed, w.closed)
		floor = closed
	}
	for n, ok := w.Next(w.closed); ok && n <= closed; n, ok = w.Next(n) {
		s.emitWindow(k, n, stream.Final)
		w.open--
	}
	w.closed, w.floor = max(w.closed, closed), floor
	gone := 0
	for ; gone < len(w.emitted) && w.emitted[gone].number <= floor; gone++ {
		s.out.Abandon(&k.ledger, &w.emitted[gone].Point)
	}
	w.emitted = dropFirst(w.emitted, gone)
	for i := range w.unreported {
		w.unreported[i].next = max(w.unreported[i].next, w.closed+1)
	}
	w.dropReportedRuns()
	w.Drop(floor)
	if w.Empty() {
		k.sliced = nil
	}
}

// preview emits the open windows whose silence has lasted long enough.
func (s *slicer) preview(k *Key, now stream.Running) {
	w := k.sliced
	for i := range w.unreported {
		for run := &w.unreported[i]; run.next <= run.last && s.previewAt(*run) <= now; run.next++ {
			s.emitWindow(k, run.next, stream.Idle)
		}
	}
	w.dropReportedRuns()
}

func (s *slicer) abandonPoints(k *Key) {
	for i := range k.sliced.emitted {
		s.out.Abandon(&k.ledger, &k.sliced.emitted[i].Point)
	}
}

// drop previews and forgets the windows, which a wrong clock left far ahead.
func (s *slicer) drop(k *Key) {
	s.preview(k, stream.Never)
	s.abandonPoints(k)
	k.sliced = nil
}

// unslice gives each window a pane, as an edit has added something that slices cannot do.
func (s *slicer) unslice(k *Key) {
	w := k.sliced
	k.sliced = nil
	for n, ok := w.Next(w.floor); ok; n, ok = w.Next(n) {
		at := s.open(k, s.grid.window(n), false, len(k.panes)-1)
		p := k.panes[at]
		contents := p.contents.(*accumulated)
		w.Fold(&contents.total, n, k.schema.Plans)
		contents.out.Point, p.final = *w.pointOf(n), n <= w.closed
		for _, run := range w.unreported {
			if n < run.next || n > run.last {
				continue
			}
			p.previewAt, p.newest = run.lag.When(p.End), min(run.newest, p.End-1)
			if s.out.wantsUnsent() { // what the preview had cannot be told from the rest
				s.moveOn(k, p)
			}
		}
		s.track(p)
	}
}
