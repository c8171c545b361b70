package wire

import (
	"math"
	"testing"

	"weir/stream"
)

func FuzzRoundTrip(f *testing.F) {
	for _, v := range []float64{0, math.Copysign(0, -1), 21.5, -0.001, 0.1 + 0.2, 1e12, math.MaxFloat64, math.NaN(), math.Inf(-1)} {
		f.Add(v, int64(math.MinInt64), int64(math.MaxInt64), "text")
	}
	f.Fuzz(func(t *testing.T, v float64, a, b int64, s string) {
		type record struct {
			bits uint64
			a, b int64
			s    string
		}
		var c Codec
		code := func(r *record) {
			v := math.Float64frombits(r.bits)
			c.Float(&v)
			c.Time((*stream.Time)(&r.a))
			c.Time((*stream.Time)(&r.b))
			c.String(&r.s)
			r.bits = math.Float64bits(v)
		}
		written, read := record{math.Float64bits(v), a, b, s}, record{}
		code(&written)
		whole := c.Bytes()
		c.Read(whole)
		if code(&read); c.Err() != nil || read != written {
			t.Errorf("wrote %v, read %v, %v", written, read, c.Err())
		}
		c.Read(whole[:len(whole)-1])
		if code(&read); c.Err() == nil {
			t.Error("a record cut short was read")
		}
	})
}
