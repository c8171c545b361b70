package forward

import (
	"weir/operator"
	"weir/points"
)

// Lines is Spec for line protocol that passes through. A line is a write to one point: another with the same series
// and time adds its fields to that point, or overwrites them. So each keeps its time, where a reading would move off it.
type Lines struct{ Spec }

// Build implements operator.Spec.
func (l Lines) Build(env operator.Env) operator.Operator {
	return lineForwarder{l.Spec.Build(env).(*forwarder)}
}

type lineForwarder struct{ *forwarder }

func (f lineForwarder) OnReading(state operator.Key, e *operator.Element, now operator.Now) operator.Outcome {
	if e.Reading.OnArrival { // it names no point
		return f.forwarder.OnReading(state, e, now)
	}
	if r := f.writer.prepare(e.Reading, state.(*key).name); r != nil {
		var point points.Point
		f.placer.PlaceAt(&point, r.Start, 0)
		f.placer.Address(r, &point)
		r.Point = r.Start // even after a loss of state
		f.writer.Out.Result(r)
	}
	return operator.Counted
}
