package payload

import (
	"bytes"
	"cmp"
	"errors"
	"math"
	"strings"
	"time"
)

// Why a reading is stamped on arrival.
var (
	errNoTime     = errors.New("no time, so the arrival time was used")
	errBadTime    = errors.New("not a time that weir can read, so the arrival time was used; set time.layout or time.unit")
	errClockUnset = errors.New("a time before 2001, from a clock that was not set, so the arrival time was used")
	errFarFuture  = errors.New("a time after 2200, so the arrival time was used; check time.unit")
)

// The range of believable times, in seconds. Clocks that were never set start in 1970, 1980 or 2000.
const (
	earliest = 978307200  // 2001
	latest   = 7258118400 // 2200
)

// foldSlack is how far ahead of its arrival a time in the repeated hour may be.
const foldSlack = 15 * 60

// clock reads a device's times.
type clock struct {
	unit     int64 // in nanoseconds; 0: told by magnitude
	layout   string
	hasZone  bool // the layout has one
	zone     *time.Location
	previous int64 // seconds; the guide through the repeated hour when a recording has no arrival times
	fold     fold

	// Local times from steadyFrom to steadyTo are far from any change of offset.
	steadyFrom, steadyTo, offset int64
}

func newClock(t Time) (c clock, err error) {
	c.unit = int64(t.Unit)
	if c.layout, err = GoLayout(t.Layout); err != nil {
		return c, err
	}
	c.hasZone = strings.Contains(c.layout, "Z07") || strings.Contains(c.layout, "-07") || strings.Contains(c.layout, "MST")
	if c.zone, err = time.LoadLocation(cmp.Or(t.Zone, "Local")); strings.HasSuffix(c.layout, "Z") || strings.HasSuffix(c.layout, "UTC") || strings.HasSuffix(c.layout, "GMT") {
		c.zone = time.UTC
	}
	return c, err
}

// read returns the time that text gives, or else the arrival time.
func (c *clock) read(text []byte, arrival int64) stamp {
	seconds, nanos, ok := c.parse(bytes.TrimSpace(text), arrival)
	if !ok {
		return stamp{arrival, true, errBadTime}
	}
	return believe(seconds, nanos, arrival)
}

// IsTime reports whether a decoder with this layout, which may be empty, would take text for a device's time.
func IsTime(text, layout string) bool {
	c, err := newClock(Time{Layout: layout, Zone: "UTC"})
	return err == nil && !c.read([]byte(text), 0).onArrival
}

// ParseTime reads an epoch, RFC 3339 or one of its variants with a zone, however early the time.
func ParseTime(text []byte) (unixNano int64, ok bool) {
	seconds, nanos, zoned, ok := parseISO(text)
	if !ok || !zoned {
		seconds, nanos, zoned = parseEpoch(text, 0)
	}
	return seconds*1e9 + nanos, zoned && seconds >= 0 && seconds < latest
}

func believe(seconds, nanos, arrival int64) stamp {
	switch {
	case seconds < earliest:
		return stamp{arrival, true, errClockUnset}
	case seconds >= latest:
		return stamp{arrival, true, errFarFuture}
	}
	return stamp{time: seconds*1e9 + nanos}
}

func (c *clock) parse(text []byte, arrival int64) (seconds, nanos int64, ok bool) {
	if c.layout != "" {
		zone := time.UTC
		if c.hasZone {
			zone = c.zone // which gives abbreviations their meaning
		}
		t, err := time.ParseInLocation(c.layout, string(text), zone)
		if name, offset := t.Zone(); err != nil || offset == 0 && name != "" && t.Location() != time.UTC && t.Location() != zone && name != "GMT" {
			return 0, 0, false // Go reads an abbreviation that it does not know as UTC
		}
		if seconds = t.Unix(); !c.hasZone {
			seconds = c.fromLocal(seconds, arrival)
		}
		return seconds, int64(t.Nanosecond()), true
	}
	if isDate := len(text) > 4 && text[4] == '-' && text[3]-'0' <= 9; !isDate {
		if seconds, nanos, ok = parseEpoch(text, c.unit); ok {
			return seconds, nanos, true
		}
	}
	seconds, nanos, zoned, ok := parseISO(text)
	if ok && !zoned {
		seconds = c.fromLocal(seconds, arrival)
	}
	return seconds, nanos, ok
}

// parseEpoch keeps every digit: a float64 cannot hold today's time to the microsecond.
func parseEpoch(text []byte, unit int64) (seconds, nanos int64, ok bool) {
	var whole, billionths uint64
	i := 0
	for ; i < len(text) && i < 19 && text[i]-'0' <= 9; i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	rest := text[i:]
	if len(rest) > 0 {
		var fraction int64
		fraction, rest = cutFraction(rest)
		billionths = uint64(fraction)
	}
	if i == 0 || len(rest) > 0 { // a sign, an exponent or too many digits
		number, isNumber := parseNumber(text, '.')
		if !isNumber {
			return 0, 0, false
		}
		integer, fraction := math.Modf(min(max(number, 0), 1e19))
		whole, billionths = uint64(integer), uint64(math.Round(fraction*1e6))*1e3
	}
	seconds, nanos = splitEpoch(whole, billionths, unit)
	return seconds, nanos, true
}

// splitEpoch takes a count of units. With no unit, it takes the one that gives a date before the year 5138.
func splitEpoch(whole, billionths uint64, unit int64) (seconds, nanos int64) {
	switch {
	case unit == 1e9 || unit == 0 && whole < 1e11:
		return int64(min(whole, latest)), int64(billionths)
	case unit == 1e6 || unit == 0 && whole < 1e14:
		return int64(whole / 1e3), int64(whole%1e3*1e6 + billionths/1e3)
	case unit == 1e3 || unit == 0 && whole < 1e17:
		return int64(whole / 1e6), int64(whole%1e6*1e3 + billionths/1e6)
	}
	return int64(whole / 1e9), int64(whole % 1e9)
}

// cutFraction takes a decimal point and its digits from the start of text, if they are there.
func cutFraction(text []byte) (billionths int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' {
		return 0, text
	}
	digits := text[1 : 1+countDigits(text[1:])]
	for i := range 9 {
		if billionths *= 10; i < len(digits) {
			billionths += int64(digits[i] - '0')
		}
	}
	return billionths, text[1+len(digits):]
}

// fromLocal turns a wall-clock time, given as if it were UTC, into an instant.
func (c *clock) fromLocal(wall, arrival int64) int64 {
	if wall < c.steadyFrom || wall >= c.steadyTo {
		c.previous = c.nearChange(wall, arrival)
	} else {
		c.previous = wall - c.offset
	}
	return c.previous
}

func (c *clock) nearChange(wall, arrival int64) int64 {
	const day = 24 * 60 * 60
	offsetAt := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(c.zone).Zone()
		return int64(offset)
	}
	before, after := offsetAt(wall-day), offsetAt(wall+day)
	if before == after && offsetAt(wall-2*day) == before && offsetAt(wall+2*day) == before {
		c.steadyFrom, c.steadyTo, c.offset = wall-day, wall+day, before
	}
	first, second := wall-before, wall-after
	switch {
	case offsetAt(second) != after: // before the change, or in the skipped hour on a device that has not changed yet
		return first
	case offsetAt(first) != before:
		return second
	}
	if arrival == 0 && first != second && wall%3600 == 0 {
		c.fold.open(first*1e9, second*1e9)
	}
	if arrival/1e9 >= earliest && second <= arrival/1e9+foldSlack || arrival == 0 && first < c.previous-foldSlack {
		return second
	}
	return first
}
