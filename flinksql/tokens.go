package flinksql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedToken // a name in backticks
	textToken
	numberToken
	symbolToken
)

type token struct {
	kind       tokenKind
	value      string // without its quotes
	start, end int    // in bytes
}

// keyword is a word in upper case or a symbol, and empty for what is quoted.
func (t token) keyword() string {
	if t.kind != wordToken && t.kind != symbolToken {
		return ""
	}
	return strings.ToUpper(t.value)
}

// split cuts a query into tokens, the last of which is an endToken.
func split(text string, r *refusal) []token {
	var tokens []token
	if len(text) > MaxLength {
		r.refuse(token{start: MaxLength, end: MaxLength + 1}, "the query is longer than %d bytes; shorten it", MaxLength)
	}
	for at := 0; at < len(text) && r.message == ""; {
		rest := text[at:]
		first, size := utf8.DecodeRuneInString(rest)
		t, here := token{kind: symbolToken}, token{start: at, end: at + size}
		switch {
		case unicode.IsSpace(first) || first == '\uFEFF':
			at += size
			continue
		case strings.HasPrefix(rest, "--"):
			at += strings.IndexByte(rest+"\n", '\n')
			continue
		case strings.HasPrefix(rest, "/*"):
			end := strings.Index(rest[2:], "*/")
			if end < 0 {
				r.refuse(here, "this comment never ends; close it with */")
			}
			at += end + 4
			continue
		case first == '\'' || first == '`':
			if t, size = cutQuoted(rest); size == 0 {
				r.refuse(here, "this quote is never closed; add the other %c", first)
			} else if !utf8.ValidString(t.value) || t.kind == quotedToken && t.value == "" {
				r.refuse(here, "this name is empty, or this text is not UTF-8; write it again")
			}
		case strings.ContainsRune(`"“”‘’`, first):
			r.refuse(here, "Flink SQL has no such quote; write 'text' in plain single quotes, and a `name` in backticks")
		case isDigit(first) || first == '.' && len(rest) > 1 && isDigit(rune(rest[1])):
			size = numberLength(rest)
			t = token{kind: numberToken, value: rest[:size]}
			if next, _ := utf8.DecodeRuneInString(rest[size:]); inWord(next) {
				r.refuse(here, "a number runs into a name; write INTERVAL '1' MINUTE for a time, or put the name in backticks")
			}
		case inWord(first):
			size = len(rest) - len(strings.TrimLeftFunc(rest, inWord))
			t = token{kind: wordToken, value: rest[:size]}
		case strings.ContainsRune("(),.;+-*/%=<>!|", first):
			switch rest[:min(2, len(rest))] {
			case "<=", ">=", "<>", "!=", "=>", "||", "==":
				size = 2
			}
			t.value = rest[:size]
		default:
			r.refuse(here, "this character has no meaning here; remove it, or put the name in backticks")
		}
		t.start, t.end = at, at+size
		tokens, at = append(tokens, t), t.end
	}
	end := len(strings.TrimRightFunc(text, unicode.IsSpace))
	return append(tokens, token{start: end, end: end})
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func inWord(r rune) bool { return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// cutQuoted reads up to the closing quote, where a doubled one stands for itself. Size 0 means there is none.
func cutQuoted(text string) (t token, size int) {
	quote := text[:1]
	if t.kind = textToken; quote == "`" {
		t.kind = quotedToken
	}
	for i := 1; i < len(text); i++ {
		if text[i] != quote[0] {
			continue
		}
		if i++; !strings.HasPrefix(text[i:], quote) {
			t.value = strings.ReplaceAll(text[1:i-1], quote+quote, quote)
			return t, i
		}
	}
	return t, 0
}

func numberLength(text string) int {
	rest := strings.TrimLeftFunc(text, isDigit)
	rest = strings.TrimLeftFunc(strings.TrimPrefix(rest, "."), isDigit)
	if len(rest) > 1 && (rest[0] == 'e' || rest[0] == 'E') {
		exponent := rest[1:]
		if exponent[0] == '+' || exponent[0] == '-' {
			exponent = exponent[1:]
		}
		if after := strings.TrimLeftFunc(exponent, isDigit); after != exponent {
			rest = after
		}
	}
	return len(text) - len(rest)
}
