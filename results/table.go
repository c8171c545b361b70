package results

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"weir/stream"
)

// widestColumn keeps one long name from stretching every later row.
const widestColumn = 40

// A table writes a row for each result as it comes, so a column widens when a longer cell arrives.
type table struct {
	pipeline, key, start, end, pane int // widths
	headed                          bool
}

func (t *table) append(b []byte, r *stream.Result) ([]byte, error) {
	if !t.headed {
		*t = table{headed: true, pipeline: len("PIPELINE"), key: len("KEY"), pane: len("too_late"), start: len(time.DateTime), end: len(time.DateTime)}
		b = t.row(b, r)[:len(b)] // only to measure it
		b = heading(b, "PIPELINE", &t.pipeline)
		b = heading(b, "KEY", &t.key)
		b = heading(b, "START (UTC)", &t.start)
		b = heading(b, "END", &t.end)
		b = heading(b, "PANE", &t.pane)
		b = append(b, "FIELDS\n"...)
	}
	return t.row(b, r), nil
}

func heading(b []byte, title string, width *int) []byte {
	return pad(append(b, title...), len(b), width)
}

func (t *table) row(b []byte, r *stream.Result) []byte {
	b = pad(appendShown(b, r.Pipeline), len(b), &t.pipeline)

	from := len(b)
	for i, l := range r.Key {
		if i > 0 {
			b = append(b, ' ')
		}
		b = appendShown(append(appendShown(b, l.Name), '='), l.Value)
	}
	if len(r.Key) == 0 {
		b = append(b, '-')
	}
	b = pad(b, from, &t.key)

	b = pad(appendShownTime(b, r.Start), len(b), &t.start)
	if r.Shape == stream.Bounded {
		b = pad(appendShownTime(b, r.End), len(b), &t.end)
	} else {
		b = heading(b, "-", &t.end)
	}
	if r.Event != nil {
		return t.appendEventCells(b, r)
	}
	b = heading(b, r.Pane.String(), &t.pane)

	for i, f := range r.Fields {
		if i > 0 {
			b = append(b, ' ')
		}
		b = appendShownValue(append(appendShown(b, f.Name), '='), f.Value)
	}
	if r.Superseded {
		b = append(b, " (superseded)"...)
	}
	return append(b, '\n')
}

// pad ends the cell that began at from.
func pad(b []byte, from int, width *int) []byte {
	used := utf8.RuneCount(b[from:])
	*width = max(*width, min(used, widestColumn))
	for ; used < *width; used++ {
		b = append(b, ' ')
	}
	return append(b, ' ', ' ')
}

// appendShown quotes text that a terminal would obey, hide or run together with its neighbours.
func appendShown(b []byte, text string) []byte {
	odd := func(r rune) bool { return r == ' ' || r == '"' || r == utf8.RuneError || !strconv.IsPrint(r) }
	if text == "" || !plain(text) && strings.ContainsFunc(text, odd) {
		return strconv.AppendQuote(b, text)
	}
	return append(b, text...)
}

func appendShownTime(b []byte, t stream.Time) []byte {
	date := len(b) + len(time.DateOnly)
	b = appendTime(b, t)
	b[date] = ' '
	return b[:len(b)-len("Z")]
}

// appendShownValue always quotes text, so that "21" is not taken for a number.
func appendShownValue(b []byte, v stream.Value) []byte {
	switch v.Kind() {
	case stream.KindFloat:
		return appendRounded(b, v.Float())
	case stream.KindText:
		return strconv.AppendQuote(b, v.String())
	}
	return appendValue(b, v)
}

// appendRounded keeps six significant digits, and every digit before the point.
func appendRounded(b []byte, v float64) []byte {
	if size := math.Abs(v); size >= 1e5 || v == math.Trunc(v) {
		return appendNumber(b, math.Round(v))
	}
	return strconv.AppendFloat(b, v, 'g', 6, 64)
}
