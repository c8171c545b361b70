package windows

import (
	"slices"

	"weir/operator"
	"weir/stream"
)

// paneStore opens, merges and discards the panes of keys, and keeps their timers.
type paneStore struct {
	*firer
	retention retention
	pool      pool
	archive   *archive
	judges    bool // a supplement would mislead, so there are none
	// isExact reports that a window which history does not have has had no point.
	isExact func(Window) bool
	gauges  *operator.Gauges
}

func (s *paneStore) setOpen(k *Key, open int64) {
	s.gauges.OpenWindows += open - k.open
	k.open = open
}

// open finds a window's pane, reopens it from history or starts it, and gives its place. near is where to look first.
// It gives -1 for a window that would be a supplement where there can be none.
func (s *paneStore) open(k *Key, w Window, doubtful bool, near int) int {
	at, found := k.panes.search(w, near)
	if found {
		return at
	}
	p := s.pool.pane(k)
	record, archived := s.archive.firstPane(k, w.End, w.End)
	if !archived || !s.archive.recallPane(k, record, p) {
		p.begin(w)
		p.stray, p.exact = doubtful, !archived && s.isExact(w)
		p.supplement = !p.exact && s.dropped(k, p)
	}
	if p.supplement && s.judges {
		s.pool.recyclePane(k, p)
		return -1
	}
	s.insert(k, p, at)
	return at
}

// dropped reports that a window which history does not know may have had readings.
func (s *paneStore) dropped(k *Key, p *pane) bool {
	written := k.ledger.Free(s.baseOf(p)) > 0
	if s.retention.gone(k, p.End) {
		return written || s.judges || s.corrections.supplements // a window that was judged may have had no point
	}
	return written && p.End <= k.archived // it is open again, after a clock went back
}

func (s *paneStore) insert(k *Key, p *pane, at int) {
	s.track(p)
	s.judge(k, p)
	if !p.ended {
		s.setOpen(k, k.open+1)
	}
	k.panes = slices.Insert(k.panes, at, p)
	k.pending.opened = true
	k.pending.unwatched = k.pending.unwatched || p.unwatched()
}

// recallAround reopens the windows that touch a span of time, for an assigner whose windows depend on their neighbours.
// They leave history meanwhile, as their bounds may change.
func (s *paneStore) recallAround(k *Key, span Window) {
	for from := span.Start; ; {
		record, found := s.archive.firstPane(k, from, stream.Forever)
		if !found {
			return
		}
		from = record.Time + 1
		p := s.pool.pane(k)
		if !s.archive.recallPane(k, record, p) || p.Start > span.End {
			s.pool.recyclePane(k, p)
			return
		}
		s.archive.log().Delete(k.name, p.End)
		at, _ := k.panes.search(p.Window, -1)
		s.insert(k, p, at)
		s.schedule(k, p)
	}
}

// track readies a pane that has just been read for what this operator's outputs want.
func (s *paneStore) track(p *pane) {
	for i := 0; p.outlet(i) != nil; i++ {
		s.out.track(p.outlet(i))
	}
}

func (s *paneStore) judge(k *Key, p *pane) {
	p.ended, p.reopened = p.End <= k.mark, s.retention.gone(k, p.End)
}

// merge is open for a window that takes the place of those that it covers.
func (s *paneStore) merge(k *Key, w Window, doubtful bool, near int) int {
	covered, at := k.panes.touching(w), k.panes.endingAfter(w.Start-1)
	if len(covered) == 0 || covered[0].Window == w {
		return s.open(k, w, doubtful, near)
	}
	first, open := covered[0], k.open
	for _, p := range covered {
		if !p.ended {
			open--
		}
		if p != first {
			s.absorb(k, first, p)
			s.pool.recyclePane(k, p)
		}
	}
	k.panes = slices.Delete(k.panes, at+1, at+len(covered))
	first.Window, first.final, first.exact = w, false, first.exact && s.isExact(w)
	s.judge(k, first)
	if !first.ended {
		open++
	}
	s.setOpen(k, open)
	return at
}

func (s *paneStore) absorb(k *Key, p, later *pane) {
	p.newest, p.stray, p.supplement = max(p.newest, later.newest), p.stray && later.stray, p.supplement || later.supplement
	purged := later.outlet(0).N > 0 && !later.outlet(0).Placed
	p.exact = p.exact && later.exact && !purged
	p.contents.(mergeable).absorb(later.contents, k.schema.Plans)
	if later.changed() {
		p.previewAt = later.previewAt
	}
	if s.trigger != nil && later.trigger != nil {
		s.trigger.Absorb(need(&p.trigger), later.trigger)
	}
	s.track(p)
}

// discard moves to history those of the first n panes for which drop, which may emit them, returns true.
func (s *paneStore) discard(k *Key, n int, drop func(*pane) bool) {
	kept := slices.DeleteFunc(k.panes[:n], func(p *pane) bool {
		if !drop(p) {
			return false
		}
		s.archive.putPane(k, p)
		s.out.abandon(k, p.contents)
		s.pool.recyclePane(k, p)
		return true
	})
	k.panes = slices.Delete(k.panes, len(kept), n)
}

// schedule brings the key's timers forward to the pane's.
func (s *paneStore) schedule(k *Key, p *pane) {
	k.due.Running = min(k.due.Running, p.previewAt)
	if !p.ended {
		k.due.Event = min(k.due.Event, p.End)
		k.due.Lower(s.triggerDue(p))
		return
	}
	if s.retention.gone(k, p.End) {
		return
	}
	if !p.reopened {
		k.due.Event = min(k.due.Event, p.End.Add(s.retention.of(k)))
	}
	if p.changed() || p.reopened {
		k.settled = false
	}
}
