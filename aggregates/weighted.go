package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// weighted is a mean by weight. A value without a positive weight is left out.
type weighted struct{ weight, sum float64 }

func (w *weighted) Add(o Observation, _ Plan) {
	if o.Weight > 0 {
		w.weight += o.Weight
		w.sum += float64(o.Weight * o.Value.Float())
	}
}

func (w *weighted) Merge(from *Cell, _ Plan) {
	other := from.accumulator(Weighted).(*weighted)
	w.weight += other.weight
	w.sum += other.sum
}

func (w *weighted) mean() stream.Value { return finite(w.sum / w.weight) }

func (w *weighted) Reset()    { *w = weighted{} }
func (w *weighted) Size() int { return 16 }

func (w *weighted) Code(c *wire.Codec) {
	c.Float(&w.weight)
	c.Float(&w.sum)
}
