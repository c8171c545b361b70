package pipeline

import (
	"weir/aggregates"
	"weir/configs"
	"weir/stream"
	"weir/triggers"
	"weir/windows"
)

// assign gives the input to its windows, and reports whether any took it.
func (p *pipeline) assign(k *key) bool {
	switch {
	case p.grid != nil:
		return p.assignToGrid(k)
	case p.Window.Type == configs.NoWindow:
		p.emitReading(k, p.Output.Measurement, p.keyLabels, k.name, stream.Final)
		return true
	}
	var w *pane
	switch p.Window.Type {
	case configs.Session:
		w = p.sessionFor(k)
	case configs.Adaptive:
		w = p.adaptiveFor(k)
	default:
		if len(k.panes) == 0 {
			p.paneAt(k, p.in.Time, never)
		}
		w = k.panes[0]
	}
	if w != nil {
		p.track(k, w)
		p.fill(k, w)
	}
	return w != nil
}

func (p *pipeline) assignToGrid(k *key) bool {
	first, last := p.grid.Range(p.in.Time)
	if p.in.lateMark > p.in.Time {
		first = max(first, p.grid.Closed(p.in.lateMark)+1)
	}
	if first > last {
		return false
	}
	p.track(k, nil)
	if p.sliced {
		var slice *aggregates.Set
		if slice, last = p.sliceAt(k, p.in.Time, p.in.until, windows.Distance(p.in.until, p.core.now+p.patience)); slice != nil {
			p.pour(k, slice)
		}
	}
	for i, window := len(k.panes), last; window >= first; window-- {
		end := p.grid.End(window)
		if i--; i < 0 || k.panes[i].end != end { // overlapping windows are mostly next to each other
			i = p.openPane(k, p.grid.Start(window), end)
		}
		p.fill(k, k.panes[i])
	}
	return true
}

func (p *pipeline) adaptiveFor(k *key) *pane {
	t := p.in.Time
	if k.adaptive == nil {
		k.adaptive = new(windows.Adaptive)
	}
	if !p.in.stray {
		k.adaptive.Observe(t, &p.Window)
	}
	// A doubtful reading may have opened a window of another size here.
	start, end := k.adaptive.Window(t, &p.Window)
	i, _ := k.search(never, t)
	if i < len(k.panes) && k.panes[i].start <= t {
		start, end = k.panes[i].start, k.panes[i].end
	} else {
		for size := end - start; size > int64(p.Window.MinSize) && (i > 0 && k.panes[i-1].end > start || i < len(k.panes) && k.panes[i].start < end); {
			size /= 2
			start = windows.Floor(t, size)
			end = start + size
		}
	}
	if end <= p.in.lateMark {
		return nil
	}
	return p.paneAt(k, start, end)
}

func (p *pipeline) pour(k *key, set *aggregates.Set) {
	if p.merges {
		set.Merge(&p.in.merged, k.layout.plans)
	} else {
		set.Add(&p.in.Reading, k.layout.plans)
	}
}

// fill adds the input to a pane, and fires it if that is called for.
func (p *pipeline) fill(k *key, w *pane) {
	in, overflows := &p.in, false
	switch {
	case p.Evictor != nil:
		k.arrivals++
		rows := &w.extras().rows
		rows.Add(windows.Row{Reading: in.Reading, Arrival: k.arrivals, Probe: in.probe}, p.Evictor, p.rawLimit)
		overflows = len(rows.List) >= p.rawLimit
	case p.slidesByCount:
		if slice := w.counted().Add(in.Time, int64(p.Window.Size.Readings), p.batch); slice != nil {
			if p.pour(k, slice); p.keepsFresh && w.revision > 0 {
				p.pour(k, need(&w.fresh))
			}
		}
	default:
		s := p.shareFor(w, in.device.member)
		if p.pour(k, &s.total); p.keepsFresh && s.revision > 0 {
			p.pour(k, need(&s.fresh))
		}
	}
	p.stir(w)
	triggered := p.trigger != nil && p.trigger.OnReading(w.triggered(),
		triggers.Reading{Time: in.Time, Now: p.core.now, Count: in.count, Fields: in.watched},
		func(i int) bool { return p.whens[i].holds(k.layout, p.watched(k, w)) })
	switch {
	case p.batch > 0 && w.batch >= p.batch:
		p.fire(k, w, stream.Final)
		if w.batch = 0; p.slidesByCount {
			w.counted().Pass()
		} else {
			p.purge(k, w)
		}
	case w.ended && (overflows || !w.supplement):
		p.fire(k, w, stream.Late)
	case !w.ended && (overflows || triggered):
		p.fire(k, w, stream.Early)
	}
	if overflows { // emitting early loses no reading, as refusing this one would
		p.purge(k, w)
	}
	p.schedule(k, w)
}

// stir notes that a pane has something new, and when silence is to emit it.
func (p *pipeline) stir(w *pane) {
	t, now := p.in.until, p.core.now
	switch {
	case !p.bounded:
		if w.newest == -windows.Forever {
			w.start = t
		}
		w.idleDue = now + int64(p.Watermark.IdleTimeout)
		w.batch++
	case t >= w.newest:
		w.idleDue = now + p.patience + (w.end - t)
	case !w.changed() || w.idleDue < now+p.patience:
		w.idleDue = now + p.patience
	}
	w.newest, w.stray = max(w.newest, t), w.stray && p.in.stray
}

// shed bounds the windows that no mark will close, as from a long backlog or a clock gone mad:
// past a number of them, the earliest are emitted and forgotten before their silence.
func (p *pipeline) shed(k *key) {
	room := 512
	if p.grid != nil {
		room += 2 * int(min(p.grid.Overlap(), 1<<20))
	}
	if len(k.panes) <= room {
		return
	}
	excess := -room
	for _, w := range k.panes {
		if w.loose() {
			excess++
		}
	}
	if excess <= 0 {
		return
	}
	excess += 128
	p.sweep(k, len(k.panes), func(w *pane) bool {
		if !w.loose() || excess == 0 {
			return false
		}
		excess--
		p.preview(k, w)
		return true
	})
	p.reschedule(k)
}
