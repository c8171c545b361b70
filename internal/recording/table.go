package recording

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"weir/payload/clock"
	"weir/payload/csv"
	"weir/payload/document"
)

// table reads CSV, and gives each row as a document of texts, so that an id such as 007 stays whole.
type table struct {
	*Reader
	layout
	columns []column
	rows    rowReader
	proven  csv.Marks // by any column
	row     document.Document
	text    []byte // of the row's cells
}

type column struct {
	name       string // empty: not read
	key        []byte // the name again, for the document
	isTime     bool
	isVerbatim bool // a label, or text that an expression takes apart
	proven     csv.Marks
	dates      *dates // set if its dates are rewritten
	partner    int    // where a date and a time of day have a column each: the other one's offset
	isClock    bool   // this is the latter
}

func newTable(r *Reader, l layout, sample []byte) (*table, error) {
	t := &table{Reader: r, layout: l}
	if err := t.nameColumns(); err != nil {
		return t, err
	}
	samples := make([][]string, len(t.columns))
	for _, data := range sampleRows(sample, l.separator) {
		if data.line > l.line && len(data.cells) <= len(t.columns) {
			for i, cell := range data.cells {
				t.learn(&t.columns[i], cell)
				if hasDigit(cell) {
					samples[i] = append(samples[i], cell)
				}
			}
		}
	}
	t.findDates(samples)
	for r.number < l.line-1 {
		if _, err := r.raw(); err != nil {
			return t, err
		}
	}
	t.rows = rowReader{lines: &r.lines, separator: l.separator}
	return t, nil
}

// nameColumns gives each column the config's spelling of its name. Those that share a name are numbered.
func (t *table) nameColumns() error {
	count, seen := map[string]int{}, map[string]int{}
	names := slices.Clone(t.header)
	for i, name := range names {
		if own := t.known.spelling(name); own != "" && !slices.Contains(t.header, own) {
			names[i] = own
		}
		count[names[i]]++
	}
	for _, name := range names {
		if name != "" && count[name] > 1 {
			if t.known.spelling(name) != "" {
				return fmt.Errorf("%s:%d: two columns are named %q; write %q or %q in the config", t.name, t.line, name, name+"_1", name+"_2")
			}
			seen[name]++
			name += "_" + strconv.Itoa(seen[name])
		}
		isVerbatim := slices.Contains(t.known.labels, name) || slices.Contains(t.known.texts, name)
		t.columns = append(t.columns, column{name: name, key: []byte(name), isVerbatim: isVerbatim})
	}
	return t.findTime()
}

// findTime marks the first of the time columns that the config names. Any others are fallbacks.
func (t *table) findTime() error {
	place := func(name string) int {
		return slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
	}
	for _, name := range t.known.times {
		if i := place(name); i >= 0 {
			t.columns[i].isTime = true
			t.zone = ZoneIn(name)
			return nil
		}
		if outer, _, _ := strings.Cut(name, "."); place(outer) >= 0 { // the time is in the JSON of a cell
			return nil
		}
	}
	if t.known.needsTime {
		return fmt.Errorf("%s:%d: no column is named %q; set time.field to one of %.200q", t.name, t.line, strings.Join(t.known.times, `" or "`), t.header)
	}
	return nil
}

// findDates prepares the time column, or with no config to name it, each that holds dates.
func (t *table) findDates(samples [][]string) {
	holds, found := make([]holding, len(t.columns)), make([]dates, len(t.columns))
	for i := range t.columns {
		holds[i] = found[i].survey(samples[i])
		if holdsDottedClocks(t.columns[i].name, samples[i]) {
			holds[i] = clocksAlone
		}
	}
	for i := range t.columns {
		c, date := &t.columns[i], i
		holdsDates := holds[i] == datesAlone || holds[i] == datesWithClocks
		mayBeTime := c.isTime || t.options.Pipelines == nil && holdsDates
		if !mayBeTime {
			continue
		}
		for _, offset := range []int{1, -1} {
			other := i + offset
			if other < 0 || other == len(holds) || c.partner != 0 || t.known.joinsTime {
				continue
			}
			timeOfDay := other
			date = i
			if holds[i] == clocksAlone {
				date, timeOfDay = other, i
			}
			if holds[date] == datesAlone && holds[timeOfDay] == clocksAlone &&
				(t.known.layout == "" || clock.IsTime(samples[date][0]+" "+samples[timeOfDay][0], t.known.layout)) {
				c.partner, c.isClock, t.columns[other].name = offset, timeOfDay == i, ""
				t.zone = cmp.Or(t.zone, ZoneIn(t.header[other]))
			}
		}
		if t.known.layout == "" && holds[date] != otherCells {
			c.dates = &dates{forms: found[date].forms}
		}
	}
}

// timeText joins a date and its time of day, and puts the two in a form that the decoder reads.
func (t *table) timeText(i int, cells []string) (string, error) {
	c, cell := &t.columns[i], cells[i]
	if other := i + c.partner; c.partner != 0 {
		if other >= len(cells) || cells[other] == "" {
			return "", t.skip(t.rows.start, "the row lacks its date or its time of day; complete or remove it")
		}
		date, timeOfDay := i, other
		if c.isClock {
			date, timeOfDay = other, i
		}
		cell = cells[date] + " " + cells[timeOfDay]
	}
	if c.dates == nil {
		return cell, nil
	}
	text, ambiguous := c.dates.rewrite(cell)
	if ambiguous && c.isTime {
		return "", fmt.Errorf(`%s:%d: in column %q, no date tells which part of %.40q is the day; set time.layout, such as "%%d/%%m/%%Y %%H:%%M" or "%%m/%%d/%%Y %%H:%%M"`,
			t.name, t.rows.start, c.name, cell)
	}
	if t.known.joinsTime {
		text = strings.TrimSuffix(text, " 00:00")
	}
	return text, nil
}

func (t *table) next() error {
	for {
		cells, err := t.rows.next()
		if err != nil {
			return err
		}
		written := len(cells)
		if cells = trimCells(cells); len(cells) > 0 && !slices.Equal(cells, t.header) { // joined exports repeat the header
			return t.convert(cells, written)
		}
	}
}

func (t *table) convert(cells []string, written int) error {
	if written < len(t.columns) || len(cells) > len(t.columns) {
		return t.skip(t.rows.start, "the row has %d cells, and the header on line %d has %d; complete the row, or put quotes around a cell that holds %q",
			written, t.line, len(t.columns), t.separator)
	}
	root := t.row.Reset()
	root.Kind, t.text = document.Object, t.text[:0]
	for i := range t.columns {
		c, cell := &t.columns[i], ""
		if i < len(cells) {
			cell = cells[i]
		}
		if c.isTime && !hasDigit(cell) {
			return t.skip(t.rows.start, "column %q holds %.40q, not a time; if this is a row of units or totals, nothing is lost", c.name, cell)
		}
		if c.name == "" || cell == "" {
			continue
		}
		if c.isTime {
			t.message.TimeCell = cell
		}
		if c.dates != nil || c.partner != 0 {
			var err error
			if cell, err = t.timeText(i, cells); err != nil {
				return err
			}
		}
		start := len(t.text)
		if err := t.appendCell(c, cell); err != nil {
			return err
		}
		t.row.Append(root, c.key).SetText(t.text[start:])
	}
	t.message.Payload, t.message.Row, t.message.Line = t.rows.text, &t.row, t.rows.start
	return nil
}

// learn notes what a cell proves about the decimal mark, and returns the marks that it allows.
func (t *table) learn(c *column, cell string) csv.Marks {
	if c.isVerbatim || c.name == "" {
		return 0
	}
	possible := csv.PossibleMarks(cell)
	c.proven |= csv.Evidence(cell, possible)
	if !c.isTime { // software writes epoch fractions with a point in any locale
		t.proven |= c.proven
	}
	return possible
}

func (t *table) appendCell(c *column, cell string) error {
	allowsPoint := c.proven&csv.Comma == 0 && t.options.Decimal != DecimalComma
	if c.isVerbatim || c.dates != nil || allowsPoint && isPointDecimal(cell, c.proven == csv.Point) {
		t.text = append(t.text, cell...)
		return nil
	}
	mark := t.learn(c, cell)
	if mark != 0 && csv.Evidence(cell, mark) == 0 && strings.ContainsAny(cell, ".,") {
		usual := csv.Settle(cell, t.separator, t.options.Decimal.marks(), c.proven, t.proven)
		if usual == 0 && mark == csv.Either {
			return fmt.Errorf("%s:%d: in column %q, %q may be a fraction or thousands, and no other number tells which; pass --decimal point or --decimal comma",
				t.name, t.rows.start, c.name, cell)
		}
		mark &= usual
	}
	if mark == 0 {
		t.text = append(t.text, cell...)
	} else {
		t.text, _ = csv.AppendNumber(t.text, cell, mark)
	}
	return nil
}
