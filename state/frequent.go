package state

import (
	"cmp"
	"time"
)

// An entry that is used every second or two costs more to unpack each time than to keep unpacked.

// tick is a coarse time, which may wrap.
type tick uint32

const (
	tickLength      = 250 * time.Millisecond
	often      tick = 8
	// maxReviewed bounds the pause that a review makes.
	maxReviewed = 4096
)

func (t *Table) usedOften(s *Slot) bool { return t.now-s.usedAt <= often }

// hasRoomForFrequent leaves room for a checkpoint's copy of every entry.
// It has a bound even where the table has none: in a replay, time may stand still.
func (t *Table) hasRoomForFrequent() bool {
	const usualCopy = 256
	limit := cmp.Or(t.limit, plenty)
	return t.charge() < limit-limit/8 && t.resident+int64(t.entries)*usualCopy < limit
}

// keepFrequent also frees an entry's stale packed form, as it may be long before it is packed again.
func (t *Table) keepFrequent(s *Slot) {
	if s.value != nil && s.space != nil {
		s.packed = nil
		t.measure(s)
	}
	t.frequent.push(s)
}

// SetNow gives the running time, and packs some entries that are no longer used often. No Value may be in use.
func (t *Table) SetNow(now time.Duration) {
	current := tick(now/tickLength) + 2*often // so that an entry which was never used has not been lately
	if current == t.now {
		return
	}
	t.now = current
	for range min((t.frequent.len()+int(often)-1)/int(often), maxReviewed) {
		if t.frequent.len() == 0 { // pushing drops those that have left
			return
		}
		if s := t.frequent.pop(); t.usedOften(s) {
			t.frequent.push(s)
		} else {
			t.pack(s)
		}
	}
}
