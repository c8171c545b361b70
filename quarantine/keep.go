package quarantine

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/source"
)

const (
	keptPrefix = "fatal-message-"
	maxKept    = 32
)

// Keep writes a message to a file of its own, as a recording that `weir replay` reads, and returns the file's name.
func (g *Guard) Keep(m *source.Message, arrival time.Time) (name string, err error) {
	name = fmt.Sprintf("%s%016x.json", keptPrefix, m.Hash())
	if g.kept[name] {
		return name, nil
	}
	names, err := g.files.List()
	if err != nil {
		return name, err
	}
	others := slices.DeleteFunc(names, func(other string) bool { return other == name || !strings.HasPrefix(other, keptPrefix) })
	if len(others) >= maxKept {
		return name, fmt.Errorf("the state directory has %d such files already; remove some", len(others))
	}
	text, err := json.Marshal(struct {
		Arrival time.Time `json:"tst"`
		Topic   string    `json:"topic"`
		Payload []byte    `json:"payload_base64"`
	}{arrival, string(m.Topic), m.Payload})
	if err == nil {
		err = g.files.Write(name, append(text, '\n'))
	}
	g.kept[name] = err == nil
	return name, err
}
