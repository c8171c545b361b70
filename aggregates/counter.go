package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// counter is how far a meter rose, and how long that took.
type counter struct {
	rise    Amount
	elapsed int64 // nanoseconds
}

func (m *counter) Credit(c Credit) {
	m.rise = m.rise.Plus(c.amount())
	m.elapsed += c.span()
}

func (m *counter) Merge(from *Cell, _ Plan) {
	other := from.accumulator(Counter).(*counter)
	m.rise = m.rise.Plus(other.rise)
	m.elapsed += other.elapsed
}

func (m *counter) increase() stream.Value { return m.rise.result() }

func (m *counter) rate() stream.Value {
	if m.elapsed <= 0 {
		return stream.Value{}
	}
	return finite(m.rise.Float() / seconds(m.elapsed))
}

func (m *counter) Reset()    { *m = counter{} }
func (m *counter) Size() int { return 24 }

func (m *counter) Code(c *wire.Codec) {
	m.rise.Code(c)
	c.Int(&m.elapsed)
}
