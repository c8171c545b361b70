package clock

import (
	"strings"
	"time"
)

// LoadZone returns a zone of the tz database, or a fixed one such as UTC+05:30.
func LoadZone(name string) (*time.Location, error) {
	if strings.HasPrefix(name, "UTC+") || strings.HasPrefix(name, "UTC-") {
		text := isoText{rest: []byte(name)}
		offset, _ := text.zone()
		if !text.bad && len(text.rest) == 0 {
			return time.FixedZone(name, offset), nil
		}
	}
	return time.LoadLocation(name)
}
