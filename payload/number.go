package payload

import (
	"bytes"
	"math"
	"strconv"
)

// exactDigits is how many digits a float64 always holds exactly.
const exactDigits = 15

var powersOfTen = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// decimal is a number without an exponent.
type decimal struct {
	mantissa         uint64
	digits, decimals int
	negative         bool
}

// scanDecimal reads the decimal that text starts with, and returns its length.
func scanDecimal(text []byte, point byte) (n decimal, size int) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		n.negative, size = text[0] == '-', 1
	}
	start := size
	for ; size < len(text) && text[size]-'0' <= 9; size++ {
		n.mantissa = n.mantissa*10 + uint64(text[size]-'0')
	}
	n.digits = size - start
	if size < len(text) && (text[size] == '.' || text[size] == point) {
		size++
		for start = size; size < len(text) && text[size]-'0' <= 9; size++ {
			n.mantissa = n.mantissa*10 + uint64(text[size]-'0')
		}
		n.decimals = size - start
		n.digits += n.decimals
	}
	return n, size
}

// float needs at most exactDigits: both operands are then exact, and the quotient correctly rounded.
func (n decimal) float() float64 {
	number := float64(int64(n.mantissa)) / powersOfTen[n.decimals]
	if n.negative {
		return -number
	}
	return number
}

// parseNumber reads a decimal number, which may overflow to an infinity. Unlike strconv,
// it takes no hexadecimal and no words, and allocates no error for the texts that most messages have.
func parseNumber(text []byte, point byte) (float64, bool) {
	n, size := scanDecimal(text, point)
	switch {
	case n.digits == 0 || size < len(text) && !isExponent(text[size:]):
		return 0, false
	case size == len(text) && n.digits <= exactDigits:
		return n.float(), true
	case point != '.':
		text = bytes.Replace(text, []byte{point}, []byte{'.'}, 1)
	}
	number, _ := strconv.ParseFloat(string(text), 64) // the syntax is checked, and overflow gives an infinity
	return number, true
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	if text = text[1:]; text[0] == '-' || text[0] == '+' {
		text = text[1:]
	}
	return len(text) > 0 && countDigits(text) == len(text)
}

func countDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// parseText reads text as a number: digits, ON and OFF, true and false, or a spelling of NaN or infinity.
func parseText(text []byte, point byte) (float64, bool) {
	text = bytes.TrimSpace(text)
	if number, ok := parseNumber(text, point); ok {
		return number, true
	}
	var lower [len("+infinity")]byte
	if len(text) > len(lower) {
		return 0, false
	}
	switch string(toLower(append(lower[:0], text...))) {
	case "on", "true":
		return 1, true
	case "off", "false":
		return 0, true
	case "nan", "-nan", "+nan", "inf", "-inf", "+inf", "infinity", "-infinity", "+infinity":
		return math.NaN(), true
	}
	return 0, false
}

func isNumber(text []byte) bool {
	_, ok := parseText(text, '.')
	return ok
}

// toLower changes ASCII capitals in place.
func toLower(text []byte) []byte {
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[i] |= 0x20
		}
	}
	return text
}
