package upstream

import (
	"encoding/binary"
	"strconv"
	"unicode/utf8"

	"weir/configs"
	"weir/results"
	"weir/stream"
)

// A receiver that takes messages rather than lines has records made of parts, each after its length.
const lengthSize = 4

// beginPart and endPart go around the appending of a part. endPart takes the length that b had in between.
func beginPart(b []byte) (_ []byte, from int) {
	return append(b, make([]byte, lengthSize)...), len(b) + lengthSize
}

func endPart(b []byte, from int) []byte {
	binary.BigEndian.PutUint32(b[from-lengthSize:], uint32(len(b)-from))
	return b
}

func nextPart(b []byte) (part, rest []byte) {
	end := lengthSize + int(binary.BigEndian.Uint32(b))
	return b[lengthSize:end], b[end:]
}

// readableParts writes a record's parts on one line.
func readableParts(record []byte) []byte {
	var line, part []byte
	for len(record) > 0 {
		if part, record = nextPart(record); len(line) > 0 {
			line = append(line, ' ')
		}
		if utf8.Valid(part) && !containsControl(part) {
			line = append(line, part...)
		} else {
			line = strconv.AppendQuote(line, string(part))
		}
	}
	return line
}

func containsControl(text []byte) bool {
	for _, c := range text {
		if c < ' ' {
			return true
		}
	}
	return false
}

// messages returns an encoder of records that end with a message's body, in u's format.
// address appends the parts before the body. A result with an empty body has no record.
func messages(u configs.Upstream, address encoder) encoder {
	var lines results.LineEncoder
	return func(b []byte, r *stream.Result) ([]byte, error) {
		record, err := address(b, r)
		if err != nil {
			return b, err
		}
		record, from := beginPart(record)
		switch u.Format {
		case "accumulators":
			record = append(record, r.Accumulators...)
		case "line":
			record, err = lines.Append(record, r)
		default:
			record = results.AppendJSON(record, r)
		}
		if err != nil || len(record) == from {
			return b, err
		}
		return endPart(record, from), nil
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
