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

// SplitLabels appends the values of Labels that were kept as a string. It copies no text.
func SplitLabels(values []string, joined string) []string {
	for len(joined) > 0 {
		value, used := protowire.ConsumeBytes([]byte(joined))
		if used < 0 {
			break
		}
		values, joined = append(values, joined[used-len(value):used]), joined[used:]
	}
	return values
}
