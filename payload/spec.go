package payload

import (
	"cmp"
	"time"

	"weir/payload/document"
)

// Spec says how one pipeline's messages become readings. It holds no state, so it may serve many decoders.
//
// A path is keys and array indexes joined by dots. "a|b" is the first of the two that is
// present, and "." is the record itself. It goes on into the JSON inside a text.
type Spec struct {
	Sources []Source // in the order in which their topics are tried
	Labels  []string // the parts of a reading's Device
	Key     []string // those of them that a record must have, as the pipeline's key
	Paths   []FieldPath
	Wanted  Wanted
	Limits  Limits
}

// Wanted says which names a pipeline reads.
type Wanted struct {
	All            bool     // every number
	Empty          bool     // a record counts even with none of them, as for COUNT(*)
	Numbers, Texts []string // those in Numbers have their Types, and those in Texts also their spelling
	Globs          []string // more names, as under All; * is any text
	Types          Types
	Sequences      []string // floats that come as integers where a float would round them
	// Ends asks when values stop standing: a null field for each null, NaN, "unavailable", "unknown" or
	// bad quality, and a Gone reading for a death. It also marks Historical readings, and skips transient values.
	Ends bool
}

// Limits bound one message. A limit of zero is no limit.
type Limits struct {
	MessageSize int64
	Nesting     int
	Fields      int // in one reading
}

func (l Limits) nesting() int {
	return min(cmp.Or(l.Nesting, document.MaxNesting), document.MaxNesting)
}

// FieldPath gives a name to the value at a path.
type FieldPath struct{ Name, Path string }

// FieldLabel is the label that names a record's values, and so is no part of the device.
const FieldLabel = "field"

// Source is one topic pattern, and the shape of its messages.
type Source struct {
	Topic      string
	NamedTopic string   // Topic, with a label in place of each bare wildcard
	TopicLabel string   // the label that holds the whole topic, if any
	Exclude    []string // # may stand at any level, and * inside one

	Encoding     Encoding
	Bare         Encoding      // of a row that came with no topic
	NewParser    func() Parser // for JSON inside a text
	DecimalComma bool          // text such as 1,5 is a number
	FieldsApart  bool          // a value counts even if a label has its name, as the format tells the two apart
	FormatLabels []string      // the labels that the format itself provides

	Records string // the path to a message's records; {label} takes each key of an object, as does {time}
	Labels  []Label
	Values  string   // the path to a record's values
	Skip    []string // names that are not measurements; * is any text
	Time    Time
	Quality *Quality
	Samples *Samples

	ItemNames []string // the keys that name an item of a list
	Origin    *Origin
	Repeats   *Repeats
}

// Time says where a record's time is. With no Field, it is the arrival time.
type Time struct {
	Field  string        // "a + b" joins two values with a space
	Nanos  string        // the path to nanoseconds that are added to Field
	Unit   time.Duration // of a number; 0: told by its size
	Layout string        // of a date, in strftime's notation or in Go's
	Zone   string        // of a date that names none; empty: the gateway's
}

// Label is taken from the payload. With Split, it is the parts First to Last, counted from 1.
type Label struct {
	Name     string
	Path     string // empty: Name; "a + b" joins two values with a slash
	Split    string
	First    int
	Last     int // 0: to the end
	Optional bool
}

// Quality skips a record whose value at Path is present and is neither one of Good nor under Below.
type Quality struct {
	Path  string
	Good  []string // in any case; * is any text
	Below *float64
}

// Samples makes each array a series of readings, evenly spaced. One of the first four fields is set.
type Samples struct {
	Interval     time.Duration
	IntervalFrom string
	Rate         float64 // samples a second
	RateFrom     string
	Unit         time.Duration // of the value at IntervalFrom
	TimeOfLast   bool          // the record's time is its last sample's, not its first's
}
