package windows

import (
	"weir/aggregates"
	"weir/operator"
	"weir/stream"
)

// slicer is the placement that adds a reading to one slice, however many windows share that.
// It also fires those windows. Its other methods are for keys that have slices.
type slicer struct {
	*inPanes // for the windows whose slices history has dropped
	grid     *Grid
	overlap  Number
	view     pane // the window that is being emitted
	folded   accumulated
	room     allowance // of one step
}

func newSlicer(panes *inPanes, grid *Grid) *slicer {
	s := &slicer{inPanes: panes, grid: grid, overlap: Number(grid.Traits().Overlap)}
	s.view.contents, s.room = &s.folded, func() bool { return !panes.out.emitter.Busy() }
	return s
}

// change is something new in one slice.
type change struct {
	gridSlice
	from   *operator.Origin
	newest stream.Time
	lag    stream.Lag
	now    stream.Running
}

func (s *slicer) place(to []*pane, k *Key, in *input) ([]*pane, bool) {
	at := *s.grid.sliceAt(in.Time)
	if at.latest.End <= in.LateBefore {
		return to, false
	}
	slice := s.sliceFor(k, change{at, in.Origin, in.until, stream.LagOf(in.until, in.now), in.now})
	if slice != nil {
		in.addTo(slice, k.schema.Plans)
	}
	to = s.panesOf(to, k, s.windows, in.Origin)
	return to, slice != nil || len(to) > 0
}

func (s *slicer) credit(k *Key, c booking) {
	for t, piece := range pieces(s.grid, c) {
		if slice := s.sliceFor(k, change{*s.grid.sliceAt(t), c.from, min(t, c.from.Newest), c.from.Lag, c.now}); slice != nil {
			slice.Cell(c.field, len(k.schema.Names)).Credit(piece.Credit)
		}
		s.creditWindows(k, s.windows, piece)
	}
}

// sliceFor returns the slice to add to, or nil, and sets s.windows to those of its windows that need a pane instead.
func (s *slicer) sliceFor(k *Key, c change) *aggregates.Set {
	w := k.sliced
	if w == nil {
		w = s.start(k)
	}
	s.windows = s.windows[:0]
	all, shared := numberRange{c.first, c.last}, false
	if all.first <= w.floor { // those that are gone take nothing that is too late for them
		all.first = max(all.first, min(s.grid.closed(c.from.LateBefore), w.floor)+1)
	}
	for all.first <= all.last {
		part, known := s.lastAlike(all, w.floor)
		all.last = part.first - 1
		if !known {
			s.windows = s.grid.appendWindows(s.windows, part.first, part.last)
			continue
		}
		if !shared {
			shared, k.sliced = true, w
			s.recall(k, w, numberRange{all.first, c.last})
		}
		s.note(k, part, c)
	}
	if !shared {
		return nil
	}
	return w.Change(c.first, c.last)
}

// lastAlike returns the last of some windows, with as many before it as history knows or does not know alike.
func (s *slicer) lastAlike(windows numberRange, floor Number) (part numberRange, known bool) {
	if windows.first > floor || s.knows(numberRange{windows.first, min(windows.last, floor)}) {
		return windows, true
	}
	if windows.last > floor {
		return numberRange{floor + 1, windows.last}, true
	}
	part = numberRange{windows.last, windows.last}
	known = s.knows(part)
	for part.first > windows.first && s.knows(numberRange{part.first - 1, part.first - 1}) == known {
		part.first--
	}
	return part, known
}

// note sets some windows to be emitted for a change: as corrections if they have closed, and otherwise at their ends.
func (s *slicer) note(k *Key, windows numberRange, c change) {
	w := k.sliced
	if windows.first <= w.closed {
		w.corrected.add(numberRange{windows.first, min(windows.last, w.closed)})
		w.correctAt = min(w.correctAt, s.corrections.dueAt(windows.last <= w.floor, c.now))
		if !s.corrections.atOnce {
			k.due.Running = min(k.due.Running, w.correctAt)
		}
		k.due.Event = min(k.due.Event, s.nextEvent(w))
	}
	if windows.last <= w.closed {
		return
	}
	windows.first = max(windows.first, w.closed+1)
	if opened := w.unfinished.add(windows); opened > 0 {
		s.setOpen(k, k.open+opened)
		k.due.Event = min(k.due.Event, s.nextEvent(w))
	}
	s.scheduleRuns(k, w.noteUnreported(unreportedRun{windows.first, windows.last, c.newest, c.lag.Add(s.timing.Patience())}))
}

// start returns empty slices for a key. Any windows that it has panes for, as before an edit, go on in those.
func (s *slicer) start(k *Key) *slicedWindows {
	floor := s.floorAt(k.mark)
	if n := len(k.panes); n > 0 && s.grid.closed(k.panes[n-1].End) > floor {
		s.archive.log().Lose(k.panes[0].End, k.panes[n-1].End)
		floor = s.grid.closed(k.panes[n-1].End)
	}
	return &slicedWindows{floor: floor, closed: s.grid.closed(k.mark), correctAt: stream.Never}
}

func (s *slicer) floorAt(mark stream.Time) Number {
	return s.grid.closed(mark.Add(-s.retention.length))
}

func (s *slicer) previewAt(run unreportedRun) stream.Running {
	return run.lag.When(s.grid.end(run.next))
}

func (s *slicer) nextEvent(w *slicedWindows) stream.Time {
	return min(s.grid.end(w.closed+1), s.grid.end(w.floor+1).Add(s.retention.length))
}

func (s *slicer) schedule(k *Key) {
	k.due.Lower(stream.Due{Running: k.sliced.correctAt, Event: s.nextEvent(k.sliced)})
	s.scheduleRuns(k, k.sliced.unreported)
	if s.behind(k) {
		k.due.Running = 0
	}
}

func (s *slicer) scheduleRuns(k *Key, runs []unreportedRun) {
	for _, run := range runs {
		k.due.Running = min(k.due.Running, s.previewAt(run))
	}
}

func (s *slicer) emitWindow(k *Key, n Number, kind stream.Pane) {
	e := k.sliced.emittedAs(n)
	if kind == stream.Final && e.final { // it was open again, after a clock went back
		kind = stream.Late
	}
	s.folded.total.Reset()
	k.sliced.Fold(&s.folded.total, n, k.schema.Plans)
	s.view.Window, s.folded.out.Point = s.grid.window(n), e.Point
	s.view.exact = s.archive.knows(s.view.Window, s.view.End)
	s.emit(k, &s.view, kind)
	e.Point, e.final = s.folded.out.Point, kind != stream.Idle && k.mark < stream.Forever
}

// An allowance says whether there is room for another result. What is left out falls due at once.
type allowance func() bool

func everything() bool { return true }

// correct emits the closed windows that have changed, latest first.
func (s *slicer) correct(k *Key, room allowance) {
	w := k.sliced
	for len(w.corrected) > 0 {
		if !room() {
			w.correctAt = 0
			k.due.Running = 0
			return
		}
		changed := &w.corrected[len(w.corrected)-1]
		s.emitWindow(k, changed.last, stream.Late)
		changed.last--
		if changed.last < changed.first {
			w.corrected = w.corrected[:len(w.corrected)-1]
		}
	}
	w.correctAt = stream.Never
}

// close fires the windows that the key's mark has passed, and releases what need no longer be kept.
func (s *slicer) close(k *Key, room allowance) {
	s.correct(k, room)
	w, closed := k.sliced, s.grid.closed(k.mark)
	for n := range w.unfinished.all() {
		if n > closed || !room() {
			closed = min(closed, n-1)
			break
		}
		s.emitWindow(k, n, stream.Final)
	}
	w.unfinished.dropThrough(closed)
	w.closed, w.floor = max(w.closed, closed), max(w.floor, min(s.floorAt(k.mark), closed))
	for i := range w.unreported {
		w.unreported[i].next = max(w.unreported[i].next, w.closed+1)
	}
	w.dropReportedRuns()
	s.releaseOld(k)
}

// behind reports that the key's mark has passed windows that there was no room for.
func (s *slicer) behind(k *Key) bool {
	return k.sliced != nil && len(k.sliced.unfinished) > 0 && s.grid.end(k.sliced.unfinished[0].first) <= k.mark
}

func (s *slicer) releaseOld(k *Key) {
	w := k.sliced
	s.release(k, w.corrected.before(w.unfinished.before(s.floorAt(k.mark))))
	if w.Empty() && len(w.emitted) == 0 {
		k.sliced = nil
	}
}

// wake emits the corrections that are due, and previews the open windows whose silence has lasted long enough.
func (s *slicer) wake(k *Key, now stream.Running) {
	s.preview(k, now, s.room)
	if k.sliced.correctAt <= now {
		s.correct(k, s.room)
		s.releaseOld(k)
	}
}

func (s *slicer) preview(k *Key, now stream.Running, room allowance) {
	w := k.sliced
	for i := range w.unreported {
		for run := &w.unreported[i]; run.next <= run.last && s.previewAt(*run) <= now && room(); run.next++ {
			s.emitWindow(k, run.next, stream.Idle)
		}
	}
	w.dropReportedRuns()
}

// rewind opens the windows beyond a mark again, so that what comes for them waits for their ends.
func (s *slicer) rewind(k *Key, mark stream.Time) {
	if !s.corrections.atOnce {
		s.correct(k, everything)
		k.sliced.closed = min(k.sliced.closed, s.grid.closed(mark))
	}
}

// drop previews and releases the windows, which a wrong clock left far ahead.
func (s *slicer) drop(k *Key) {
	s.correct(k, everything)
	s.preview(k, stream.Never, everything)
	s.release(k, s.grid.closed(stream.Forever))
	k.sliced = nil
}

// unslice gives each window a pane, as an edit has added something that slices cannot do.
func (s *slicer) unslice(k *Key) {
	s.correct(k, everything)
	w := k.sliced
	k.sliced = nil
	for n, ok := w.Next(w.unfinished.before(w.floor)); ok; n, ok = w.Next(n) {
		at, found := k.panes.search(s.grid.window(n), len(k.panes)-1)
		if found { // it has had a pane all along
			continue
		}
		p := s.pool.pane(k)
		contents, emitted := p.contents.(*accumulated), w.emittedAs(n)
		p.begin(s.grid.window(n))
		w.Fold(&contents.total, n, k.schema.Plans)
		contents.out.Point, p.final, p.exact = emitted.Point, n <= w.closed, s.archive.knows(p.Window, p.End)
		for _, run := range w.unreported {
			if n < run.next || n > run.last {
				continue
			}
			p.previewAt, p.newest = run.lag.When(p.End), min(run.newest, p.End-1)
			if s.out.wantsUnsent() && s.corrections.supplements { // format 1 did not Flush before the edit
				s.moveOn(k, p)
			}
		}
		s.insert(k, p, at)
	}
}
