package payload

import (
	"bytes"
	"math"
	"strconv"
)

// parseNumber reads a decimal number, which may overflow to an infinity. Unlike strconv,
// it takes no hexadecimal and no words, and allocates no error for the texts that most messages have.
func parseNumber(text []byte, point byte) (float64, bool) {
	rest := text
	if len(rest) > 0 && (rest[0] == '-' || rest[0] == '+') {
		rest = rest[1:]
	}
	var mantissa uint64
	digits, pointAt, i := 0, -1, 0
	for ; i < len(rest); i++ {
		if digit := rest[i] - '0'; digit <= 9 {
			mantissa = mantissa*10 + uint64(digit)
			digits++
		} else if (rest[i] == '.' || rest[i] == point) && pointAt < 0 {
			pointAt = digits
		} else {
			break
		}
	}
	if digits == 0 || i < len(rest) && !isExponent(rest[i:]) {
		return 0, false
	}
	if i < len(rest) || digits > 15 {
		if point != '.' {
			text = bytes.Replace(text, []byte{point}, []byte{'.'}, 1)
		}
		number, _ := strconv.ParseFloat(string(text), 64) // the syntax is checked, and overflow gives an infinity
		return number, true
	}
	// Both operands are exact, so the quotient is correctly rounded.
	number := float64(int64(mantissa))
	if pointAt >= 0 {
		number /= math.Pow10(digits - pointAt)
	}
	if text[0] == '-' {
		number = -number
	}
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

// toLower changes ASCII capitals in place.
func toLower(text []byte) []byte {
	for i, c := range text {
		if 'A' <= c && c <= 'Z' {
			text[i] |= 0x20
		}
	}
	return text
}
