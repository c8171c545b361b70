package stream

import "strings"

// IsGlob reports whether a name stands for many.
func IsGlob(name string) bool { return strings.Contains(name, "*") }

// MatchGlob reports whether text fits a pattern in which * is any run of bytes.
func MatchGlob[T string | []byte](pattern string, text T) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && pattern[p] == text[t]:
			p, t = p+1, t+1
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}
