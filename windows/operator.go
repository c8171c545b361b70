package windows

import (
	"cmp"
	"fmt"
	"slices"

	"weir/aggregates"
	"weir/forward"
	"weir/operator"
	"weir/state/wire"
	"weir/stream"
)

// Operator is the window operator. It also implements operator.Creditor, Merger, Closer and Lister.
type Operator struct {
	spec      *Spec
	closer    *closer
	placement placement
	tooLate   forward.Writer
	slices    bool // the placement is the slicer
	endless   bool

	// Memory for the element in hand, which would otherwise be allocated for each.
	input  input
	row    aggregates.Row
	merged aggregates.Set
	panes  []*pane
}

// NewKey implements operator.Operator.
func (o *Operator) NewKey(name string, now operator.Now) operator.Key {
	c := o.closer
	k := c.pool.key(name)
	k.schema, k.mark, k.due, k.ledger = o.spec.Selection.FirstSchema(), -stream.Forever, stream.NotDue(), c.out.NewLedger()
	k.era, k.triggerID = c.out.Era, c.triggerID
	k.archived = c.archive.log().Latest() // it may have had a namesake
	if o.endless {
		k.owner(now.Running)
	}
	return k
}

// Unpack implements operator.Operator.
func (o *Operator) Unpack(name string, c *wire.Codec) operator.Key {
	store := o.closer.paneStore
	k := store.pool.key(name)
	k.schema = o.spec.Selection.Schema(c.View(""))
	k.code(c, store.pool.pane)
	c.Require(k.sliced == nil || o.closer.slicer != nil)
	for _, p := range k.panes {
		store.track(p)
	}
	if _, own := o.closer.marks.(oneClock); own {
		k.group = nil
	}
	return k
}

// Recycle implements operator.Operator.
func (o *Operator) Recycle(k operator.Key) { o.closer.pool.recycleKey(k.(*Key)) }

// Admit implements operator.Operator. It takes out the new fields that the key has no room for.
func (o *Operator) Admit(k operator.Key, r *stream.Reading) error {
	room := o.schemaOf(k).Room()
	if room.Ample(r.Fields) {
		return nil
	}
	var refused string
	counts := false
	r.Fields = slices.DeleteFunc(r.Fields, func(f stream.Field) bool {
		if f.Value.Kind() == stream.KindNull {
			return false
		}
		fits := room.Take(f.Name)
		if !fits {
			refused = cmp.Or(refused, f.Name)
		}
		counts = counts || fits
		return !fits
	})
	switch {
	case refused == "":
		return nil
	case counts:
		return operator.Trimmed{Reason: tooManyFields(refused, room)}
	}
	return tooManyFields(refused, room)
}

func tooManyFields(name string, room aggregates.Room) error {
	return fmt.Errorf("%w: there is no room for %.60q, as %s", operator.ErrTooManyFields, name, room.Why())
}

// AdmitPartial implements operator.Merger.
func (o *Operator) AdmitPartial(k operator.Key, p *aggregates.Partial) error {
	if p.End > o.closer.timeline.SliceEnd(p.Start) {
		return fmt.Errorf("the gateway's window of %v does not fit within the hub's; make the hub's size, slide and offset whole multiples of it", p.End.Sub(p.Start))
	}
	room := o.schemaOf(k).Room()
	for i := range p.Set.Cells {
		if p.Set.Has(i) && !room.Take(p.Fields[i]) {
			return tooManyFields(p.Fields[i], room)
		}
	}
	return nil
}

func (o *Operator) schemaOf(k operator.Key) *aggregates.Schema {
	if k == nil {
		return o.spec.Selection.FirstSchema()
	}
	return k.(*Key).schema
}

// OnReading implements operator.Operator.
func (o *Operator) OnReading(state operator.Key, e *operator.Element, now operator.Now) operator.Outcome {
	k, r := o.current(state, now), e.Reading
	o.row.Time = r.Time
	if o.spec.Weight != "" {
		o.row.Weight = r.Value(o.spec.Weight).Float()
	}
	k.schema = k.schema.Arrange(&o.row, r.Fields)
	o.input = input{Origin: &e.Origin, Placing: Placing{r.Time, e.Doubtful(), r}, now: now.Running, until: r.Time, count: 1, row: &o.row}

	mark, outcome := o.markAfter(k, &e.Origin, now.Running), operator.Counted
	taken := o.count(k, &o.input, e.Credits)
	if !taken && !o.betweenWindows(r.Time, e.LateBefore) {
		o.tooLate.Write(r, string(e.Device), k.owner(now.Running))
		outcome = operator.TooLate
	}
	o.conclude(k, mark, now)
	return outcome
}

// OnPartial implements operator.Merger.
func (o *Operator) OnPartial(state operator.Key, from *operator.Origin, p *aggregates.Partial, now operator.Now) {
	k := o.current(state, now)
	mark := o.markAfter(k, from, now.Running)
	if p != nil && !p.Set.Empty() {
		k.schema = k.schema.Renumber(&o.merged, p)
		o.input = input{Origin: from, Placing: Placing{Time: p.Start}, now: now.Running, until: p.End, count: p.Set.Readings, merged: &o.merged}
		o.count(k, &o.input, nil)
	}
	o.conclude(k, mark, now)
}

// OnCredits implements operator.Creditor.
func (o *Operator) OnCredits(state operator.Key, from *operator.Origin, credits []aggregates.Credit, now operator.Now) {
	k := state.(*Key)
	o.adapt(k)
	o.book(k, credits, booking{from: from, now: now.Running})
	o.closer.conclude(k, k.mark)
}

// OnTimer implements operator.Operator.
func (o *Operator) OnTimer(state operator.Key, now operator.Now) {
	if k := o.current(state, now); k.due.Running <= now.Running {
		o.closer.wake(k, now.Running)
	}
}

// Retire implements operator.Operator. It closes every time window, previews the others, and leaves a note of their points.
func (o *Operator) Retire(state operator.Key, _ operator.Cause, now operator.Now) bool {
	k, c := o.current(state, now), o.closer
	if !o.endless {
		c.closeAll(k)
	}
	for _, p := range k.panes {
		c.flush(k, p)
		c.out.abandon(k, p.contents)
	}
	c.out.Forget(&k.ledger)
	c.setOpen(k, 0)
	return false
}

// Close implements operator.Closer.
func (o *Operator) Close() { o.closer.out.Retire() }

// betweenWindows reports that a time which is not late is in no window, as where the slide is longer than the size.
func (o *Operator) betweenWindows(t, lateBefore stream.Time) bool {
	if o.closer.timeline == nil || t < lateBefore {
		return false
	}
	from, to := o.closer.timeline.Span(t)
	return t < from || t >= to
}

func (o *Operator) markAfter(k *Key, from *operator.Origin, now stream.Running) stream.Time {
	mark, back := o.closer.marks.after(k, from, now)
	if back && mark < k.mark {
		o.closer.rewind(k, mark)
	}
	return mark
}

// count gives an element to its windows, and reports whether any took it. The credits go first, so that a firing has them.
func (o *Operator) count(k *Key, in *input, credits []aggregates.Credit) (taken bool) {
	o.panes, taken = o.placement.place(o.panes[:0], k, in)
	if len(credits) > 0 {
		by := booking{from: in.Origin, now: in.now}
		if len(o.panes) > 0 {
			by.own = o.panes[0]
		}
		o.book(k, credits, by)
	}
	for _, p := range o.panes {
		o.closer.add(k, p, in)
		o.closer.schedule(k, p)
	}
	return taken
}

func (o *Operator) book(k *Key, credits []aggregates.Credit, b booking) {
	likely := 0 // fields mostly come in the schema's order
	for i := range credits {
		b.Credit = credits[i]
		b.field, k.schema = k.schema.With(b.Field, likely)
		likely = b.field + 1
		if b.field >= 0 {
			o.placement.credit(k, b)
		}
	}
}

func (o *Operator) conclude(k *Key, mark stream.Time, now operator.Now) {
	o.closer.conclude(k, mark)
	if k.mark > -stream.Forever {
		o.closer.gauges.MarkLag = now.Wall.Sub(k.mark)
	}
}
