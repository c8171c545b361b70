// Package clock reads the times that devices write: epochs in any unit, RFC 3339 and its variants, and layouts.
// A time that cannot be read or believed gives way to the arrival time.
//
// Instants are nanoseconds since the Unix epoch, unless they are called seconds. An arrival time of 0 is unknown.
package clock

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// Why a reading is stamped on arrival.
var (
	ErrNoTime    = errors.New("no time, so the arrival time was used")
	ErrBadTime   = errors.New("not a time that weir can read, so the arrival time was used; set time.layout or time.unit")
	ErrFarFuture = errors.New("a time after 2200, so the arrival time was used; check time.unit")
	errNeverSet  = errors.New("a time before 2001, from a clock that was not set, so the arrival time was used")
)

// The range of believable times, in seconds. Clocks that were never set start in 1970, 1980 or 2000.
const (
	Earliest = 978307200  // 2001
	Latest   = 7258118400 // 2200
)

// Stamp is a record's time.
type Stamp struct {
	Time      int64
	OnArrival bool
	Fallback  error // why the device's own time was not used
}

// Arrival stamps a record with the gateway's time. Why is nil if the device was not expected to give one.
func Arrival(arrival int64, why error) Stamp { return Stamp{arrival, true, why} }

// Believe stamps a record with the device's time, if that is in the believable range.
func Believe(seconds, nanos, arrival int64) Stamp {
	switch {
	case seconds < Earliest:
		return Arrival(arrival, errNeverSet)
	case seconds >= Latest:
		return Arrival(arrival, ErrFarFuture)
	}
	return Stamp{Time: seconds*1e9 + nanos}
}

// Clock reads the times of one source. It is for one goroutine.
type Clock struct {
	unit    time.Duration // 0: told by magnitude
	layout  string
	hasZone bool // the layout has one
	local   localTime
	text    []byte
}

// New returns a clock. Each setting may be left zero; the zone is then the gateway's.
func New(unit time.Duration, layout, zone string) (*Clock, error) {
	layout, err := GoLayout(layout)
	if err != nil {
		return nil, err
	}
	location, err := LoadZone(cmp.Or(zone, "Local"))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc([]string{"Z", "UTC", "GMT"}, func(utc string) bool { return strings.HasSuffix(layout, utc) }) {
		location = time.UTC
	}
	hasZone := slices.ContainsFunc([]string{"Z07", "-07", "MST"}, func(part string) bool { return strings.Contains(layout, part) })
	return &Clock{unit: unit, layout: layout, hasZone: hasZone, local: localTime{zone: location}}, nil
}

// Read returns the time that a scalar gives, or else the arrival time.
func (c *Clock) Read(n *document.Node, arrival int64) Stamp {
	count, isWhole := wholeNumber(n)
	if isWhole && c.layout == "" && !c.mayBeDate(count) {
		seconds, nanos := splitEpoch(count, 0, c.unit)
		return Believe(seconds, nanos, arrival)
	}
	if n.Kind == document.Text {
		return c.readText(n.Text, arrival)
	}
	c.text = n.AppendScalar(c.text[:0])
	return c.readText(c.text, arrival)
}

// ReadsTimeOfDay reports whether a date may have a time of day after it.
func (c *Clock) ReadsTimeOfDay() bool { return c.layout == "" || strings.Contains(c.layout, "04") }

// mayBeDate reports whether a number has the 14 digits of 20250314090000, which as an epoch would lie centuries ahead.
func (c *Clock) mayBeDate(count uint64) bool { return count-2e13 < 2e12 && c.unit == 0 }

// wholeNumber returns a count that needs no second look at its digits.
func wholeNumber(n *document.Node) (uint64, bool) {
	if !n.Is(stream.KindFloat) {
		count := n.Value.Integer()
		return uint64(count), n.Is(stream.KindInteger) && count >= 0
	}
	float := n.Value.Float()
	count := int64(float)
	return uint64(count), len(n.Text) <= number.ExactDigits && uint64(count) < 1e15 && float64(count) == float
}

func (c *Clock) readText(text []byte, arrival int64) Stamp {
	seconds, nanos, ok := c.parse(bytes.TrimSpace(text), arrival)
	if !ok {
		return Arrival(arrival, ErrBadTime)
	}
	return Believe(seconds, nanos, arrival)
}

func (c *Clock) parse(text []byte, arrival int64) (seconds, nanos int64, ok bool) {
	if c.layout != "" {
		return c.parseLayout(text, arrival)
	}
	isDate := len(text) > 4 && text[4] == '-' && number.IsDigit(text[3])
	if len(text) == len("20060102150405") && c.mayBeDate(digitsValue(text)) {
		isDate = true
	}
	if !isDate {
		if seconds, nanos, ok = parseEpoch(text, c.unit); ok {
			return seconds, nanos, true
		}
	}
	seconds, nanos, zoned, ok := parseISO(text)
	if ok && !zoned {
		seconds = c.local.instant(seconds, arrival)
	}
	return seconds, nanos, ok
}

func (c *Clock) parseLayout(text []byte, arrival int64) (seconds, nanos int64, ok bool) {
	zone := time.UTC
	if c.hasZone {
		zone = c.local.zone // which gives abbreviations their meaning
	}
	t, err := time.ParseInLocation(c.layout, string(text), zone)
	if err != nil || hasUnknownZone(t, zone) {
		return 0, 0, false
	}
	seconds = t.Unix()
	if !c.hasZone {
		seconds = c.local.instant(seconds, arrival)
	}
	return seconds, int64(t.Nanosecond()), true
}

// hasUnknownZone reports whether t had an abbreviation that Go does not know, and so has read as UTC.
func hasUnknownZone(t time.Time, own *time.Location) bool {
	if t.Location() == time.UTC || t.Location() == own {
		return false
	}
	name, offset := t.Zone()
	return offset == 0 && name != "" && name != "GMT"
}

// PlaceInRepeatedHour is for readings with no arrival time. If the device has had one at this start of the hour
// that summer time repeats, it returns the start of the other pass. Any other time is returned as it is.
func (c *Clock) PlaceInRepeatedHour(at int64, device stream.Labels, fields []stream.Field) int64 {
	return c.local.repeated.place(at, device, fields)
}

// IsTime reports whether a clock with this layout, which may be empty, would take text for a device's time.
func IsTime(text, layout string) bool {
	c, err := New(0, layout, "UTC")
	return err == nil && !c.readText([]byte(text), 0).OnArrival
}

// Parse reads an epoch, RFC 3339 or one of its variants with a zone, however early the time.
func Parse(text []byte) (unixNano int64, ok bool) {
	seconds, nanos, zoned, ok := parseISO(text)
	if !ok || !zoned {
		seconds, nanos, ok = parseEpoch(text, 0)
	}
	return seconds*1e9 + nanos, ok && seconds >= 0 && seconds < Latest
}
