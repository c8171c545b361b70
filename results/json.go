// Package results writes results as JSON, line protocol or a table.
package results

import (
	"math"
	"slices"
	"strconv"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"weir/stream"
)

// AppendJSON appends r as one JSON object, with no newline.
// The members tags, n, revision and superseded appear only when they say something.
func AppendJSON(b []byte, r *stream.Result) []byte {
	b = appendName(append(b, `{"pipeline":`...), r.Pipeline)
	b = appendLabels(append(b, `,"key":`...), r.Key)
	if len(r.Tags) > 0 {
		b = appendLabels(append(b, `,"tags":`...), r.Tags)
	}
	if r.Event != nil {
		return appendEventJSON(b, r)
	}
	if r.Shape == stream.Single {
		b = appendTime(append(b, `,"time":"`...), r.Start)
	} else {
		b = appendTime(append(b, `,"start":"`...), r.Start)
	}
	if r.Shape == stream.Bounded {
		b = appendTime(append(b, `","end":"`...), r.End)
	}
	b = append(append(append(b, `","pane":"`...), r.Pane.String()...), '"')
	if n := r.N(); n > 0 {
		b = strconv.AppendInt(append(b, `,"n":`...), n, 10)
	}
	if r.Revision > 0 {
		b = strconv.AppendUint(append(b, `,"revision":`...), uint64(r.Revision), 10)
	}
	if r.Superseded {
		b = append(b, `,"superseded":true`...)
	}
	return appendFields(b, r.Fields)
}

// appendFields ends a result's object.
func appendFields(b []byte, fields []stream.Field) []byte {
	b = append(b, `,"fields":{`...)
	for i := range fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(appendName(b, fields[i].Name), ':')
		b = appendValue(b, fields[i].Value)
	}
	return append(b, "}}"...)
}

func appendLabels(b []byte, labels []stream.Label) []byte {
	b = append(b, '{')
	for i, l := range labels {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendName(append(appendName(b, l.Name), ':'), l.Value)
	}
	return append(b, '}')
}

func appendValue(b []byte, v stream.Value) []byte {
	switch v.Kind() {
	case stream.KindFloat:
		return appendNumber(b, v.Float())
	case stream.KindInteger:
		return strconv.AppendInt(b, v.Integer(), 10)
	case stream.KindText:
		b = append(b, '"')
		return endString(appendText(b, v.String()), len(b))
	}
	return append(b, v.String()...) // true, false or null
}

func appendName(b []byte, name string) []byte {
	b = append(b, '"')
	if plain(name) {
		return append(append(b, name...), '"')
	}
	return endString(Escaping{}.Append(b, name), len(b))
}

// endString escapes the contents of a string, which are b[from:], and closes it.
func endString(b []byte, from int) []byte {
	// JSON allows DEL and U+0080 to U+009F, but a terminal obeys them.
	escapes := func(r rune) bool { return r == '"' || r == '\\' || unicode.IsControl(r) }
	escaped := AppendJSONEscaped(b, b[from:], escapes)
	return append(slices.Delete(escaped, from, len(b)), '"')
}

// AppendJSONEscaped appends text, which is valid UTF-8, with JSON's escape for each character that escapes picks.
func AppendJSONEscaped(b, text []byte, escapes func(rune) bool) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case !escapes(r):
			b = append(b, text[:size]...)
		case r == '"', r == '\\':
			b = append(b, '\\', byte(r))
		default:
			var units [2]uint16
			for _, u := range utf16.AppendRune(units[:0], r) {
				b = append(b, '\\', 'u', hexDigits[u>>12], hexDigits[u>>8&15], hexDigits[u>>4&15], hexDigits[u&15])
			}
		}
		text = text[size:]
	}
	return b
}

func appendTime(b []byte, t stream.Time) []byte {
	return time.Unix(0, int64(t)).UTC().AppendFormat(b, time.RFC3339Nano)
}

func appendNumber(b []byte, v float64) []byte {
	switch size := math.Abs(v); {
	case size < 1<<53 && v == float64(int64(v)):
		return strconv.AppendInt(b, int64(v), 10)
	case size >= 1e-6 && size < 1e21:
		return strconv.AppendFloat(b, v, 'f', -1, 64)
	case size <= math.MaxFloat64:
		return strconv.AppendFloat(b, v, 'e', -1, 64)
	}
	return append(b, "null"...)
}
