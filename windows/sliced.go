package windows

import (
	"cmp"
	"slices"
	"unsafe"

	"weir/points"
	"weir/state/wire"
	"weir/stream"
)

// slicedWindows is a key's overlapping windows where they share slices. It has all the slices of the windows above
// floor. Those up to it are gone: history has them, and a late reading recalls the ones that its windows need.
type slicedWindows struct {
	Slices
	floor, closed Number
	emitted       []emittedWindow // in order

	unfinished numbers         // open windows that have a slice
	unreported []unreportedRun // those of them that no preview has; in order, and apart
	corrected  numbers         // closed windows that have changed
	correctAt  stream.Running
	recalled   numbers // windows whose records in history, if any, are here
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
	final bool // it has fired for its end
}

func (e *emittedWindow) code(c *wire.Codec) {
	c.Flags(&e.final)
	e.Code(c)
}

// emittedAs returns what a window has emitted, which stays valid until the next call.
func (s *slicedWindows) emittedAs(n Number) *emittedWindow {
	i, found := slices.BinarySearchFunc(s.emitted, n, func(e emittedWindow, n Number) int { return cmp.Compare(e.number, n) })
	if !found {
		s.emitted = slices.Insert(s.emitted, i, emittedWindow{number: n})
	}
	return &s.emitted[i]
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
	for _, set := range [...]*numbers{&s.unfinished, &s.corrected, &s.recalled} {
		set.code(c, s.closed)
	}
	if len(s.corrected) > 0 {
		c.Running(&s.correctAt)
	} else {
		s.correctAt = stream.Never
	}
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
		codeStep(c, &e.number, previous)
		e.code(c)
		previous = e.number
	}
}
