package stream

// Pane says why a result was emitted.
type Pane uint8

// The numbers are part of the disk format.
const (
	Early   Pane = iota // a trigger, before the window's end
	Final               // the window's end, or a reading forwarded as it is
	Late                // a correction or a supplement
	Idle                // a preview, after silence
	TooLate             // a reading past allowed_lateness
	Panes               // how many kinds there are
)

var paneNames = [Panes]string{"early", "final", "late", "idle", "too_late"}

func (p Pane) String() string { return paneNames[p] }

// Shape says which times a result carries.
type Shape uint8

// The numbers are part of the disk format.
const (
	Bounded   Shape = iota // a time or session window: Start and End
	Unbounded              // a count or global window: Start alone, the time that its point stands at
	Single                 // one reading: Start is its time
)

// Result is one firing of one key's window. Its producer reuses it and its slices,
// so a receiver copies what it keeps.
type Result struct {
	Pipeline    string
	Measurement string
	Key         []Label
	Tags        []Label  // the gateway's, as they were when the result was made
	Upstreams   []string // nil: all

	Shape      Shape
	Start, End Time
	Point      Time // the point's timestamp, n included
	Pane       Pane
	Superseded bool // it withdraws the point
	Reinstated bool // the point was withdrawn, and stands again
	Fields     []Field

	// Event is set if the result is an alarm's, and not a window's.
	Event *Event

	// Revision counts the earlier results at this point. This one includes their readings.
	Revision uint32
	// Increment is Fields over only the readings that no earlier revision had. It is set when
	// an upstream needs it and Revision > 0, and is empty when nothing is new.
	Increment []Field
	// Accumulators is set when an upstream needs it: the readings not passed on before,
	// as a whole message for another weir's pipeline of format accumulators.
	Accumulators []byte

	// Audience numbers the upstreams that the revision before this one went to. It is set with Increment or Accumulators.
	Audience uint32
	// AllAccumulators is Accumulators over the whole window. It is set when an upstream may have joined since, and is not stored.
	AllAccumulators []byte
	// Unfamiliar says that this copy is for upstreams that have joined since.
	Unfamiliar bool
}

// N is what was added to the window's start, or end, to give the result a point of its own.
func (r *Result) N() int64 {
	if r.Shape == Bounded && r.Point >= r.End {
		return int64(r.Point - r.End)
	}
	return int64(r.Point - r.Start)
}
