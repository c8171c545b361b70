package lookup

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"weir/payload/csv"
)

const headerRows = 100 // how far down the header may be, below titles and notes

// A RowError is what is wrong with a file, and where. Rows are counted from 1, as a spreadsheet shows them.
type RowError struct {
	Row   int // 0: the file as a whole
	Cause string
}

func (e *RowError) Error() string {
	if e.Row == 0 {
		return e.Cause
	}
	return fmt.Sprintf("row %d: %s", e.Row, e.Cause)
}

func refuse(row int, format string, args ...any) error {
	return &RowError{row, fmt.Sprintf(format, args...)}
}

// sheet is a file's text, and where the wanted columns are in it.
type sheet struct {
	text      []byte
	separator byte
	headerRow int
	header    []string
	places    []int // of the wanted columns; -1 for one that it lacks
}

// rows gives each row that is not blank, with its number. The row is reused.
func rows(text []byte, separator byte) iter.Seq2[int, *csv.Row] {
	return func(yield func(int, *csv.Row) bool) {
		var row csv.Row
		for number, rest := 1, text; len(rest) > 0; number++ {
			rest = row.Cut(rest, separator)
			if len(rest) > 0 && rest[0] == '\n' && text[len(text)-len(rest)-1] == '\r' {
				rest = rest[1:]
			}
			if (!row.Blank() || row.Unclosed) && !yield(number, &row) {
				return
			}
		}
	}
}

// trimmed returns a row's cells without any kind of space around them, and without the empty ones at its end.
func trimmed(cells []string, row *csv.Row) []string {
	cells = row.Strings(cells[:0])
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findHeader picks the separator and the row that name the most of the wanted columns.
func findHeader(text []byte, wanted []string) (*sheet, error) {
	var best *sheet
	for _, separator := range []byte(csv.Separators) {
		for number, row := range rows(text, separator) {
			if number > headerRows {
				break
			}
			s := &sheet{text: text, separator: separator, headerRow: number, header: trimmed(nil, row)}
			for _, name := range wanted {
				s.places = append(s.places, s.placeOf(name))
			}
			if best == nil || slices.Compare(s.fit(), best.fit()) > 0 {
				best = s
			}
		}
	}
	if best == nil {
		return nil, refuse(0, "the file is empty; its first row must name the columns %s", strings.Join(wanted, ", "))
	}
	return best, best.checkHeader(wanted)
}

func (s *sheet) placeOf(name string) int {
	if place := slices.Index(s.header, name); place >= 0 {
		return place
	}
	return slices.IndexFunc(s.header, func(cell string) bool { return strings.EqualFold(cell, name) })
}

// fit orders headers: by the wanted columns that they name, then the earlier, then the wider.
func (s *sheet) fit() []int {
	named := 0
	for _, place := range s.places {
		if place >= 0 {
			named++
		}
	}
	return []int{named, -s.headerRow, len(s.header)}
}

func (s *sheet) checkHeader(wanted []string) error {
	for i, place := range s.places {
		switch {
		case place < 0 && !utf8.Valid(s.text):
			return refuse(s.headerRow, "no column is named %q, and %s", wanted[i], notUTF8)
		case place < 0:
			return refuse(s.headerRow, "no column is named %q; the header has %.200q, so rename one there or in the config", wanted[i], strings.Join(s.header, ", "))
		case slices.Contains(s.header[place+1:], s.header[place]):
			return refuse(s.headerRow, "two columns are named %q; rename one", wanted[i])
		}
	}
	return nil
}

const notUTF8 = `the text is not UTF-8; save the file as "CSV UTF-8"`

// each visits the wanted cells of every row below the header, until one is unsound or visit fails. The slice is reused.
func (s *sheet) each(visit func(row int, cells []string) error) error {
	var all []string
	wanted := make([]string, len(s.places))
	for number, row := range rows(s.text, s.separator) {
		if number <= s.headerRow {
			continue
		}
		all = trimmed(all, row)
		switch {
		case row.Unclosed || row.StrayQuote:
			return refuse(number, `a quote is not closed, or has text after it; put quotes around the whole cell, and write "" for each within it`)
		case len(all) == 0 || slices.Equal(all, s.header): // joined exports repeat the header
			continue
		case len(row.Cells) < len(s.header) || len(all) > len(s.header):
			return refuse(number, "the row has %d cells, and the header in row %d has %d; complete the row, or put quotes around a cell that holds %q",
				len(row.Cells), s.headerRow, len(s.header), s.separator)
		}
		for i, place := range s.places {
			wanted[i] = ""
			if place < len(all) {
				wanted[i] = all[place]
			}
			if !utf8.ValidString(wanted[i]) {
				return refuse(number, notUTF8)
			}
		}
		if err := visit(number, wanted); err != nil {
			return err
		}
	}
	return nil
}
