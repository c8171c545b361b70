package payload

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// The paths of a line's parts. Its tags are found by their names.
const (
	lineMeasurement = "_measurement"
	lineSeries      = "_series"
	lineFields      = "_fields"
	lineTime        = "_time"
)

var errBadLine = errors.New("not valid line protocol")

// lineReader reuses the library's decoder, which has no Reset and allocates a buffer when it is
// made. Each message gets a copy of one that has read a first line, and so has its buffers.
type lineReader struct {
	source          bytes.Reader
	primed, current lineprotocol.Decoder
}

func newLineReader() *lineReader {
	r := &lineReader{}
	r.source.Reset([]byte("m v=1 1\n"))
	r.primed = *lineprotocol.NewDecoder(&r.source)
	r.primed.Next()
	_, _ = r.primed.TimeBytes() // which ends the line
	return r
}

func (r *lineReader) open(body []byte) *lineprotocol.Decoder {
	r.source.Reset(body)
	r.current = r.primed
	return &r.current
}

// readLines reads InfluxDB line protocol. A bad line does not spoil the others.
func (d *Decoder) readLines(body []byte) {
	if d.rows.lines == nil {
		d.rows.lines = newLineReader()
	}
	body = trimText(body)
	lines, only := d.rows.lines.open(body), bytes.IndexByte(body, '\n') < 0
	for d.fatal == nil && lines.Next() {
		if err := d.rewriteLine(lines); err != nil {
			if d.rejected == nil {
				if place, ok := errors.AsType[*lineprotocol.DecodeError](err); ok {
					place.Line-- // the decoder counts the line that primed it
				}
				d.rejected = fmt.Errorf("%w: %.160s", errBadLine, err.Error())
			}
			d.reject("line", errBadLine)
			continue
		}
		for _, slot := range d.shape.formatSlots {
			d.setLabel(slot, d.rows.text)
		}
		d.readRow(only)
	}
}

// rewriteLine leaves the line as JSON, and its series in d.rows.text.
func (d *Decoder) rewriteLine(line *lineprotocol.Decoder) error {
	measurement, err := line.Measurement()
	if err != nil {
		return err
	}
	b := appendQuoted(appendKey(append(d.rows.json[:0], '{'), lineMeasurement), measurement)
	series := appendSeriesPart(d.rows.text[:0], measurement)
	for {
		key, value, err := line.NextTag()
		if err != nil {
			return err
		}
		if key == nil {
			break
		}
		b = appendQuoted(appendKey(b, key), value)
		series = appendSeriesPart(append(appendSeriesPart(append(series, ','), key), '='), value)
	}
	b = appendQuoted(appendKey(b, lineSeries), series)
	if b, err = appendLineFields(append(appendKey(b, lineFields), '{'), line); err != nil {
		return err
	}
	time, err := line.TimeBytes()
	if err != nil {
		return err
	}
	if time != nil {
		b = appendQuoted(appendKey(b, lineTime), time)
	}
	d.rows.json, d.rows.text = append(b, '}'), series
	return nil
}

func appendLineFields(b []byte, line *lineprotocol.Decoder) ([]byte, error) {
	for {
		key, kind, text, err := line.NextFieldBytes()
		if err != nil || key == nil {
			return append(b, '}'), err
		}
		b = appendKey(b, key)
		if kind == lineprotocol.String {
			b = appendQuoted(b, text)
			continue
		}
		if kind == lineprotocol.Bool {
			value, err := lineprotocol.NewValueFromBytes(kind, text)
			if err != nil {
				return b, err
			}
			b = strconv.AppendBool(b, value.BoolV())
			continue
		}
		if _, ok := parseNumber(text, '.'); !ok {
			return b, fmt.Errorf("%q is not a number", text)
		}
		b = append(b, text...)
	}
}

// appendSeriesPart escapes the separators, so that two series never read the same.
func appendSeriesPart(b, text []byte) []byte {
	for _, c := range text {
		if c == ',' || c == '=' || c == '\\' {
			b = append(b, '\\')
		}
		b = append(b, c)
	}
	return b
}
