package recording

import (
	"errors"
	"strings"

	"weir/payload/number"
)

// DecimalMark says how a table writes fractions. It is a command-line flag's value too.
type DecimalMark byte

// The marks. With the zero value, a table's own numbers decide.
const (
	DecimalPoint DecimalMark = '.'
	DecimalComma DecimalMark = ','
)

// Set reads "point" or "comma".
func (d *DecimalMark) Set(text string) error {
	switch text {
	case "point":
		*d = DecimalPoint
	case "comma":
		*d = DecimalComma
	default:
		return errors.New("write point or comma")
	}
	return nil
}

func (d DecimalMark) String() string {
	return map[DecimalMark]string{DecimalPoint: "point", DecimalComma: "comma"}[d]
}

// Type names the flag's value in help.
func (DecimalMark) Type() string { return "point|comma" }

// marks is a set of decimal marks.
type marks uint8

const (
	point marks = 1 << iota
	comma
	either = point | comma
)

func (d DecimalMark) marks() marks {
	switch d {
	case DecimalPoint:
		return point
	case DecimalComma:
		return comma
	}
	return 0
}

// readAs rewrites cell as a plain number, if it is one under the given mark.
func readAs(out []byte, cell string, mark marks) ([]byte, bool) {
	decimal := byte('.')
	if mark == comma {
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

// isPointDecimal is a quick test for a cell that needs no rewriting and proves nothing new:
// digits, with a point among them only where that is known to be the mark.
func isPointDecimal(cell string, allowsPoint bool) bool {
	for i := range len(cell) {
		switch c := cell[i]; {
		case c == '.' && allowsPoint:
			allowsPoint = false
		case c-'0' > 9 && (c != '-' || i > 0):
			return false
		}
	}
	return true
}

// possibleMarks returns the marks under which cell is a number.
func possibleMarks(cell string) (possible marks) {
	var scratch [64]byte
	for _, mark := range []marks{point, comma} {
		if _, ok := readAs(scratch[:0], cell, mark); ok {
			possible |= mark
		}
	}
	return possible
}

// evidence returns the mark that a cell proves its writer to use, if any.
func evidence(cell string, possible marks) marks {
	if possible == either || strings.Count(cell, ".") > 1 && !strings.Contains(cell, ",") { // that may be an IP address
		return 0
	}
	return possible
}
