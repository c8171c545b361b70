package migrate

import (
	"github.com/cespare/xxhash/v2"

	"weir/points/timestamps"
	"weir/state/wire"
	"weir/stream"
	"weir/watermark"
	"weir/windows"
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
	archived := -stream.Forever
	if t.window.OnHub {
		archived = stream.Forever
	}
	c.Time(&archived)
	c.Int(&k.open)
	wire.Small(c, &k.era)
	wire.Small(c, &triggerID)
	k.ledger.Code(c)
	grouped := !t.keysAreDevices && !t.spec.Watermark.Shared
	c.Flags(new(true), new(true), new(k.lane != nil), &grouped, new(k.sizes != nil), new(true))
	c.Running(&k.due.Running)
	c.Int(&k.arrivals)
	for i := range wire.List(c, &k.panes) {
		t.writePane(c, &k.panes[i])
	}
	if k.lane != nil {
		t.writeLane(c, k.lane)
	}
	if grouped {
		t.writeGroup(c, k)
	}
	if k.sizes != nil {
		k.sizes.Code(c)
	}
	timestamps.NewUsed(k.ledger.Latest(), 0).Code(c)
}

func (t *target) writeLane(c *wire.Codec, l *lane) {
	c.Int(&l.floor)
	c.Int(&l.closed)
	var unfinished [][2]windows.Number // the first and last of each range
	for n, ok := l.slices.Next(windows.Number(l.closed)); ok; n, ok = l.slices.Next(n) {
		if last := len(unfinished) - 1; last >= 0 && unfinished[last][1] == n-1 {
			unfinished[last][1] = n
		} else {
			unfinished = append(unfinished, [2]windows.Number{n, n})
		}
	}
	previous := windows.Number(l.closed)
	for _, r := range wire.List(c, &unfinished) {
		wire.Small(c, new(r[0]-previous))
		wire.Small(c, new(r[1]-r[0]))
		previous = r[1]
	}
	c.Len(0) // none is corrected
	c.Len(0) // or recalled
	l.codeSlices(c)
	number := l.floor
	for _, e := range wire.List(c, &l.emitted) {
		number += e.step
		c.Int(&e.step)
		c.Flags(new(number <= l.closed))
		e.Series = t.series
		e.Code(c)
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
	c.Flags(new(p.supplement && !t.window.OnHub))
	p.codeTimes(c)
	if p.trigger != nil {
		p.trigger.Code(c)
	}
	traits := t.window.Assigner.Traits()
	if t.window.Top != nil {
		for i := range wire.List(c, &p.members) {
			m := &p.members[i]
			c.View(m.name)
			t.writeOutlet(c, &m.share, false)
			m.total.Code(c, anyFields)
		}
		return
	}
	t.writeOutlet(c, &p.share, traits.Merging)
	if traits.Merging {
		for i := range p.stale {
			p.stale[i].Series = t.series
		}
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

func (t *target) writeOutlet(c *wire.Codec, s *share, formerPointsFollow bool) {
	s.point.Series = t.series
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
		r.Code(c, anyFields)
	}
}
