package pipeline

import (
	"unsafe"

	"weir/aggregates"
	"weir/state"
	"weir/state/wire"
	"weir/triggers"
	"weir/windows"
)

// pane is one window of one key, with accumulators of its own.
type pane struct {
	start, end int64 // count and global windows: the first reading's time, and never
	newest     int64
	idleDue    int64 // when silence emits it; never while nothing in it is new
	batch      int64 // readings towards a count window's next firing

	ended      bool // the mark has passed its end
	final      bool // it has fired for that
	supplement bool // it ended too long ago for a result with each reading: silence emits it, then it goes
	stray      bool // only doubtful readings are in it

	share
	trigger *triggers.State
	more    *paneExtras
}

// share is what goes to one point.
type share struct {
	total aggregates.Set
	fresh *aggregates.Set // not in any result so far; kept only after the first, and only if wanted
	point
}

// paneExtras is what only some kinds of window need.
type paneExtras struct {
	rows  windows.Rows // with an evictor, in place of total
	fired int64        // rows in the last firing at this point

	counted *windows.Counted // a sliding count window, in place of total

	shown [2]int64     // a session's bounds in its last result
	stale []stalePoint // of sessions that merged into this one

	members []*member // with top, in place of the pane's own share
	byName  map[string]*member
}

type member struct {
	name string
	share
}

// need makes a part that most pipelines do without, the first time that it is used.
func need[T any](part **T) *T {
	if *part == nil {
		*part = new(T)
	}
	return *part
}

func (w *pane) extras() *paneExtras        { return need(&w.more) }
func (w *pane) counted() *windows.Counted  { return need(&w.extras().counted) }
func (w *pane) triggered() *triggers.State { return need(&w.trigger) }

func (w *pane) changed() bool { return w.idleDue != never }

// loose reports that no mark may ever close the window.
func (w *pane) loose() bool { return w.supplement || w.stray }

func (w *pane) eachShare(visit func(*share)) {
	if visit(&w.share); w.more != nil {
		for _, m := range w.more.members {
			visit(&m.share)
		}
	}
}

// shareFor finds where the input of a key goes: with top, all keys are members of one pane.
func (p *pipeline) shareFor(w *pane, name string) *share {
	if p.Top == nil {
		return &w.share
	}
	more := w.extras()
	m := more.byName[name]
	if m == nil {
		m = entry(&more.byName, name)
		m.name, more.members = name, append(more.members, m)
	}
	return &m.share
}

func (s *share) empty() {
	s.total.Reset()
	s.passed()
	s.point = point{}
}

// passed notes that the share has no reading that its results lack.
func (s *share) passed() {
	if s.fresh != nil {
		s.fresh.Reset()
	}
}

func (s *share) unpassed() *aggregates.Set {
	if s.revision == 0 {
		return &s.total
	}
	return need(&s.fresh)
}

func (w *pane) size() int {
	size := int(unsafe.Sizeof(*w)) + w.total.Size()
	if w.fresh != nil {
		size += int(unsafe.Sizeof(*w.fresh)) + w.fresh.Size()
	}
	if w.trigger != nil {
		size += int(unsafe.Sizeof(*w.trigger))
	}
	if more := w.more; more != nil {
		if size += int(unsafe.Sizeof(*more)) + more.rows.Size(); len(more.members) > 0 {
			size += len(more.members) * (int(unsafe.Sizeof(member{})) + 64 + more.members[0].total.Size())
		}
		if more.counted != nil {
			size += more.counted.Size()
		}
	}
	return size
}

func (p *pipeline) blankPane() *pane {
	n := len(p.sparePanes)
	if n == 0 {
		return new(pane)
	}
	w := p.sparePanes[n-1]
	p.sparePanes = p.sparePanes[:n-1]
	if w.empty(); w.trigger != nil {
		w.trigger.Fired()
		w.trigger.Forget()
	}
	*w = pane{share: w.share, trigger: w.trigger}
	return w
}

func (p *pipeline) recyclePane(w *pane) {
	// Windows open and close in waves, so a pane for each unpacked key is worth keeping, if it is small.
	const maxSmallSpares, small = 4096, 512
	if w.more = nil; len(p.sparePanes) < maxSpares || len(p.sparePanes) < maxSmallSpares && w.size() <= small {
		p.sparePanes = append(p.sparePanes, w)
	}
}

// schedule brings the key's timers forward to the pane's.
func (p *pipeline) schedule(k *key, w *pane) {
	running, event := w.idleDue, int64(never)
	if !w.ended {
		if event = w.end; p.trigger != nil {
			running = min(running, p.trigger.NextTimeout(w.triggered()))
			if tick := p.trigger.NextTick(w.triggered()); tick < w.lastTick() {
				event = tick + 1
			}
		}
	} else if !w.supplement && !p.gone(k, w.end) {
		event = w.end + p.kept(k)
	}
	if w.ended && (w.changed() || w.supplement) && !p.gone(k, w.end) {
		k.settled = false
	}
	k.due.Lower(state.Dues{state.Running: running, state.Event: event})
}

// lastTick is where ticks stop: in Flink, one in a window's last millisecond is its end.
func (w *pane) lastTick() int64 { return w.end - 1e6 }

func (s *share) code(c *wire.Codec, fields int) {
	s.point.code(c)
	s.total.Code(c, fields)
	unpassed := s.fresh != nil && !s.fresh.Empty()
	if c.Flags(&unpassed); unpassed {
		need(&s.fresh).Code(c, fields)
	}
}

func (w *pane) code(c *wire.Codec, fields int) {
	changed, batches, triggers, more := w.changed(), w.batch > 0, w.trigger != nil, w.more != nil
	c.Flags(&w.ended, &w.final, &w.supplement, &w.stray, &changed, &batches, &triggers, &more)
	c.Time(&w.start)
	c.Time(&w.newest)
	if c.Time(&w.end); changed {
		c.Running(&w.idleDue)
	} else {
		w.idleDue = never
	}
	if batches {
		c.Int(&w.batch)
	}
	w.share.code(c, fields)
	if triggers {
		w.triggered().Code(c)
	}
	if more {
		w.extras().code(c, fields)
	}
}

func (more *paneExtras) code(c *wire.Codec, fields int) {
	more.rows.Code(c, fields)
	c.Int(&more.fired)
	if wire.Optional(c, &more.counted) {
		more.counted.Code(c, fields)
	}
	c.Time(&more.shown[0])
	c.Time(&more.shown[1])
	for i := range wire.List(c, &more.stale) {
		c.Time(&more.stale[i].bounds[0])
		c.Time(&more.stale[i].bounds[1])
		more.stale[i].code(c)
	}
	for i := range wire.List(c, &more.members) {
		if c.Reading() {
			name := string(c.View(""))
			more.members[i] = entry(&more.byName, name)
			more.members[i].name = name
		} else {
			c.View(more.members[i].name)
		}
		more.members[i].code(c, fields)
	}
}
