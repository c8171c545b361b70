package payload

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"

	"weir/payload/document"
	"weir/payload/number"
)

var errEmbedded = errors.New("a path leads into text that starts as JSON does, but is none")

// A Parser reads JSON. The document lasts until its next call.
type Parser interface {
	Parse(text []byte, nesting int) (*document.Document, error)
}

// embedded opens the JSON inside a text, plain or in base64, when a path leads into it.
// The text's node then stands for that JSON until the message's end.
type embedded struct {
	newParser func() Parser
	overlay   *overlay
	report    *Report
	nesting   int

	parser  Parser
	decoded []byte
	copies  document.Document // of all that the message has had opened
	inUse   bool
}

// open reports whether n was such a text.
func (e *embedded) open(n *document.Node) bool {
	if !Embeds(n) {
		return false
	}
	if !e.inUse {
		e.copies.Reset()
		e.inUse = true
	}
	content := e.copies.Append(e.copies.Root(), nil)
	doc, err := e.parse(n.Text)
	if err == nil {
		e.copies.Copy(content, doc.Root())
	} else { // it becomes a null, so that it is tried only once
		e.report.RejectWith(string(n.Key), errEmbedded, func() error { return fmt.Errorf("inside %.40q: %w", n.Key, err) })
	}
	if e.copies.Full() {
		e.report.refuse(document.ErrTooManyValues)
	}
	e.overlay.save(n)
	e.overlay.show(n, content)
	return true
}

func (e *embedded) parse(text []byte) (_ *document.Document, err error) {
	if e.parser == nil {
		e.parser = e.newParser()
	}
	if e.decoded, err = AppendEmbedded(e.decoded[:0], text); err != nil {
		return nil, err
	}
	return e.parser.Parse(TrimText(e.decoded), e.nesting)
}

// Embeds reports whether a node is a text that a path can go on into.
func Embeds(n *document.Node) bool {
	return n.Kind == document.Text && (startsJSON(n.Text) || startsEncodedJSON(n.Text))
}

// AppendEmbedded appends the JSON that such a text holds.
func AppendEmbedded(b, text []byte) ([]byte, error) {
	if startsEncodedJSON(text) {
		return base64.RawStdEncoding.AppendDecode(b, bytes.TrimRight(text, "="))
	}
	return append(b, text...), nil
}

// openAlong opens each text that a path would go on into from n, and reports whether there was one.
func (e *embedded) openAlong(p path, n *document.Node) (opened bool) {
	for i := range p {
		at := n
		for keys := p[i].keys; len(keys) > 1 && at != nil; keys = keys[1:] {
			at = at.Child(keys[0])
			opened = at != nil && e.open(at) || opened
		}
	}
	return opened
}

func (e *embedded) release() { e.parser, e.decoded, e.copies = nil, nil, document.Document{} }

// startsJSON tells an object or an array from text such as "[error]".
func startsJSON(text []byte) bool {
	if len(text) < 2 || text[0] != '{' && text[0] != '[' {
		return false
	}
	rest := bytes.TrimSpace(text[1:])
	if len(rest) == 0 || text[0] == '{' {
		return len(rest) > 0 && rest[0] == '"'
	}
	return number.IsDigit(rest[0]) || bytes.IndexByte([]byte(`{["-`), rest[0]) >= 0
}

// startsEncodedJSON reports whether text starts as the base64 of an object, or of an array of them, does.
func startsEncodedJSON(text []byte) bool {
	switch string(text[:min(len(text), 3)]) {
	case "eyJ", "eyI", "eyA", "ewo", "ew0", "W3s":
		return true
	}
	return false
}
