package aggregates

import (
	"slices"

	"weir/state/wire"
)

// exactQuantiles keeps every value. It stands in until the sketches land.
type exactQuantiles struct{ values []float64 }
type exactDistinct = exactQuantiles

func (e *exactQuantiles) Add(v float64)           { e.values = append(e.values, v) }
func (e *exactQuantiles) Merge(o *exactQuantiles) { e.values = append(e.values, o.values...) }
func (e *exactQuantiles) Reset()                  { e.values = e.values[:0] }
func (e *exactQuantiles) Size() int               { return 8 * len(e.values) }
func (e *exactQuantiles) Count() float64 {
	return float64(len(slices.Compact(slices.Sorted(slices.Values(e.values)))))
}
func (e *exactQuantiles) At(q float64) float64 {
	if len(e.values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(e.values))[int(q*float64(len(e.values)-1))]
}
func (e *exactQuantiles) code(c *wire.Codec) []byte {
	for i := range wire.List(c, &e.values) {
		c.Float(&e.values[i])
	}
	return c.Bytes()
}
func (e *exactQuantiles) AppendTo(b []byte) []byte {
	var c wire.Codec
	c.Write(b)
	return e.code(&c)
}
func (e *exactQuantiles) Decode(b []byte) ([]byte, error) {
	var c wire.Codec
	c.Read(b)
	return e.code(&c), nil
}
