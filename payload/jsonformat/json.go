// Package jsonformat reads JSON, for messages, recordings and discovery alike.
//
// It is lenient where firmware is: a number may be written as +1, 007, .5, NaN or inf, text may hold
// any bytes, and an unknown escape stays as it is. A number keeps its spelling, and is always a float.
package jsonformat

import (
	"weir/payload"
	"weir/payload/value"
)

// Format is a payload.Format.
type Format struct{ parser Parser }

// New returns the format.
func New() payload.Format { return &Format{} }

// Read reads a document, or a bare value such as ON.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	text := payload.TrimText(m.Body)
	if len(text) == 0 {
		return nil
	}
	isBareValue := text[0] != '{' && text[0] != '[' && value.IsNumber(text)
	if isBareValue && m.Topic != nil && !out.Documents.TakesLabels() {
		return value.Format{}.Read(m, out)
	}
	doc, err := f.parser.Parse(text, m.Nesting)
	if err == nil {
		out.Documents.Read(m, doc)
	}
	return err
}
