package windows

import (
	"fmt"
	"math"
	"time"

	"weir/stream"
)

// An Evictor removes readings from a window before each firing. Such a window keeps its readings whole.
type Evictor interface {
	// probe returns what a row must remember of its reading, or NaN.
	probe(r *stream.Reading) float64
	// survivors says which rows stay.
	survivors(rows []row) survivors
	// final reports whether a row that would go now goes whatever comes next.
	final() bool
	fmt.Stringer
}

// survivors is a test that a row must pass to stay.
type survivors struct {
	from                 int
	after                stream.Time
	reference, threshold float64
}

func allSurvive() survivors { return survivors{after: -stream.Forever, reference: math.NaN()} }

// keeps tests the row at index i. One that lacks the delta evictor's field stays.
func (s *survivors) keeps(i int, r *row) bool {
	distance := math.Abs(r.probe - s.reference)
	return i >= s.from && r.Time > s.after && (math.IsNaN(distance) || distance < s.threshold)
}

// CountEvictor keeps the last so many readings to arrive.
type CountEvictor int

func (CountEvictor) probe(*stream.Reading) float64 { return math.NaN() }
func (CountEvictor) final() bool                   { return true }
func (e CountEvictor) String() string              { return fmt.Sprint("count ", int(e)) }

func (e CountEvictor) survivors(rows []row) survivors {
	s := allSurvive()
	s.from = max(len(rows)-int(e), 0)
	return s
}

// TimeEvictor keeps the readings that are less than so much older than the newest.
type TimeEvictor time.Duration

func (TimeEvictor) probe(*stream.Reading) float64 { return math.NaN() }
func (TimeEvictor) final() bool                   { return true }
func (e TimeEvictor) String() string              { return fmt.Sprint("age ", int64(e)) }

func (e TimeEvictor) survivors(rows []row) survivors {
	s := allSurvive()
	for i := range rows {
		s.after = max(s.after, rows[i].Time.Add(-time.Duration(e)))
	}
	return s
}

// DeltaEvictor keeps the readings whose Field is less than Threshold from that of the last to arrive.
type DeltaEvictor struct {
	Field     string
	Threshold float64
}

func (e DeltaEvictor) probe(r *stream.Reading) float64 { return r.Value(e.Field).Float() }
func (DeltaEvictor) final() bool                       { return false }
func (e DeltaEvictor) String() string                  { return fmt.Sprintf("delta %q %v", e.Field, e.Threshold) }

func (e DeltaEvictor) survivors(rows []row) survivors {
	s := allSurvive()
	s.threshold = e.Threshold
	for i := len(rows) - 1; i >= 0 && math.IsNaN(s.reference); i-- {
		s.reference = rows[i].probe
	}
	return s
}
