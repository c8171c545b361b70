// Package line reads InfluxDB line protocol.
package line

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"weir/payload"
	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// The paths of a line's parts. Its tags are found by their names.
const (
	MeasurementPath = payload.MeasurementLabel
	SeriesPath      = "_series" // the measurement with all its tags
	FieldsPath      = "_fields"
	TimePath        = "_time"
)

var measurementKey, seriesKey, fieldsKey, timeKey = []byte(MeasurementPath), []byte(SeriesPath), []byte(FieldsPath), []byte(TimePath)

var errBadLine = errors.New("not valid line protocol")

// Format is a payload.Format. Each line is a record, and its one label, if it has one, is the series.
type Format struct {
	// The library's decoder has no Reset, and allocates a buffer when it is made.
	// So each message gets a copy of one that has read a first line, and has its buffers.
	source        bytes.Reader
	primed, lines lineprotocol.Decoder

	doc       document.Document
	series    []byte
	tags      []*document.Node
	sortsTags bool
}

// New returns the format.
func New() payload.Format { return newFormat(false) }

// NewSorted returns the format for series that are written as tags again, in which their order means nothing.
func NewSorted() payload.Format { return newFormat(true) }

func newFormat(sortsTags bool) *Format {
	f := &Format{sortsTags: sortsTags}
	f.source.Reset([]byte("m v=1 1\n"))
	f.primed = *lineprotocol.NewDecoder(&f.source)
	f.primed.Next()
	_, _ = f.primed.TimeBytes() // which ends the line
	return f
}

// Read reads each line. A bad one does not spoil the others.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	text := payload.TrimText(m.Body)
	extent := payload.OneRecord
	if bytes.IndexByte(text, '\n') < 0 {
		extent = payload.WholeMessage
	}
	f.source.Reset(text)
	f.lines = f.primed
	for !out.Report.Refused() && f.lines.Next() {
		err := f.readLine()
		switch {
		case f.doc.Full():
			return document.ErrTooManyValues
		case err != nil:
			out.Report.RejectWith("line", errBadLine, func() error { return explain(err) })
		default:
			out.Builder.SetFormatLabels(f.series)
			out.Builder.SetMeasurement(f.doc.Root().First().Text)
			out.Documents.ReadRow(m, &f.doc, extent)
		}
	}
	return nil
}

func explain(err error) error {
	if place, ok := errors.AsType[*lineprotocol.DecodeError](err); ok {
		place.Line-- // the decoder counts the line that primed it
	}
	return fmt.Errorf("%w: %.160s", errBadLine, err.Error())
}

// readLine fills the document and the series. What the library returns lasts only until its next call.
func (f *Format) readLine() error {
	doc := &f.doc
	root := doc.Reset()
	root.Kind = document.Object
	measurement, err := f.lines.Measurement()
	if err != nil {
		return err
	}
	doc.Append(root, measurementKey).SetText(doc.Keep(measurement))
	if err := f.readTags(root); err != nil {
		return err
	}
	f.joinSeries(root.First().Text)
	doc.Append(root, seriesKey).SetText(f.series)
	if err := f.readFields(doc.Append(root, fieldsKey)); err != nil {
		return err
	}
	time, err := f.lines.TimeBytes()
	if time != nil {
		doc.Append(root, timeKey).SetText(time)
	}
	return err
}

func (f *Format) readTags(root *document.Node) error {
	f.tags = f.tags[:0]
	for !f.doc.Full() {
		key, value, err := f.lines.NextTag()
		if err != nil || key == nil {
			return err
		}
		tag := f.doc.Append(root, f.doc.Keep(key))
		tag.SetText(f.doc.Keep(value))
		f.tags = append(f.tags, tag)
	}
	return document.ErrTooManyValues
}

func (f *Format) joinSeries(measurement []byte) {
	if f.sortsTags {
		slices.SortFunc(f.tags, func(a, b *document.Node) int { return bytes.Compare(a.Key, b.Key) })
	}
	f.series = appendEscaped(f.series[:0], measurement)
	for _, tag := range f.tags {
		f.series = appendEscaped(append(f.series, ','), tag.Key)
		f.series = appendEscaped(append(f.series, '='), tag.Text)
	}
}

func (f *Format) readFields(fields *document.Node) error {
	fields.Kind = document.Object
	for !f.doc.Full() {
		key, kind, text, err := f.lines.NextFieldBytes()
		if err != nil || key == nil {
			return err
		}
		if err := setField(f.doc.Append(fields, f.doc.Keep(key)), kind, f.doc.Keep(text)); err != nil {
			return err
		}
	}
	return document.ErrTooManyValues
}

func setField(n *document.Node, kind lineprotocol.ValueKind, text []byte) error {
	switch kind {
	case lineprotocol.String:
		n.SetText(text)
		return nil
	case lineprotocol.Bool:
		value, err := lineprotocol.NewValueFromBytes(kind, text)
		if err == nil {
			n.SetValue(stream.Boolean(value.BoolV()), nil)
		}
		return err
	case lineprotocol.Int, lineprotocol.Uint:
		if integer, err := strconv.ParseInt(string(text), 10, 64); err == nil { // any other is read as a float
			n.SetValue(stream.Integer(integer), text)
			return nil
		}
	}
	float, ok := number.Parse(text, '.')
	if !ok {
		return fmt.Errorf("%q is not a number", text)
	}
	n.SetValue(stream.Float(float), text)
	return nil
}

// appendEscaped escapes the separators, so that two series never read the same.
func appendEscaped(series, text []byte) []byte {
	for _, c := range text {
		if c == ',' || c == '=' || c == '\\' {
			series = append(series, '\\')
		}
		series = append(series, c)
	}
	return series
}
