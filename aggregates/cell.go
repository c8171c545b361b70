package aggregates

import (
	"math"
	"slices"

	"weir/aggregates/sketch"
)

// Cell accumulates one field. The zero value is empty.
type Cell struct {
	count         int64
	sum, min, max float64
	more          *optional
}

// optional holds the Parts. Each counts for itself, as one may be asked for while a window is open.
type optional struct {
	has Parts

	n        int64
	mean, m2 float64

	first, last Sample

	weight, weighted float64

	values []float64
	sorted int               // how many of them, from the first, are known to be in order
	spill  *sketch.Quantiles // takes over from values past the cap

	quantiles *sketch.Quantiles
	distinct  *sketch.Distinct

	area    float64 // value × seconds
	covered int64   // nanoseconds
	held    Sample  // the latest value that stood in the window

	increase float64
	elapsed  int64
}

// Sample is a value at a time.
type Sample struct {
	Time  int64
	Value float64
}

// Plan is what to keep for a field.
type Plan struct {
	Parts     Parts
	MaxValues int // past this many, the median comes from a sketch
}

func (c *Cell) optional() *optional {
	if c.more == nil {
		c.more = new(optional)
	}
	return c.more
}

func need[T any](pointer **T) *T {
	if *pointer == nil {
		*pointer = new(T)
	}
	return *pointer
}

// Empty reports whether nothing was added or credited.
func (c *Cell) Empty() bool { return c.count == 0 && (c.more == nil || c.more.has == 0) }

// Add counts one value. A weight that is not positive leaves it out of the weighted mean.
func (c *Cell) Add(s Sample, weight float64, plan Plan) {
	c.include(1, s.Value, s.Value, s.Value)
	if plan.Parts&^(Level|Counter) != 0 {
		c.optional().add(s, weight, plan)
	}
}

func (c *Cell) include(count int64, sum, low, high float64) {
	if c.count == 0 || low < c.min {
		c.min = low
	}
	if c.count == 0 || high > c.max {
		c.max = high
	}
	c.count += count
	c.sum += sum
}

func (o *optional) add(s Sample, weight float64, plan Plan) {
	v, parts := s.Value, plan.Parts&^(Level|Counter)
	if parts&Moments != 0 {
		o.addMoments(1, v, 0)
	}
	if parts&Ends != 0 {
		o.addEnds(s, s)
	}
	if parts&Weighted != 0 && weight > 0 {
		o.weight += weight
		o.weighted += float64(weight * v)
	}
	if parts&Values != 0 {
		o.values = append(o.values, v)
		o.spillPast(plan.MaxValues)
	}
	if parts&Quantiles != 0 {
		need(&o.quantiles).Add(v)
	}
	if parts&Distincts != 0 {
		need(&o.distinct).Add(v)
	}
	o.has |= parts
}

// addMoments is Chan's pairwise update, which never subtracts two large squares.
func (o *optional) addMoments(n int64, mean, m2 float64) {
	if o.n == 0 {
		o.n, o.mean, o.m2 = n, mean, m2
		return
	}
	step, share := mean-o.mean, float64(n)/float64(o.n+n)
	o.m2 += m2 + float64(step*step*float64(o.n)*share)
	o.mean += float64(step * share)
	o.n += n
}

func (o *optional) addEnds(first, last Sample) {
	if o.has&Ends == 0 || first.Time < o.first.Time {
		o.first = first
	}
	if o.has&Ends == 0 || last.Time >= o.last.Time {
		o.last = last
	}
}

func (o *optional) spillPast(limit int) {
	if o.spill == nil && len(o.values) <= limit {
		return
	}
	for _, v := range o.values {
		need(&o.spill).Add(v)
	}
	if o.values, o.sorted = o.values[:0], 0; cap(o.values) > 8 {
		o.values = nil
	}
}

// Credit changes the area under the field, and the time that it covers. held is the value that now stands there.
func (c *Cell) Credit(area float64, covered int64, held Sample) {
	o := c.optional()
	o.credit(area, covered, held)
	o.has |= Level
}

func (o *optional) credit(area float64, covered int64, held Sample) {
	o.area += area
	o.covered += covered
	if o.has&Level == 0 || held.Time >= o.held.Time {
		o.held = held
	}
}

// Rise changes a meter's increase, and the time that it took.
func (c *Cell) Rise(increase float64, elapsed int64) {
	o := c.optional()
	o.increase += increase
	o.elapsed += elapsed
	o.has |= Counter
}

// Merge adds from's readings, keeping what plan asks for.
func (c *Cell) Merge(from *Cell, plan Plan) {
	if from.count > 0 {
		c.include(from.count, from.sum, from.min, from.max)
	}
	if from.more != nil && from.more.has != 0 && plan.Parts != 0 {
		c.optional().merge(from.more, plan)
	}
}

func (o *optional) merge(from *optional, plan Plan) {
	parts := plan.Parts & from.has
	if parts&Moments != 0 {
		o.addMoments(from.n, from.mean, from.m2)
	}
	if parts&Ends != 0 {
		o.addEnds(from.first, from.last)
	}
	if parts&Weighted != 0 {
		o.weight += from.weight
		o.weighted += from.weighted
	}
	if plan.Parts&Values != 0 && from.has&(Values|Quantiles) != 0 {
		spill := from.spill
		if from.has&Values == 0 { // a gateway that kept only the sketch
			spill = from.quantiles
		}
		if spill != nil {
			need(&o.spill).Merge(spill)
		}
		o.values = append(o.values, from.values...)
		o.spillPast(plan.MaxValues)
		parts |= Values
	}
	if parts&Quantiles != 0 {
		need(&o.quantiles).Merge(from.quantiles)
	}
	if parts&Distincts != 0 {
		need(&o.distinct).Merge(from.distinct)
	}
	if parts&Level != 0 {
		o.credit(from.area, from.covered, from.held)
	}
	if parts&Counter != 0 {
		o.increase += from.increase
		o.elapsed += from.elapsed
	}
	o.has |= parts
}

func (c *Cell) reset() {
	o := c.more
	if *c = (Cell{more: o}); o == nil {
		return
	}
	*o = optional{values: o.values[:0], quantiles: o.quantiles, distinct: o.distinct}
	if o.quantiles != nil {
		o.quantiles.Reset()
	}
	if o.distinct != nil {
		o.distinct.Reset()
	}
}

// Value computes an aggregate. It reports false where there is none, or it would not be finite.
func (c *Cell) Value(a Aggregate) (float64, bool) {
	v, ok := c.value(a)
	return v, ok && !math.IsNaN(v) && !math.IsInf(v, 0)
}

func (c *Cell) value(a Aggregate) (float64, bool) {
	switch {
	case c.Empty():
		return 0, false
	case a.Kind == Count:
		return float64(c.count), true
	case a.Kind == Sum:
		return c.sum, true
	case c.count == 0 && a.Parts()&(Level|Counter) == 0:
		return c.more.filled(a)
	case a.Kind == Mean:
		return c.sum / float64(c.count), true
	case a.Kind == Min:
		return c.min, true
	case a.Kind == Max:
		return c.max, true
	case c.more == nil || c.more.has&a.Parts() == 0:
		return 0, a.Additive()
	case a.Kind == Percentile:
		return min(max(c.more.quantiles.At(a.Quantile), c.min), c.max), true
	}
	return c.more.value(a)
}

// filled is an aggregate of a window with no readings, through which an earlier value stood.
func (o *optional) filled(a Aggregate) (float64, bool) {
	switch a.Kind {
	case Stddev, Variance, Distinct:
		return 0, o.covered > 0
	case RMS:
		return math.Abs(o.held.Value), o.covered > 0
	}
	return o.held.Value, o.covered > 0
}

func (o *optional) value(a Aggregate) (float64, bool) {
	switch a.Kind {
	case First:
		return o.first.Value, true
	case Last:
		return o.last.Value, true
	case Stddev:
		return math.Sqrt(o.m2 / float64(o.n-1)), o.n > 1
	case Variance:
		return o.m2 / float64(o.n-1), o.n > 1
	case RMS:
		return math.Sqrt(float64(o.mean*o.mean) + o.m2/float64(o.n)), true
	case WeightedMean:
		return o.weighted / o.weight, o.weight > 0
	case Median:
		return o.median()
	case Distinct:
		return math.Round(o.distinct.Count()), true
	case TimeMean:
		return o.area / Seconds(o.covered), o.covered > 0
	case Integral:
		return o.area, true
	case Increase:
		return o.increase, true
	}
	return o.increase / Seconds(o.elapsed), o.elapsed > 0
}

func (o *optional) median() (float64, bool) {
	if o.spill != nil {
		return o.spill.At(0.5), true
	}
	n := len(o.values)
	if n == 0 {
		return 0, false
	}
	if o.sorted == n-1 { // a when trigger asks after each reading
		v := o.values[n-1]
		i, _ := slices.BinarySearch(o.values[:n-1], v)
		o.values = slices.Insert(o.values[:n-1], i, v)
	} else if o.sorted < n {
		slices.Sort(o.values)
	}
	o.sorted = n
	return float64(o.values[(n-1)/2]/2) + float64(o.values[n/2]/2), true
}

// Seconds converts nanoseconds.
func Seconds(nanoseconds int64) float64 { return float64(nanoseconds) / 1e9 }
