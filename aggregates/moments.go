package aggregates

import (
	"math"

	"weir/state/wire"
	"weir/stream"
)

// moments is the mean, and the sum of squared deviations from it.
type moments struct {
	n        int64
	mean, m2 float64
}

func (m *moments) Add(o Observation, _ Plan) { m.include(moments{n: 1, mean: o.Value.Float()}) }
func (m *moments) Merge(from *Cell, _ Plan)  { m.include(*from.accumulator(Moments).(*moments)) }

// include is Chan's pairwise update, which never subtracts two large squares.
func (m *moments) include(other moments) {
	if m.n == 0 {
		*m = other
		return
	}
	step, share := other.mean-m.mean, float64(other.n)/float64(m.n+other.n)
	m.m2 += other.m2 + float64(step*step*float64(m.n)*share)
	m.mean += float64(step * share)
	m.n += other.n
}

func (m *moments) variance() stream.Value { return finite(m.m2 / float64(m.n-1)) }
func (m *moments) stddev() stream.Value   { return finite(math.Sqrt(m.m2 / float64(m.n-1))) }

func (m *moments) rms() stream.Value {
	return finite(math.Sqrt(float64(m.mean*m.mean) + m.m2/float64(m.n)))
}

func (m *moments) Reset()    { *m = moments{} }
func (m *moments) Size() int { return 24 }

func (m *moments) Code(c *wire.Codec) {
	c.Int(&m.n)
	c.Float(&m.mean)
	c.Float(&m.m2)
}
