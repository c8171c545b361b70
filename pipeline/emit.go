package pipeline

import (
	"slices"

	"weir/aggregates"
	"weir/configs"
	"weir/stream"
	"weir/windows"
)

// fire emits a pane for a trigger, its end or a late reading: unlike a preview, it evicts, resets and purges.
func (p *pipeline) fire(k *key, w *pane, kind stream.Pane) {
	if p.Evictor != nil {
		w.extras().rows.Evict(p.Evictor)
	}
	if p.emit(k, w, kind); w.trigger != nil {
		w.trigger.Fired()
	}
	if p.trigger != nil && p.trigger.Purge {
		p.purge(k, w)
	} else if p.Window.Type == configs.Global || p.slidesByCount {
		p.startPoint(k, w)
	}
}

func (p *pipeline) purge(k *key, w *pane) {
	p.startPoint(k, w)
	if w.empty(); w.more != nil {
		w.more.rows.List, w.more.members, w.more.byName = w.more.rows.List[:0], nil, nil
	}
	if !p.bounded {
		w.batch, w.newest = 0, -windows.Forever
	}
}

// startPoint sends a pane's next result to a new point, and leaves the earlier ones standing.
func (p *pipeline) startPoint(k *key, w *pane) {
	p.abandonAll(k, w)
	w.revision = 0
	if w.passed(); w.more != nil {
		w.more.fired = 0
	}
}

// contents is what a pane would emit now.
func (p *pipeline) contents(k *key, w *pane) *aggregates.Set {
	switch {
	case p.Evictor != nil:
		p.folded.Reset()
		for row := range w.extras().rows.Surviving(p.Evictor) {
			p.folded.Add(&row.Reading, k.layout.plans)
		}
	case p.slidesByCount:
		p.folded.Reset()
		if counted := w.counted(); !counted.Empty() {
			counted.Fold(&p.folded, counted.Window(), k.layout.plans)
			w.start = counted.Start()
		}
	default:
		return &w.total
	}
	return &p.folded
}

// report marks the rows that are about to be emitted. If the last firing had any that this result lacks,
// it must not be overwritten. A preview always is, so that silence moves no point.
func (p *pipeline) report(k *key, w *pane, firing bool) {
	more := w.more
	survivors := more.rows.Survivors(p.Evictor)
	var kept, again int64
	w.passed()
	for i := range more.rows.List {
		row := &more.rows.List[i]
		keep := survivors.Keep(i, row)
		if keep {
			if kept++; row.Fired {
				again++
			}
			if !row.Reported && p.keepsFresh {
				need(&w.fresh).Add(&row.Reading, k.layout.plans)
			}
		}
		if row.Reported = keep; firing {
			row.Fired = keep
		}
	}
	if again < more.fired {
		p.startPoint(k, w)
	}
	if firing {
		more.fired = kept
	}
}

// blank reports whether a window has nothing to say. Time that a reading lends to a
// neighbouring slice does not make a result of every window around that slice.
func (p *pipeline) blank(set *aggregates.Set) bool {
	return set.Readings == 0 && (set.Empty() || p.Hold == 0 && !p.merges && p.grid != nil && p.grid.Overlap() > 1)
}

func (p *pipeline) emit(k *key, w *pane, kind stream.Pane) {
	if w.idleDue = never; p.Top != nil {
		p.emitRanking(k, w, kind)
		return
	}
	set := p.contents(k, w)
	if p.blank(set) {
		return
	}
	if p.Evictor != nil {
		p.report(k, w, kind != stream.Idle)
	}
	if p.Window.Type == configs.Session {
		p.supersede(k, w)
	}
	if p.having.holds(k.layout, set) {
		p.publish(k, w, &w.share, set, k.name, kind, 0)
	} else {
		p.retract(k, k.name, [2]int64{w.start, w.end}, &w.point)
	}
}

func (p *pipeline) baseOf(w *pane) int64 {
	switch {
	case p.Window.Type == configs.Global:
		return w.newest
	case p.bounded && p.Output.Timestamp == "end":
		return w.end
	}
	return w.start
}

// begin starts the result for a point, with no fields.
func (p *pipeline) begin(labels []string, values string, bounds [2]int64, pt *point, kind stream.Pane) *stream.Result {
	r := &p.result
	*r = stream.Result{
		Pipeline: p.Name, Measurement: p.Output.Measurement, Upstreams: p.Upstreams, Key: p.appendLabels(r.Key[:0], labels, values),
		Start: bounds[0], End: bounds[1], Point: pt.base + p.core.floor + pt.n, Pane: kind, Fields: r.Fields[:0], Revision: pt.revision,
	}
	if !p.bounded {
		r.Shape, r.Start, r.End = stream.Unbounded, pt.base, 0
	}
	return r
}

func (p *pipeline) appendLabels(labels []stream.Label, names []string, values string) []stream.Label {
	p.labels = stream.SplitLabels(p.labels[:0], values)
	for i, value := range p.labels[:min(len(p.labels), len(names))] {
		labels = append(labels, stream.Label{Name: names[i], Value: value})
	}
	return labels
}

func (p *pipeline) send(r *stream.Result) {
	p.stats.Firings[r.Pane]++
	p.core.emit(r)
}

// publish writes a share's point, and passes on the readings that are new since it last did.
func (p *pipeline) publish(k *key, w *pane, s *share, set *aggregates.Set, name string, kind stream.Pane, rank int) {
	if !s.placed {
		var least int64
		if w.supplement {
			least = 1
		}
		p.place(k, &s.point, p.baseOf(w), least)
	}
	r, fresh := p.begin(p.keyLabels, name, [2]int64{w.start, w.end}, &s.point, kind), set
	if r.Fields = k.layout.appendFields(r.Fields, set); rank > 0 {
		r.Fields = append(r.Fields, stream.Field{Name: "rank", Value: numberOf(float64(rank), p.Output.Counts != "float")})
	}
	if s.revision > 0 && p.keepsFresh {
		if fresh = s.unpassed(); p.needs.Increments {
			p.increment = k.layout.appendFields(p.increment[:0], fresh)
			r.Increment = p.increment
		}
	}
	if p.needs.Accumulators {
		r.Accumulators = p.encodeMessage(k, r, fresh)
	}
	if len(r.Fields) > 0 || r.Accumulators != nil {
		p.send(r)
	}
	p.passWindow(k, w, fresh)
	s.passed()
	s.revision++
}

// retract rewrites a point with zero counts and sums, as its readings now stand elsewhere, or nowhere.
// It is no firing, so like a preview it has the pane idle.
func (p *pipeline) retract(k *key, name string, bounds [2]int64, pt *point) {
	if !pt.placed {
		return
	}
	r := p.begin(p.keyLabels, name, bounds, pt, stream.Idle)
	r.Superseded = true
	for _, f := range k.layout.fields {
		for _, o := range f.outputs {
			if o.Additive() {
				r.Fields = append(r.Fields, stream.Field{Name: o.name, Value: numberOf(0, o.integer)})
			}
		}
	}
	p.send(r)
	pt.revision++
	p.abandon(k, pt)
}

func (p *pipeline) emitTooLate(k *key) {
	p.in.device.tally.tooLate++
	p.stats.TooLate++
	p.emitReading(k, p.Output.Measurement+"_late", p.deviceLabels, p.in.device.name, stream.TooLate)
}

// emitReading sends the input as it is.
func (p *pipeline) emitReading(k *key, measurement string, labels []string, values string, kind stream.Pane) {
	if !slices.ContainsFunc(p.in.Values, func(v aggregates.Value) bool { return !k.layout.fields[v.Field].hidden }) {
		return
	}
	var pt point
	p.place(k, &pt, p.in.Time, 0)
	r := p.begin(labels, values, [2]int64{p.in.Time}, &pt, kind)
	r.Shape, r.Measurement = stream.Single, measurement
	for _, v := range p.in.Values {
		if f := k.layout.fields[v.Field]; !f.hidden {
			r.Fields = append(r.Fields, stream.Field{Name: p.rename(f.name, f.name), Value: stream.Float(v.Number)})
		}
	}
	p.send(r)
	p.abandon(k, &pt)
}
