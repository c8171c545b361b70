// Package results writes results as JSON, line protocol or a table.
package results

import (
	"math"
	"slices"
	"strconv"
	"time"

	"weir/stream"
)

// AppendJSON appends r as one JSON object, with no newline.
// The members tags, n, revision and superseded appear only when they say something.
func AppendJSON(b []byte, r *stream.Result) []byte {
	b = appendString(append(b, `{"pipeline":`...), r.Pipeline)
	b = appendLabels(append(b, `,"key":`...), r.Key)
	if len(r.Tags) > 0 {
		b = appendLabels(append(b, `,"tags":`...), r.Tags)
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
	b = append(b, `,"fields":{`...)
	for i := range r.Fields {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(appendString(b, r.Fields[i].Name), ':')
		b = appendNumber(b, r.Fields[i].Value.Float())
	}
	return append(b, "}}"...)
}

func appendLabels(b []byte, labels []stream.Label) []byte {
	b = append(b, '{')
	for i, l := range labels {
		if i > 0 {
			b = append(b, ',')
		}
		b = appendString(append(appendString(b, l.Name), ':'), l.Value)
	}
	return append(b, '}')
}

func appendString(b []byte, text string) []byte {
	b = append(b, '"')
	if plain(text) {
		return append(append(b, text...), '"')
	}
	from := len(b)
	b = Escaping{}.Append(b, text)
	to := len(b)
	for i := from; i < to; i++ {
		switch c := b[i]; {
		case c == '"', c == '\\':
			b = append(b, '\\', c)
		case c == 0xc2 && b[i+1] < 0xa0: // a terminal obeys U+0080 to U+009F too
			i++
			c = b[i]
			fallthrough
		case c < ' ', c == 0x7f:
			b = append(b, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(slices.Delete(b, from, to), '"')
}

func appendTime(b []byte, ns int64) []byte {
	return time.Unix(0, ns).UTC().AppendFormat(b, time.RFC3339Nano)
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
