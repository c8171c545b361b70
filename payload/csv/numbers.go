package csv

import (
	"strings"

	"weir/payload/number"
)

// Separators are those that spreadsheets write.
const Separators = ",;\t|"

// Marks is a set of decimal marks.
type Marks uint8

// The sets.
const (
	Point Marks = 1 << iota
	Comma
	Either = Point | Comma
)

// AppendNumber rewrites cell as a plain number, if it is one under the given mark.
func AppendNumber(out []byte, cell string, mark Marks) ([]byte, bool) {
	decimal := byte('.')
	if mark == Comma {
		decimal = ','
	}
	if rest, ok := strings.CutPrefix(cell, "\u2212"); ok {
		out, cell = append(out, '-'), rest
	} else if rest, ok := strings.CutSuffix(cell, "-"); ok { // as business software writes it
		out, cell = append(out, '-'), rest
	} else if cell != "" && (cell[0] == '-' || cell[0] == '+') {
		out, cell = append(out, cell[0]), cell[1:]
	}
	return number.AppendPlain(out, []byte(cell), decimal)
}

// PossibleMarks returns the marks under which cell is a number.
func PossibleMarks(cell string) (possible Marks) {
	var scratch [64]byte
	for _, mark := range []Marks{Point, Comma} {
		if _, ok := AppendNumber(scratch[:0], cell, mark); ok {
			possible |= mark
		}
	}
	return possible
}

// Evidence returns the mark that a cell proves its writer to use, if any.
func Evidence(cell string, possible Marks) Marks {
	if possible == Either || strings.Count(cell, ".") > 1 && !strings.Contains(cell, ",") { // that may be an IP address
		return 0
	}
	return possible
}

// Settle gives the mark of a number such as 1,234, or 0. It goes by the mark that the user has named,
// then by those that the cell's column proves, then by those that its table does.
func Settle(cell string, separator byte, named, column, table Marks) Marks {
	for _, mark := range []Marks{named, column, table} {
		if mark == Point || mark == Comma {
			return mark
		}
	}
	// Spreadsheets that write decimal commas separate with semicolons.
	if separator != ';' && table == 0 && !strings.Contains(cell, ",") {
		return Point
	}
	return 0
}
