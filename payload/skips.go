package payload

import (
	"cmp"
	"errors"
	"slices"
)

// Why a value is skipped.
var (
	errNull       = errors.New("null or empty")
	errText       = errors.New("text that is not a number")
	errNotFinite  = errors.New("not a finite number")
	errRepeated   = errors.New("a second value with this name in one reading")
	errBadQuality = errors.New("not of good quality")
	errLongName   = errors.New("a name of more than 512 bytes")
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

// OnFirstSkip has f told when a name is first skipped for a reason.
func (d *Decoder) OnFirstSkip(f func(Skip)) { d.skips.first = f }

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

// Skips returns what has been skipped and why, the commonest first.
func (d *Decoder) Skips() []Skip {
	var skips []Skip
	for key, count := range d.skips.counts {
		skips = append(skips, Skip{key.name, key.reason.Error(), *count})
	}
	slices.SortFunc(skips, func(a, b Skip) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Reason, b.Reason))
	})
	return skips
}
