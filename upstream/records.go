package upstream

import (
	"encoding/binary"
	"errors"
	"slices"

	"weir/results"
	"weir/state/wire"
	"weir/stream"
)

// A receiver that takes messages rather than lines has records made of parts, each of them a wire Blob.

// endPart makes a part of b[from:], by putting its length before it.
func endPart(b []byte, from int) []byte {
	var length [binary.MaxVarintLen64]byte
	return slices.Insert(b, from, binary.AppendUvarint(length[:0], uint64(len(b)-from))...)
}

// partsOf reads a record's parts, or a whole batch's.
func partsOf(records []byte) *wire.Codec {
	parts := new(wire.Codec)
	parts.Read(records)
	return parts
}

var errNoAccumulators = errors.New("it was made for an upstream that is no hub, and has no accumulators; move it to such an upstream, or drop it")

func appendAccumulators(b []byte, r *stream.Result) ([]byte, error) {
	isWindow := r.Shape == stream.Bounded && !r.Superseded
	if isWindow && r.Accumulators == nil {
		return b, errNoAccumulators
	}
	return append(b, r.Accumulators...), nil
}

// messages returns an encoder of records that end with a message's body.
// address appends the parts before the body. A result with an empty body has no record.
func messages(format Format, address encoder) encoder {
	appendBody := func(b []byte, r *stream.Result) ([]byte, error) { return results.AppendJSON(b, r), nil }
	switch format {
	case Accumulators:
		appendBody = appendAccumulators
	case Line:
		appendBody = new(results.LineEncoder).Append
	}
	return func(b []byte, r *stream.Result) ([]byte, error) {
		addressed, err := address(b, r)
		if err != nil {
			return b, err
		}
		record, err := appendBody(addressed, r)
		if err != nil || len(record) == len(addressed) {
			return b, err
		}
		return endPart(record, len(addressed)), nil
	}
}

// appendKey appends the values of a key, with separator between them and escaped within them.
func appendKey(b []byte, key []stream.Label, separator byte, escaping results.Escaping) []byte {
	for i, l := range key {
		if i > 0 {
			b = append(b, separator)
		}
		b = escaping.Append(b, l.Value)
	}
	return b
}
