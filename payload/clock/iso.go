package clock

import (
	"bytes"
	"time"
)

// isoText is what remains to be read of a date and time.
type isoText struct {
	rest []byte
	bad  bool
}

// number takes from fewest to most digits, whose value may not exceed limit.
func (t *isoText) number(fewest, most, limit int) int {
	value, size := 0, 0
	for ; size < most && size < len(t.rest) && t.rest[size]-'0' <= 9; size++ {
		value = value*10 + int(t.rest[size]-'0')
	}
	t.rest, t.bad = t.rest[size:], t.bad || size < fewest || value > limit
	return value
}

// accept takes the next byte if it is one of those given.
func (t *isoText) accept(choices string) bool {
	for i := 0; i < len(choices) && len(t.rest) > 0; i++ {
		if t.rest[0] == choices[i] {
			t.rest = t.rest[1:]
			return true
		}
	}
	return false
}

func (t *isoText) atDigit() bool { return len(t.rest) > 0 && t.rest[0]-'0' <= 9 }

// parseISO reads RFC 3339 and its everyday variants, all of which start with the year: a space
// for the T, slashes or no separators, no seconds, 18.00.00, a decimal comma, +0100, +01, UTC or no zone.
// Trying a list of layouts would allocate an error for each one that fails.
func parseISO(text []byte) (seconds, nanos int64, zoned, ok bool) {
	t := isoText{rest: text}
	year, width := t.number(4, 4, 9999), 2
	if t.accept("-/.") {
		width = 1
	}
	month := t.number(width, 2, 12)
	t.accept("-/.")
	day := t.number(width, 2, 31)
	var hour, minute, second, offset int
	if t.accept("Tt _") || width == 2 && len(t.rest) == len("150405") {
		hour = t.number(width, 2, 23)
		isDotted := len(t.rest) > 3 && t.rest[3] == '.' && t.accept(".") // with one dot, 18.50 may be a fraction of an hour
		t.accept(":")
		minute = t.number(2, 2, 59)
		if t.accept(":") || isDotted && t.accept(".") || t.atDigit() {
			second = t.number(2, 2, 60)
			nanos, t.rest = cutFraction(t.rest)
		}
		offset, zoned = t.zone()
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	isInEveryMonth := 1 <= day && day <= 28 // which spares working out the date
	exists := month > 0 && (isInEveryMonth || date.Day() == day)
	if t.bad || len(t.rest) > 0 || !exists {
		return 0, 0, false, false
	}
	return date.Unix() + int64(hour*3600+minute*60+second-offset), nanos, zoned, true
}

func (t *isoText) zone() (offset int, zoned bool) {
	t.accept(" ")
	zoned = t.accept("Zz")
	if bytes.HasPrefix(t.rest, []byte("UTC")) || bytes.HasPrefix(t.rest, []byte("GMT")) {
		t.rest, zoned = t.rest[3:], true
	}
	west := t.accept("-")
	if west || t.accept("+") {
		offset, zoned = t.number(1, 2, 23)*3600, true
		if t.accept(":") || t.atDigit() {
			offset += t.number(2, 2, 59) * 60
		}
		if west {
			offset = -offset
		}
	}
	if zoned && t.accept(" [") { // the zone's name, as Go and Java print it after the offset
		t.rest = nil
	}
	return offset, zoned
}
