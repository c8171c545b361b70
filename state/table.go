package state

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Never is the due time of a timer that is not set.
const Never = math.MaxInt64

// Clock says what a timer waits for.
type Clock int

// Every entry has one timer on each clock.
const (
	Running Clock = iota
	Event
	clocks
)

// Dues is when an entry next has work, by Clock.
type Dues [clocks]int64

var unset = Dues{Never, Never}

// Lower brings each time forward to the other's, if that is earlier.
func (d *Dues) Lower(other Dues) {
	d[Running], d[Event] = min(d[Running], other[Running]), min(d[Event], other[Event])
}

// Value is an entry's state, unpacked for use.
type Value interface {
	Size() int // about how many bytes of memory it holds
}

// Packer turns the values of one Space into records and back.
type Packer interface {
	Pack(b []byte, v Value) []byte
	Unpack(name string, record []byte) (Value, error)
	Recycle(v Value) // v is no longer used
}

// Slot is a resident entry. It is valid until the next Trim.
type Slot struct {
	name   string
	space  *Space
	value  Value  // nil while packed
	packed packed // stale while value is set

	due        Dues
	indexedDue Dues          // as its timer records have it
	heapAt     [clocks]int32 // position + 1, as is dirtyAt
	dirtyAt    int32
	size       int32
	usedAt     tick

	changes                 uint8
	inStore, deleted        bool
	saving, unwritten       bool // the checkpoint under way has it, or is yet to be given it
	lent                    bool // that checkpoint has borrowed packed
	hot, queued, usedLately bool
	frequent                bool // it had to be unpacked soon after its last use
}

const (
	slotOverhead = 256 // a Slot and its share of the map, heaps, queues and lists
	leastCharge  = 600 // against the memory limit

	// Up to fewEntries, none is packed. More than that come round too seldom to be found among the latest used.
	// So only the busiest are left unpacked, and those that are frequent.
	fewEntries = 8192
	busiest    = 512
	alwaysHot  = 16 // even past the memory limit

	smallValue  = 2 << 10 // a larger one costs too much to unpack for each reading,
	middleValue = 8 << 10 // unless memory is short
	plenty      = 32 << 20
)

// Table holds entries in three tiers: unpacked while in use, packed in memory, and, past the
// memory limit, in the store alone. Which tier an entry is in never changes what a caller sees.
type Table struct {
	stored Reader
	limit  int64
	spaces map[uint32]*Space

	entries    int   // resident ones
	resident   int64 // bytes
	dirtyBytes int64
	largest    int32 // of the dirty entries
	changes    int64 // since the last Save
	uses       int64 // changes ever
	dirty      []*Slot
	hot        queue // unpacked, to be packed
	stranded   int64 // bytes of evicted entries that hot may still hold on to
	frequent   queue // unpacked, and staying so while they are used often
	now        tick
	clean      []*Slot // as in the store, to be evicted; in no order
	random     rand.PCG

	save    save
	orphans []string // timer records that match no entry
	Dropped []uint32 // spaces whose records are still to be deleted; the caller saves this list

	err      error
	onDamage func(record []byte)
	key, buf []byte
}

// NewTable opens a table over the last checkpoint. With a nil Reader or no limit, nothing is evicted.
// onDamage hears of each record that will not decode, which is then treated as absent.
func NewTable(stored Reader, limit int64, onDamage func(record []byte)) *Table {
	return &Table{stored: stored, limit: limit, spaces: map[uint32]*Space{}, onDamage: onDamage}
}

// SetLimit changes the memory limit, from the next Trim.
func (t *Table) SetLimit(limit int64) { t.limit = limit }

// Err is the first failure to read the store. After it, entries may seem absent.
func (t *Table) Err() error { return t.err }

// Resident estimates the bytes of memory that entries hold.
func (t *Table) Resident() int64 { return t.resident }

func (t *Table) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// Trim packs and evicts entries until the table is within its limits. No Value may be in use.
func (t *Table) Trim() {
	if t.hot.len() > t.hotRoom() || t.crowded() {
		t.trim()
	}
}

func (t *Table) trim() {
	for room := t.hotRoom(); t.hot.len() > room; {
		s := t.hot.pop()
		switch {
		case s.usedLately:
			s.usedLately = false
			t.hot.push(s)
		case s.frequent && t.hasRoomForFrequent():
			t.keepFrequent(s)
		default:
			t.pack(s)
		}
	}
	for t.crowded() && t.frequent.len() > 0 {
		t.pack(t.frequent.pop())
	}
	for t.full() && len(t.clean) > 0 {
		t.evictOne()
	}
	for t.overflows() && t.hot.len() > alwaysHot { // the rest cannot leave until it is saved, but takes less room packed
		t.pack(t.hot.pop())
	}
}

// hotRoom is how many entries stay unpacked for having been used last.
func (t *Table) hotRoom() int {
	room := fewEntries
	if t.limit > 0 {
		room = int(min(fewEntries, t.limit/4/smallValue))
	}
	if t.entries > room {
		return min(room, busiest)
	}
	return room
}

// withSlack adds what the allocator cannot use between entries that come, go and change size.
func withSlack(bytes int64) int64 { return bytes + bytes/4 }

func (t *Table) overflows() bool { return t.limit > 0 && withSlack(t.resident) > t.limit }

// charge is what entries count for against the memory limit. A small one counts for more than it holds:
// when there are that many, writing them takes as much memory again, and each is cheap to read back.
func (t *Table) charge() int64 { return max(withSlack(t.resident), int64(t.entries)*leastCharge) }

func (t *Table) full() bool { return t.limit > 0 && t.charge() > t.limit }

// crowded reports that entries have left memory, or soon may.
func (t *Table) crowded() bool { return t.limit > 0 && t.charge() > t.limit-t.limit/16 }

// evictOne tries an entry at random. Sensors report in turn, so the least recently used is the next one needed.
func (t *Table) evictOne() {
	i, end := t.random.Uint64()%uint64(len(t.clean)), len(t.clean)-1
	s := t.clean[i]
	t.clean[i], t.clean[end], t.clean = t.clean[end], nil, t.clean[:end]
	s.queued = false
	switch {
	case s.dirtyAt != 0 || s.saving || s.space == nil:
	case s.indexedDue != s.due:
		t.markDirty(s) // it can leave once a checkpoint has written its timer records
	default:
		if s.hot {
			t.stranded += int64(s.size)
		}
		s.space.evict(s)
	}
	if t.stranded > t.limit/64 {
		t.hot.compact()
		t.stranded = 0
	}
}

func (t *Table) pack(s *Slot) {
	s.hot, s.usedLately = false, false
	if s.value == nil || s.space == nil {
		return
	}
	size := int(s.size) - slotOverhead - cap(s.packed)
	worthPacking := size <= smallValue || size <= middleValue && t.resident > plenty
	if worthPacking || t.overflows() {
		t.packNow(s)
	} else {
		s.packed = nil
	}
	t.measure(s)
}

func (t *Table) packNow(s *Slot) {
	t.buf = s.space.packer.Pack(t.buf[:0], s.value)
	s.packed = s.packed.holding(t.buf)
	s.space.packer.Recycle(s.value)
	s.value = nil
}

func (t *Table) measure(s *Slot) {
	size := int64(slotOverhead + len(s.name) + cap(s.packed))
	if s.value != nil {
		size += int64(s.value.Size())
	}
	t.resize(s, int32(min(size, math.MaxInt32)))
}

func (t *Table) resize(s *Slot, size int32) {
	growth := int64(size) - int64(s.size)
	t.resident += growth
	if s.dirtyAt != 0 {
		t.dirtyBytes, t.largest = t.dirtyBytes+growth, max(t.largest, size)
	}
	s.size = size
}

func (t *Table) markHot(s *Slot) {
	if !s.hot {
		s.hot = true
		t.hot.push(s)
	}
	t.measure(s)
}

func (t *Table) markClean(s *Slot) {
	if !s.queued && t.stored != nil {
		s.queued = true
		if len(t.clean) > 2*t.entries {
			t.clean = slices.DeleteFunc(t.clean, func(s *Slot) bool { return s.space == nil })
		}
		t.clean = append(t.clean, s)
	}
}

func (t *Table) markDirty(s *Slot) {
	if s.dirtyAt == 0 {
		t.dirty = append(t.dirty, s)
		s.dirtyAt = int32(len(t.dirty))
		t.dirtyBytes, t.largest = t.dirtyBytes+int64(s.size), max(t.largest, s.size)
	}
}

func (t *Table) unmarkDirty(s *Slot) {
	if s.dirtyAt == 0 {
		return
	}
	end := len(t.dirty) - 1
	last := t.dirty[end]
	t.dirty[s.dirtyAt-1], last.dirtyAt = last, s.dirtyAt
	t.dirty[end], s.dirtyAt = nil, 0
	t.dirty = t.dirty[:end]
	t.dirtyBytes -= int64(s.size)
}
