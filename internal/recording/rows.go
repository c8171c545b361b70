package recording

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"weir/payload/csv"
	"weir/payload/document"
)

// maxBrokenCells is how many of a row's cells may hold line breaks. The row is cut anew after each.
const maxBrokenCells = 100

// rowReader takes a table's rows a line at a time, so that an open quote cannot swallow the whole file.
type rowReader struct {
	*lines
	separator byte
	start     int // the line on which the last row started

	text  []byte
	row   csv.Row
	cells []string
}

// next returns a row's cells. The slice lasts until the next call.
func (r *rowReader) next() ([]string, error) {
	line, err := r.raw()
	if err != nil {
		return nil, err
	}
	r.start = r.number
	if len(line) > r.limit {
		return nil, r.tooLong(r.start)
	}
	r.text = append(r.text[:0], bytes.TrimRight(line, "\r")...)
	rest := r.row.Cut(r.text, r.separator)
	for cuts := 1; r.row.Unclosed && !r.row.StrayQuote && cuts <= maxBrokenCells; cuts++ {
		more, err := r.extend()
		if err != nil {
			return nil, err
		}
		if !more {
			break
		}
		rest = r.row.Cut(r.text, r.separator)
	}
	isMalformed := r.row.Unclosed || r.row.StrayQuote
	switch {
	case isMalformed && r.number > r.start:
		return nil, r.skip(r.start, "a quote is not closed, so the rows down to line %d are lost; close it", r.number)
	case r.row.Unclosed:
		return nil, r.skip(r.start, `a quote is not closed; put quotes around the whole cell, and write "" for each within it`)
	case len(r.row.Cells) > document.MaxValues:
		return nil, r.skip(r.start, "the row has more than %d cells; split the table", document.MaxValues)
	case !utf8.Valid(r.text):
		return nil, r.notUTF8(r.start)
	case len(rest) > 0:
		return nil, r.skip(r.start, "a CR stands inside the row; end each row with LF or CRLF, or put quotes around the cell")
	}
	r.cells = r.row.Strings(r.cells[:0])
	return r.cells, nil
}

// extend adds lines, up to one that closes the open quote. It reports whether there was one within the limit.
func (r *rowReader) extend() (bool, error) {
	for {
		line, err := r.raw()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		r.text = append(append(r.text, '\n'), bytes.TrimSuffix(line, []byte{'\r'})...)
		if len(r.text) > r.limit {
			return false, nil
		}
		hasLoneQuote := bytes.Count(line, []byte(`"`)) > 2*bytes.Count(line, []byte(`""`))
		if hasLoneQuote {
			return true, nil
		}
	}
}
