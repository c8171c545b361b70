package windows

import (
	"fmt"
	"time"

	"weir/stream"
)

const (
	day = 24 * time.Hour
	// keptSlides is how many closed sliding windows a key keeps in memory.
	keptSlides = 16
)

// Number counts a Grid's windows, in the order of their ends.
type Number int64

// A Ruler marks time off in numbered units: nanoseconds, or the days or months of a calendar.
type Ruler interface {
	Start(unit int64) stream.Time
	// Unit is the last unit that starts at or before t.
	Unit(t stream.Time) int64
	// Shortest is the least that so many units can last.
	Shortest(units int64) time.Duration
	fmt.Stringer
}

// Nanoseconds is the ruler of fixed lengths. Its value is the offset from the epoch.
type Nanoseconds time.Duration

// Start implements Ruler.
func (n Nanoseconds) Start(unit int64) stream.Time { return stream.Time(unit + int64(n)) }

// Unit implements Ruler.
func (n Nanoseconds) Unit(t stream.Time) int64 { return int64(t) - int64(n) }

// Shortest implements Ruler.
func (Nanoseconds) Shortest(units int64) time.Duration { return time.Duration(units) }

func (n Nanoseconds) String() string { return fmt.Sprintf("ns from %d", int64(n)) }

// Grid assigns tumbling, sliding and cumulating windows. Window 0 starts at its ruler's unit 0.
type Grid struct {
	ruler       Ruler
	size, slide int64 // in units
	reach       int64 // from number × slide to the window's end
	period      int64 // a window starts at a multiple of it

	latest gridSlice // most readings are in the same slice as the one before
}

// gridSlice is a span of time that is in the same windows throughout. Between windows, first is above last.
type gridSlice struct {
	Window
	first, last Number
	latest      Window      // the bounds of last
	earliest    Window      // and of first
	lastEnd     stream.Time // that of the window before first
}

func (s *gridSlice) holds(t stream.Time) bool { return s.Start <= t && t < s.End }

// Sliding returns windows of size units, one for each slide. They tumble if the two are equal.
func Sliding(ruler Ruler, size, slide int64) *Grid {
	return &Grid{ruler: ruler, size: size, slide: slide, reach: size, period: slide}
}

// Cumulating returns windows that start with their period of size units, each a step longer than the last.
func Cumulating(ruler Ruler, size, step int64) *Grid {
	return &Grid{ruler: ruler, size: size, slide: step, reach: step, period: size}
}

func (g *Grid) unit(t stream.Time) int64 {
	return g.ruler.Unit(min(max(t, -stream.Forever), stream.Forever))
}

func (g *Grid) start(n Number) stream.Time {
	return g.ruler.Start(stream.FloorDiv(int64(n)*g.slide, g.period) * g.period)
}

func (g *Grid) end(n Number) stream.Time { return g.ruler.Start(int64(n)*g.slide + g.reach) }
func (g *Grid) window(n Number) Window   { return Window{g.start(n), g.end(n)} }

// closed is the last window that ends at or before mark.
func (g *Grid) closed(mark stream.Time) Number {
	return Number(stream.FloorDiv(g.unit(mark)-g.reach, g.slide))
}

func (g *Grid) sliceAt(t stream.Time) *gridSlice {
	if !g.latest.holds(t) {
		g.moveTo(t)
	}
	return &g.latest
}

func (g *Grid) moveTo(t stream.Time) {
	s := &g.latest
	nextPeriod := (stream.FloorDiv(g.unit(t), g.period) + 1) * g.period
	s.first, s.last = g.closed(t)+1, Number(nextPeriod/g.slide-1)
	s.latest, s.earliest, s.lastEnd = g.window(s.last), g.window(s.first), g.end(s.first-1)
	s.Start, s.End = max(s.latest.Start, s.lastEnd), min(g.ruler.Start(nextPeriod), s.earliest.End)
}

// Assign implements Assigner.
func (g *Grid) Assign(to []Window, at Placing, _ *Key) []Window {
	s := g.sliceAt(at.Time)
	if s.first == s.last {
		return append(to, s.latest)
	}
	return g.appendWindows(to, s.first, s.last)
}

func (g *Grid) appendWindows(to []Window, first, last Number) []Window {
	for n := last; n >= first; n-- {
		to = append(to, g.window(n))
	}
	return to
}

// Span implements Aligned.
func (g *Grid) Span(t stream.Time) (from, to stream.Time) {
	s := g.sliceAt(t)
	return s.earliest.Start, s.latest.End
}

// SliceEnd implements Aligned.
func (g *Grid) SliceEnd(t stream.Time) stream.Time { return g.sliceAt(t).End }

// LastEnd implements Aligned.
func (g *Grid) LastEnd(t stream.Time) stream.Time {
	if g.latest.holds(t) {
		return g.latest.lastEnd
	}
	return g.end(g.closed(t))
}

// NextEnd implements Aligned.
func (g *Grid) NextEnd(t stream.Time) stream.Time {
	if g.latest.holds(t) {
		return g.latest.earliest.End
	}
	return g.end(g.closed(t) + 1)
}

// Next implements Aligned.
func (g *Grid) Next(t stream.Time) Window { return g.window(g.closed(t) + 1) }

// Traits implements Assigner.
func (g *Grid) Traits() Traits {
	size, slide := g.ruler.Shortest(g.size), g.ruler.Shortest(g.slide)
	overlap := (g.size + g.slide - 1) / g.slide
	return Traits{
		Fingerprint: fmt.Sprintf("grid %d %d %d in %v", g.size, g.slide, g.period, g.ruler),
		Retention:   slide * time.Duration(min(overlap, keptSlides)),
		Overlap:     overlap, Spacing: slide, Longest: size + size/8, // months differ
	}
}
