// Package relabel gives results the measurement and the tags that their labels hold.
//
// A pipeline's labels are fixed by its config, and a line's tags are not. So inside weir a line's measurement and tags
// are one label, its series, which is taken apart here, as each result leaves.
package relabel

import (
	"regexp"
	"slices"
	"strings"

	"weir/payload"
	"weir/payload/line"
	"weir/stream"
)

const (
	// measurementTag keeps apart the lines of several measurements that are written to one.
	measurementTag = "measurement"
	// keyPrefix goes before the name of a label of the key, where the line has a tag of that name with another value.
	keyPrefix = "key_"

	maxMeasurements = 1024 // that are remembered, so as not to allocate them again
)

// Placeholders lists the labels that a measurement names, each in braces.
func Placeholders(measurement string) (labels []string) {
	for _, match := range regexp.MustCompile(`\{([^{}]*)\}`).FindAllStringSubmatch(measurement, -1) {
		labels = append(labels, match[1])
	}
	return labels
}

// Rules is one pipeline's settings.
type Rules struct {
	Measurement string
	Series      string // the label that holds a line's measurement and tags, if there is one
	KeepsTags   bool   // it is written as those tags
}

// Relabeller applies Rules. It is for one goroutine.
type Relabeller struct {
	Rules
	measurements map[string]string

	// Memory for the result in hand.
	result              stream.Result
	key, tags, lineTags []stream.Label
	filled              []byte
}

// New returns nil if the rules change nothing.
func New(rules Rules) *Relabeller {
	if !rules.KeepsTags && len(Placeholders(rules.Measurement)) == 0 {
		return nil
	}
	return &Relabeller{Rules: rules, measurements: map[string]string{}}
}

// Apply returns the result as it is to leave, until the next call.
func (l *Relabeller) Apply(r *stream.Result) *stream.Result {
	l.result = *r
	var own string // the line's measurement
	series := indexOf(r.Key, l.Series)
	if series >= 0 {
		own, l.lineTags = line.SplitSeries(l.lineTags[:0], r.Key[series].Value)
	}
	l.result.Measurement = l.fill(r.Measurement, r.Key, own)
	if series < 0 || !l.KeepsTags {
		return &l.result
	}
	if !strings.Contains(r.Measurement, "{"+payload.MeasurementLabel+"}") {
		l.lineTags = addLabel(l.lineTags, stream.Label{Name: measurementTag, Value: own})
	}
	l.key = append(l.key[:0], l.lineTags...)
	for i, label := range r.Key {
		if i != series {
			l.key = addLabel(l.key, label)
		}
	}
	// A line that names its host keeps it, as it would through Telegraf.
	l.tags = slices.DeleteFunc(append(l.tags[:0], r.Tags...), func(tag stream.Label) bool { return indexOf(l.lineTags, tag.Name) >= 0 })
	l.result.Key, l.result.Tags = l.key, l.tags
	return &l.result
}

func indexOf(labels []stream.Label, name string) int {
	return slices.IndexFunc(labels, func(l stream.Label) bool { return l.Name == name })
}

// addLabel adds one unless it is there. It takes another name if its own has another value.
func addLabel(labels []stream.Label, label stream.Label) []stream.Label {
	if slices.Contains(labels, label) {
		return labels
	}
	for indexOf(labels, label.Name) >= 0 {
		label.Name = keyPrefix + label.Name
	}
	return append(labels, label)
}

// fill puts labels' values in place of their names. Braces around anything else stay.
func (l *Relabeller) fill(template string, key []stream.Label, own string) string {
	l.filled = l.filled[:0]
	for {
		before, rest, opens := strings.Cut(template, "{")
		name, after, closes := strings.Cut(rest, "}")
		if !opens || !closes {
			return l.intern(append(l.filled, template...))
		}
		value := template[len(before) : len(template)-len(after)]
		if i := indexOf(key, name); i >= 0 {
			value = key[i].Value
		} else if name == payload.MeasurementLabel && own != "" {
			value = own
		}
		l.filled, template = append(append(l.filled, before...), value...), after
	}
}

func (l *Relabeller) intern(measurement []byte) string {
	l.filled = measurement
	known, found := l.measurements[string(measurement)]
	if !found {
		if len(l.measurements) == maxMeasurements {
			clear(l.measurements)
		}
		known = string(measurement)
		l.measurements[known] = known
	}
	return known
}
