package clock

import (
	"strings"
	"time"

	"weir/internal/zone"
)

// LoadZone returns a zone of the tz database, a fixed one such as UTC+05:30, or a machine's as package zone writes it.
func LoadZone(name string) (*time.Location, error) {
	if strings.HasPrefix(name, "UTC+") || strings.HasPrefix(name, "UTC-") {
		text := isoText{rest: []byte(name)}
		offset, _ := text.zone()
		if !text.bad && len(text.rest) == 0 {
			return time.FixedZone(name, offset), nil
		}
	}
	if name == "" || name == "Local" {
		return time.LoadLocation(name)
	}
	return zone.Load(name)
}
