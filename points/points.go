// Package points gives each result a series and a timestamp at which it overwrites nothing that it should not.
//
// A database keeps one value for each series and timestamp: a point. A result may overwrite a point only if it
// includes all of that point's readings. Any other result goes n nanoseconds later, to a point of its own.
package points

import (
	"time"

	"weir/state/wire"
	"weir/stream"
)

// Point is where a window's results are written. Once abandoned, it knows which n would come next at its base.
type Point struct {
	Base      stream.Time
	N         int64
	Series    uint32 // its place in the Registry, from 1
	Revision  uint32 // results so far that the next one includes
	Placed    bool
	Withdrawn bool // its last result said that it no longer stands
}

// Code writes or reads the point.
func (p *Point) Code(c *wire.Codec) {
	wire.Small(c, &p.Revision)
	abandoned, hasSeries := !p.Placed && p.N > 0, p.Placed && p.Series > 0
	c.Flags(&p.Placed, &abandoned, &hasSeries, &p.Withdrawn)
	if p.Placed || abandoned {
		c.Time(&p.Base)
		c.Int(&p.N)
	} else {
		p.Base, p.N = 0, 0
	}
	if hasSeries {
		wire.Small(c, &p.Series)
	}
}

// Placer places the points of one measurement.
type Placer struct {
	*Registry
	measurement string
	series      uint32
	spacing     time.Duration
}

// Placer returns one for the points of a series. Those no further apart than spacing are noted as one stretch.
func (r *Registry) Placer(s Series, spacing time.Duration) *Placer {
	return &Placer{Registry: r, measurement: s.Measurement, series: r.number(s), spacing: spacing}
}

// Beside returns a placer for another measurement, whose points go in the same ledgers.
func (p *Placer) Beside(measurement string) *Placer {
	beside := *p
	beside.series = p.number(Series{measurement, p.all[p.series-1].Tags})
	return &beside
}

// NewLedger returns the ledger of a new key, which may have had a namesake.
func (p *Placer) NewLedger() Ledger {
	if forgotten := p.forgotten[p.measurement]; forgotten != nil {
		return *forgotten
	}
	return Ledger{}
}

// Forget keeps a note of the points of a key that is gone.
func (p *Placer) Forget(l *Ledger) { wire.Entry(&p.forgotten, p.measurement).Absorb(l, time.Hour) }

// Forgotten reports whether a key that is gone may have written a point at a base.
func (p *Placer) Forgotten(base stream.Time) bool {
	l := p.forgotten[p.measurement]
	return l != nil && l.Overlaps(base, base)
}

// Retire says that the operator is gone, with all its keys, so that its points are foreign to any that follows.
func (p *Placer) Retire() {
	if forgotten := p.forgotten[p.measurement]; forgotten != nil {
		*wire.Entry(&p.foreign, p.measurement) = *forgotten
	}
}

// Foreign reports whether an earlier operator may have written a point from one base to another.
func (p *Placer) Foreign(from, to stream.Time) bool {
	l := p.foreign[p.measurement]
	return l != nil && l.Overlaps(from, to)
}

// Place gives a result a point that, by the key's ledger, no other has, with an n of least or more.
func (p *Placer) Place(l *Ledger, point *Point, base stream.Time, least int64) {
	p.PlaceAt(point, base, max(l.Free(base), least))
	if point.N > 0 {
		p.note(l, point)
	}
}

// PlaceNext places the point of a window that has had no other points than those abandoned by this one.
func (p *Placer) PlaceNext(point *Point, base stream.Time) {
	if point.Base != base {
		point.N = 0
	}
	p.PlaceAt(point, base, point.N)
}

// PlaceAt places a point that is known to be free.
func (p *Placer) PlaceAt(point *Point, base stream.Time, n int64) {
	point.Base, point.N, point.Series, point.Placed, point.Withdrawn = base, n, p.series, true, false
}

// Abandon leaves a point as it is for good.
func (p *Placer) Abandon(l *Ledger, point *Point) {
	if point.Placed {
		p.note(l, point)
		point.Placed, point.Withdrawn, point.N = false, false, point.N+1
	}
}

// Address sets a result's series and timestamp to a point's. A correction so goes to the
// series that was first written, even if an edit has since changed the measurement or the tags.
func (p *Placer) Address(r *stream.Result, point *Point) {
	number := point.Series
	if number == 0 || int(number) > len(p.all) { // the registry was lost
		number = p.series
	}
	s := &p.all[number-1]
	r.Measurement, r.Tags, r.Point = s.Measurement, s.Tags, point.Base+stream.Time(p.floor+point.N)
}

func (p *Placer) note(l *Ledger, point *Point) {
	l.add(span{point.Base, point.Base + stream.Time(point.N), point.N}, p.spacing)
}
