package pipeline

import (
	"cmp"
	"slices"

	"weir/windows"
)

func (k *key) search(start, end int64) (int, bool) {
	for i := len(k.panes) - 1; i >= max(len(k.panes)-2, 0); i-- { // nearly every reading is in one of the last two
		if w := k.panes[i]; w.end == end && w.start == start {
			return i, true
		}
	}
	return slices.BinarySearchFunc(k.panes, [2]int64{start, end}, func(w *pane, bounds [2]int64) int {
		return cmp.Or(cmp.Compare(w.end, bounds[1]), cmp.Compare(w.start, bounds[0]))
	})
}

// paneAt finds a window's pane, or opens it.
func (p *pipeline) paneAt(k *key, start, end int64) *pane {
	i := p.openPane(k, start, end)
	return k.panes[i]
}

// openPane is paneAt, and gives the pane's place in the key's list.
func (p *pipeline) openPane(k *key, start, end int64) int {
	i, found := k.search(start, end)
	if found {
		return i
	}
	w := p.unshelve(k, end)
	if w == nil {
		w = p.blankPane()
		w.start, w.end, w.newest, w.idleDue, w.stray = start, end, -windows.Forever, never, p.in.stray
	}
	w.ended, w.supplement = end <= k.mark, p.gone(k, end)
	if !w.ended {
		p.setOpen(k, k.open+1)
	}
	k.panes = slices.Insert(k.panes, i, w)
	p.stirred.opened, p.stirred.loose = true, p.stirred.loose || w.loose()
	return i
}

// gone reports whether a window with this end, if there was one, need no longer be kept.
func (p *pipeline) gone(k *key, end int64) bool { return end <= k.mark-p.kept(k) }

// kept is how long after its end a key keeps a window. Devices that report less often than idle_timeout let a fast
// clock close their windows, and would then open a supplement with each reading, so it also waits for them.
// Not so where windows overlap, as each of their readings would correct hundreds.
func (p *pipeline) kept(k *key) int64 {
	if k.crowd == nil || p.grid != nil && p.grid.Overlap() > 1 {
		return p.retention
	}
	ahead := windows.Distance(min(k.crowd.paused[0], k.crowd.paused[1]), k.mark)
	return p.retention + min(max(ahead, 0), windows.Leap)
}

// firstOpen is the place of the first pane that has not ended.
func (k *key) firstOpen() int {
	i := len(k.panes)
	for i > 0 && !k.panes[i-1].ended {
		i--
	}
	return i
}

// countGone counts the panes that need no longer be kept, which come first.
func (p *pipeline) countGone(k *key) (n int) {
	for n < len(k.panes) && k.panes[n].ended && p.gone(k, k.panes[n].end) {
		n++
	}
	return n
}

// busy gives the ended and the open panes that may have work. Under a long
// allowed_lateness, thousands lie between them and only wait for stragglers.
func (p *pipeline) busy(k *key) (ended, open []*pane) {
	i := k.firstOpen()
	if k.settled {
		return k.panes[:min(p.countGone(k)+1, i)], k.panes[i:]
	}
	return k.panes[:i], k.panes[i:]
}

// sweep removes those of the first n panes for which drop, which may emit them, returns true.
func (p *pipeline) sweep(k *key, n int, drop func(*pane) bool) {
	kept := slices.DeleteFunc(k.panes[:n], func(w *pane) bool {
		if !drop(w) {
			return false
		}
		p.shelve(k, w)
		p.abandonAll(k, w)
		p.recyclePane(w)
		return true
	})
	k.panes = slices.Delete(k.panes, len(kept), n)
}
