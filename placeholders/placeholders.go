// Package placeholders fills in text such as "{device} is at {t} °C" from an alarm's event.
//
// A placeholder is a name in braces. Other braces are text, so JSON needs no escaping. A value is
// only ever text: nothing in it is looked at again.
package placeholders

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/stream"
)

// Builtins are the names that every event has. A field or a label of such a name is {fields.name} or {key.name}.
var Builtins = []string{"pipeline", "alarm", "severity", "state", "time", "since", "id", "late", "reason", "message"}

// The prefixes that say where a name is to be found.
const (
	FieldPrefix = "fields."
	KeyPrefix   = "key."
)

var placeholder = regexp.MustCompile(`\{[\pL_][\pL\pN_.-]*\}`)

// Template is text with placeholders. The zero value is empty text.
type Template struct {
	texts []string // before each name, and after the last
	Names []string
}

// Parse finds the placeholders in some text.
func Parse(text string) Template {
	t := Template{texts: placeholder.Split(text, -1)}
	for _, found := range placeholder.FindAllString(text, -1) {
		t.Names = append(t.Names, found[1:len(found)-1])
	}
	return t
}

// Fields returns the placeholders that stand for fields, given the names of the labels and tags.
func (t Template) Fields(labels []string) (fields []string) {
	for _, name := range t.Names {
		field, said := strings.CutPrefix(name, FieldPrefix)
		isOther := slices.Contains(Builtins, name) || slices.Contains(labels, name) || strings.HasPrefix(name, KeyPrefix)
		if said || !isOther {
			fields = append(fields, field)
		}
	}
	return fields
}

// Append appends the text, with what value gives for each placeholder.
func (t Template) Append(b []byte, value func(name string) string) []byte {
	for i, text := range t.texts {
		b = append(b, text...)
		if i < len(t.Names) {
			b = append(b, value(t.Names[i])...)
		}
	}
	return b
}

// Value returns what a placeholder stands for in an event. It is empty if the event has nothing of that name.
func Value(r *stream.Result, name string) string {
	switch e := r.Event; name {
	case "pipeline":
		return r.Pipeline
	case "alarm":
		return e.Alarm
	case "severity":
		return e.Severity
	case "state":
		return e.State()
	case "time":
		return r.Point.UTC().Format(time.RFC3339Nano)
	case "since":
		return e.Since.UTC().Format(time.RFC3339Nano)
	case "id":
		return fmt.Sprintf("%016x", e.ID)
	case "late":
		return strconv.FormatBool(e.Late)
	case "reason":
		return e.Reason
	case "message":
		return Sentence(r)
	}
	for _, label := range slices.Concat(r.Key, r.Tags) {
		if label.Name == strings.TrimPrefix(name, KeyPrefix) {
			return label.Value
		}
	}
	for _, f := range r.Fields {
		if f.Name == strings.TrimPrefix(name, FieldPrefix) {
			return readable(f.Value)
		}
	}
	return ""
}

// Sentence returns an event's message, or a plain one if its alarm has none.
func Sentence(r *stream.Result) string {
	if r.Event.Message != "" {
		return r.Event.Message
	}
	words := []string{r.Pipeline}
	for _, label := range r.Key {
		words = append(words, label.Value)
	}
	parts := []string{strings.Join(words, " ") + ": " + r.Event.Alarm + " " + r.Event.State()}
	for _, f := range r.Fields {
		parts = append(parts, f.Name+" = "+readable(f.Value))
	}
	if r.Event.Reason != "" {
		parts = append(parts, "as "+r.Event.Reason)
	}
	return strings.Join(parts, ", ")
}

// readable gives a value as its device spelt it, or else with no more digits than a person wants.
func readable(v stream.Value) string {
	if text, has := v.Text(); has {
		return text
	}
	if v.Kind() != stream.KindFloat {
		return v.String()
	}
	const decimals = 3
	rounded := strconv.FormatFloat(v.Float(), 'f', decimals, 64)
	if math.Abs(v.Float()) < 1 {
		rounded = strconv.FormatFloat(v.Float(), 'g', decimals+1, 64)
	}
	number, _ := strconv.ParseFloat(rounded, 64) // it was just written
	return strconv.FormatFloat(number, 'f', -1, 64)
}
