package discover

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/payload/number"
)

// series is a table's rows, told apart by their topics and by some labels.
type series struct {
	*table
	labels []string
}

func (s series) with(path string) series {
	return series{s.table, append(slices.Clone(s.labels), path)}
}

func joinCells(r row, paths []string) string {
	var text string
	for _, path := range paths {
		text += "\x00" + r.cells[path]
	}
	return text
}

func (s series) of(r row) string { return r.topic + joinCells(r, s.labels) }

// timeOf stands for a row's time. Rows with none have their message's.
func (t *table) timeOf(r row) string {
	if t.timeColumns == nil || t.times != "" {
		return strconv.Itoa(r.number)
	}
	return joinCells(r, t.timeColumns)
}

// variesWithin reports whether a column would split any series.
func (s series) variesWithin(path string) bool {
	seen := map[string]string{}
	for _, r := range s.rows {
		if text := r.cells[path]; text != "" {
			if cmp.Or(seen[s.of(r)], text) != text {
				return true
			}
			seen[s.of(r)] = text
		}
	}
	return false
}

// measured returns the first few columns that hold readings.
func (s series) measured() []string {
	if s.valueColumn != "" {
		return []string{s.valueColumn}
	}
	paths := slices.DeleteFunc(slices.Clone(s.paths), func(path string) bool {
		return s.used[path] || slices.Contains(s.labels, path) || !s.holdsReadings(path)
	})
	return paths[:min(len(paths), 10)]
}

func (t *table) holdsReadings(path string) bool {
	cells := spread(t.column(path), cellsTried)
	isReading := func(text string) bool { return isNumber(text) || spacedUnit().MatchString(text) || partsOf(text) != "" }
	return 2*count(cells, isReading) > len(cells) && !isIDName(path) && lastKey(path) != "id"
}

// clashes counts the rows that have another value than an earlier row of their series and time.
func (s series) clashes() (n int) {
	measured, first := s.measured(), map[string]row{}
	for _, r := range s.rows {
		slot := s.of(r) + s.timeOf(r)
		earlier, found := first[slot]
		differs := func(path string) bool {
			return r.cells[path] != "" && earlier.cells[path] != "" && r.cells[path] != earlier.cells[path]
		}
		if !found {
			first[slot] = r
		} else if slices.ContainsFunc(measured, differs) {
			n++
		}
	}
	return n
}

// mayLabel returns the free columns that would split a series, and whose texts or numbers could be names.
func (s series) mayLabel() (texts, integers []string) {
	for _, path := range s.paths {
		cells := s.column(path)
		isCode := hasOnlyIntegers(cells)
		isFree := !s.used[path] && path != s.valueColumn && !isAmong(stateNames, path) && !isTimeName(path)
		if !isFree || !isCode && s.holdsReadings(path) || s.holdsTimes(path, "") || isSwitch(cells) || !s.variesWithin(path) {
			continue
		}
		if isCode {
			integers = append(integers, path)
		} else {
			texts = append(texts, path)
		}
	}
	return texts, integers
}

func isSwitch(cells []string) bool {
	return !slices.ContainsFunc(cells, func(text string) bool { return !isAmong("on off true false yes no open closed", text) })
}

// splitByName returns a column that is named as labels are, or any text beside a column that is just called value.
func (s series) splitByName() string {
	texts, integers := s.mayLabel()
	for _, path := range s.candidates(deviceNames + " " + placeNames + " " + partNames) {
		if (slices.Contains(texts, path) || slices.Contains(integers, path)) && !s.countsMessages(path, false) {
			return path
		}
	}
	for _, path := range texts {
		if len(s.candidates(valueNames)) > 0 && len(s.measured()) == 1 && s.repeats(path) && len(s.column(path)) == len(s.rows) {
			return path
		}
	}
	return ""
}

func (t *table) repeats(path string) bool {
	return 2*len(distinct(t.column(path))) <= len(t.column(path))
}

// splitByClashes returns the column that best tells apart the rows of one time. Any measurement
// would do that too, so a number must be named as an id, or have about as many values as rows share a time.
func (s series) splitByClashes() (best string) {
	before := s.clashes()
	if before == 0 {
		return ""
	}
	texts, integers := s.mayLabel()
	perTime := len(s.rows)/max(len(s.rows)-before, 1) + 1
	integers = slices.DeleteFunc(integers, func(path string) bool {
		takesTurns := s.repeats(path) && len(distinct(s.column(path))) <= 2*perTime && len(s.with(path).measured()) > 0
		return !isIDName(path) && (!takesTurns || s.with(path).clashes() > before/20)
	})
	// Where all of them together leave clashes, the times are only coarse, and a column resolves some by chance.
	candidates := slices.Concat(texts, integers)
	if all := (series{s.table, slices.Concat(s.labels, candidates)}); all.clashes() > before/10 {
		return ""
	}
	fewest := before * 3 / 4
	for _, path := range candidates {
		isUnique := s.neverRepeats(path) && len(s.rows)-before > 2 // and so an id of the row
		if left := s.with(path).clashes(); !isUnique && (left < fewest || best == "" && left == fewest) {
			best, fewest = path, left
		}
	}
	return best
}

// splitByCourse returns a column by which rows that share no times still show themselves to be several
// series: they take turns and each keeps its own level, or time starts again with each.
func (s series) splitByCourse() string {
	texts, integers := s.mayLabel()
	for _, path := range append(texts, slices.DeleteFunc(integers, func(path string) bool { return !isIDName(path) })...) {
		if s.repeats(path) && (s.takesTurns(path) || s.restartsTime(path)) {
			return path
		}
	}
	return ""
}

// neighbours calls f with each row and the one before it in its series.
func (s series) neighbours(f func(before, r row)) {
	last := map[string]row{}
	for _, r := range s.rows {
		if before, found := last[s.of(r)]; found {
			f(before, r)
		}
		last[s.of(r)] = r
	}
}

func (s series) takesTurns(path string) bool {
	steps, changes := 0, 0
	s.neighbours(func(before, r row) {
		steps++
		if before.cells[path] != r.cells[path] {
			changes++
		}
	})
	split := s.with(path)
	isCalmer := func(measured string) bool { return 2*split.meanStep(measured) < s.meanStep(measured) }
	return 3*changes > steps && slices.ContainsFunc(split.measured(), isCalmer)
}

// meanStep is how far a column's value usually is from the one before it.
func (s series) meanStep(path string) float64 {
	sum, steps := 0.0, 0.0
	s.neighbours(func(before, r row) {
		a, hasA := number.Find([]byte(before.cells[path]), 0)
		b, hasB := number.Find([]byte(r.cells[path]), 0)
		if hasA && hasB {
			sum, steps = sum+math.Abs(a-b), steps+1
		}
	})
	return sum / steps
}

// restartsTime reports whether time runs one way while a column stays the same, and turns where it changes.
func (s series) restartsTime(path string) bool {
	within, across := map[int]bool{}, map[int]bool{} // the directions of the steps
	s.neighbours(func(before, r row) {
		direction := strings.Compare(s.timeOf(r), s.timeOf(before))
		switch {
		case direction == 0:
		case before.cells[path] == r.cells[path]:
			within[direction] = true
		default:
			across[direction] = true
		}
	})
	return len(within) == 1 && (within[1] && across[-1] || within[-1] && across[1])
}

// doubts names the columns that may be labels, though nothing shows it.
func (s series) doubts() (comments []string) {
	texts, integers := s.mayLabel()
	for _, path := range append(texts, slices.DeleteFunc(integers, func(path string) bool { return !isIDName(path) })...) {
		if s.repeats(path) && len(comments) < 3 {
			comments = append(comments, fmt.Sprintf("# %s is %s. If it tells sensors apart, add it to labels, or their values are averaged together.",
				summarize([]string{path}, 1), summarize(distinct(s.column(path)), 3)))
		}
	}
	for _, path := range s.candidates("id idx") {
		if len(s.rows) <= fewMessages && s.countsMessages(path, false) {
			comments = append(comments, "# "+summarize([]string{path}, 1)+" is new in each message, so it is taken for the message's number. If it is the device, add it to labels.")
		}
	}
	return comments
}
