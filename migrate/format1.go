package migrate

import (
	"math"

	"weir/aggregates"
	"weir/hub"
	"weir/points"
	"weir/state/wire"
	"weir/stream"
	"weir/triggers"
	"weir/watermark"
	"weir/windows"
)

// These are the layouts of format 1. Where a part is stored as it was then, its own Code method reads it.

const anyFields = math.MaxInt32 // the engine checks the numbers of fields when it reads the new record

type core struct {
	generation int64
	era        uint32
	floor      int64
	sequence   int64
	forgotten  map[string]*points.Ledger
	dropped    []uint32
	pipelines  []progress
	now        stream.Running
}

type progress struct {
	name, shape     string
	keysID, shelfID uint32
	keys, open      int64
	clock           watermark.Clock
	inbox           hub.Inbox
}

func (o *core) code(c *wire.Codec) {
	c.Int(&o.generation)
	wire.Small(c, &o.era)
	c.Int(&o.floor)
	c.Int(&o.sequence)
	wire.Map(c, &o.forgotten, func(l *points.Ledger) { l.Code(c) })
	for i := range wire.List(c, &o.dropped) {
		wire.Small(c, &o.dropped[i])
	}
	for i := range wire.List(c, &o.pipelines) {
		p := &o.pipelines[i]
		c.String(&p.name)
		c.String(&p.shape)
		wire.Small(c, &p.keysID)
		wire.Small(c, &p.shelfID)
		c.Int(&p.keys)
		c.Int(&p.open)
		p.clock.Code(c)
		p.inbox.Code(c)
	}
	wire.Small(c, &o.now)
}

type key struct {
	fields               string
	heard                stream.Running
	due                  stream.Due
	mark                 stream.Time
	open, arrivals, born int64
	era, triggerID       uint32
	ledger               points.Ledger
	crowd                *crowd
	devices              []device
	panes                []pane
	lane                 *lane
	sizes                *windows.Sizes
}

func (k *key) code(c *wire.Codec) {
	c.String(&k.fields)
	c.Running(&k.heard)
	c.Running(&k.due.Running)
	c.Time(&k.mark)
	c.Time(&k.due.Event)
	c.Int(&k.open)
	c.Int(&k.arrivals)
	c.Int(&k.born)
	wire.Small(c, &k.era)
	wire.Small(c, &k.triggerID)
	k.ledger.Code(c)
	k.devices = make([]device, 1)
	if wire.Optional(c, &k.crowd) {
		k.crowd.code(c)
		wire.List(c, &k.devices)
	}
	fields := len(stream.SplitLabels(nil, k.fields))
	for i := range k.devices {
		k.devices[i].code(c)
		c.Require(len(k.devices[i].series) <= fields)
	}
	for i := range wire.List(c, &k.panes) {
		k.panes[i].code(c)
	}
	if wire.Optional(c, &k.lane) {
		k.lane.code(c)
	}
	if wire.Optional(c, &k.sizes) {
		k.sizes.Code(c)
	}
}

// crowd is what a key with several devices knew of them all.
type crowd struct {
	agreedAt, sweptAt, pausedAt stream.Running
	paused                      [2]stream.Time
	seriesDue                   stream.Due
}

func (o *crowd) code(c *wire.Codec) {
	c.Running(&o.agreedAt)
	c.Running(&o.sweptAt)
	c.Running(&o.pausedAt)
	c.Time(&o.paused[0])
	c.Time(&o.paused[1])
	c.Running(&o.seriesDue.Running)
	c.Time(&o.seriesDue.Event)
}

type pane struct {
	ended, final, supplement, stray, changed, batches bool

	start, newest, end stream.Time
	previewAt          stream.Running
	batch              int64
	share
	trigger *triggers.State

	trimAt, fired int64
	rows          []row
	counted       *counted
	shown         [2]stream.Time
	stale         []stalePoint
	members       []member
}

func (p *pane) code(c *wire.Codec) {
	var triggered, more bool
	c.Flags(&p.ended, &p.final, &p.supplement, &p.stray, &p.changed, &p.batches, &triggered, &more)
	p.codeTimes(c)
	p.share.code(c)
	if triggered {
		p.trigger = new(triggers.State)
		p.trigger.Code(c)
	}
	if !more {
		return
	}
	c.Int(&p.trimAt)
	for i := range wire.List(c, &p.rows) {
		p.rows[i].code(c)
	}
	c.Int(&p.fired)
	if wire.Optional(c, &p.counted) {
		p.counted.code(c)
	}
	p.codeFormerPoints(c)
	for i := range wire.List(c, &p.members) {
		c.String(&p.members[i].name)
		p.members[i].code(c)
	}
}

// codeTimes is the same in both formats.
func (p *pane) codeTimes(c *wire.Codec) {
	c.Time(&p.start)
	c.Time(&p.newest)
	c.Time(&p.end)
	if p.changed {
		c.Running(&p.previewAt)
	}
	if p.batches {
		c.Int(&p.batch)
	}
}

// codeFormerPoints is the same in both formats.
func (p *pane) codeFormerPoints(c *wire.Codec) {
	c.Time(&p.shown[0])
	c.Time(&p.shown[1])
	for i := range wire.List(c, &p.stale) {
		c.Time(&p.stale[i].start)
		c.Time(&p.stale[i].end)
		p.stale[i].Code(c)
	}
}

type stalePoint struct {
	start, end stream.Time
	points.Point
}

type member struct {
	name string
	share
}

type share struct {
	point  points.Point
	total  aggregates.Set
	unsent *aggregates.Set
}

func (s *share) code(c *wire.Codec) {
	s.point.Code(c)
	s.total.Code(c, anyFields)
	if wire.Optional(c, &s.unsent) {
		s.unsent.Code(c, anyFields)
	}
}

type row struct {
	aggregates.Row
	reported, fired, probed bool
	arrival                 int64
	probe                   float64
}

func (r *row) code(c *wire.Codec) {
	var weighed bool
	c.Flags(&r.reported, &r.fired, &weighed, &r.probed)
	c.Time(&r.Time)
	c.Int(&r.arrival)
	if weighed {
		c.Float(&r.Weight)
	}
	if r.probed {
		c.Float(&r.probe)
	}
	for i := range wire.List(c, &r.Columns) {
		var v float64
		wire.Small(c, &r.Columns[i].Field)
		c.Float(&v)
		r.Columns[i].Value = stream.Float(v)
	}
}

// counted is a sliding count window. Its layout is the same in both formats.
type counted struct {
	seen, passed int64
	slices       windows.Slices
	began        []stream.Time
}

func (o *counted) code(c *wire.Codec) {
	c.Int(&o.seen)
	c.Int(&o.passed)
	o.slices.Code(c, anyFields)
	for i := range wire.List(c, &o.began) {
		c.Time(&o.began[i])
	}
}

// lane is sliced windows.
type lane struct {
	floor, closed, open int64
	slices              windows.Slices
	runs                []run
	emitted             []emitted
}

type run struct {
	next, last, lag int64
	newest          stream.Time
}

type emitted struct {
	step int64
	points.Point
}

func (l *lane) code(c *wire.Codec) {
	c.Int(&l.floor)
	c.Int(&l.closed)
	c.Int(&l.open)
	l.codeSlices(c)
	for i := range wire.List(c, &l.emitted) {
		c.Int(&l.emitted[i].step)
		l.emitted[i].Code(c)
	}
}

// codeSlices is the same in both formats.
func (l *lane) codeSlices(c *wire.Codec) {
	l.slices.Code(c, anyFields)
	for i := range wire.List(c, &l.runs) {
		c.Int(&l.runs[i].next)
		c.Int(&l.runs[i].last)
		c.Time(&l.runs[i].newest)
		c.Int(&l.runs[i].lag)
	}
}
