package history

import (
	"cmp"
	"slices"

	"weir/stream"
)

// owner is whose records some are.
type owner struct {
	epoch uint32
	name  string
}

// buffer holds records in memory. Once it has grown to what a checkpoint's worth needs, it allocates nothing.
type buffer struct {
	values  []byte
	lists   []list // in the order of their first records, so that saving is repeatable
	byOwner map[owner]int32
	records int
}

// list is one owner's records, in order of time.
type list struct {
	owner
	entries []entry
}

type entry struct {
	time     stream.Time
	from, to uint32 // in values
	room     uint32 // up to where it may grow
}

func newBuffer() *buffer { return &buffer{byOwner: map[owner]int32{}} }

func (l *list) search(t stream.Time) (int, bool) {
	if n := len(l.entries); n == 0 || l.entries[n-1].time < t {
		return n, false
	}
	return slices.BinarySearchFunc(l.entries, t, func(e entry, t stream.Time) int { return cmp.Compare(e.time, t) })
}

func (b *buffer) put(whose owner, t stream.Time, value []byte) {
	at, known := b.byOwner[whose]
	if !known {
		at = int32(len(b.lists))
		b.lists = slices.Grow(b.lists, 1)[:at+1]
		b.lists[at] = list{whose, b.lists[at].entries[:0]}
		b.byOwner[whose] = at
	}
	l := &b.lists[at]
	switch i, found := l.search(t); {
	case !found:
		l.entries = slices.Insert(l.entries, i, b.add(t, value, 0))
		b.records++
	case len(value) <= int(l.entries[i].room-l.entries[i].from):
		e := &l.entries[i]
		e.to = e.from + uint32(copy(b.values[e.from:], value))
	default: // a backlog rewrites one record with each of its readings
		l.entries[i] = b.add(t, value, len(value)/2)
	}
}

func (b *buffer) putAll(from *buffer) {
	for _, l := range from.lists {
		for _, e := range l.entries {
			b.put(l.owner, e.time, from.record(e).Value)
		}
	}
}

func (b *buffer) add(t stream.Time, value []byte, slack int) entry {
	from := len(b.values)
	b.values = append(append(b.values, value...), make([]byte, slack)...)
	return entry{t, uint32(from), uint32(from + len(value)), uint32(len(b.values))}
}

func (b *buffer) record(e entry) Record { return Record{e.time, b.values[e.from:e.to:e.to]} }

// first returns an owner's first record at or after a time.
func (b *buffer) first(whose owner, from stream.Time) (Record, bool) {
	if at, known := b.byOwner[whose]; known {
		l := &b.lists[at]
		if i, _ := l.search(from); i < len(l.entries) {
			return b.record(l.entries[i]), true
		}
	}
	return Record{}, false
}

func (b *buffer) has(epoch uint32) bool {
	return slices.ContainsFunc(b.lists, func(l list) bool { return l.epoch == epoch })
}

func (b *buffer) size() int { return len(b.values) + 24*b.records + 96*len(b.lists) }

// emptied returns the buffer for reuse, or nil if it is large and was mostly unused.
func (b *buffer) emptied() *buffer {
	const keptSize = 1 << 20
	if held := cap(b.values) + 96*cap(b.lists); held > keptSize && held > 2*b.size() {
		return nil
	}
	clear(b.byOwner)
	b.values, b.lists, b.records = b.values[:0], b.lists[:0], 0
	return b
}
