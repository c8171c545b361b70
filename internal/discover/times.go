package discover

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/internal/recording"
	"weir/payload"
	"weir/payload/clock"
	"weir/payload/document"
)

// cellsTried bounds the work for each column and layout.
const cellsTried = 200

// The layouts that are tried are each date with each time of day, and then those of C and of mail.
var (
	dateLayouts  = []string{"%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%y-%m-%d", "%d-%m-%y", "%y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"}
	clockLayouts = []string{" %H:%M:%S", " %H:%M", " %H.%M.%S", " %I:%M:%S %p", ",%H:%M:%S", ", %H:%M:%S"}
	wholeLayouts = []string{"%a, %d %b %Y %H:%M:%S %Z", "%a %b %e %H:%M:%S %Y"}
)

const anyLayout = `layout: "%d/%m/%Y %H:%M:%S"`

// holdsTimes reports whether most of a column's cells are times. Many numbers would pass for
// one, and a date alone for a reading's time, so these need more.
func (t *table) holdsTimes(path, layout string) bool {
	cells := spread(t.column(path), cellsTried)
	good := count(cells, func(text string) bool {
		isCompactDate := len(text) == len("20060102150405") && strings.HasPrefix(text, "20") && !isIDName(path)
		mayBeTime := isCompactDate || strings.ContainsAny(text, ": ") || (isNumber(text) || strings.Contains(text, "T")) && (isTimeName(path) || t.unnamed)
		return mayBeTime && clock.IsTime(text, layout)
	})
	return 2*good > len(cells)
}

// isUptime reports whether a column that is named as a time counts milliseconds since a device's start.
func (t *table) isUptime(path string) bool {
	first, last := map[string]row{}, map[string]row{}
	for _, r := range t.rows {
		if r.arrival != 0 && isNumber(r.cells[path]) && isTimeName(path) {
			last[r.topic] = r
			if first[r.topic].message == nil {
				first[r.topic] = r
			}
		}
	}
	for topic, from := range first {
		start, _ := strconv.ParseFloat(from.cells[path], 64)
		end, _ := strconv.ParseFloat(last[topic].cells[path], 64)
		elapsed := time.Duration(last[topic].arrival - from.arrival)
		isFar := math.Abs(start-float64(from.arrival/1e9)) > 365*24*3600
		keepsPace := elapsed > time.Second && math.Abs((end-start)/1000/elapsed.Seconds()-1) < 0.1
		if end < 1<<32 && isFar && keepsPace && lastKey(path) != "uptime" {
			return true
		}
	}
	return false
}

// timeKey finds the time, and returns the key for it or a comment.
func (t *table) timeKey() string {
	if strings.Contains(t.records, payload.TimeStep) {
		return "# The keys at {time} are the readings' times."
	}
	if t.times != "" {
		return timeSettings(t.times, "") + "  # an array: each item of the other arrays has its time"
	}
	for _, find := range []func() string{t.usualTime, t.timeInParts, t.timeWithLayout} {
		if key := find(); key != "" {
			return key
		}
	}
	return t.unreadTime()
}

func timeSettings(field, layout string) string {
	settings := "time: {field: " + quote(field)
	if layout != "" {
		settings += ", layout: " + quote(layout)
	}
	if zone := recording.ZoneIn(field); zone != "" {
		settings += ", zone: " + quote(zone)
	}
	return settings + "}"
}

// timeCandidates returns the columns that may hold the time, the likeliest first.
func (t *table) timeCandidates() []string {
	paths := t.candidates(timeNames)
	for _, path := range t.paths {
		// One that never changes is a date of manufacture or of the last reset.
		cells := t.column(path)
		isFixed := len(cells) >= 3 && len(distinct(cells)) == 1 && !isTimeName(path)
		if !slices.Contains(paths, path) && !isFixed {
			paths = append(paths, path)
		}
	}
	return slices.DeleteFunc(paths, t.isUptime)
}

// usualTime finds a time that needs no layout, which devices on the same topics may keep under different names.
func (t *table) usualTime() string {
	var chosen []string
	for _, path := range t.timeCandidates() {
		fillsGap := slices.ContainsFunc(t.rows, func(r row) bool {
			return r.cells[path] != "" && !slices.ContainsFunc(chosen, func(other string) bool { return r.cells[other] != "" })
		})
		if fillsGap && t.holdsTimes(path, "") {
			chosen = append(chosen, t.use(path))
		}
	}
	if chosen == nil {
		return ""
	}
	t.timeColumns = chosen
	key := timeSettings(strings.Join(chosen, "|"), "")
	if stem, isNumbered := strings.CutSuffix(chosen[0], "_1"); isNumbered && t.column(stem+"_2") != nil {
		key += "  # there are several such columns: where their times differ, give each a pipeline"
	}
	return key
}

// timeInParts finds a date and a time of day under two keys, or each of their numbers under one.
func (t *table) timeInParts() string {
	if date, timeOfDay := t.named("date day datum"), t.named("time clock timeofday zeit uhrzeit"); date != "" && timeOfDay != "" {
		return t.joinTime([]string{date, timeOfDay}, append([]string{""}, layouts()...))
	}
	var parts []string
	for _, names := range []string{"year yr", "month mon", "day", "hour hr", "minute min", "second sec"} {
		part := t.named(names)
		if part == "" {
			break
		}
		parts = append(parts, part)
	}
	if len(parts) < 3 {
		return ""
	}
	return t.joinTime(parts, []string{strings.TrimSpace("%Y %m %d %H %M %S "[:3*len(parts)])})
}

func (t *table) timeWithLayout() string {
	for _, path := range t.timeCandidates() {
		if text := t.column(path)[0]; strings.ContainsAny(text, " ,") && strings.ContainsAny(text, "0123456789") {
			if key := t.joinTime([]string{path}, layouts()); key != "" {
				return key
			}
		}
	}
	return ""
}

func layouts() []string {
	var all []string
	for _, date := range dateLayouts {
		for _, timeOfDay := range clockLayouts {
			all = append(all, date+timeOfDay)
		}
	}
	return append(all, wholeLayouts...)
}

// joinTime returns the key for a time made of some columns, if the rows leave one way to read it.
func (t *table) joinTime(parts, layouts []string) string {
	var readings []timeReading
	for _, layout := range layouts {
		if r, fits := t.readTimes(parts, layout); fits {
			readings = append(readings, r)
		}
	}
	// Unless the data tells, whether 03/04 is in March or in April is for the user to say.
	readings = prefer(readings, func(r timeReading) bool { return r.isNearArrival })
	readings = prefer(readings, func(r timeReading) bool { return !r.leapsYears })
	if len(readings) == 0 || len(readings) > 1 && readings[0].layout != "" {
		return ""
	}
	for _, part := range parts {
		t.timeColumns = append(t.timeColumns, t.use(part))
	}
	return timeSettings(strings.Join(parts, " + "), readings[0].layout)
}

// prefer keeps the items for which something holds, if it does for any.
func prefer[T any](items []T, holds func(T) bool) []T {
	if !slices.ContainsFunc(items, holds) {
		return items
	}
	return slices.DeleteFunc(items, func(item T) bool { return !holds(item) })
}

// timeReading is what one layout makes of the rows' times.
type timeReading struct {
	layout        string
	isNearArrival bool
	leapsYears    bool // from one row to the next, as when a day is taken for a year of two digits
}

func (t *table) readTimes(parts []string, layout string) (_ timeReading, fits bool) {
	c, err := clock.New(0, layout, "UTC")
	reading, last := timeReading{layout: layout, isNearArrival: true}, int64(0)
	rows := slices.DeleteFunc(slices.Clone(spread(t.rows, cellsTried)), func(r row) bool { return r.cells[parts[0]] == "" })
	for i := 0; i < len(rows) && err == nil; i++ {
		var text []byte
		for _, part := range parts {
			text = fmt.Appendf(text, "%02s ", rows[i].cells[part])
		}
		at := c.Read(&document.Node{Kind: document.Text, Text: text}, 0)
		if at.OnArrival {
			return reading, false
		}
		reading.isNearArrival = reading.isNearArrival && time.Duration(at.Time-rows[i].arrival).Abs() < 24*time.Hour
		leaps := last != 0 && time.Duration(at.Time-last).Abs() > 364*24*time.Hour
		reading.leapsYears, last = reading.leapsYears || leaps && strings.Contains(layout, "%y"), at.Time
	}
	return reading, last != 0
}

// unreadTime says what is known of a time that cannot be read as it is.
func (t *table) unreadTime() string {
	if i := slices.IndexFunc(t.paths, t.isUptime); i >= 0 {
		return "# " + summarize(t.paths[i:i+1], 1) + " counts milliseconds since the device started, so readings are stamped on arrival."
	}
	for _, path := range t.timeCandidates() {
		example := t.column(path)[:1]
		if !isTimeName(path) && !strings.Contains(lastKey(path), "dat") || isNumber(example[0]) || !strings.ContainsAny(example[0], "0123456789") {
			continue
		}
		t.timeColumns = []string{t.use(path)}
		if t.rows[0].topic == "" { // a file's rows have no arrival to fall back on
			return timeSettings(path, "") + "  # add the layout of " + summarize(example, 1) + ", such as " + anyLayout
		}
		return "# Readings are stamped on arrival. For their own time, such as " + summarize(example, 1) +
			", add this with its layout: time: {field: " + quote(path) + ", " + anyLayout + "}"
	}
	return "# No time was found in the payload, so readings are stamped on arrival."
}
