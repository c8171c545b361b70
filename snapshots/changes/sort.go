package changes

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// digitSize is how many bytes of a key are compared at a time.
const digitSize = 7

// A sortable has a digit: a stretch of a key, then how much of the key is left from there: 8 for more than the stretch.
// Sorting digits spares a large list the cache misses of reaching two keys for each comparison.
type sortable struct {
	digit uint64
	place
}

// Sort orders the changes by key, and keeps only the last one made to each.
func (l *List) Sort() {
	all := make([]sortable, len(l.order))
	for i, p := range l.order {
		all[i].place = p
	}
	l.sortFrom(0, all)
	for i, s := range all {
		l.order[i] = s.place
	}
	l.order = slices.CompactFunc(l.order, func(a, b place) bool { return bytes.Equal(l.at(a).Key, l.at(b).Key) })
}

// sortFrom sorts changes whose keys agree before offset. Of equal keys the latest comes first.
func (l *List) sortFrom(offset int, group []sortable) {
	for i := range group {
		var digit [digitSize + 1]byte
		rest := l.at(group[i].place).Key[offset:]
		copy(digit[:digitSize], rest)
		digit[digitSize] = byte(min(len(rest), digitSize+1))
		group[i].digit = binary.BigEndian.Uint64(digit[:])
	}
	slices.SortFunc(group, func(a, b sortable) int {
		if a.digit != b.digit {
			return cmp.Compare(a.digit, b.digit)
		}
		return cmp.Or(cmp.Compare(b.chunk, a.chunk), cmp.Compare(b.offset, a.offset))
	})
	for len(group) > 0 {
		equal := 1
		for equal < len(group) && group[equal].digit == group[0].digit {
			equal++
		}
		if equal > 1 && byte(group[0].digit) > digitSize {
			l.sortFrom(offset+digitSize, group[:equal])
		}
		group = group[equal:]
	}
}
