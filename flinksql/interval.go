package flinksql

import (
	"strconv"
	"strings"
	"time"
)

const longestInterval = 100 * 365 * 24 * time.Hour

// interval reads what follows INTERVAL, such as '90' SECOND(3) or '1:30' HOUR TO MINUTE.
func (p *parser) interval(at token) *node {
	negative := p.accept("-")
	value := p.peek(0)
	if value.kind != textToken {
		p.refuse(value, "an interval's length goes in quotes; write it as INTERVAL '10' SECOND")
	}
	p.next()
	unit := p.intervalUnit()
	last := unit
	if p.accept("TO") {
		last = p.intervalUnit()
	}
	text, minus := strings.CutPrefix(strings.TrimSpace(value.value), "-")
	length, ok := intervalLength(text, unit, last)
	if !ok {
		p.refuse(value, "this is no length in that unit; write a whole number, or seconds with up to three decimals, and stay under 100 years")
	}
	if negative != minus {
		length = -length
	}
	return &node{kind: intervalNode, at: at, length: length.Milliseconds()}
}

func (p *parser) intervalUnit() time.Duration {
	t := p.next()
	if p.accept("(") { // the number of digits, which changes no length
		for more := true; more; more = p.accept(",") {
			if digits := p.next(); digits.kind != numberToken {
				p.refuse(digits, "a number of digits is expected here; write it as SECOND(3)")
			}
		}
		p.expect(")")
	}
	switch strings.TrimSuffix(t.keyword(), "S") {
	case "SECOND":
		return time.Second
	case "MINUTE":
		return time.Minute
	case "HOUR":
		return time.Hour
	case "DAY":
		return 24 * time.Hour
	case "WEEK":
		p.refuse(t, "Flink 2.2 takes a window of one WEEK for one hour; write INTERVAL '7' DAY")
	case "MONTH", "QUARTER", "YEAR":
		p.refuse(t, "Flink's windows have one fixed length, and months do not; write days, or replace sql with the key window, which has months")
	default:
		p.refuse(t, "a unit is expected here; write SECOND, MINUTE, HOUR or DAY")
	}
	return time.Second
}

// intervalLength adds up a number for each unit from the first to the last.
func intervalLength(text string, unit, last time.Duration) (time.Duration, bool) {
	var length time.Duration
	if whole, fraction, found := strings.Cut(text, "."); found && last == time.Second {
		fraction = strings.TrimRight(fraction, "0")
		milliseconds, err := strconv.ParseUint((fraction + "000")[:3], 10, 16)
		if err != nil || len(fraction) > 3 {
			return 0, false
		}
		text, length = whole, time.Duration(milliseconds)*time.Millisecond
	}
	limit := longestInterval
	for part := range strings.SplitSeq(strings.ReplaceAll(text, " ", ":"), ":") {
		count, err := strconv.ParseUint(part, 10, 63)
		if err != nil || unit < last || count >= uint64(limit/unit) {
			return 0, false
		}
		length, limit = length+time.Duration(count)*unit, unit
		if unit /= 60; limit == 24*time.Hour {
			unit = time.Hour
		}
	}
	return length, limit == last
}
