package payload

import (
	"cmp"
	"errors"
	"slices"
)

// ErrBadQuality is why a value is skipped that its device does not vouch for.
var ErrBadQuality = errors.New("not of good quality")

var errMalformedNumber = errors.New("not valid JSON: a malformed number")

// Why else a value is skipped.
var (
	errNull      = errors.New("null or empty")
	errText      = errors.New("text that is not a number")
	errNotFinite = errors.New("not a finite number")
	errRepeated  = errors.New("a second value with this name in one reading")
	errLongName  = errors.New("a name of more than 512 bytes")
)

// Skip counts the times that one name was skipped for one reason.
type Skip struct {
	Name, Reason string
	Count        uint64
}

const (
	maxSkips = 64
	// otherNames stands for the names that came after the log was full.
	otherNames = "(others)"
)

type skipKey struct {
	name   string
	reason error
}

type skipLog struct {
	counts map[skipKey]*uint64
	first  func(Skip)
}

func (l *skipLog) add(name string, reason error) {
	key := skipKey{name, reason}
	count := l.counts[key]
	if count == nil && len(l.counts) >= maxSkips {
		key.name = otherNames
		count = l.counts[key]
	}
	if count == nil {
		if l.counts == nil {
			l.counts = map[skipKey]*uint64{}
		}
		count = new(uint64)
		l.counts[key] = count
		if l.first != nil {
			l.first(Skip{Name: key.name, Reason: reason.Error()})
		}
	}
	*count++
}

// list gives the commonest first.
func (l *skipLog) list() []Skip {
	var skips []Skip
	for key, count := range l.counts {
		skips = append(skips, Skip{key.name, key.reason.Error(), *count})
	}
	slices.SortFunc(skips, func(a, b Skip) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason))
	})
	return skips
}
