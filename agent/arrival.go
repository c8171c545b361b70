package agent

import "weir/stream"

// A stampingSource knows when its messages reached the broker, which may be long before weir reads them.
type stampingSource interface {
	// Arrival is that of the message that Poll is handing over, if it has one.
	Arrival() (stream.Time, bool)
}

// timeArrival sets the graph's clocks for the message in hand. The journal has them, as it has any time.
func (a *Agent) timeArrival() {
	if !a.timed {
		a.advance()
	}
	if a.stamps == nil {
		return
	}
	arrival, stamped := a.stamps.Arrival()
	if !stamped {
		arrival = stream.Time(a.Clock.Wall())
	}
	if now := a.graph.Now(); arrival != now.Wall {
		a.advanceTo(stream.Now{Running: now.Running, Wall: arrival})
	}
}
