// Package payload turns messages into readings: formats, times and field names.
package payload

import (
	"encoding/binary"
	"slices"
)

// Reading is one device's values at one time. Its producer reuses it and its slices,
// so a receiver copies what it keeps. Names are interned and safe to keep.
type Reading struct {
	Key       []byte // the values of the pipeline's key labels, joined by AppendLabel
	Device    []byte // the values of all its labels, likewise: whose clock this is
	Time      int64  // nanoseconds since the Unix epoch
	OnArrival bool   // Time is the gateway's, not the device's
	Values    []Value
	Texts     []Text // only those that an expression asked for
}

// Index returns the place in Values of the one with that name, or -1.
func (r *Reading) Index(name string) int {
	return slices.IndexFunc(r.Values, func(v Value) bool { return v.Name == name })
}

// Value is a finite number. No two in a reading share a name.
type Value struct {
	Name   string
	Number float64
}

// Text is a value that is not a number, for expressions to compare.
type Text struct {
	Name  string
	Value []byte
}

// AppendLabel adds one label value to a key. The length prefix keeps any two keys distinct.
func AppendLabel(key, value []byte) []byte {
	return append(binary.AppendUvarint(key, uint64(len(value))), value...)
}

// SplitLabels appends to values the label values that AppendLabel joined.
func SplitLabels(values []string, key string) []string {
	for len(key) > 0 {
		size, used := binary.Uvarint([]byte(key[:min(len(key), binary.MaxVarintLen32)]))
		if used <= 0 || size > uint64(len(key)-used) {
			break
		}
		end := used + int(size)
		values, key = append(values, key[used:end]), key[end:]
	}
	return values
}
