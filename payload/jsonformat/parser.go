package jsonformat

import (
	"bytes"
	"fmt"

	"weir/payload/document"
	"weir/payload/number"
	"weir/stream"
)

// Parser fills a document from JSON. The zero value is ready to use.
//
// A site's messages mostly differ in their values alone. So the parser keeps the last one's
// outline, which is the text between its scalars, and while that fits it reads only the scalars.
type Parser struct {
	// Envelope is for an object that wraps other JSON. An object or an array inside it
	// is left unread, with its JSON as its Text, and a wrong escape is an error.
	Envelope bool

	doc       document.Document
	text      []byte // a copy of the last text that was parsed in full, which the keys and the outline are parts of
	unescaped []byte
	keysEnd   int // no key is in unescaped past here

	outline  []gap
	outlined int  // how much of text the gaps cover
	reusable bool // the last full parse succeeded
}

// gap is a scalar's place in the outline.
type gap struct {
	lead []byte // the text since the previous scalar, such as `},"air":{"humidity":`
	node *document.Node
}

// Parse returns the document, which lasts until the next call and may point into text.
// Nesting is how many objects and arrays may lie within each other; it is the same at every call.
func (p *Parser) Parse(text []byte, nesting int) (*document.Document, error) {
	if p.reusable && p.refill(text) {
		return &p.doc, nil
	}
	p.text, p.unescaped = append(p.text[:0], text...), p.unescaped[:0]
	p.outline, p.outlined, p.reusable = p.outline[:0], 0, false
	end, err := p.value(p.doc.Reset(), 0, 0, nesting)
	if err != nil {
		return nil, err
	}
	if end = skipSpace(p.text, end); end < len(p.text) {
		return nil, syntaxError(p.text, end, "the end")
	}
	p.keysEnd, p.reusable = len(p.unescaped), true
	return &p.doc, nil
}

// refill puts text's scalars in the last tree, and reports whether they are all that differs.
func (p *Parser) refill(text []byte) bool {
	p.unescaped = p.unescaped[:p.keysEnd]
	at := 0
	for i := range p.outline {
		g := &p.outline[i]
		start := at + len(g.lead)
		if start >= len(text) || !isSame(text[at:start], g.lead) {
			return false
		}
		// A number is tried first. If more follows it, as in 1.2.3, the next lead does not fit.
		if float, length, ok := number.ScanShort(text[start:], '.'); ok {
			at = start + length
			g.node.SetValue(stream.Float(float), text[start:at])
		} else if at = p.scalar(g.node, text, start); at == noScalar {
			return false
		}
	}
	return string(text[at:]) == string(p.text[p.outlined:])
}

// isSame compares texts of one length. Most leads take two words, which may overlap, and that spares a call.
func isSame(a, b []byte) bool {
	last := len(a) - 8
	if uint(last) > 8 {
		return string(a) == string(b)
	}
	return [8]byte(a) == [8]byte(b) && [8]byte(a[last:]) == [8]byte(b[last:])
}

// value reads the value at a place in p.text into n, which lies inside so many containers. It returns where it ends.
func (p *Parser) value(n *document.Node, at, depth, nesting int) (end int, err error) {
	at = skipSpace(p.text, at)
	if at == len(p.text) {
		return 0, syntaxError(p.text, at, "a value")
	}
	opens := p.text[at] == '{' || p.text[at] == '['
	isWrapped := p.Envelope && depth > 0
	if opens && !isWrapped {
		return p.container(n, at, depth+1, nesting)
	}
	if end = p.scalar(n, p.text, at); end == noScalar {
		return 0, syntaxError(p.text, at, "a whole value")
	}
	p.outline = append(p.outline, gap{p.text[p.outlined:at], n})
	p.outlined = end
	return end, nil
}

func (p *Parser) container(n *document.Node, at, depth, nesting int) (end int, err error) {
	if depth > nesting {
		return 0, document.TooDeep(nesting)
	}
	text := p.text
	closer, wanted := byte(']'), "a comma or ]"
	n.Kind = document.Array
	if text[at] == '{' {
		n.Kind, closer, wanted = document.Object, '}', "a comma or }"
	}
	at = skipSpace(text, at+1)
	if has(text, at, closer) {
		return at + 1, nil
	}
	for {
		var key []byte
		if n.Kind == document.Object {
			if key, at, err = p.key(at); err != nil {
				return 0, err
			}
		}
		child := p.doc.Append(n, key)
		if p.doc.Full() {
			return 0, document.ErrTooManyValues
		}
		if at, err = p.value(child, at, depth, nesting); err != nil {
			return 0, err
		}
		at = skipSpace(text, at)
		switch {
		case has(text, at, ','):
			at++
		case has(text, at, closer):
			return at + 1, nil
		default:
			return 0, syntaxError(text, at, wanted)
		}
	}
}

// key reads a member's key and its colon.
func (p *Parser) key(at int) (key []byte, end int, err error) {
	at, end = skipSpace(p.text, at), noScalar
	if has(p.text, at, '"') {
		key, end = p.quoted(p.text, at)
	}
	if end == noScalar {
		return nil, 0, syntaxError(p.text, at, "a key in double quotes")
	}
	end = skipSpace(p.text, end)
	if !has(p.text, end, ':') {
		return nil, 0, syntaxError(p.text, end, "a colon")
	}
	return key, end + 1, nil
}

func has(text []byte, at int, c byte) bool { return at < len(text) && text[at] == c }

func skipSpace(text []byte, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func syntaxError(text []byte, at int, wanted string) error {
	if at == len(text) {
		return fmt.Errorf("not valid JSON: it ends where %s should be", wanted)
	}
	followsComma := bytes.HasSuffix(bytes.TrimSpace(text[:at]), []byte(","))
	switch c := text[at]; {
	case c == '\'':
		return fmt.Errorf("not valid JSON: it has single quotes at byte %d, as Python prints a dict; send double quotes, as json.dumps does", at+1)
	case followsComma && (c == '}' || c == ']'):
		return fmt.Errorf("not valid JSON: it has a trailing comma before the %c at byte %d; send none after the last item", c, at+1)
	}
	return fmt.Errorf("not valid JSON: %s should be at byte %d, not %.40q", wanted, at+1, text[at:])
}
