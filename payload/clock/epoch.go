package clock

import (
	"math"
	"time"

	"weir/payload/number"
)

// parseEpoch keeps every digit: a float64 cannot hold today's time to the microsecond.
func parseEpoch(text []byte, unit time.Duration) (seconds, nanos int64, ok bool) {
	var whole, billionths uint64
	i := 0
	if first, ok := number.EightDigits(text); ok {
		whole, i = uint64(first), 8
	}
	for ; i < len(text) && i < 19 && number.IsDigit(text[i]); i++ {
		whole = whole*10 + uint64(text[i]-'0')
	}
	rest := text[i:]
	if len(rest) > 0 {
		var fraction int64
		fraction, rest = cutFraction(rest)
		billionths = uint64(fraction)
	}
	if i == 0 || len(rest) > 0 { // a sign, an exponent or too many digits
		float, isNumber := number.Parse(text, '.')
		if !isNumber {
			return 0, 0, false
		}
		integer, fraction := math.Modf(min(max(float, 0), 1e19))
		whole, billionths = uint64(integer), uint64(math.Round(fraction*1e6))*1e3
	}
	seconds, nanos = splitEpoch(whole, billionths, unit)
	return seconds, nanos, true
}

// digitsValue reads a short text of digits alone, and gives 0 for any other.
func digitsValue(text []byte) (value uint64) {
	for _, c := range text {
		if !number.IsDigit(c) {
			return 0
		}
		value = value*10 + uint64(c-'0')
	}
	return value
}

// splitEpoch takes a count of units. With no unit, it takes the one that gives a date before the year 5138.
func splitEpoch(whole, billionths uint64, unit time.Duration) (seconds, nanos int64) {
	switch {
	case unit == time.Second, unit == 0 && whole < 1e11:
		return int64(min(whole, Latest)), int64(billionths)
	case unit == time.Millisecond, unit == 0 && whole < 1e14:
		return int64(whole / 1e3), int64(whole%1e3*1e6 + billionths/1e3)
	case unit == time.Microsecond, unit == 0 && whole < 1e17:
		return int64(whole / 1e6), int64(whole%1e6*1e3 + billionths/1e6)
	}
	return int64(whole / 1e9), int64(whole % 1e9)
}

// cutFraction takes a decimal point and its digits from the start of text, if they are there.
func cutFraction(text []byte) (billionths int64, rest []byte) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' {
		return 0, text
	}
	digits := text[1 : 1+number.CountDigits(text[1:])]
	for i := range 9 {
		billionths *= 10
		if i < len(digits) {
			billionths += int64(digits[i] - '0')
		}
	}
	return billionths, text[1+len(digits):]
}
