package results

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const hexDigits = "0123456789ABCDEF"

// An Escaping writes the bytes that a receiver cannot take as %XX, and leaves all other text alone.
// Invalid UTF-8 is always escaped. So is a % that could be read as one of its own escapes,
// so two different names never come out the same.
type Escaping struct {
	Controls    bool   // control characters, and the noncharacters that MQTT brokers refuse
	Backslashes bool   // a backslash, unless a letter or digit follows: servers read the others differently
	Also        string // these ASCII characters
}

// Append appends text, escaped.
func (e Escaping) Append(b []byte, text string) []byte {
	if plain(text) && (e.Also == "" || !strings.ContainsAny(text, e.Also)) {
		return append(b, text...)
	}
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if e.escapes(r, size, text[size:]) {
			for i := range size {
				b = appendPercent(b, text[i])
			}
		} else {
			b = append(b, text[:size]...)
		}
		text = text[size:]
	}
	return b
}

func (e Escaping) escapes(r rune, size int, rest string) bool {
	switch {
	case r == utf8.RuneError && size == 1:
		return true
	case r == '%':
		return e.couldHaveWritten(rest)
	case r == '\\' && e.Backslashes:
		return rest == "" || !alphanumeric(rest[0])
	case unicode.IsControl(r), isNoncharacter(r):
		return e.Controls
	}
	return r < utf8.RuneSelf && strings.IndexByte(e.Also, byte(r)) >= 0
}

func isNoncharacter(r rune) bool { return 0xfdd0 <= r && r <= 0xfdef || r&0xfffe == 0xfffe }

// couldHaveWritten reports whether text starts with the digits of a byte that is ever escaped.
func (e Escaping) couldHaveWritten(text string) bool {
	if len(text) < 2 {
		return false
	}
	high, low := strings.IndexByte(hexDigits, text[0]), strings.IndexByte(hexDigits, text[1])
	if high < 0 || low < 0 {
		return false
	}
	c := rune(high<<4 | low)
	return c == '%' || c >= utf8.RuneSelf || e.escapes(c, 1, "")
}

// appendText appends a field's text. It names nothing, so unlike a name it is changed only if it is not UTF-8.
func appendText(b []byte, text string) []byte {
	if utf8.ValidString(text) {
		return append(b, text...)
	}
	return Escaping{}.Append(b, text)
}

func appendPercent(b []byte, c byte) []byte {
	return append(b, '%', hexDigits[c>>4], hexDigits[c&15])
}

// plain reports whether text is printable ASCII with no space, quote, percent sign or backslash,
// as nearly all names are.
func plain(text string) bool {
	for i := range len(text) {
		if c := text[i]; c <= '%' || c >= 0x7f || c == '\\' {
			return false
		}
	}
	return true
}

func alphanumeric(c byte) bool {
	return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
