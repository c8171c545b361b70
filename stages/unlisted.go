package stages

import (
	"fmt"
	"slices"
	"strings"

	"weir/stream"
)

const unlistedShown = 5

// unlisted is the readings that a lookup had no row for. It decides no result, and is not saved.
type unlisted struct {
	readings uint64
	keys     []string // the first few, as stream.Labels
	more     bool     // there were other keys
}

func (u *unlisted) note(key stream.Labels) {
	for value := range key.All() {
		if len(value) == 0 { // as between two orders; no file could have a row for that
			return
		}
	}
	u.readings++
	switch {
	case u.more || slices.ContainsFunc(u.keys, func(known string) bool { return known == string(key) }):
	case len(u.keys) == unlistedShown:
		u.more = true
	default:
		u.keys = append(u.keys, string(key))
	}
}

// Unlisted says which readings have had no row since the start or the last reload, or is empty. l may be nil.
func (l *Lookup) Unlisted() string {
	if l == nil || l.unlisted.readings == 0 {
		return ""
	}
	var names []string
	for _, key := range l.unlisted.keys {
		names = append(names, fmt.Sprintf("%.60q", strings.Join(stream.SplitLabels(nil, key), ", ")))
	}
	if l.unlisted.more {
		names = append(names, "and others")
	}
	return fmt.Sprintf("the lookup has no row for %s %s (readings that counted without one: %d)", strings.Join(l.By, ", "), strings.Join(names, ", "), l.unlisted.readings)
}
