package windows

import (
	"cmp"
	"math"
	"slices"
	"unsafe"

	"weir/aggregates"
	"weir/state/wire"
	"weir/stream"
)

// rows is the contents of a window with an evictor: its readings, whole and in order of arrival.
type rows struct {
	rules  *rowRules
	list   []row
	trimAt int   // the length at which to evict early
	fired  int64 // how many rows the last firing at this point had
	out    outlet
}

// rowRules is what all of an operator's rows share.
type rowRules struct {
	Evictor
	limit  int
	folded aggregates.Set // valid until the next fold
}

type row struct {
	aggregates.Row
	arrival  int64   // its place among the key's readings
	probe    float64 // the delta evictor's field, or NaN
	reported bool    // the window's last result included it
	fired    bool    // and so did its last firing, which a preview is not
}

// add evicts early where that changes no result, to bound the list if it can.
func (r *rows) add(k *Key, in *input) (full bool) {
	k.arrivals++
	n := len(r.list)
	r.list = slices.Grow(r.list, 1)[:n+1]
	added := row{Row: *in.row, arrival: k.arrivals, probe: r.rules.probe(in.Reading)}
	added.Columns = append(r.list[n].Columns[:0], added.Columns...)
	r.list[n] = added
	if r.rules.final() && len(r.list) >= min(r.trimAt, r.rules.limit) {
		r.evict()
		r.trimAt = len(r.list)*3/2 + 4
	}
	return len(r.list) >= r.rules.limit
}

func (r *rows) evict() {
	survivors, kept := r.rules.survivors(r.list), 0
	for i := range r.list {
		if survivors.keeps(i, &r.list[i]) {
			r.list[kept], r.list[i] = r.list[i], r.list[kept] // a swap, so that add can reuse the columns
			kept++
		}
	}
	r.list = r.list[:kept]
}

// fold sums up the rows that the evictor would keep.
func (r *rows) fold(add func(*aggregates.Set, *aggregates.Row)) *aggregates.Set {
	set, survivors := &r.rules.folded, r.rules.survivors(r.list)
	set.Reset()
	for i := survivors.from; i < len(r.list); i++ {
		if survivors.keeps(i, &r.list[i]) {
			add(set, &r.list[i].Row)
		}
	}
	return set
}

// watched is worked out again for each reading, so it leaves out the fields that no condition names.
func (r *rows) watched(schema *aggregates.Schema) *aggregates.Set { return r.fold(schema.AddReferred) }

func (r *rows) summary(schema *aggregates.Schema, _ string) *aggregates.Set {
	return r.fold(func(set *aggregates.Set, row *aggregates.Row) { set.Add(row, schema.Plans) })
}

func (r *rows) renumber(renumbering aggregates.Renumbering) {
	for i := range r.list {
		renumbering.Row(&r.list[i].Row)
	}
	r.out.renumber(renumbering)
}

func (r *rows) emit(f firing) {
	if f.kind != stream.Idle {
		r.evict()
	}
	set := r.summary(f.key.schema, "")
	if !f.out.blank(set) {
		r.report(f)
		f.out.offer(f, &r.out, set)
	}
}

// report marks the rows that are about to be emitted. If the last firing had any that this result lacks,
// it must not be overwritten. A preview always is, so that silence moves no point.
func (r *rows) report(f firing) {
	survivors, fires := r.rules.survivors(r.list), f.kind != stream.Idle
	var kept, firedBefore int64
	r.out.markSent()
	for i := range r.list {
		row := &r.list[i]
		keep := survivors.keeps(i, row)
		if keep {
			kept++
		}
		if keep && row.fired {
			firedBefore++
		}
		if keep && !row.reported && f.out.wantsUnsent() {
			need(&r.out.unsent).Add(&row.Row, f.key.schema.Plans)
		}
		row.reported = keep
		if fires {
			row.fired = keep
		}
	}
	if firedBefore < r.fired {
		f.out.moveOn(f.key, r)
	}
	if fires {
		r.fired = kept
	}
}

// movedOn implements mover.
func (r *rows) movedOn() { r.fired = 0 }

func (r *rows) absorb(other contents, _ []aggregates.Plan) {
	later := other.(*rows)
	for i := range later.list {
		r.list = append(r.list, later.list[i])
		later.list[i].Columns = nil // they are r's now
	}
	slices.SortFunc(r.list, func(a, b row) int { return cmp.Compare(a.arrival, b.arrival) })
	r.fired += later.fired
	r.out.absorb(&later.out)
}

func (r *rows) purge() {
	r.list, r.fired, r.trimAt = r.list[:0], 0, 0
	r.out.reset()
}

func (r *rows) outlet(i int) *outlet { return only(&r.out, i) }

func (r *rows) size() int {
	size := int(unsafe.Sizeof(*r)) + r.out.size()
	if cap(r.list) > 0 {
		size += cap(r.list) * (int(unsafe.Sizeof(row{})) + cap(r.list[:1][0].Columns)*int(unsafe.Sizeof(aggregates.Column{})))
	}
	return size
}

func (r *rows) code(c *wire.Codec, fields int) {
	r.out.code(c, fields)
	wire.Small(c, &r.trimAt)
	c.Int(&r.fired)
	for i := range wire.List(c, &r.list) {
		row := &r.list[i]
		probed := !math.IsNaN(row.probe)
		c.Flags(&row.reported, &row.fired, &probed)
		c.Int(&row.arrival)
		if probed {
			c.Float(&row.probe)
		} else {
			row.probe = math.NaN()
		}
		row.Code(c, fields)
	}
}
