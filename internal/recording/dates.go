package recording

import (
	"slices"
	"strings"
	"time"
)

// The ways in which spreadsheets and loggers write a date. Rival forms can fit one text and
// disagree, as on 03/04/2025, so a column must keep to one of them.
var (
	plainForms = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	rivalForms = []string{"2/1/2006", "1/2/2006", "2-1-2006", "1-2-2006", "2/1/06", "1/2/06", "06/1/2", "2-1-06", "1-2-06", "06-1-2"}
)

var clockForms = []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05 pm", "3:04 pm"}

// dates rewrites one column's dates as ISO 8601. The zone, if there is none, is left to the decoder.
type dates struct {
	forms []string // the rivals that fit every such date so far; nil before the first
	// A date is parsed once for all the rows of its day.
	written, iso string
	ambiguous    bool
}

// splitDate cuts a cell before its time of day, which may be absent.
func splitDate(cell string) (date, clock string) {
	colon := strings.IndexByte(cell, ':')
	if colon < 0 {
		space := strings.LastIndexByte(cell, ' ')
		if space > 0 && isDottedClock(cell[space+1:]) {
			return strings.TrimRight(cell[:space], " ,"), strings.Replace(cell[space+1:], ".", ":", 2)
		}
		return cell, ""
	}
	start := strings.LastIndexAny(cell[:colon], " T") + 1
	return strings.TrimRight(cell[:start], " ,T"), cell[start:]
}

// isDottedClock reports whether text may be a time of day as Italy and Finland write it: 18.00.00 or 18.00.
func isDottedClock(text string) bool {
	for _, form := range []string{"15.04.05", "15.04"} {
		if _, err := time.Parse(form, text); err == nil {
			return true
		}
	}
	return false
}

// holdsDottedClocks reports whether a column's cells are such times. Those that could as well
// be dates or numbers need a name that says so.
func holdsDottedClocks(name string, cells []string) bool {
	if len(cells) == 0 || slices.ContainsFunc(cells, func(cell string) bool { return !isDottedClock(cell) }) {
		return false
	}
	isNamed := slices.Contains([]string{"time", "zeit", "uhrzeit", "ora", "hora", "heure", "aika", "klo", "tid", "tijd"}, strings.ToLower(name))
	return isNamed || slices.ContainsFunc(cells, func(cell string) bool { return strings.Count(cell, ".") == 2 && !new(dates).learn(cell) })
}

// learn narrows the forms to those that fit date, and reports whether any does.
func (d *dates) learn(date string) bool {
	if date == d.written {
		return d.iso != ""
	}
	forms := d.forms
	if forms == nil {
		forms = rivalForms
	}
	var fitting []string
	d.written, d.iso, d.ambiguous = date, "", false
	for _, form := range plainForms {
		if day, err := time.Parse(form, date); err == nil {
			d.iso = day.Format(time.DateOnly)
			return true
		}
	}
	for _, form := range forms {
		if day, err := time.Parse(form, date); err == nil {
			iso := day.Format(time.DateOnly)
			d.ambiguous = d.ambiguous || d.iso != "" && d.iso != iso
			d.iso, fitting = iso, append(fitting, form)
		}
	}
	if fitting != nil {
		d.forms = fitting
	}
	return fitting != nil
}

// rewrite returns cell as it is if it is no date, or one that the decoder reads already.
func (d *dates) rewrite(cell string) (text string, ambiguous bool) {
	if rest, ok := strings.CutPrefix(cell, d.iso); ok && d.iso != "" && len(rest) > 1 && (rest[0] == 'T' || rest[0] == ' ') && cell[len(cell)-1]|0x20 != 'm' && strings.Contains(rest, ":") {
		return cell, false
	}
	date, clock := splitDate(cell)
	if !strings.ContainsAny(date, "-/. ") || !d.learn(date) {
		return cell, false
	}
	if d.ambiguous {
		return cell, true
	}
	twelveHours := strings.HasSuffix(clock, "M") || strings.HasSuffix(clock, "m")
	switch {
	case clock == "":
		clock = "00:00"
	case twelveHours:
		if at, ok := parseClock(clock); ok {
			clock = at.Format("15:04:05.999999999")
		}
	case date == d.iso && strings.Contains(cell, ":"):
		return cell, false
	}
	return d.iso + " " + clock, false
}

func parseClock(cell string) (at time.Time, ok bool) {
	cell = strings.ReplaceAll(cell, "\u202f", " ") // as newer systems write before PM
	ok = slices.ContainsFunc(clockForms, func(form string) bool {
		var err error
		at, err = time.Parse(form, cell)
		return err == nil
	})
	return at, ok
}

// holding is what most of a column's cells are.
type holding uint8

const (
	otherCells holding = iota
	datesAlone
	datesWithClocks
	clocksAlone
)

// survey learns from a column's first cells, and says what they are.
func (d *dates) survey(cells []string) holding {
	var counts [clocksAlone + 1]int
	for _, cell := range cells {
		date, clock := splitDate(cell)
		switch {
		case date == "" && clock != "" && hasDigit(clock[:1]):
			counts[clocksAlone]++
		case len(date) < len("1/1/25") || !strings.ContainsAny(date[1:], "-/ ") && strings.Count(date, ".") != 2 || !d.learn(date):
			counts[otherCells]++
		case clock == "":
			counts[datesAlone]++
		default:
			counts[datesWithClocks]++
		}
	}
	d.placeYear(cells)
	return holding(slices.Index(counts[:], slices.Max(counts[:])))
}

// placeYear tells 24-08-30 from 30-08-24: under the wrong form, the next day is the next year.
func (d *dates) placeYear(cells []string) {
	const year = 365 * 24 * time.Hour
	steady := slices.DeleteFunc(slices.Clone(d.forms), func(form string) bool {
		var last time.Time
		return slices.ContainsFunc(cells, func(cell string) bool {
			date, _ := splitDate(cell)
			day, err := time.Parse(form, date)
			if err != nil {
				return false
			}
			leaps := !strings.Contains(form, "2006") && !last.IsZero() && day.Sub(last).Abs() >= year
			last = day
			return leaps
		})
	})
	if len(steady) > 0 {
		d.forms = steady
	}
}
