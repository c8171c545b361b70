package migrate

import (
	"github.com/cespare/xxhash/v2"

	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
)

// These write the window operator's layouts of format 2.

func (t *target) writeKey(c *wire.Codec, k *key) {
	triggerID := t.newTrigger
	if k.triggerID != t.oldTrigger { // it has not been used since an edit
		triggerID++
	}
	c.View(k.fields)
	c.Time(&k.mark)
	c.Time(&k.due.Event)
	c.Int(&k.open)
	wire.Small(c, &k.era)
	wire.Small(c, &triggerID)
	k.ledger.Code(c)
	grouped := !t.keysAreDevices && !t.spec.Watermark.Shared
	c.Flags(new(true), new(true), new(k.lane != nil), &grouped, new(k.sizes != nil))
	c.Running(&k.due.Running)
	c.Int(&k.arrivals)
	c.Int(&k.born)
	for i := range wire.List(c, &k.panes) {
		t.writePane(c, &k.panes[i])
	}
	if k.lane != nil {
		k.lane.code(c)
	}
	if grouped {
		t.writeGroup(c, k)
	}
	if k.sizes != nil {
		k.sizes.Code(c)
	}
}

func (t *target) writeGroup(c *wire.Codec, k *key) {
	all := k.crowd
	if all == nil {
		all = &crowd{paused: [2]stream.Time{stream.EndOfTime, stream.EndOfTime}}
		k.devices[0].active = k.devices[0].Clock.Started
	}
	disorder, members := t.spec.Watermark.OutOfOrderness, k.devices[:min(len(k.devices), watermark.MaxMembers)]
	overflow := stream.EndOfTime
	for i := range k.devices[len(members):] {
		if d := &k.devices[len(members)+i]; d.active {
			overflow = min(overflow, d.Clock.Mark(disorder))
		}
	}
	c.Flags(new(k.crowd != nil))
	c.Running(&all.agreedAt)
	c.Running(&all.sweptAt)
	c.Running(&all.pausedAt)
	c.Time(&all.paused[0])
	c.Time(&all.paused[1])
	c.Running(&k.heard)
	c.Time(&overflow)
	c.Time(new(stream.EndOfTime))
	for i := range wire.List(c, &members) {
		d := &members[i]
		c.Flags(&d.active)
		c.Uint(new(xxhash.Sum64String(d.name)))
		c.Running(&d.idleAt)
		if d.active {
			c.Time(new(d.Clock.Mark(disorder)))
		}
	}
}

func (t *target) writePane(c *wire.Codec, p *pane) {
	c.Flags(&p.ended, &p.final, &p.supplement, &p.stray, &p.changed, &p.batches, new(p.trigger != nil))
	p.codeTimes(c)
	if p.trigger != nil {
		p.trigger.Code(c)
	}
	traits := t.window.Assigner.Traits()
	if t.window.Top != nil {
		for i := range wire.List(c, &p.members) {
			m := &p.members[i]
			c.View(m.name)
			writeOutlet(c, &m.share, false)
			m.total.Code(c, anyFields)
		}
		return
	}
	writeOutlet(c, &p.share, traits.Merging)
	if traits.Merging {
		p.codeFormerPoints(c)
	}
	switch {
	case t.window.Evictor != nil:
		writeRows(c, p)
	case traits.Batch != nil && traits.Batch.Size != traits.Batch.Slide:
		if p.counted == nil {
			p.counted = new(counted)
		}
		p.counted.code(c)
	default:
		p.total.Code(c, anyFields)
	}
}

func writeOutlet(c *wire.Codec, s *share, formerPointsFollow bool) {
	s.point.Code(c)
	c.Flags(new(s.unsent != nil), &formerPointsFollow)
	if s.unsent != nil {
		s.unsent.Code(c, anyFields)
	}
}

func writeRows(c *wire.Codec, p *pane) {
	c.Int(&p.trimAt)
	c.Int(&p.fired)
	for i := range wire.List(c, &p.rows) {
		r := &p.rows[i]
		c.Flags(&r.reported, &r.fired, &r.probed)
		c.Int(&r.arrival)
		if r.probed {
			c.Float(&r.probe)
		}
		r.Row.Code(c, anyFields)
	}
}
