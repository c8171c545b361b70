// Package number reads numbers as devices write them. Unlike strconv, it takes no hexadecimal,
// can take a decimal comma, and allocates no error for the texts that most messages have.
package number

import (
	"bytes"
	"math"
	"strconv"

	"weir/stream"
)

// ExactDigits is how many digits a float64 always holds exactly.
const ExactDigits = 15

var powersOfTen = [ExactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// Scan reads the decimal number that text starts with, which may overflow to an infinity.
// Its length is 0 if there is none. Point is a decimal mark that is accepted beside '.'.
func Scan(text []byte, point byte) (number float64, length int) {
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		length = 1
	}
	var mantissa int64
	start := length
	for ; length < len(text) && IsDigit(text[length]); length++ {
		mantissa = mantissa*10 + int64(text[length]-'0')
	}
	digits, decimals := length-start, 0
	if length < len(text) && (text[length] == '.' || text[length] == point) {
		length++
		for start = length; length < len(text) && IsDigit(text[length]); length++ {
			mantissa = mantissa*10 + int64(text[length]-'0')
		}
		decimals = length - start
		digits += decimals
	}
	if digits == 0 {
		return 0, 0
	}
	mayHaveExponent := length < len(text) && text[length]|0x20 == 'e'
	if mayHaveExponent || digits > ExactDigits {
		length += exponentLength(text[length:])
		return parseLong(text[:length], point), length
	}
	number = float64(mantissa) / powersOfTen[decimals] // both are exact, so the quotient is correctly rounded
	if negative {
		number = -number
	}
	return number, length
}

// exponentLength measures the exponent that text starts with, if it does.
func exponentLength(text []byte) int {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return 0
	}
	start := 1
	if text[1] == '-' || text[1] == '+' {
		start = 2
	}
	if digits := CountDigits(text[start:]); digits > 0 {
		return start + digits
	}
	return 0
}

func parseLong(text []byte, point byte) float64 {
	if point != '.' {
		text = bytes.Replace(text, []byte{point}, []byte{'.'}, 1)
	}
	number, _ := strconv.ParseFloat(string(text), 64) // the syntax is checked, and overflow gives an infinity
	return number
}

// Parse reads text that is a decimal number and no more.
func Parse(text []byte, point byte) (float64, bool) {
	number, length := Scan(text, point)
	return number, length > 0 && length == len(text)
}

// FromText reads text as a float, which may be NaN or infinite, or as a boolean: ON and OFF, true and false.
func FromText(text []byte, point byte) (stream.Value, bool) {
	text = bytes.TrimSpace(text)
	if number, ok := Parse(text, point); ok {
		return stream.Float(number), true
	}
	var lower [len("+infinity")]byte
	if len(text) > len(lower) {
		return stream.Value{}, false
	}
	switch string(ToLower(append(lower[:0], text...))) {
	case "on", "true":
		return stream.Boolean(true), true
	case "off", "false":
		return stream.Boolean(false), true
	case "nan", "-nan", "+nan", "inf", "-inf", "+inf", "infinity", "-infinity", "+infinity":
		return stream.Float(math.NaN()), true
	}
	return stream.Value{}, false
}

// Unsigned returns an integer, or the nearest float if it is too large for one.
func Unsigned(n uint64) stream.Value {
	if n > math.MaxInt64 {
		return stream.Float(float64(n))
	}
	return stream.Integer(int64(n))
}

// IsDigit reports whether c is one of 0 to 9.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// CountDigits counts the digits that text starts with.
func CountDigits(text []byte) int {
	for i, c := range text {
		if !IsDigit(c) {
			return i
		}
	}
	return len(text)
}

// ToLower changes ASCII capitals in place.
func ToLower(text []byte) []byte {
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[i] |= 0x20
		}
	}
	return text
}
