package jsonformat

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// noScalar stands for the end of a scalar that is not there.
const noScalar = -1

// scalar reads the scalar at a place in text into n, and returns where it ends.
func (p *Parser) scalar(n *document.Node, text []byte, at int) (end int) {
	switch text[at] {
	case '"':
		content, end := p.quoted(text, at)
		n.SetText(content)
		return end
	case '{', '[':
		return p.wrapped(n, text, at)
	}
	float, length := number.Scan(text[at:], '.')
	end = at + length
	if length == 0 || end < len(text) && inWord[text[end]] {
		return word(n, text, at)
	}
	n.SetValue(stream.Float(float), text[at:end])
	return end
}

// wrapped takes an envelope's object or array as it is written.
func (p *Parser) wrapped(n *document.Node, text []byte, at int) (end int) {
	if !p.Envelope {
		return noScalar
	}
	var brackets Brackets
	end = at + brackets.Scan(text[at:])
	if brackets.Open() {
		return noScalar
	}
	n.Kind, n.Text = document.Object, text[at:end]
	return end
}

const numberBytes = "0123456789+-.eE"

// inWord holds the bytes of values that have no quotes.
var inWord = func() (set [256]bool) {
	for c := range set {
		isLetter := 'a' <= c|0x20 && c|0x20 <= 'z'
		set[c] = isLetter || strings.IndexByte(numberBytes, byte(c)) >= 0
	}
	return set
}()

// word reads a value that has no quotes and is no decimal number.
func word(n *document.Node, text []byte, at int) (end int) {
	for end = at; end < len(text) && inWord[text[end]]; {
		end++
	}
	written := text[at:end]
	switch {
	case isOneOf(written, "true", "false"):
		n.SetValue(stream.Boolean(written[0]|0x20 == 't'), written)
	case isOneOf(written, "null", "none", "nil", "undefined"):
		n.SetValue(stream.Value{}, written)
	case len(written) == 0:
		return noScalar
	case isNotFinite(written):
		n.SetValue(stream.Float(math.NaN()), written)
	case len(bytes.Trim(written, numberBytes)) == 0:
		n.Kind, n.Text = document.Malformed, written
	default:
		return noScalar
	}
	return end
}

// isNotFinite reports whether a word is a NaN or an infinity, as C, Python or Arduino writes them.
func isNotFinite(word []byte) bool {
	if word[0] == '-' || word[0] == '+' {
		word = word[1:]
	}
	return isOneOf(word, "nan", "inf", "infinity", "ovf")
}

func isOneOf(word []byte, choices ...string) bool {
	for _, choice := range choices {
		if string(word) == choice || len(word) == len(choice) && bytes.EqualFold(word, []byte(choice)) {
			return true
		}
	}
	return false
}

// quoted returns the content of the string that starts at a place in text, and where it ends.
func (p *Parser) quoted(text []byte, at int) (content []byte, end int) {
	for i := at + 1; i < len(text); i++ {
		switch text[i] {
		case '"':
			return text[at+1 : i], i + 1
		case '\\':
			return p.escaped(text, at+1)
		}
	}
	return nil, noScalar
}

// escaped reads a string's content that has escapes in it.
func (p *Parser) escaped(text []byte, at int) (content []byte, end int) {
	out, start := p.unescaped, len(p.unescaped)
	for at < len(text) {
		c := text[at]
		if c == '"' {
			p.unescaped = out
			return out[start:len(out):len(out)], at + 1
		}
		if c != '\\' {
			out, at = append(out, c), at+1
			continue
		}
		r, length := unescape(text[at:])
		switch {
		case length > 0:
			out, at = utf8.AppendRune(out, r), at+length
		case p.Envelope:
			return nil, noScalar
		default:
			out, at = append(out, c), at+1
		}
	}
	return nil, noScalar
}

// unescape reads the escape that text starts with. Its length is 0 if it is wrong.
func unescape(text []byte) (r rune, length int) {
	if len(text) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	const size = len(`\u0000`)
	first, ok := codeUnit(text)
	switch {
	case !ok:
		return 0, 0
	case !utf16.IsSurrogate(first):
		return first, size
	}
	second, ok := codeUnit(text[size:])
	if !ok {
		return 0, 0
	}
	return utf16.DecodeRune(first, second), 2 * size
}

// codeUnit reads \u and four hexadecimal digits.
func codeUnit(text []byte) (rune, bool) {
	if len(text) < len(`\u0000`) || string(text[:2]) != `\u` {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}
