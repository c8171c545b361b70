package series

import (
	"weir/aggregates"
	"weir/stream"
)

// creditMeter gives each rise to the window of the reading that showed it.
func creditMeter(out credits, name string, s sample, n Neighbours) credits {
	if n.HasBefore {
		out = append(out, rise(name, n.Before, s))
	}
	if n.HasBefore && n.HasAfter {
		split := rise(name, n.Before, n.After)
		split.Was, split.Is = split.Is, split.Was
		out = append(out, split)
	}
	if n.HasAfter {
		out = append(out, rise(name, s, n.After))
	}
	return out
}

// rise is how far a meter moved between two samples. One that fell was reset, and has risen from zero.
func rise(name string, from, to sample) aggregates.Credit {
	amount := to.Value - from.Value
	if to.Value < from.Value {
		amount = max(to.Value, 0)
	}
	return aggregates.Credit{Field: name, Part: aggregates.Counter, From: from.Time, To: to.Time, Is: stream.Float(amount)}
}

// showsClockSetBack reports that a meter reads more than it did "later", so that this is no backlog.
func showsClockSetBack(s, last sample, n Neighbours) bool {
	aboveLater := n.HasAfter && s.Value >= last.Value && s.Value > n.After.Value
	noResetBetween := !n.HasBefore || n.Before.Value <= last.Value
	return aboveLater && noResetBetween
}
