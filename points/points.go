// Package points gives each result a timestamp at which it overwrites nothing that it should not.
//
// A database keeps one value for each series and timestamp: a point. A result may overwrite a point only if it
// includes all of that point's readings. Any other result goes n nanoseconds later, to a point of its own.
package points

import (
	"fmt"
	"hash/fnv"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// Point is where a window's results are written.
type Point struct {
	Base     stream.Time
	N        int64
	Revision uint32 // results so far that the next one includes
	Placed   bool
}

// Code writes or reads the point.
func (p *Point) Code(c *wire.Codec) {
	wire.Small(c, &p.Revision)
	c.Flags(&p.Placed)
	if p.Placed {
		c.Time(&p.Base)
		c.Int(&p.N)
	}
}

// Registry is what all pipelines know of the points that no key answers for.
type Registry struct {
	Era       uint32             // changes whenever state is lost
	floor     int64              // added to every n since then
	forgotten map[string]*Ledger // by measurement: the points of keys that are gone
}

// Distrust says that state was lost: from here on no result lands on a point that might have been written.
func (r *Registry) Distrust(salt uint64) {
	const lowest, choices = 100_000, 800_000 // above any n in ordinary use, and still within the millisecond
	h := fnv.New32a()
	fmt.Fprint(h, r.Era, salt)
	r.Era = h.Sum32()
	r.floor = lowest + int64(r.Era%choices)
}

// Code writes or reads the registry.
func (r *Registry) Code(c *wire.Codec) {
	wire.Small(c, &r.Era)
	c.Int(&r.floor)
	wire.Map(c, &r.forgotten, func(l *Ledger) { l.Code(c) })
}

// Placer places the points of one measurement.
type Placer struct {
	*Registry
	Measurement string
	Spacing     time.Duration // points this close are noted as one stretch
}

// NewLedger returns the ledger of a new key, which may have had a namesake.
func (p *Placer) NewLedger() Ledger {
	if forgotten := p.forgotten[p.Measurement]; forgotten != nil {
		return *forgotten
	}
	return Ledger{}
}

// Forget keeps a note of the points of a key that is gone.
func (p *Placer) Forget(l *Ledger) {
	wire.Entry(&p.forgotten, p.Measurement).Absorb(l, time.Hour)
}

// Place gives a result a point that no other has, with an n of least or more.
func (p *Placer) Place(l *Ledger, point *Point, base stream.Time, least int64) {
	point.Base, point.N, point.Placed = base, max(l.Free(base), least), true
	if point.N > 0 {
		p.note(l, point)
	}
}

// Abandon leaves a point as it is for good.
func (p *Placer) Abandon(l *Ledger, point *Point) {
	if point.Placed {
		p.note(l, point)
		point.Placed = false
	}
}

// Timestamp is the time that the database sees.
func (p *Placer) Timestamp(point *Point) stream.Time {
	return point.Base + stream.Time(p.floor+point.N)
}

func (p *Placer) note(l *Ledger, point *Point) {
	l.add(span{point.Base, point.Base + stream.Time(point.N), point.N}, p.Spacing)
}
