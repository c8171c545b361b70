package status

import (
	"encoding/json"
	"io"
	"unicode"

	"weir/results"
)

// An Answer is what the API, or `weir status --json`, can give.
type Answer interface {
	Snapshot | DeviceList | DeviceReport | Plot | Overview
}

// WriteJSON writes one line that is safe to show in a terminal: encoding/json
// alone would let DEL, the C1 controls and direction overrides through.
func WriteJSON[T Answer](w io.Writer, value *T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	invisible := func(r rune) bool { return !unicode.IsGraphic(r) }
	line := results.AppendJSONEscaped(make([]byte, 0, len(text)+1), text, invisible)
	_, err = w.Write(append(line, '\n'))
	return err
}
