// Package jsonformat reads JSON, for messages, recordings and discovery alike.
//
// It is lenient where firmware is: a number may be written as +1, 007, .5, NaN, Infinity or ovf, a null as None,
// text may hold any bytes, and an unknown escape stays as it is. A number keeps its spelling, and is always a float.
package jsonformat

import (
	"bytes"
	"errors"

	"weir/payload"
	"weir/payload/number"
	"weir/payload/value"
)

var errDecimalComma = errors.New("not valid JSON: for a number with a decimal comma set decimal: comma, and for two columns format: csv")

// Format is a payload.Format.
type Format struct{ parser Parser }

// New returns the format.
func New() payload.Format { return &Format{} }

// NewParser returns a parser for the JSON inside a message's texts.
func NewParser() payload.Parser { return &Parser{} }

// Read reads a document, or a bare value such as ON.
func (f *Format) Read(m *payload.Message, out *payload.Output) error {
	text := payload.TrimText(m.Body)
	if len(text) == 0 {
		return nil
	}
	isBareValue := text[0] != '{' && text[0] != '[' && out.Builder.IsNumber(text)
	if isBareValue && m.Topic != nil && !out.Documents.TakesLabels() {
		return value.Format{}.Read(m, out)
	}
	doc, err := f.parser.Parse(text, m.Nesting)
	if err == nil {
		out.Documents.Read(m, doc)
	} else if _, hasDecimalComma := number.Parse(text, ','); hasDecimalComma && bytes.ContainsRune(text, ',') {
		return errDecimalComma
	}
	return err
}
