package aggregates

import (
	"slices"

	"weir/aggregates/sketch"
	"weir/state/wire"
	"weir/stream"
)

// values keeps every value for an exact median, until there are too many and a sketch takes over.
type values struct {
	list   []float64
	sorted int // how many of them, from the first, are known to be in order
	spill  *sketch.Quantiles
}

func (v *values) Add(o Observation, plan Plan) {
	v.list = append(v.list, o.Value.Float())
	v.spillPast(plan.MaxValues)
}

func (v *values) Merge(from *Cell, plan Plan) {
	if from.used()&Values == 0 { // a gateway that kept only the sketch
		v.sketch().Merge(&from.accumulator(Quantiles).(*quantiles).sketch)
	} else {
		other := from.accumulator(Values).(*values)
		if other.spill != nil {
			v.sketch().Merge(other.spill)
		}
		v.list = append(v.list, other.list...)
	}
	v.spillPast(plan.MaxValues)
}

func (v *values) sketch() *sketch.Quantiles {
	if v.spill == nil {
		v.spill = new(sketch.Quantiles)
	}
	return v.spill
}

func (v *values) spillPast(limit int) {
	if v.spill == nil && len(v.list) <= limit {
		return
	}
	for _, value := range v.list {
		v.sketch().Add(value)
	}
	v.list, v.sorted = v.list[:0], 0
	if cap(v.list) > 8 {
		v.list = nil
	}
}

func (v *values) median() stream.Value {
	n := len(v.list)
	switch {
	case v.spill != nil:
		return finite(v.spill.At(0.5))
	case n == 0:
		return stream.Value{}
	case v.sorted == n-1: // a when trigger asks after each reading
		newest := v.list[n-1]
		i, _ := slices.BinarySearch(v.list[:n-1], newest)
		v.list = slices.Insert(v.list[:n-1], i, newest)
	case v.sorted < n:
		slices.Sort(v.list)
	}
	v.sorted = n
	return finite(float64(v.list[(n-1)/2]/2) + float64(v.list[n/2]/2))
}

func (v *values) Reset() { *v = values{list: v.list[:0]} }

func (v *values) Size() int {
	size := 40 + 8*cap(v.list)
	if v.spill != nil {
		size += v.spill.Size()
	}
	return size
}

func (v *values) Code(c *wire.Codec) {
	for i := range wire.List(c, &v.list) {
		c.Float(&v.list[i])
	}
	if wire.Optional(c, &v.spill) {
		v.spill.Code(c)
	}
}
