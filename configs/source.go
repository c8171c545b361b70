package configs

import (
	"slices"
	"strconv"
	"strings"

	"weir/mqtt/topics"
	"weir/payload"
)

// Source is the part of a pipeline that says how messages become readings.
//
// A path is keys and array indexes joined by dots. "a|b" is the first of the two that is
// present, and "." is the record itself.
type Source struct {
	Topic      string   `json:"topic,omitempty"`
	TopicLabel string   `json:"topic_label,omitempty"` // names a label that holds the whole topic
	Exclude    []string `json:"exclude,omitempty"`     // # may stand at any level, and * inside one
	Preset     string   `json:"preset,omitempty"`
	Format     string   `json:"format,omitempty"`
	Decimal    string   `json:"decimal,omitempty"` // point or comma: the mark of numbers that come as text
	Types      string   `json:"types,omitempty"`   // float or keep: of the fields that have no type of their own
	Time       Time     `json:"time"`
	Key        []string `json:"key"` // nil: every label; empty: one window for everything

	Records string   `json:"records,omitempty"` // the path to a message's records; {label} takes each key of an object
	Labels  []Label  `json:"labels,omitempty"`
	Values  string   `json:"values,omitempty"` // the path to a record's values
	Skip    []string `json:"skip,omitempty"`   // names that are not measurements; * is any text
	Quality *Quality `json:"quality,omitempty"`
	Samples *Samples `json:"samples,omitempty"`
	CSV     *CSV     `json:"csv,omitempty"`
	Rebirth *bool    `json:"rebirth,omitempty"` // whether Sparkplug nodes are asked for their births; nil: they are

	ItemNames []string `json:"item_names,omitempty"` // the keys that name an item of a list
	Origin    *Origin  `json:"origin,omitempty"`
	Repeats   *Repeats `json:"repeats,omitempty"`

	Also []Source `json:"also,omitempty"` // further topics of the same devices, each with its own shape
}

// The values of format.
const (
	FormatJSON         = "json"
	FormatCBOR         = "cbor"
	FormatValue        = "value"
	FormatLine         = "line"
	FormatCSV          = "csv"
	FormatSenML        = "senml"
	FormatSparkplug    = "sparkplug"
	FormatAccumulators = "accumulators"
)

// FieldLabel is the label that names a message's values, and so is no part of the key.
const FieldLabel = payload.FieldLabel

// Time says where a reading's time is. With no Field, it is the arrival time.
type Time struct {
	Field  string `json:"field,omitempty"`
	Nanos  string `json:"nanos,omitempty"` // the path to nanoseconds that are added to Field
	Unit   string `json:"unit,omitempty"`
	Layout string `json:"layout,omitempty"`
	Zone   string `json:"zone,omitempty"`
}

// Label is taken from the payload. With Split, it is the parts First to Last, counted from 1.
type Label struct {
	Name     string `json:"name" config:"bare"`
	Path     string `json:"path,omitempty"` // empty: Name; "a + b" joins two values with a slash
	Split    string `json:"split,omitempty"`
	First    int    `json:"first,omitempty"`
	Last     int    `json:"last,omitempty"` // 0: to the end
	Optional bool   `json:"optional,omitempty"`
	Identity *bool  `json:"identity,omitempty"` // whether it tells devices apart; nil: it does
}

// Quality skips a record whose value at Path is present and is neither one of Good nor under Below.
type Quality struct {
	Path  string   `json:"path"`
	Good  []string `json:"good,omitempty"` // in any case; * is any text
	Below *float64 `json:"below,omitempty"`
}

// Samples makes each array a series of readings, evenly spaced. One of the first four fields is set.
type Samples struct {
	Interval     Duration `json:"interval,omitempty"`
	IntervalFrom string   `json:"interval_from,omitempty"`
	Rate         float64  `json:"rate,omitempty"` // samples a second
	RateFrom     string   `json:"rate_from,omitempty"`
	Unit         string   `json:"unit,omitempty"`    // of the value at IntervalFrom
	TimeOf       string   `json:"time_of,omitempty"` // first or last: the sample that the record's time belongs to
}

// CSV describes rows. Without Columns, each message starts with a header.
type CSV struct {
	Columns   []string `json:"columns,omitempty"`
	Separator string   `json:"separator,omitempty"`
}

// Sources returns the sources in the order in which their topics are tried: those under also, then the pipeline's own.
func (p *Pipeline) Sources() []Source {
	if p.From != "" {
		return nil
	}
	return append(slices.Clone(p.Also), p.Source)
}

// Patterns returns what to subscribe to.
func (p *Pipeline) Patterns() []topics.Pattern {
	var patterns []topics.Pattern
	for _, s := range p.Sources() {
		if pattern, err := topics.Parse(s.Topic); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// NamedTopic returns the topic with a label, topic_<level>, in place of each bare wildcard.
func (s *Source) NamedTopic() string {
	levels := strings.Split(s.Topic, "/")
	for i, level := range levels {
		switch level {
		case "+":
			levels[i] = "{topic_" + strconv.Itoa(i+1) + "}"
		case "#":
			levels[i] = "{topic_" + strconv.Itoa(i+1) + "...}"
		}
	}
	return strings.Join(levels, "/")
}

// ownLabels names the labels of the topic, the format, the records path and the labels list.
func (s *Source) ownLabels() []string {
	labels := appendNew(topicLabels(s.Topic), s.FormatLabels()...)
	if s.TopicLabel != "" {
		labels = appendNew(labels, s.TopicLabel)
	}
	for step := range strings.FieldsFuncSeq(s.Records, func(r rune) bool { return r == '.' || r == '|' }) {
		if name, ok := payload.RecordLabel(strings.TrimSpace(step)); ok {
			labels = appendNew(labels, name)
		}
	}
	for _, l := range s.Labels {
		labels = appendNew(labels, l.Name)
	}
	return slices.DeleteFunc(labels, func(name string) bool { return name == FieldLabel })
}

func topicLabels(topic string) []string {
	pattern, _ := topics.Parse(topic) // checkSource reports a bad one
	return pattern.Labels()
}

func namesDevice(labels []string) bool {
	return slices.Contains(labels, "device") || slices.Contains(labels, "id")
}

func appendNew(list []string, names ...string) []string {
	for _, name := range names {
		if !slices.Contains(list, name) {
			list = append(list, name)
		}
	}
	return list
}
