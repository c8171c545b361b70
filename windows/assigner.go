package windows

import (
	"time"

	"weir/aggregates"
	"weir/series"
	"weir/stream"
)

// Window is a span of event time. A count or global window ends at stream.EndOfTime.
type Window struct{ Start, End stream.Time }

func (w Window) bounded() bool { return w.End != stream.EndOfTime }

// A Labeller is an assigner whose windows give their results a label.
type Labeller interface {
	Label(w Window) stream.Label
}

// with gives the window with its readings, as expressions see them.
func (w Window) with(schema *aggregates.Schema, set *aggregates.Set) aggregates.Summary {
	s := aggregates.Summary{Schema: schema, Set: set}
	if w.bounded() {
		s.Seconds = stream.Float(w.End.Sub(w.Start).Seconds())
	}
	return s
}

// instant is a span that only the windows which hold t touch.
func instant(t stream.Time) Window { return Window{t + 1, t} }

// An Assigner says which windows an element belongs to. It is for one goroutine.
type Assigner interface {
	// Assign appends the windows, latest first. It may look at those that the key has.
	Assign(to []Window, at Placing, k *Key) []Window
	Traits() Traits
}

// Placing is what an Assigner is told of an element.
type Placing struct {
	Time     stream.Time
	Doubtful bool            // its device's clock does not believe the time
	Reading  *stream.Reading // nil for a merged window, which only an Aligned assigner gets
}

// Aligned is an assigner whose windows follow from the time alone, and so are the same for every key.
// Only those can carry a value across their edges, or merge the windows of a pipeline below.
type Aligned interface {
	Assigner
	series.Timeline
	// SliceEnd is the first instant after t that belongs to other windows.
	SliceEnd(t stream.Time) stream.Time
	// Next is the window that ends first after t.
	Next(t stream.Time) Window
}

// Unaligned is an assigner whose windows depend on those that the key has had.
type Unaligned interface {
	Assigner
	// Neighbourhood is a span of time that every window touches which Assign must see.
	Neighbourhood(at Placing, k *Key) Window
}

// Traits is what the operator must know of a kind of window.
type Traits struct {
	Fingerprint string        // the same for assigners that give the same windows
	Retention   time.Duration // how long after its end a closed window is kept, unless lateness is limited
	Overlap     int64         // the most windows that one instant is in
	Spacing     time.Duration // between the starts of neighbours, where that is fixed
	Longest     time.Duration // of any window, where that is bounded

	Merging bool   // a window takes the place of those that it covers
	Endless bool   // the windows have no end
	Batch   *Batch // endless windows that fire by count
}
