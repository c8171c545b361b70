package aggregates

import (
	"weir/state/wire"
	"weir/stream"
)

// ends is the first and the last value: by time, and for equal times by arrival.
type ends struct {
	first, last Sample
	started     bool
}

func (e *ends) Add(o Observation, _ Plan) {
	s := Sample{o.Time, o.Value.Float()}
	e.include(s, s)
}

func (e *ends) Merge(from *Cell, _ Plan) {
	other := from.accumulator(Ends).(*ends)
	e.include(other.first, other.last)
}

func (e *ends) include(first, last Sample) {
	if !e.started || first.Time < e.first.Time {
		e.first = first
	}
	if !e.started || last.Time >= e.last.Time {
		e.last = last
	}
	e.started = true
}

func (e *ends) firstValue() stream.Value { return finite(e.first.Value) }
func (e *ends) lastValue() stream.Value  { return finite(e.last.Value) }

func (e *ends) Reset()    { *e = ends{} }
func (e *ends) Size() int { return 40 }

func (e *ends) Code(c *wire.Codec) {
	e.first.Code(c)
	e.last.Code(c)
	e.started = true
}
