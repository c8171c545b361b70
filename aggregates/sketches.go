package aggregates

import (
	"math"

	"github.com/cespare/xxhash/v2"

	"weir/aggregates/sketch"
	"weir/state/wire"
	"weir/stream"
)

// quantiles serves every percentile.
type quantiles struct{ sketch sketch.Quantiles }

func (q *quantiles) Add(o Observation, _ Plan) { q.sketch.Add(o.Value.Float()) }
func (q *quantiles) Reset()                    { q.sketch.Reset() }
func (q *quantiles) Size() int                 { return q.sketch.Size() }
func (q *quantiles) Code(c *wire.Codec)        { q.sketch.Code(c) }

func (q *quantiles) Merge(from *Cell, _ Plan) {
	q.sketch.Merge(&from.accumulator(Quantiles).(*quantiles).sketch)
}

func percentile(c *Cell, a Aggregate) stream.Value {
	estimate := c.accumulator(Quantiles).(*quantiles).sketch.At(a.Quantile)
	return finite(min(max(estimate, c.min), c.max))
}

// distincts counts the different values.
type distincts struct{ sketch sketch.Distinct }

func (d *distincts) Add(o Observation, _ Plan) {
	switch o.Value.Kind() {
	case stream.KindFloat:
		d.sketch.Add(o.Value.Float())
	case stream.KindText:
		d.sketch.AddBits(xxhash.Sum64String(o.Value.String()))
	default:
		d.sketch.AddBits(o.Value.Bits())
	}
}

func (d *distincts) Reset()              { d.sketch.Reset() }
func (d *distincts) Size() int           { return d.sketch.Size() }
func (d *distincts) Code(c *wire.Codec)  { d.sketch.Code(c) }
func (d *distincts) count() stream.Value { return finite(math.Round(d.sketch.Count())) }

func (d *distincts) Merge(from *Cell, _ Plan) {
	d.sketch.Merge(&from.accumulator(Distincts).(*distincts).sketch)
}
