package jsonformat

// Brackets finds where an object or an array ends without reading it, in text that may come in parts.
type Brackets struct {
	depth    int
	inString bool
}

var structural = [256]bool{'"': true, '\\': true, '{': true, '}': true, '[': true, ']': true}

// Scan returns how much of text lies within the object or array.
func (b *Brackets) Scan(text []byte) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case !structural[c]:
		case c == '"':
			b.inString = !b.inString
		case b.inString:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			b.depth++
		case c == '}' || c == ']':
			b.depth--
			if b.depth <= 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// Open reports whether a bracket is yet to be closed.
func (b *Brackets) Open() bool { return b.depth > 0 }

// Over reports, at a line's end, whether no later line can belong: JSON has no line break within a string.
func (b *Brackets) Over() bool { return !b.Open() || b.inString }
