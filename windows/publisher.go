package windows

import (
	"weir/aggregates"
	"weir/operator"
	"weir/points"
	"weir/stream"
)

// firing is one occasion on which a window gives its results.
type firing struct {
	out *publisher
	key *Key
	Window
	kind   stream.Pane
	base   stream.Time // where its point stands, before n
	exact  bool        // as its pane is
	leastN int64

	name string // the labels of its result
	rank int    // 0 unless it is ranked
}

// publisher turns accumulated readings into results, each at the right point.
type publisher struct {
	Output
	*points.Placer
	place      func(f firing, point *points.Point)
	emitter    operator.Emitter
	selection  *aggregates.Selection
	keyLabels  []string
	labeller   Labeller // may be nil
	having     *aggregates.Condition
	reinstates bool // a point that was withdrawn can stand again
	merging    bool // a window's bounds can move, and its point with them
	// Time that a reading lends to a neighbouring slice must not make a result of every window around that slice.
	needsReadings bool

	result    stream.Result
	increment []stream.Field
}

func (p *publisher) wantsUnsent() bool { return p.Increments || p.Partials }

// blank reports whether a window has nothing to say.
func (p *publisher) blank(set *aggregates.Set) bool {
	return set.Readings == 0 && (p.needsReadings || set.Empty())
}

func (p *publisher) passes(f firing, set *aggregates.Set) bool {
	return p.having.Holds(f.with(f.key.schema, set))
}

// offer publishes a result if it passes having, and otherwise withdraws any that did.
func (p *publisher) offer(f firing, o *outlet, set *aggregates.Set) {
	if p.merging {
		p.supersede(f, o, set)
	}
	if p.passes(f, set) {
		p.publish(f, o, set)
	} else {
		p.retract(f, &o.Point, set)
	}
}

// supersede withdraws the points whose readings a session is about to write elsewhere.
func (p *publisher) supersede(f firing, o *outlet, set *aggregates.Set) {
	if o.Base != f.base {
		o.outdate()
	}
	former := need(&o.former)
	former.shown = f.Window
	if f.exact {
		o.takeBack(f.base)
	}
	for i := range former.stale {
		f.Window = former.stale[i].Window
		p.retract(f, &former.stale[i].Point, set)
		p.Abandon(&f.key.ledger, &former.stale[i].Point)
	}
	former.stale = former.stale[:0]
}

// publish writes an outlet's point, and passes on the readings that are new since it last did.
func (p *publisher) publish(f firing, o *outlet, set *aggregates.Set) {
	if !o.Placed {
		p.place(f, &o.Point)
	}
	schema, r, fresh := f.key.schema, p.begin(f, &o.Point), set
	r.Fields, r.Reinstated, o.Withdrawn = schema.AppendResults(r.Fields, set), o.Withdrawn, false
	aggregated := len(r.Fields)
	r.Fields = p.selection.AppendComputed(r.Fields, f.with(schema, set))
	computed := r.Fields[aggregated:]
	if f.rank > 0 {
		r.Fields = append(r.Fields, stream.Field{Name: "rank", Value: p.selection.Count(f.rank)})
	}
	if o.tracksUnsent() {
		fresh, r.Audience = o.unsent, o.audience
	}
	if o.tracksUnsent() && p.Increments {
		p.increment = schema.AppendResults(p.increment[:0], fresh)
		p.increment = append(p.increment, computed...) // of the whole window, as a ratio of a part means nothing
		r.Increment = p.increment
	}
	closes := f.kind == stream.Final && f.key.mark < stream.Forever
	if o.tracksUnsent() && o.audience < p.Audience {
		p.emitter.Whole(r, aggregates.Partial{Start: r.Start, End: r.End, Fields: schema.Names, Set: set}, closes)
	}
	p.emitter.Window(r, f.key.name, aggregates.Partial{Start: r.Start, End: r.End, Fields: schema.Names, Set: fresh}, closes)
	o.markSent()
	o.Revision++
	o.audience = p.Audience
	p.track(o)
}

// placeByWindow places a point that stands at its window's start or end.
func (p *publisher) placeByWindow(f firing, point *points.Point) {
	if f.exact {
		p.PlaceNext(point, f.base)
	} else {
		p.Place(&f.key.ledger, point, f.base, f.leastN)
	}
}

// track has an outlet that has published keep the readings that come next apart, if anyone wants them so.
func (p *publisher) track(o *outlet) {
	if !p.wantsUnsent() {
		o.unsent = nil
	} else if o.Revision > 0 {
		need(&o.unsent)
	}
}

// retract rewrites a point with zero counts and sums, as its readings now stand elsewhere, or nowhere.
// It is no firing, so like a preview it has the pane idle.
func (p *publisher) retract(f firing, point *points.Point, set *aggregates.Set) {
	if !point.Placed || point.Withdrawn {
		return
	}
	f.kind = stream.Idle
	r := p.begin(f, point)
	r.Superseded, r.Fields = true, f.key.schema.AppendZeros(r.Fields, set)
	p.emitter.Result(r)
	point.Revision++
	point.Withdrawn = true
	if !p.reinstates {
		p.Abandon(&f.key.ledger, point)
	}
}

// begin starts the result for a point, with no fields.
func (p *publisher) begin(f firing, point *points.Point) *stream.Result {
	r := &p.result
	*r = stream.Result{
		Upstreams: p.Upstreams, Key: stream.NameLabels(r.Key[:0], p.keyLabels, f.name),
		Start: f.Start, End: f.End, Pane: f.kind, Fields: r.Fields[:0], Revision: point.Revision,
	}
	p.Address(r, point)
	if p.labeller != nil {
		r.Key = append(r.Key, p.labeller.Label(f.Window))
	}
	if !f.bounded() {
		r.Shape, r.Start, r.End = stream.Unbounded, point.Base, 0
	}
	return r
}

// abandon leaves a pane's points as they are for good.
func (p *publisher) abandon(k *Key, c contents) {
	for i := 0; c.outlet(i) != nil; i++ {
		o := c.outlet(i)
		p.Abandon(&k.ledger, &o.Point)
		if o.former == nil {
			continue
		}
		for j := range o.former.stale {
			p.Abandon(&k.ledger, &o.former.stale[j].Point)
		}
		o.former.stale = o.former.stale[:0]
	}
}

// mover is contents that must know when their results move to a new point.
type mover interface{ movedOn() }

// moveOn sends a pane's next result to a new point, and leaves the earlier ones standing.
func (p *publisher) moveOn(k *Key, c contents) {
	p.abandon(k, c)
	for i := 0; c.outlet(i) != nil; i++ {
		c.outlet(i).Revision = 0
		c.outlet(i).markSent()
	}
	if m, cares := c.(mover); cares {
		m.movedOn()
	}
}
