package recording

import (
	"errors"

	"weir/payload/csv"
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

func (d DecimalMark) marks() csv.Marks {
	switch d {
	case DecimalPoint:
		return csv.Point
	case DecimalComma:
		return csv.Comma
	}
	return 0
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
