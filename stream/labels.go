package stream

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Label is a name and a value, both as the user or the device wrote them.
type Label struct{ Name, Value string }

// Labels is the values of some labels, each after its length, so that any two lists stay distinct.
// It names a device or a key. The labels' names are the pipeline's to know.
type Labels []byte

// Append adds one value.
func (l Labels) Append(value []byte) Labels { return protowire.AppendBytes(l, value) }

// AppendString adds one value.
func (l Labels) AppendString(value string) Labels { return protowire.AppendString(l, value) }

// All gives the values in order, as parts of l.
func (l Labels) All() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := l; len(rest) > 0; {
			value, used := protowire.ConsumeBytes(rest)
			if used < 0 || !yield(value) {
				return
			}
			rest = rest[used:]
		}
	}
}

// At returns one value, as a part of l, or nil if there is none at that place.
func (l Labels) At(place int) []byte {
	for value := range l.All() {
		if place == 0 {
			return value
		}
		place--
	}
	return nil
}

// First returns the first n values, as a part of l.
func (l Labels) First(n int) Labels {
	end := 0
	for ; n > 0 && end < len(l); n-- {
		_, used := protowire.ConsumeBytes(l[end:])
		end += max(used, 0)
	}
	return l[:end:end]
}

// SplitLabels appends the values of Labels that were kept as a string. It copies no text.
func SplitLabels(values []string, joined string) []string {
	for value, rest, ok := CutLabel(joined); ok; value, rest, ok = CutLabel(rest) {
		values = append(values, value)
	}
	return values
}

// NameLabels appends the values of Labels that were kept as a string, each with its name. It copies no text.
func NameLabels(labels []Label, names []string, joined string) []Label {
	for _, name := range names {
		value, rest, ok := CutLabel(joined)
		if !ok {
			break
		}
		labels, joined = append(labels, Label{name, value}), rest
	}
	return labels
}

// CutLabel takes the first value of Labels that were kept as a string. It copies no text.
func CutLabel(joined string) (value, rest string, ok bool) {
	if joined != "" && joined[0] < 0x80 && int(joined[0]) < len(joined) { // a length of one byte, as nearly all have
		return joined[1 : 1+joined[0]], joined[1+joined[0]:], true
	}
	bytes, used := protowire.ConsumeBytes([]byte(joined))
	if used < 0 {
		return "", "", false
	}
	return joined[used-len(bytes) : used], joined[used:], true
}
