package number

import "bytes"

// IsHex reports whether text is hexadecimal digits, and at least one.
func IsHex(text []byte) bool {
	for _, c := range text {
		if !IsDigit(c) && (c|0x20)-'a' > 'f'-'a' {
			return false
		}
	}
	return len(text) > 0
}

// Find reads the first number in text that has more in it, such as "T=21,5 °C" or "1,234.5 kWh".
// Mark is the decimal mark, or 0 if the number must tell it: 1,234 does not.
// Digits that end a word, as in CO2, are a part of that word.
func Find(text []byte, mark byte) (float64, bool) {
	start := firstNumeral(text)
	if start < 0 {
		return 0, false
	}
	end := start + numeralLength(text[start:])
	if mark == 0 {
		mark = markOf(text[start:end])
	}
	var room [32]byte
	plain := room[:0]
	if bytes.HasSuffix(text[:start], []byte("-")) || bytes.HasSuffix(text[:start], []byte("\u2212")) {
		plain = append(plain, '-')
	}
	plain, ok := AppendPlain(plain, text[start:end], mark)
	isHexPrefix := string(text[start:end]) == "0" && bytes.HasPrefix(text[end:], []byte("x"))
	if !ok || isHexPrefix {
		return 0, false
	}
	return Parse(append(plain, text[end:end+exponentLength(text[end:])]...), '.')
}

func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

// firstNumeral returns where the first number starts, less its sign, or -1.
func firstNumeral(text []byte) int {
	inWord := false
	for i, c := range text {
		startsFraction := c == '.' && CountDigits(text[i+1:]) > 0
		switch {
		case isLetter(c):
			inWord = true
		case !IsDigit(c) && !startsFraction:
			inWord = false
		case !inWord:
			return i
		}
	}
	return -1
}

// What may stand between groups of three digits, beside the point or the comma.
var groupMarks = []string{" ", "\u00a0", "\u202f", "'", "’"}

func groupMarkLength(text []byte) int {
	for _, mark := range groupMarks {
		if len(text) >= len(mark) && string(text[:len(mark)]) == mark {
			return len(mark)
		}
	}
	return 0
}

// numeralLength measures the digits that text starts with, and the marks among them.
func numeralLength(text []byte) int {
	end, hasMark := CountDigits(text), false
	for end < len(text) {
		isMark, space := text[end] == '.' || text[end] == ',', groupMarkLength(text[end:])
		switch {
		case isMark && CountDigits(text[end+1:]) > 0:
			end, hasMark = end+1+CountDigits(text[end+1:]), true
		case space > 0 && !hasMark && CountDigits(text[end+space:]) == 3:
			end += space + 3
		default:
			return end
		}
	}
	return end
}

// markOf returns the decimal mark that a numeral must have. A lone point is one; a lone comma may group thousands.
func markOf(numeral []byte) byte {
	var room [32]byte
	_, fitsPoint := AppendPlain(room[:0], numeral, '.')
	_, fitsComma := AppendPlain(room[:0], numeral, ',')
	switch {
	case !fitsPoint:
		return ','
	case fitsComma && bytes.IndexByte(numeral, ',') >= 0:
		return 0
	}
	return '.'
}

// AppendPlain rewrites digits with a decimal mark, and perhaps thousands in groups, as digits with a point.
// It reports whether they are a number under that mark.
func AppendPlain(out, numeral []byte, mark byte) ([]byte, bool) {
	if mark == 0 {
		return out, false
	}
	first := CountDigits(numeral)
	out = append(out, numeral[:first]...)
	rest := numeral[first:]
	for len(rest) > 0 && rest[0] != mark {
		gap := groupMarkLength(rest)
		if rest[0] == '.' || rest[0] == ',' {
			gap = 1
		}
		mayGroup := 1 <= first && first <= 3 && numeral[0] != '0'
		if gap == 0 || !mayGroup || CountDigits(rest[gap:]) != 3 {
			return out, false
		}
		out, rest = append(out, rest[gap:gap+3]...), rest[gap+3:]
	}
	if len(rest) == 0 {
		return out, first > 0
	}
	fraction := rest[1:]
	digits := CountDigits(fraction)
	return append(append(out, '.'), fraction...), first+digits > 0 && digits+exponentLength(fraction[digits:]) == len(fraction)
}
