// Package value reads a payload that is one bare value, such as 21.5 or ON.
package value

import (
	"weir/payload"
	"weir/payload/clock"
)

// Format is a payload.Format.
type Format struct{}

// New returns the format.
func New() payload.Format { return Format{} }

// Read gives one reading, stamped on arrival, or none for a status such as "online".
func (Format) Read(m *payload.Message, out *payload.Output) error {
	text := payload.TrimText(m.Body)
	isQuoted := len(text) >= 2 && text[0] == '"' && text[len(text)-1] == '"'
	if isQuoted {
		text = text[1 : len(text)-1]
	}
	b := out.Builder
	b.Begin()
	b.AddText(b.Name(""), text)
	if !b.Empty() || b.IsNumber(text) {
		b.Commit(clock.Arrival(m.Arrival, nil), payload.WholeMessage)
	}
	return nil
}
