package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/windows"
)

// Time weighting and meters depend on a reading's neighbours in time. Each reading credits the
// windows with the difference that it makes, so the totals come out the same in any order of arrival.

// tracked is one field of one device.
type tracked struct {
	*aggregates.Series
	device *device
	field  int
	own    *pane // the input's pane, where windows are not on a grid
}

// track credits the windows for the input's values.
func (p *pipeline) track(k *key, own *pane) {
	if !k.layout.series {
		return
	}
	d := p.in.device
	for _, v := range p.in.Values {
		if k.layout.plans[v.Field].Parts&(aggregates.Level|aggregates.Counter) == 0 {
			continue
		}
		for len(d.series) <= v.Field {
			d.series = append(d.series, aggregates.Series{})
		}
		t, s := tracked{&d.series[v.Field], d, v.Field, own}, aggregates.Sample{Time: p.in.Time, Value: v.Number}
		if t.Doubtful != nil && windows.Distance(s.Time, t.Doubtful.Time) <= windows.Leap {
			p.insert(k, t, *t.Doubtful)
		}
		// Out of its place, a meter's reading would look like a reset, and count the whole meter again.
		if last, ok := t.Last(); ok && p.in.stray && windows.Distance(last.Time, s.Time) > windows.Leap {
			t.Doubtful = new(s)
		} else {
			t.Doubtful = nil
			p.insert(k, t, s)
		}
	}
}

// believeSeries takes in the doubtful samples that no other will follow.
func (p *pipeline) believeSeries(k *key) {
	for _, d := range p.devices(k) {
		for i := range d.series {
			if s := &d.series[i]; s.Doubtful != nil && (p.grid != nil || len(k.panes) > 0) {
				t := tracked{Series: s, device: d, field: i}
				if p.grid == nil {
					t.own = k.panes[len(k.panes)-1]
				}
				p.insert(k, t, *s.Doubtful)
			}
		}
	}
}

func (p *pipeline) insert(k *key, t tracked, s aggregates.Sample) {
	parts := k.layout.plans[t.field].Parts
	last, started := t.Last()
	around, known := t.Around(s.Time)
	far := started && max(windows.Distance(last.Time, s.Time), windows.Distance(s.Time, last.Time)) > windows.Implausible
	// A meter that reads more than it did "later" shows that the clock was set back, and this is no backlog.
	setBack := p.in.rewound && parts&aggregates.Counter != 0 && around.HasAfter && s.Value >= last.Value && s.Value > around.After.Value &&
		(!around.HasBefore || around.Before.Value <= last.Value)
	switch {
	case (far || setBack) && p.in.stray:
		return
	case far && s.Time < last.Time || setBack:
		t.Restart()
		if around, started = (aggregates.Neighbours{}), false; parts&aggregates.Counter != 0 {
			p.rise(k, t, s.Time, aggregates.Rise(last, s), 0)
		}
	case !known:
		return
	}
	if !started {
		t.Credited = s.Time
	}
	if parts&aggregates.Counter != 0 {
		p.creditMeter(k, t, s, around)
	}
	if parts&aggregates.Level != 0 {
		p.creditLevel(k, t, s, around)
	}
	t.Insert(s, t.device.clock.Mark(p.disorder), p.rawLimit)
	t.Credited = max(t.Credited, s.Time)
	p.scheduleSeries(k, t)
}

// creditMeter gives each rise to the window of the reading that showed it.
func (p *pipeline) creditMeter(k *key, t tracked, s aggregates.Sample, n aggregates.Neighbours) {
	if n.HasBefore {
		p.rise(k, t, s.Time, aggregates.Rise(n.Before, s), s.Time-n.Before.Time)
	}
	switch {
	case n.HasAfter && n.HasBefore:
		p.rise(k, t, n.After.Time, aggregates.Rise(s, n.After)-aggregates.Rise(n.Before, n.After), n.Before.Time-s.Time)
	case n.HasAfter:
		p.rise(k, t, n.After.Time, aggregates.Rise(s, n.After), n.After.Time-s.Time)
	}
}

func (p *pipeline) rise(k *key, t tracked, at int64, increase float64, elapsed int64) {
	p.credit(k, t, at, func(c *aggregates.Cell) { c.Rise(increase, elapsed) })
}

// stretch is a time through which a value stands.
type stretch struct {
	from, to int64
	value    float64
}

// reach is when a value stops standing, if no other comes: after hold, or else with its own windows.
func (p *pipeline) reach(s aggregates.Sample) int64 {
	switch {
	case p.Hold > 0:
		return s.Time + int64(p.Hold)
	case p.grid == nil:
		return never
	}
	_, last := p.grid.Range(s.Time)
	return p.grid.End(last)
}

// stands gives the time from s up to until. Without hold, a value also stands in the windows of the reading that ends it.
func (p *pipeline) stands(s aggregates.Sample, until int64, ended bool) [2]stretch {
	stretches := [2]stretch{{s.Time, min(until, p.reach(s)), s.Value}}
	if ended && p.Hold == 0 && p.grid != nil {
		first, _ := p.grid.Range(until)
		stretches[1] = stretch{max(p.grid.Start(first), stretches[0].to, s.Time), until, s.Value}
	}
	return stretches
}

func valueAt(stretches []stretch, t int64) (value float64, covered int64) {
	for _, s := range stretches {
		if s.from <= t && t < s.to {
			return s.value, 1
		}
	}
	return 0, 0
}

// creditLevel credits the difference between the steps that stood around s without it, and those that do with it.
func (p *pipeline) creditLevel(k *key, t tracked, s aggregates.Sample, n aggregates.Neighbours) {
	until := t.Credited
	if n.HasAfter {
		until = n.After.Time
	}
	if n.HasBefore && p.reach(n.Before) >= max(until, s.Time) { // no value runs out, as is usual
		if until < s.Time {
			p.weigh(k, t, stretch{until, s.Time, n.Before.Value}, 1, n.Before.Value)
		} else if s.Value != n.Before.Value {
			p.weigh(k, t, stretch{s.Time, until, s.Value - n.Before.Value}, 0, s.Value)
		}
		return
	}
	var stretches [6]stretch
	was, is := stretches[:2], stretches[2:]
	*(*[2]stretch)(is) = p.stands(s, until, n.HasAfter)
	if n.HasBefore {
		*(*[2]stretch)(was), *(*[2]stretch)(is[2:]) = p.stands(n.Before, until, n.HasAfter), p.stands(n.Before, s.Time, true)
	}
	edges := make([]int64, 0, 2*len(stretches))
	for _, s := range stretches {
		if s.from < s.to {
			edges = append(edges, s.from, s.to)
		}
	}
	slices.Sort(edges)
	for i := 1; i < len(edges); i++ {
		old, wasCovered := valueAt(was, edges[i-1])
		value, covered := valueAt(is, edges[i-1])
		if old != value || wasCovered != covered {
			p.weigh(k, t, stretch{edges[i-1], edges[i], value - old}, covered-wasCovered, value)
		}
	}
}

// weigh credits each window with its part of a stretch. covered is 1 for time that is new, -1 for time taken back.
func (p *pipeline) weigh(k *key, t tracked, s stretch, covered int64, held float64) {
	for from, to := s.from, s.to; from < s.to; from = to {
		if p.grid != nil {
			to = min(s.to, p.grid.SliceEnd(from))
		}
		area := s.value * aggregates.Seconds(to-from)
		p.credit(k, t, from, func(c *aggregates.Cell) {
			c.Credit(area, covered*(to-from), aggregates.Sample{Time: to, Value: held})
		})
	}
}

// credit applies a change to a field's cell in each window that holds time at.
func (p *pipeline) credit(k *key, t tracked, at int64, apply func(*aggregates.Cell)) {
	if p.grid == nil {
		w := t.own
		if i, _ := k.search(never, at); p.bounded && i < len(k.panes) && k.panes[i].start <= at {
			w = k.panes[i]
		}
		p.creditPane(k, t, w, apply)
		return
	}
	first, last := p.grid.Range(at)
	if p.sliced {
		var slice *aggregates.Set
		if slice, last = p.sliceAt(k, at, min(at, t.device.clock.Newest), p.lagOf(t)); slice != nil {
			apply(slice.Cell(t.field, len(k.layout.plans)))
		}
	}
	for window := first; window <= last; window++ {
		p.creditPane(k, t, p.paneAt(k, p.grid.Start(window), p.grid.End(window)), apply)
	}
}

func (p *pipeline) creditPane(k *key, t tracked, w *pane, apply func(*aggregates.Cell)) {
	s, fields := p.shareFor(w, t.device.member), len(k.layout.plans)
	if apply(s.total.Cell(t.field, fields)); p.keepsFresh && s.revision > 0 {
		apply(need(&s.fresh).Cell(t.field, fields))
	}
	if !w.changed() && p.bounded {
		if w.idleDue = windows.Plus(p.lagOf(t), w.end); w.ended {
			w.idleDue = p.core.now + p.patience
		}
		p.schedule(k, w)
	}
	p.stirred.endedPanes = p.stirred.endedPanes || w.ended && !w.supplement
}

// lagOf is how long after a window's end, by the device's clock, silence emits it.
func (p *pipeline) lagOf(t tracked) int64 { return windows.Plus(t.device.clock.Lag(), p.patience) }
