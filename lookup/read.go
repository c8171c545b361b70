package lookup

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"weir/payload/csv"
	"weir/payload/number"
	"weir/stream"
)

// The limits of a file.
const (
	MaxFileSize = 16 << 20
	MaxRows     = 500_000
	MaxCellSize = 256 // bytes, in a column that is read
)

// Columns says what to read of a file. A header may spell the names in another case.
type Columns struct {
	By, Labels, Values []string
	Texts              []string  // those of Values that stay as they are written
	Decimal            csv.Marks // 0: the file's own numbers decide
}

// Read makes a table of a CSV file, as a spreadsheet saves it. Its error is a *RowError.
func Read(file []byte, columns Columns) (*Table, error) {
	if len(file) > MaxFileSize {
		return nil, refuse(0, "the file is over the limit of %d MiB; leave out the columns that are not read, or other sites' rows", MaxFileSize>>20)
	}
	text, _, err := transform.Bytes(textunicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, refuse(0, notUTF8)
	}
	r := reader{Columns: columns, names: slices.Concat(columns.By, columns.Labels, columns.Values), kinds: make([]column, len(columns.Values)), seen: map[string]place{}}
	if r.sheet, err = findHeader(text, r.names); err != nil {
		return nil, err
	}
	if err := r.each(r.survey); err != nil {
		return nil, err
	}
	if err := r.each(r.add); err != nil {
		return nil, err
	}
	return Unpack(string(r.packed))
}

// reader goes over a sheet twice: to learn what its values are, and to pack its rows.
type reader struct {
	Columns
	*sheet
	names  []string  // of the wanted cells
	kinds  []column  // by value
	proven csv.Marks // by any column
	seen   map[string]place
	packed stream.Labels
}

// column is what the cells of a value have shown.
type column struct {
	firstNumber int // the first row whose cell starts as a number does; 0 if it is all words
	proven      csv.Marks
}

// place is where a key's row is, in the file and among the packed rows.
type place struct{ row, start, end int }

func (r *reader) valuesOf(cells []string) []string { return cells[len(r.By)+len(r.Labels):] }

func (r *reader) survey(row int, cells []string) error {
	for i, cell := range cells {
		switch {
		case len(cell) > MaxCellSize:
			return refuse(row, "the cell under %q has %d bytes, and the limit is %d; shorten it", r.names[i], len(cell), MaxCellSize)
		case strings.ContainsFunc(cell, unicode.IsControl):
			return refuse(row, "the cell under %q has a line break or a control character; remove it", r.names[i])
		case cell == "" && i < len(r.By):
			return refuse(row, "the cell under %q is empty, so no reading could find the row; fill it in, or remove the row", r.names[i])
		}
	}
	for i, cell := range r.valuesOf(cells) {
		c := &r.kinds[i]
		if startsAsNumber(cell) {
			c.firstNumber = cmp.Or(c.firstNumber, row)
			c.proven |= csv.Evidence(cell, csv.PossibleMarks(cell))
			r.proven |= c.proven
		}
	}
	return nil
}

func startsAsNumber(cell string) bool {
	cell = strings.TrimLeft(cell, "+-\u2212.,(<>'$€£ ")
	return cell != "" && number.IsDigit(cell[0])
}

func (r *reader) add(row int, cells []string) error {
	var key, labels stream.Labels
	var values []byte
	for _, cell := range cells[:len(r.By)] {
		key = key.AppendString(cell)
	}
	for _, cell := range cells[len(r.By):][:len(r.Labels)] {
		labels = labels.AppendString(cell)
	}
	for i, cell := range r.valuesOf(cells) {
		v, err := r.value(row, i, cell)
		if err != nil {
			return err
		}
		values = appendValue(values, v)
	}
	start := len(r.packed)
	r.packed = r.packed.Append(key).Append(labels).Append(values)
	earlier, repeated := r.seen[string(key)]
	switch {
	case repeated && !slices.Equal(r.packed[earlier.start:earlier.end], r.packed[start:]):
		return refuse(row, "%q is in row %d too, with other cells; keep one of the two", strings.Join(cells[:len(r.By)], ", "), earlier.row)
	case repeated:
		r.packed = r.packed[:start]
	case len(r.seen) == MaxRows:
		return refuse(row, "the file is over the limit of %d rows; leave out other sites' rows", MaxRows)
	default:
		r.seen[string(key)] = place{row, start, len(r.packed)}
	}
	return nil
}

// value reads a cell. A column holds numbers or words, never both: a limit of "8 °C" would silently be no limit.
func (r *reader) value(row, index int, cell string) (stream.Value, error) {
	name, c := r.Values[index], r.kinds[index]
	switch {
	case cell == "":
		return stream.Value{}, nil
	case slices.Contains(r.Texts, name):
		return stream.Text(cell), nil
	case c.firstNumber == 0:
		return word(cell), nil
	}
	mark := csv.PossibleMarks(cell)
	if r.Decimal != 0 || csv.Evidence(cell, mark) == 0 && strings.ContainsAny(cell, ".,") {
		usual := csv.Settle(cell, r.separator, r.Decimal, c.proven, r.proven)
		if usual == 0 && mark == csv.Either {
			return stream.Value{}, refuse(row, "%q under %q may be a fraction or thousands, and no other number tells which; give the lookup decimal: point or decimal: comma", cell, name)
		}
		mark &= usual
	}
	plain, _ := csv.AppendNumber(nil, cell, mark)
	n, isNumber := number.Parse(plain, '.')
	if mark == 0 || !isNumber || math.IsInf(n, 0) {
		return stream.Value{}, refuse(row, "%q under %q is not a number; write one with no unit, or leave the cell empty (for a column of codes, list the field with type: text)", cell, name)
	}
	return stream.Float(n), nil
}

func word(cell string) stream.Value {
	if v, _ := number.FromText([]byte(cell), '.'); v.Kind() == stream.KindBoolean {
		return v
	}
	return stream.Text(cell)
}
