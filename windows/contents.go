package windows

import (
	"slices"
	"unsafe"

	"weir/aggregates"
	"weir/operator"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// contents is what a pane keeps of its readings. An operator has one kind, which paneMaker chooses.
type contents interface {
	// add takes an element, and reports whether the pane can now hold no more.
	add(k *Key, in *input) (full bool)
	// emit publishes what the pane has to say.
	emit(f firing)
	// purge forgets the readings, once their points have been abandoned.
	purge()
	// outlet gives the places that results go to, one by one, and then nil.
	outlet(i int) *outlet
	// watched is the readings as far as a when trigger looks at them.
	watched(schema *aggregates.Schema) *aggregates.Set
	// summary is all the readings of one key, valid until the next call on any pane.
	summary(schema *aggregates.Schema, member string) *aggregates.Set
	renumber(aggregates.Renumbering)
	size() int
	code(c *wire.Codec, fields int)
}

// creditable is contents that can take what happens between readings.
type creditable interface {
	// accumulatedFor returns where the credits of a key go.
	accumulatedFor(key stream.Labels) *accumulated
}

// mergeable is contents that sessions can have.
type mergeable interface {
	absorb(later contents, plans []aggregates.Plan)
}

// paneMaker returns what makes empty panes with the contents that a spec calls for.
func paneMaker(spec *Spec) func() *pane {
	traits := spec.Assigner.Traits()
	switch {
	case spec.Evictor != nil:
		rules := &rowRules{Evictor: spec.Evictor, limit: spec.MaxRows}
		return func() *pane { return &pane{contents: &rows{rules: rules}} }
	case traits.Batch.slides():
		rules := &countedRules{Batch: *traits.Batch}
		return func() *pane { return &pane{contents: &counted{rules: rules}} }
	case spec.Top != nil:
		rules := &rankRules{Top: *spec.Top}
		return func() *pane { return &pane{contents: &ranked{rules: rules}} }
	}
	return newAccumulatingPane
}

// input is the reading, or the merged window, that is being counted.
type input struct {
	*operator.Origin
	Placing
	now   stream.Running
	until stream.Time // the latest time that it covers
	count int64       // its readings

	row    *aggregates.Row // a reading has this
	merged *aggregates.Set // and a merged window this
}

func (in *input) addTo(set *aggregates.Set, plans []aggregates.Plan) {
	if in.row != nil {
		set.Add(in.row, plans)
	} else {
		set.Merge(in.merged, plans)
	}
}

// outlet is one point, and what it has not been sent.
type outlet struct {
	points.Point
	unsent *aggregates.Set // the readings since the last result; nil unless someone wants them apart
	former *formerPoints   // a session's only
	// audience is Output.Audience as it was at the last result. It means nothing before the first.
	audience uint32
}

// formerPoints is where a session has written results before it grew or merged.
type formerPoints struct {
	shown Window // the bounds in its last result
	stale []stalePoint
}

type stalePoint struct {
	Window
	points.Point
}

// tracksUnsent reports whether what comes must go to unsent too. Before the first result, all is unsent.
func (o *outlet) tracksUnsent() bool { return o.unsent != nil && o.Revision > 0 }

// lastAudience is that of the result which the next one revises, or 0.
func (o *outlet) lastAudience() uint32 {
	if o.Revision == 0 {
		return 0
	}
	return o.audience
}

func (o *outlet) markSent() {
	if o.unsent != nil {
		o.unsent.Reset()
	}
}

// outdate sets a session's point aside, to be superseded with its next result.
func (o *outlet) outdate() {
	if o.Placed && o.former != nil {
		o.former.stale = append(o.former.stale, stalePoint{o.former.shown, o.Point})
		o.Placed, o.N = false, 0
	}
}

// takeBack makes a stale point the outlet's own, if the session has grown to where that stands.
func (o *outlet) takeBack(base stream.Time) {
	if i := slices.IndexFunc(o.former.stale, func(p stalePoint) bool { return p.Base == base }); i >= 0 && !o.Placed {
		revision := o.Revision
		o.Point = o.former.stale[i].Point
		o.former.stale = slices.Delete(o.former.stale, i, i+1)
		o.Revision = revision
	}
}

// absorb takes over the points of a later session.
func (o *outlet) absorb(later *outlet) {
	o.audience = max(o.lastAudience(), later.lastAudience()) // so that nobody gets either's readings twice
	o.Revision = max(o.Revision, later.Revision)
	if later.former != nil {
		later.outdate()
		former := need(&o.former)
		former.stale = append(former.stale, later.former.stale...)
		later.former.stale = later.former.stale[:0]
	}
}

func (o *outlet) reset() {
	o.Point = points.Point{Base: o.Base, N: o.N} // which tell where the next one can go
	o.markSent()
	if o.former != nil {
		*o.former = formerPoints{stale: o.former.stale[:0]}
	}
}

func (o *outlet) renumber(r aggregates.Renumbering) {
	if o.unsent != nil {
		r.Set(o.unsent)
	}
}

func (o *outlet) size() int {
	if o.unsent == nil {
		return 0
	}
	return int(unsafe.Sizeof(*o.unsent)) + o.unsent.Size()
}

func (o *outlet) code(c *wire.Codec, fields int) {
	o.Code(c)
	hasUnsent := o.unsent != nil && !o.unsent.Empty()
	hasFormer := o.former != nil && (o.Placed || len(o.former.stale) > 0)
	hasAudience := o.lastAudience() > 0
	c.Flags(&hasUnsent, &hasFormer, &hasAudience)
	if hasAudience {
		wire.Small(c, &o.audience)
	} else {
		o.audience = 0
	}
	if hasUnsent {
		need(&o.unsent).Code(c, fields)
	}
	if hasFormer {
		former := need(&o.former)
		former.shown.code(c)
		for i := range wire.List(c, &former.stale) {
			former.stale[i].code(c)
			former.stale[i].Code(c)
		}
	}
}

func (w *Window) code(c *wire.Codec) {
	c.Time(&w.Start)
	c.Time(&w.End)
}

// need makes a part that most pipelines do without, the first time that it is used.
func need[T any](part **T) *T {
	if *part == nil {
		*part = new(T)
	}
	return *part
}

// only is the outlet method of contents that have one.
func only(o *outlet, i int) *outlet {
	if i > 0 {
		return nil
	}
	return o
}
