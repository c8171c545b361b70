package status

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

// An Answer is what the API, or `weir status --json`, can give.
type Answer interface {
	Snapshot | DeviceList | DeviceReport | Overview
}

// WriteJSON writes one line that is safe to show in a terminal: encoding/json
// alone would let DEL, the C1 controls and direction overrides through.
func WriteJSON[T Answer](w io.Writer, value *T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	for _, r := range string(text) {
		if unicode.IsGraphic(r) {
			_, _ = out.WriteRune(r) // Flush has the error
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	fmt.Fprintln(out)
	return out.Flush()
}
