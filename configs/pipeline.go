package configs

// Pipeline turns the readings of some topics, or an earlier pipeline's results, into windows.
type Pipeline struct {
	Name   string `json:"name"`
	From   string `json:"from,omitempty"`
	SQL    string `json:"sql,omitempty"` // Load compiles it into the other keys
	Source        // how messages become readings

	Tags            []Tag     `json:"tags,omitempty"` // on its points, beside the gateway's
	Lookup          *Lookup   `json:"lookup,omitempty"`
	Carry           []string  `json:"carry,omitempty"`  // fields and changing labels
	Fields          []Field   `json:"fields,omitempty"` // empty: every numeric field
	Filter          string    `json:"filter,omitempty"`
	Dedup           *Dedup    `json:"dedup,omitempty"`
	Window          Window    `json:"window"`
	Watermark       Watermark `json:"watermark"`
	AllowedLateness *Duration `json:"allowed_lateness,omitempty"` // nil: nothing is too late
	Hold            Duration  `json:"hold,omitempty"`
	Nulls           Nulls     `json:"nulls,omitempty"`
	Trigger         *Trigger  `json:"trigger,omitempty"`
	Evictor         *Evictor  `json:"evictor,omitempty"`
	// Aggregates are count, sum, mean, min, max, first, last, stddev, rms, weighted_mean,
	// median, p<percent>, distinct, time_mean, integral, increase, rate and difference.
	Aggregates []string   `json:"aggregates"`
	Weight     string     `json:"weight,omitempty"` // the field that weighted_mean weighs by
	Compute    []Computed `json:"compute,omitempty"`
	Having     string     `json:"having,omitempty"` // an expression over a result's fields
	Top        *Top       `json:"top,omitempty"`
	Alarms     []Alarm    `json:"alarms,omitempty"`
	Output     Output     `json:"output"`
	Upstreams  []string   `json:"upstreams"` // nil: all; empty: none
}

// WindowType is the value of window.type.
type WindowType string

// The kinds of window.
const (
	Tumbling WindowType = "tumbling"
	Sliding  WindowType = "sliding"
	Cumulate WindowType = "cumulate"
	Session  WindowType = "session"
	Count    WindowType = "count"
	Global   WindowType = "global"
	Adaptive WindowType = "adaptive"
	Shifts   WindowType = "shifts"
	NoWindow WindowType = "none"
)

// OnGrid reports whether the windows' bounds follow from the time alone, and so are the same for every key.
func (t WindowType) OnGrid() bool {
	return t == Tumbling || t == Sliding || t == Cumulate || t == Shifts
}

// Window says which readings belong together.
type Window struct {
	Type    WindowType `json:"type"`
	Size    Span       `json:"size"`
	Slide   Span       `json:"slide"`
	Offset  Duration   `json:"offset,omitempty"`
	Zone    string     `json:"zone,omitempty"` // with it, days and weeks follow the local calendar
	Gap     Duration   `json:"gap,omitempty"`
	GapFrom string     `json:"gap_from,omitempty"` // a field, in seconds
	Target  int        `json:"target,omitempty"`   // adaptive: readings wanted in a window
	MinSize Duration   `json:"min_size,omitempty"`
	MaxSize Duration   `json:"max_size,omitempty"`
	Shifts  []Shift    `json:"shifts,omitempty"`
	Closed  []string   `json:"closed,omitempty"` // dates on which no shift starts
}

// Span is a window's size or slide: 100 (readings), 90s, 1d, 1w or 1mo. At most one field is set.
// Days and Weeks are set only when the window has a zone; otherwise Load makes them a Duration.
type Span struct {
	Readings int      `json:"readings,omitempty"`
	Duration Duration `json:"duration,omitempty"`
	Days     int      `json:"days,omitempty"`
	Weeks    int      `json:"weeks,omitempty"`
	Months   int      `json:"months,omitempty"`
}

// Scope is the value of watermark.scope.
type Scope string

// Whose clock closes a window.
const (
	DeviceScope   Scope = "device"
	PipelineScope Scope = "pipeline"
)

// Watermark says how long a window waits for stragglers and through silence.
type Watermark struct {
	OutOfOrderness Duration `json:"out_of_orderness"`
	Scope          Scope    `json:"scope"`
	IdleTimeout    Duration `json:"idle_timeout"`
}

// Trigger fires a window before its end. Several keys mean any of them.
type Trigger struct {
	Count   int       `json:"count,omitempty"`
	Every   Duration  `json:"every,omitempty"`
	Timeout Duration  `json:"timeout,omitempty"`
	Delta   *Delta    `json:"delta,omitempty"`
	When    string    `json:"when,omitempty"`
	Any     []Trigger `json:"any,omitempty"`
	All     []Trigger `json:"all,omitempty"`
	Purge   bool      `json:"purge,omitempty"` // outermost trigger only
}

// Delta compares a field with a reference value.
type Delta struct {
	Field     string  `json:"field"`
	Threshold float64 `json:"threshold"`
}

// Evictor removes readings from a window before each firing. Exactly one field is set.
type Evictor struct {
	Count int      `json:"count,omitempty"`
	Age   Duration `json:"age,omitempty"`
	Delta *Delta   `json:"delta,omitempty"`
}

// Top keeps the N keys of each window with the greatest By, a name such as power_mean.
type Top struct {
	N         int    `json:"n"`
	By        string `json:"by"`
	Ascending bool   `json:"ascending,omitempty"`
}

// Output fits results to an existing schema.
type Output struct {
	Measurement string   `json:"measurement"`
	FieldName   string   `json:"field_name"`            // a template over {field} and {aggregate}
	Timestamp   string   `json:"timestamp"`             // start or end
	Counts      string   `json:"counts"`                // integer or float
	ZeroCounts  bool     `json:"zero_counts,omitempty"` // a field with no value in a window has the count 0, not none
	Rename      []Rename `json:"rename,omitempty"`
}

// Rename gives another name to one result field, <field>_<aggregate>, or to an aggregate of every field.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}
