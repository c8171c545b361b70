package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// counter is how far a meter rose, and how long that took.
type counter struct {
	rise    float64
	elapsed int64 // nanoseconds
}

func (m *counter) Credit(c Credit) {
	m.rise += c.amount()
	m.elapsed += c.span()
}

func (m *counter) Merge(from *Cell, _ Plan) {
	other := from.accumulator(Counter).(*counter)
	m.rise += other.rise
	m.elapsed += other.elapsed
}

func (m *counter) increase() stream.Value { return finite(m.rise) }

func (m *counter) rate() stream.Value {
	if m.elapsed <= 0 {
		return stream.Value{}
	}
	return finite(m.rise / seconds(m.elapsed))
}

func (m *counter) Reset()    { *m = counter{} }
func (m *counter) Size() int { return 16 }

func (m *counter) Code(c *wire.Codec) {
	c.Float(&m.rise)
	c.Int(&m.elapsed)
}
