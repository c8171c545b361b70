package recording

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"weir/configs"
	"weir/expression"
	"weir/payload/csv"
)

const headerRows = 100 // how far down the header may be

// known holds the column names that a config reads.
type known struct {
	times, labels, all []string
	texts              []string // those that an expression takes numbers out of
	layout             string   // of the times, if a pipeline has one
	needsTime          bool     // no pipeline can do without a time column
	joinsTime          bool     // the config itself joins that column with others
}

func columnsOf(pipelines []configs.Pipeline) known {
	k := known{needsTime: len(pipelines) > 0}
	for _, p := range pipelines {
		if p.Time.Field != "" {
			k.layout = cmp.Or(k.layout, p.Time.Layout)
			for choice := range strings.SplitSeq(p.Time.Field, "|") {
				first, _, isJoined := strings.Cut(choice, " + ")
				k.times, k.joinsTime = append(k.times, strings.TrimSpace(first)), k.joinsTime || isJoined
			}
		} else if p.From == "" {
			k.needsTime = false
		}
		k.labels = slices.Concat(k.labels, p.KeyLabels(), p.DeviceLabels())
		for _, label := range p.Labels {
			k.labels = append(k.labels, strings.FieldsFunc(strings.ReplaceAll(label.Path, " + ", "|"), func(r rune) bool { return r == '|' })...)
		}
		for _, f := range p.Fields {
			k.all = append(k.all, f.Name, f.Path)
			if e, err := expression.Compile(f.Expr); err == nil {
				k.noteInputs(e)
			}
		}
	}
	k.all = slices.DeleteFunc(slices.Concat(k.times, k.labels, k.all), func(name string) bool { return name == "" })
	return k
}

// noteInputs notes the columns that an expression reads.
func (k *known) noteInputs(e *expression.Expression) {
	for _, in := range e.Inputs {
		k.all = append(k.all, in.Name)
		if in.IsTakenApart {
			k.texts = append(k.texts, in.Name)
		}
	}
}

// spelling returns the config's name for a column, which may differ in case, or "".
func (k known) spelling(name string) string {
	if slices.Contains(k.all, name) {
		return name
	}
	if i := slices.IndexFunc(k.all, func(own string) bool { return strings.EqualFold(own, name) }); i >= 0 {
		return k.all[i]
	}
	return ""
}

// layout is where a table starts, and how it is split.
type layout struct {
	separator byte
	line      int // of the header
	header    []string
	known     known
}

type row struct {
	line  int
	cells []string
}

// sampleRows returns the rows that are sound and not blank, without their trailing empty cells.
func sampleRows(sample []byte, separator byte) []row {
	var rows []row
	var cut csv.Row
	for line := 1; len(sample) > 0; {
		rest := cut.Cut(sample, separator)
		cells := trimCells(cut.Strings(nil))
		if len(cells) > 0 && !cut.Unclosed {
			rows = append(rows, row{line, cells})
		}
		line += bytes.Count(sample[:len(sample)-len(rest)], []byte{'\n'})
		sample = rest
	}
	return rows
}

func trimCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findHeader picks the separator and the row that best name the columns: first by the names
// that the config uses, then by width. Titles and notes above a header are narrower than it.
func findHeader(sample []byte, k known) (best layout, found bool) {
	var bestScore []int
	for _, separator := range []byte(csv.Separators) {
		rows := sampleRows(sample, separator)
		for i, candidate := range rows[:min(len(rows), headerRows)] {
			names, configured, numbers := map[string]bool{}, 0, 0
			for _, cell := range candidate.cells {
				if k.spelling(cell) != "" {
					configured++
				}
				if isNumeric(cell) {
					numbers++
				}
				names[cell] = true
			}
			delete(names, "")
			below := rows[i+1:]
			fitting := 0
			for _, data := range below {
				if len(data.cells) == len(candidate.cells) && slices.ContainsFunc(data.cells, isNumeric) {
					fitting++
				}
			}
			looksLikeNames := len(names) >= 2 && (numbers == 0 || configured > 0)
			standsAlone := len(below) == 0 && configured > 0
			plausible := configured >= 2 || looksLikeNames && (standsAlone || slices.ContainsFunc(below, isData))
			if score := []int{configured, -numbers, len(names), fitting}; plausible && slices.Compare(score, bestScore) > 0 {
				best, bestScore = layout{separator, candidate.line, candidate.cells, k}, score
			}
		}
	}
	return best, bestScore != nil
}

func isData(r row) bool { return len(r.cells) >= 2 && slices.ContainsFunc(r.cells, isNumeric) }

// isNumeric reports whether a cell is a number, a date or a time.
func isNumeric(cell string) bool {
	return hasDigit(cell) && strings.Trim(cell, "0123456789+-.,:/ eETZ") == "" && !strings.ContainsAny(cell[:1], "eETZ")
}

func hasDigit(cell string) bool {
	return strings.ContainsFunc(cell, func(r rune) bool { return r >= '0' && r <= '9' })
}
