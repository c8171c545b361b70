// Package csv reads rows of separated cells, for messages, recordings and discovery alike.
package csv

import (
	"bytes"
	"errors"
	"slices"

	"weir/payload"
	"weir/payload/document"
	"weir/payload/number"
)

var (
	errBadRow   = errors.New("a row has more or fewer cells than there are columns, or an unclosed quote; check csv.columns and csv.separator")
	errNoHeader = errors.New("the first row has numbers, so it is no header; name the columns in csv.columns")
)

// Format is a payload.Format. Each row is a record, whose cells are texts under their columns' names.
type Format struct {
	columns   [][]byte // none: each message starts with a header
	separator byte

	row        Row
	doc        document.Document // the row in hand; only its cells change until the next header
	hasColumns bool              // doc is laid out by columns, not by a header
}

// New returns the format.
func New(columns []string, separator byte) payload.Format {
	f := &Format{separator: separator}
	for _, name := range columns {
		f.columns = append(f.columns, []byte(name))
	}
	return f
}

// Read reads each row. One that names all of the columns is a header, and orders the rest of its message.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	if !f.hasColumns {
		f.layOut(f.columns)
		f.hasColumns = true
	}
	width, isFirst := len(f.columns), true
	for rest := payload.TrimPadding(m.Body); len(rest) > 0 && !out.Report.Refused(); {
		rest = f.row.Cut(rest, f.separator)
		cells := f.row.Cells
		switch {
		case len(cells) > document.MaxValues:
			return document.ErrTooManyValues
		case f.row.Blank():
		case width == 0 && slices.ContainsFunc(cells, isNumber):
			return errNoHeader
		case f.row.Unclosed:
			out.Report.Reject("row", errBadRow)
		case width == 0 || f.namesColumns(cells):
			f.layOut(cells)
			width, f.hasColumns = len(cells), false
		case len(cells) != width:
			out.Report.Reject("row", errBadRow)
		default:
			f.fill(cells)
			extent := payload.OneRecord
			if isFirst && len(rest) == 0 {
				extent = payload.WholeMessage
			}
			out.Documents.ReadRow(m, &f.doc, extent)
			isFirst = false
		}
	}
	return nil
}

func (f *Format) layOut(names [][]byte) {
	root := f.doc.Reset()
	root.Kind = document.Object
	for _, name := range names {
		f.doc.Append(root, f.doc.Keep(name))
	}
}

func (f *Format) fill(cells [][]byte) {
	node := f.doc.Root().First()
	for _, cell := range cells {
		node.SetText(cell)
		node = node.Next()
	}
}

// namesColumns reports whether there are columns, and a cell for each one's name.
func (f *Format) namesColumns(cells [][]byte) bool {
	for _, column := range f.columns {
		if !slices.ContainsFunc(cells, func(cell []byte) bool { return bytes.Equal(cell, column) }) {
			return false
		}
	}
	return len(f.columns) > 0
}

func isNumber(cell []byte) bool {
	_, ok := number.Parse(cell, ',')
	return ok
}
