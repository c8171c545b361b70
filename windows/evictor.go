package windows

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"weir/aggregates"
	"weir/configs"
	"weir/state/wire"
)

// Row is a reading that a window keeps whole, because an evictor may take it out again.
type Row struct {
	aggregates.Reading
	Arrival  int64   // its place among the key's readings
	Probe    float64 // the delta evictor's field, or NaN
	Reported bool    // the window's last result included it
	Fired    bool    // and so did its last firing, which a preview is not
}

// Rows is a window's readings in order of arrival.
type Rows struct {
	List   []Row
	trimAt int
}

// Add copies a row in. It evicts early where that changes no result, to bound the list by limit if it can.
func (r *Rows) Add(row Row, e *configs.Evictor, limit int) {
	n := len(r.List)
	r.List = slices.Grow(r.List, 1)[:n+1]
	row.Values = append(r.List[n].Values[:0], row.Values...)
	r.List[n] = row
	if e.Delta == nil && n+1 >= min(r.trimAt, limit) {
		r.Evict(e)
		r.trimAt = len(r.List)*3/2 + 4
	}
}

// Absorb takes the rows of a session that merges with this one.
func (r *Rows) Absorb(other *Rows) {
	r.List, other.List = append(r.List, other.List...), nil
	slices.SortFunc(r.List, func(a, b Row) int { return cmp.Compare(a.Arrival, b.Arrival) })
}

// Survivors says which rows an evictor keeps.
type Survivors struct {
	from                 int
	after                int64
	reference, threshold float64
}

// Survivors applies an evictor without removing anything.
func (r *Rows) Survivors(e *configs.Evictor) Survivors {
	s := Survivors{after: -Forever, reference: math.NaN()}
	switch {
	case e.Count > 0:
		s.from = len(r.List) - e.Count
	case e.Age > 0:
		for i := range r.List {
			s.after = max(s.after, r.List[i].Time-int64(e.Age))
		}
	case e.Delta != nil:
		s.threshold = e.Delta.Threshold
		for i := len(r.List) - 1; i >= 0 && math.IsNaN(s.reference); i-- {
			s.reference = r.List[i].Probe
		}
	}
	return s
}

// Keep reports whether the row at index i stays. One that lacks the delta evictor's field does.
func (s *Survivors) Keep(i int, row *Row) bool {
	distance := math.Abs(row.Probe - s.reference)
	return i >= s.from && row.Time > s.after && (math.IsNaN(distance) || distance < s.threshold)
}

// Surviving gives the rows that an evictor keeps, in order of arrival.
func (r *Rows) Surviving(e *configs.Evictor) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		survivors := r.Survivors(e)
		for i := max(survivors.from, 0); i < len(r.List); i++ {
			if survivors.Keep(i, &r.List[i]) && !yield(&r.List[i]) {
				return
			}
		}
	}
}

// Evict removes the rows that do not survive.
func (r *Rows) Evict(e *configs.Evictor) {
	survivors, kept := r.Survivors(e), 0
	for i := range r.List {
		if survivors.Keep(i, &r.List[i]) {
			r.List[kept], r.List[i] = r.List[i], r.List[kept] // a swap, so that Add can reuse the values
			kept++
		}
	}
	r.List = r.List[:kept]
}

// Size is about how many bytes the rows hold.
func (r *Rows) Size() int {
	if len(r.List) == 0 {
		return 0
	}
	return cap(r.List) * (64 + 16*cap(r.List[0].Values))
}

// Code writes or reads the rows, of at most that many fields.
func (r *Rows) Code(c *wire.Codec, fields int) {
	wire.Small(c, &r.trimAt)
	for i := range wire.List(c, &r.List) {
		row := &r.List[i]
		weighed, probed := row.Weight > 0, !math.IsNaN(row.Probe)
		c.Flags(&row.Reported, &row.Fired, &weighed, &probed)
		c.Time(&row.Time)
		c.Int(&row.Arrival)
		if weighed {
			c.Float(&row.Weight)
		} else {
			row.Weight = 0
		}
		if probed {
			c.Float(&row.Probe)
		} else {
			row.Probe = math.NaN()
		}
		for j := range wire.List(c, &row.Values) {
			v := &row.Values[j]
			wire.Small(c, &v.Field)
			c.Float(&v.Number)
			c.Require(v.Field >= 0 && v.Field < fields)
		}
	}
}
