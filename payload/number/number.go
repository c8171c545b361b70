// Package number reads numbers as devices write them. Unlike strconv, it takes no hexadecimal,
// can take a decimal comma, and allocates no error for the texts that most messages have.
package number

import (
	"bytes"
	"encoding/binary"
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
	number, length, isShort := ScanShort(text, point)
	if isShort || length == 0 {
		return number, length
	}
	length += exponentLength(text[length:])
	return parseLong(text[:length], point), length
}

// ScanShort is Scan for a number with no exponent and at most ExactDigits, as nearly all are.
// Of any other it gives only the length of the digits.
func ScanShort(text []byte, point byte) (number float64, length int, ok bool) {
	if len(text) == 0 {
		return 0, 0, false
	}
	negative, start := text[0] == '-', 0
	if negative || text[0] == '+' {
		start = 1
	}
	mantissa, length := int64(0), start
	if len(text) >= 8 && areDigits(binary.LittleEndian.Uint64(text)) { // as an epoch's are
		mantissa, length = valueOfDigits(binary.LittleEndian.Uint64(text)), 8
	}
	mantissa, length = appendDigits(mantissa, text, length)
	digits, decimals := length-start, 0
	if length < len(text) && (text[length] == '.' || text[length] == point) {
		start = length + 1
		mantissa, length = appendDigits(mantissa, text, start)
		decimals = length - start
		digits += decimals
	}
	mayHaveExponent := length < len(text) && text[length]|0x20 == 'e'
	switch {
	case digits == 0:
		return 0, 0, false
	case digits > ExactDigits, mayHaveExponent:
		return 0, length, false
	}
	number = float64(mantissa)
	if decimals > 0 {
		number /= powersOfTen[decimals] // both are exact, so the quotient is correctly rounded
	}
	if negative {
		number = -number
	}
	return number, length, true
}

// EightDigits reads the eight digits that text starts with, if it does.
func EightDigits(text []byte) (int64, bool) {
	if len(text) < 8 || !areDigits(binary.LittleEndian.Uint64(text)) {
		return 0, false
	}
	return valueOfDigits(binary.LittleEndian.Uint64(text)), true
}

// areDigits reports whether each of a word's eight bytes is a digit: its high half is 3, and stays so when 6 is added.
func areDigits(word uint64) bool {
	const high, sixes, threes = 0xF0F0F0F0F0F0F0F0, 0x0606060606060606, 0x3030303030303030
	return word&high == threes && (word+sixes)&high == threes
}

// valueOfDigits reads eight digits, the first in the lowest byte, by joining neighbours three times over.
func valueOfDigits(word uint64) int64 {
	word &= 0x0F0F0F0F0F0F0F0F
	word = (word*10 + word>>8) & 0x00FF00FF00FF00FF
	word = (word*100 + word>>16) & 0x0000FFFF0000FFFF
	return int64((word*10000 + word>>32) & 0xFFFFFFFF)
}

// appendDigits adds the digits at a place in text to the end of n, and returns where they end.
func appendDigits(n int64, text []byte, at int) (int64, int) {
	for ; uint(at) < uint(len(text)); at++ {
		digit := uint64(text[at]) - '0'
		if digit > 9 {
			break
		}
		n = n*10 + int64(digit)
	}
	return n, at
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
	if number, length, ok := ScanShort(text, point); ok && length == len(text) {
		return stream.Float(number), true
	}
	text = bytes.TrimSpace(text)
	if number, ok := Parse(text, point); ok {
		if mayBeHex(text) {
			return stream.Value{}, false
		}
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

// mayBeHex reports whether a number's E may be a digit, as in 01E5. Programs write an exponent with a point or a sign, and people as in 1e5.
func mayBeHex(text []byte) bool {
	digits := CountDigits(text)
	hasBareExponent := 0 < digits && digits < len(text)-1 && text[digits]|0x20 == 'e' && IsDigit(text[digits+1])
	return hasBareExponent && (digits > 1 || text[0] == '0' || text[digits] == 'E')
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
