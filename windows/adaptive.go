package windows

import (
	"fmt"
	"slices"
	"time"

	"weir/state/wire"
	"weir/stream"
)

// Adaptive assigns windows of about Target readings. Each is MinSize doubled some times,
// and starts at a multiple of its size, so windows neither overlap nor leave gaps.
type Adaptive struct {
	Target           int64
	MinSize, MaxSize time.Duration
}

// Traits implements Assigner.
func (a Adaptive) Traits() Traits {
	return Traits{Fingerprint: fmt.Sprintf("adaptive %d %d %d", a.Target, a.MinSize, a.MaxSize), Retention: a.MinSize, Overlap: 1, Longest: a.MaxSize}
}

// Assign implements Assigner.
func (a Adaptive) Assign(to []Window, at Placing, k *Key) []Window {
	if k.sizes == nil {
		k.sizes = new(Sizes)
	}
	if !at.Doubtful {
		a.observe(k.sizes, at.Time)
	}
	// A doubtful reading may have opened a window of another size here.
	if p := k.panes.holding(at.Time); p != nil {
		return append(to, p.Window)
	}
	size := a.sizeAt(k.sizes, at.Time)
	for size > a.MinSize && k.panes.overlaps(around(at.Time, size)) {
		size /= 2
	}
	return append(to, around(at.Time, size))
}

// Neighbourhood implements Unaligned.
func (a Adaptive) Neighbourhood(at Placing, k *Key) Window {
	if k.panes.holding(at.Time) != nil {
		return Window{stream.EndOfTime, stream.EndOfTime} // it needs no other
	}
	if s := k.sizes; s != nil && min(s.frontier, around(at.Time, a.sizeAt(s, at.Time)).Start) >= k.archived {
		return instant(at.Time)
	}
	largest := around(at.Time, a.MaxSize)
	return Window{largest.Start + 1, largest.End - 1}
}

func around(t stream.Time, size time.Duration) Window {
	start := t.Floor(size)
	return Window{start, start.Add(size)}
}

const maxEras = 32

// Sizes is the sizes that one key's adaptive windows have had.
type Sizes struct {
	eras     []era
	frontier stream.Time // the end of the latest window
	readings int64       // in that window
}

type era struct {
	from stream.Time
	size time.Duration
}

// observe counts a reading. The first one past the latest window decides the size of the next.
func (a Adaptive) observe(s *Sizes, t stream.Time) {
	if len(s.eras) == 0 {
		s.eras, s.frontier = append(s.eras, era{-stream.Forever, a.MinSize}), -stream.Forever
	} else if t >= s.frontier {
		a.resize(s, t)
	}
	if end := around(t, a.sizeAt(s, t)).End; end > s.frontier {
		s.frontier, s.readings = end, 1
	} else if end == s.frontier {
		s.readings++
	}
}

// resize keeps counts between 2/3 and 3/2 of the target: a band wider than one doubling, so sizes settle.
func (a Adaptive) resize(s *Sizes, t stream.Time) {
	size := s.eras[len(s.eras)-1].size
	doubledFrom := s.frontier.Add(size).Floor(2 * size)
	switch {
	case 2*s.readings > 3*a.Target && size > a.MinSize:
		s.eras = append(s.eras, era{s.frontier, size / 2})
	case 3*s.readings < 2*a.Target && size <= a.MaxSize/2 && doubledFrom <= t:
		s.eras = append(s.eras, era{doubledFrom, size * 2})
	}
	if len(s.eras) > maxEras {
		s.eras = slices.Delete(s.eras, 0, 1)
	}
}

// sizeAt gives the smallest size for a time before those that are remembered.
func (a Adaptive) sizeAt(s *Sizes, t stream.Time) time.Duration {
	for _, e := range slices.Backward(s.eras) {
		if e.from <= t {
			return e.size
		}
	}
	return a.MinSize
}

// Code writes or reads the sizes.
func (s *Sizes) Code(c *wire.Codec) {
	for i := range wire.List(c, &s.eras) {
		e := &s.eras[i]
		c.Time(&e.from)
		wire.Small(c, &e.size)
		c.Require(e.size > 1 && e.size < stream.Forever.Sub(stream.Limit))
	}
	c.Time(&s.frontier)
	c.Int(&s.readings)
}
