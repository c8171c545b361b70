package pipeline

import (
	"fmt"
	"math"
	"time"

	"weir/aggregates"
	"weir/configs"
	"weir/payload"
	"weir/results"
	"weir/state"
	"weir/triggers"
	"weir/windows"
)

const (
	maxKeySize = 8 << 10 // the store's keys are bounded
	maxGap     = 366 * 24 * time.Hour
)

// input is the reading, or the merged window, that is being counted.
type input struct {
	aggregates.Reading
	merged   aggregates.Set // in place of Values
	count    int64
	until    int64 // the latest time that it covers
	device   *device
	pause    int64 // running time since its device was last heard
	lateMark int64 // the mark that judges its lateness
	stray    bool  // its time is doubtful
	rewound  bool  // its time is well before its device's

	gap     int64
	probe   float64   // for a delta evictor
	watched []float64 // for delta triggers
}

// finishStep counts a refusal, and tidies up now that no key is in use.
func (p *pipeline) finishStep(err error) error {
	if err != nil {
		p.stats.Refused++
	}
	if p.oneClock {
		p.wakeAll(state.Event, p.clock.Mark(p.disorder))
	}
	p.core.table.Trim()
	return err
}

// admit finds or makes the key and device of an input, and arranges its values, unless a limit forbids.
func (p *pipeline) admit(keyName, deviceName []byte, values []payload.Value) (*state.Slot, *key, error) {
	member := keyName
	if p.Top != nil {
		keyName = nil
	}
	if len(keyName) > maxKeySize {
		return nil, nil, fmt.Errorf("the key is %d bytes long, and the limit is %d; key by shorter labels", len(keyName), maxKeySize)
	}
	s, found := p.keys.Find(keyName)
	if err := p.core.Err(); err != nil {
		return nil, nil, err
	}
	k, _ := found.(*key)
	l, population := p.firstLayout(), p.keyCount
	var d *device
	if k != nil {
		if l, d, population = k.layout, k.findDevice(deviceName), 1; k.crowd != nil {
			population = int64(len(k.crowd.list))
		}
		if l.owner != p {
			l = p.layoutOf([]byte(l.names))
		}
	}
	if d == nil && population >= int64(p.limits.Keys) && p.From == "" {
		return nil, nil, fmt.Errorf("%w: pipeline %q has %d; raise limits.keys, or shorten state_ttl", ErrTooManyKeys, p.Name, population)
	}
	if l = p.arrange(l, values); l == nil {
		return nil, nil, fmt.Errorf("%w: the key would have over %d; list the wanted ones under fields, or raise limits.fields", ErrTooManyFields, p.limits.Fields)
	}
	if k == nil {
		s, k = p.newKey(string(keyName))
	}
	p.refresh(k)
	p.stirred = stirred{}
	if d == nil {
		d = p.newDevice(k, deviceName, member)
	}
	p.in.device, p.in.pause = d, p.core.now-d.heard
	k.layout, k.heard, d.heard = l, p.core.now, p.core.now
	return s, k, nil
}

func (p *pipeline) add(r *payload.Reading) error {
	if r.Time < -windows.Limit || r.Time > windows.Limit {
		return fmt.Errorf("the time %s is outside the years 1705 to 2234; check time.unit", time.Unix(0, r.Time).UTC().Format(time.DateOnly))
	}
	s, k, err := p.admit(r.Key, r.Device, r.Values)
	if err != nil {
		return err
	}
	if d := p.in.device; p.Dedup != nil && p.repeats(d, r) {
		d.tally.duplicates++
		p.stats.Duplicates++
	} else {
		p.read(r)
		mark := p.observe(k, d, r)
		if taken := p.assign(k); !taken && p.in.Time < p.in.lateMark {
			p.emitTooLate(k)
		} else {
			p.stats.Counted++
		}
		p.conclude(k, mark)
	}
	p.release(s, k)
	return nil
}

// read takes what windows, triggers and evictors need from a reading.
func (p *pipeline) read(r *payload.Reading) {
	in := &p.in
	in.Time, in.until, in.count, in.gap, in.probe = r.Time, r.Time, 1, max(int64(p.Window.Gap), millisecond), math.NaN()
	if p.Weight != "" {
		in.Weight = number(r, p.Weight)
	}
	if p.Window.GapFrom != "" {
		if seconds := number(r, p.Window.GapFrom); seconds > 0 {
			in.gap = max(int64(math.Round(min(seconds, maxGap.Seconds())*1e3)), 1) * millisecond
		}
	}
	if p.Evictor != nil && p.Evictor.Delta != nil {
		in.probe = number(r, p.Evictor.Delta.Field)
	}
	if p.trigger != nil {
		in.watched = in.watched[:0]
		for _, name := range p.trigger.Fields {
			in.watched = append(in.watched, number(r, name))
		}
	}
}

// observe moves the clocks, and returns the mark that the key is to have once the reading is counted.
func (p *pipeline) observe(k *key, d *device, r *payload.Reading) int64 {
	in, now, clock, behind := &p.in, p.core.now, &d.clock, p.disorder
	if p.AllowedLateness != nil {
		behind += p.retention
	}
	if p.oneClock {
		clock = &p.clock
	}
	before := clock.Mark(p.disorder)
	d.tally.count(&d.clock, r.Time, before, p.core.wall, in.pause/millisecond)
	in.rewound = d.clock.Started && windows.Distance(r.Time, d.clock.Newest) > windows.Leap
	step := d.clock.Observe(r.Time, now, behind, r.OnArrival)
	if p.oneClock {
		step = clock.Observe(r.Time, now, behind, r.OnArrival)
	}
	in.stray, in.lateMark = step == windows.Doubtful, -windows.Forever
	if p.AllowedLateness != nil && !r.OnArrival && step != windows.Back {
		in.lateMark = before - p.retention
	}
	d.idleAt = now + int64(p.Watermark.IdleTimeout)
	return p.markAfter(k, d, clock, step)
}

// markAfter finds a key's mark after one clock's step. A step back takes effect at once.
func (p *pipeline) markAfter(k *key, d *device, clock *windows.Clock, step windows.Step) int64 {
	mark, back := clock.Mark(p.disorder), step == windows.Back
	if k.crowd != nil {
		k.crowd.expire(p.core.now, p.ttl)
		if k.crowd.moved(d); !p.oneClock {
			mark = p.crowdMark(k)
			back = windows.Distance(mark, k.mark) > windows.Leap || p.skipped(k, mark)
		}
	}
	if back && mark < k.mark {
		p.rewind(k, mark)
	}
	return mark
}

// conclude emits the corrections that an input calls for, and then moves the mark.
func (p *pipeline) conclude(k *key, mark int64) {
	p.correct(k)
	opened := p.stirred.opened
	if p.stirred.loose {
		p.shed(k)
	}
	p.in.stray, p.in.rewound, p.stirred = false, false, stirred{}
	if !p.raise(k, mark) && opened {
		p.passMark(k) // so that a window above waits for this key
	}
	if k.mark > -windows.Forever {
		p.stats.WatermarkLag = time.Duration(windows.Distance(k.mark, p.core.wall))
	}
}

// assign gives the input to its windows, and reports whether any took it.
func (p *pipeline) assign(k *key) bool {
	switch {
	case p.grid != nil:
		return p.assignToGrid(k)
	case p.Window.Type == configs.NoWindow:
		p.emitReading(k, p.Output.Measurement, p.keyLabels, k.name, results.Final)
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
		func(i int) bool { return p.whens[i].holds(k.layout, p.contents(k, w)) })
	switch {
	case p.batch > 0 && w.batch >= p.batch:
		p.fire(k, w, results.Final)
		if w.batch = 0; p.slidesByCount {
			w.counted().Pass()
		} else {
			p.purge(k, w)
		}
	case w.ended && (overflows || !w.supplement):
		p.fire(k, w, results.Late)
	case !w.ended && (overflows || triggered):
		p.fire(k, w, results.Early)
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
	p.sweep(k, func(w *pane) bool {
		if !w.loose() || excess == 0 {
			return false
		}
		excess--
		p.preview(k, w)
		return true
	})
	p.reschedule(k)
}
