package csv

import "weir/payload/document"

// Row splits CSV into cells, and reuses its memory; encoding/csv would allocate for each row.
// Spaces around a cell are dropped. A quote inside a cell is kept, and a spreadsheet's ="007" is 007.
type Row struct {
	Cells      [][]byte // they last until the next Cut, and may be parts of its text
	Unclosed   bool     // the text ended within quotes
	StrayQuote bool     // a cell has more text after its closing quote

	unquoted, joined []byte
}

// Cut takes the first row of text, and returns what follows its CR or LF.
// It stops early in a row of more than document.MaxValues cells.
func (r *Row) Cut(text []byte, separator byte) (rest []byte) {
	r.Cells, r.unquoted, r.Unclosed, r.StrayQuote = r.Cells[:0], r.unquoted[:0], false, false
	for len(r.Cells) <= document.MaxValues {
		var cell []byte
		cell, text = r.cutCell(text, separator)
		r.Cells = append(r.Cells, cell)
		if len(text) == 0 {
			return nil
		}
		if text[0] != separator {
			return text[1:]
		}
		text = text[1:]
	}
	return text
}

// Blank reports whether every cell is empty.
func (r *Row) Blank() bool {
	for _, cell := range r.Cells {
		if len(cell) > 0 {
			return false
		}
	}
	return true
}

// Strings appends a copy of each cell, all in one allocation.
func (r *Row) Strings(cells []string) []string {
	r.joined = r.joined[:0]
	for _, cell := range r.Cells {
		r.joined = append(r.joined, cell...)
	}
	rest := string(r.joined)
	for _, cell := range r.Cells {
		cells, rest = append(cells, rest[:len(cell)]), rest[len(cell):]
	}
	return cells
}

// cutCell leaves rest at the separator or line end that follows the cell.
func (r *Row) cutCell(text []byte, separator byte) (cell, rest []byte) {
	for len(text) > 0 && isSpace(text[0]) && text[0] != separator {
		text = text[1:]
	}
	if len(text) > 1 && text[0] == '=' && text[1] == '"' && separator != '=' {
		text = text[1:]
	}
	if len(text) == 0 || text[0] != '"' {
		return cutPlain(text, separator)
	}
	start := len(r.unquoted)
	tail, rest := cutPlain(r.unquote(text[1:]), separator)
	r.StrayQuote = r.StrayQuote || len(tail) > 0
	r.unquoted = append(r.unquoted, tail...)
	return r.unquoted[start:], rest
}

// cutPlain takes text that is not in quotes, less its trailing spaces.
func cutPlain(text []byte, separator byte) (cell, rest []byte) {
	end := 0
	for end < len(text) && text[end] != separator && (text[end] > '\r' || !isLineEnd(text[end])) {
		end++
	}
	cell, rest = text[:end], text[end:]
	for len(cell) > 0 && isSpace(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell, rest
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

// unquote keeps text up to its closing quote, and returns what follows that.
func (r *Row) unquote(text []byte) (rest []byte) {
	for i := 0; i < len(text); i++ {
		if text[i] == '"' {
			i++
			isDoubled := i < len(text) && text[i] == '"'
			if !isDoubled {
				return text[i:]
			}
		}
		r.unquoted = append(r.unquoted, text[i])
	}
	r.Unclosed = true
	return nil
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }
