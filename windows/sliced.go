package windows

import (
	"cmp"
	"slices"
	"unsafe"

	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// slicedWindows is a key's overlapping windows where they share slices. It has the windows above floor;
// those up to it are gone, and any that come back do so as panes.
type slicedWindows struct {
	Slices
	floor, closed Number
	open          int64
	unreported    []unreportedRun // in order, and apart
	emitted       []emittedWindow // in order

	corrected numberRange // the closed windows that this step has changed; not stored
}

// unreportedRun is open windows, next to last, that have something new. Silence previews each when lag reaches its end.
type unreportedRun struct {
	next, last Number
	newest     stream.Time
	lag        stream.Lag
}

type emittedWindow struct {
	number Number
	points.Point
}

// numberRange is the windows first to last, if any.
type numberRange struct {
	first, last Number
	any         bool
}

func (r *numberRange) include(first, last Number) {
	if r.any {
		first, last = min(first, r.first), max(last, r.last)
	}
	*r = numberRange{first, last, true}
}

// pointOf returns a window's point, which stays valid until the next call.
func (s *slicedWindows) pointOf(n Number) *points.Point {
	i, found := slices.BinarySearchFunc(s.emitted, n, func(e emittedWindow, n Number) int { return cmp.Compare(e.number, n) })
	if !found {
		s.emitted = slices.Insert(s.emitted, i, emittedWindow{number: n})
	}
	return &s.emitted[i].Point
}

// noteUnreported adds windows that have something new, and returns the runs that it changed.
// A run only grows forward, so that a straggler does not put off the previews of later windows.
func (s *slicedWindows) noteUnreported(added unreportedRun) []unreportedRun {
	from := len(s.unreported)
	for from > 0 && s.unreported[from-1].last+1 >= added.next {
		from--
	}
	i := from
	for ; added.next <= added.last; i++ {
		if i == len(s.unreported) || s.unreported[i].next > added.next {
			s.unreported = slices.Insert(s.unreported, i, unreportedRun{added.next, added.next, added.newest, added.lag})
		}
		run, last := &s.unreported[i], added.last
		if i+1 < len(s.unreported) {
			last = min(last, s.unreported[i+1].next-1)
		}
		run.last = max(run.last, last)
		if added.newest >= run.newest {
			run.newest, run.lag = added.newest, added.lag
		}
		added.next = run.last + 1
	}
	return s.unreported[from:i]
}

func (s *slicedWindows) dropReportedRuns() {
	s.unreported = slices.DeleteFunc(s.unreported, func(r unreportedRun) bool { return r.next > r.last })
}

func (s *slicedWindows) size() int {
	return s.Size() + cap(s.emitted)*int(unsafe.Sizeof(emittedWindow{}))
}

func (s *slicedWindows) code(c *wire.Codec, fields int) {
	wire.Small(c, &s.floor)
	wire.Small(c, &s.closed)
	c.Int(&s.open)
	s.Code(c, fields)
	for i := range wire.List(c, &s.unreported) {
		run := &s.unreported[i]
		wire.Small(c, &run.next)
		wire.Small(c, &run.last)
		c.Time(&run.newest)
		wire.Small(c, &run.lag)
	}
	previous := s.floor
	for i := range wire.List(c, &s.emitted) {
		e := &s.emitted[i]
		step := e.number - previous
		wire.Small(c, &step)
		e.number = previous + step
		previous = e.number
		e.Code(c)
	}
}
