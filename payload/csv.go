package payload

import (
	"bytes"
	"errors"
	"slices"
)

var (
	errBadRow   = errors.New("a row has more or fewer cells than there are columns, or an unclosed quote; check csv.columns and csv.separator")
	errNoHeader = errors.New("the first row has numbers, so it is no header; name the columns in csv.columns")
)

// readCSV reads rows. A row that names all of csv.columns is a header, and orders the rest of its
// message. encoding/csv would allocate a string for each row.
func (d *Decoder) readCSV(body []byte) {
	r, columns := &d.rows, d.shape.columns
	r.text, r.header = r.text[:0], r.header[:0]
	for _, column := range columns {
		r.header = append(r.header, span{int32(len(r.text)), int32(len(r.text) + len(column))})
		r.text = append(r.text, column...)
	}
	body = bytes.TrimRight(bytes.TrimPrefix(body, byteOrderMark), "\x00")
	for len(body) > 0 && d.fatal == nil {
		kept := len(r.text)
		var closed bool
		body, closed = r.cutRow(body, d.shape.separator[0])
		switch {
		case len(r.cells) > maxValues:
			d.refuse(errTooManyValues)
		case len(r.text) == kept: // blank
		case len(r.header) == 0 && slices.ContainsFunc(r.cells, r.isNumber):
			d.refuse(errNoHeader)
		case closed && (len(r.header) == 0 || len(columns) > 0 && r.names(columns)):
			r.header = append(r.header[:0], r.cells...)
			continue
		case !closed || len(r.cells) != len(r.header):
			d.reject("row", errBadRow)
		default:
			r.json = append(r.json[:0], '{')
			for i, cell := range r.cells {
				r.json = appendQuoted(appendKey(r.json, r.get(r.header[i])), r.get(cell))
			}
			r.json = append(r.json, '}')
			d.readRow(len(body) == 0 && len(d.stage.readings) == 0)
		}
		r.text = r.text[:kept]
	}
}

func (r *rowBuffers) get(cell span) []byte { return r.text[cell.start:cell.end] }

func (r *rowBuffers) isNumber(cell span) bool {
	_, ok := parseNumber(r.get(cell), ',')
	return ok
}

// names reports whether the row has a cell for each column's name.
func (r *rowBuffers) names(columns []string) bool {
	for _, column := range columns {
		if !slices.ContainsFunc(r.cells, func(cell span) bool { return string(r.get(cell)) == column }) {
			return false
		}
	}
	return true
}

// cutRow takes one row into r.cells, without quotes and the spaces around them.
func (r *rowBuffers) cutRow(body []byte, separator byte) (rest []byte, closed bool) {
	r.cells = r.cells[:0]
	start, end, quoted := len(r.text), len(r.text), false // end leaves out trailing spaces
	endCell := func() {
		r.cells, r.text = append(r.cells, span{int32(start), int32(end)}), r.text[:end]
		start = end
	}
	for i := 0; i < len(body) && len(r.cells) <= maxValues; i++ {
		switch c := body[i]; {
		case quoted && c == '"' && (i+1 == len(body) || body[i+1] != '"'):
			quoted = false
		case quoted:
			if c == '"' {
				i++
			}
			r.text = append(r.text, c)
			end = len(r.text)
		case c == '"' && len(r.text) == start:
			quoted = true
		case c == separator:
			endCell()
		case c == '\n' || c == '\r':
			endCell()
			return body[i+1:], true
		case c != ' ' && c != '\t':
			r.text = append(r.text, c)
			end = len(r.text)
		case len(r.text) > start:
			r.text = append(r.text, c)
		}
	}
	endCell()
	return nil, !quoted
}
