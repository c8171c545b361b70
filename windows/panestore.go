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
	archive   archive
	gauges    *operator.Gauges
}

func (s *paneStore) setOpen(k *Key, open int64) {
	s.gauges.OpenWindows += open - k.open
	k.open = open
}

// open finds a window's pane, or opens it, and gives its place. near is where to look first.
func (s *paneStore) open(k *Key, w Window, doubtful bool, near int) int {
	i, found := k.panes.search(w, near)
	if found {
		return i
	}
	p := s.pool.pane(k)
	if s.archive.take(k, w.End, p) {
		s.track(p)
	} else {
		p.Window, p.newest, p.previewAt, p.stray = w, -stream.Forever, stream.Never, doubtful
	}
	s.judge(k, p)
	if !p.ended {
		s.setOpen(k, k.open+1)
	}
	k.panes = slices.Insert(k.panes, i, p)
	k.pending.opened = true
	k.pending.unwatched = k.pending.unwatched || p.unwatched()
	return i
}

// track readies a pane that has just been read for what this operator's outputs want.
func (s *paneStore) track(p *pane) {
	for i := 0; p.outlet(i) != nil; i++ {
		s.out.track(p.outlet(i))
	}
}

func (s *paneStore) judge(k *Key, p *pane) {
	p.ended, p.supplement = p.End <= k.mark, s.retention.gone(k, p.End)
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
	first.Window, first.final = w, false
	s.judge(k, first)
	if !first.ended {
		open++
	}
	s.setOpen(k, open)
	return at
}

func (s *paneStore) absorb(k *Key, p, later *pane) {
	p.contents.(mergeable).absorb(later.contents, k.schema.Plans)
	p.newest, p.stray = max(p.newest, later.newest), p.stray && later.stray
	if later.changed() {
		p.previewAt = later.previewAt
	}
	if s.trigger != nil && later.trigger != nil {
		s.trigger.Absorb(need(&p.trigger), later.trigger)
	}
	s.track(p)
}

// discard removes those of the first n panes for which drop, which may emit them, returns true.
func (s *paneStore) discard(k *Key, n int, now stream.Running, drop func(*pane) bool) {
	kept := slices.DeleteFunc(k.panes[:n], func(p *pane) bool {
		if !drop(p) {
			return false
		}
		s.archive.put(k, p, now)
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
	if !p.supplement {
		k.due.Event = min(k.due.Event, p.End.Add(s.retention.of(k)))
	}
	if p.changed() || p.supplement {
		k.settled = false
	}
}
