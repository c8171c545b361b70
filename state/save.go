package state

import (
	"slices"

	"weir/state/wire"
)

// maxDirtyBytes bounds what one checkpoint holds in memory, under any limit.
const maxDirtyBytes = 48 << 20

// save is a checkpoint under way.
type save struct {
	writer  Writer
	lend    func(key, value []byte)
	slots   []savedSlot
	written int   // those before this are
	indexed bool  // it writes timer records
	kept    int64 // bytes that were lent, and that only the checkpoint still holds
}

// savedSlot is what a failed checkpoint must put back.
type savedSlot struct {
	slot       *Slot
	indexedDue Dues
	inStore    bool
}

// Dirty reports whether Save has anything to write.
func (t *Table) Dirty() bool { return len(t.dirty) > 0 || len(t.orphans) > 0 || len(t.Dropped) > 0 }

// Pressed reports that changed entries, which cannot leave memory until they are saved, take too much of it.
func (t *Table) Pressed() bool {
	if t.overstays() {
		return true
	}
	room := maxDirtyBytes + int64(t.frequent.len())*smallValue // those are far smaller once packed
	if t.crowded() {
		room = min(room, t.limit/2)
		if int64(len(t.dirty))*leastCharge > room {
			return true
		}
	}
	// One large entry must not be written out again for each small change to it.
	return t.dirtyBytes > room && t.changes >= t.dirtyBytes/4096
}

// overstays reports that the table is past its limit, and that only a checkpoint, or the end of this one, can mend that.
func (t *Table) overstays() bool {
	if len(t.save.slots) > 0 {
		return t.limit > 0 && withSlack(t.resident+t.save.kept) > t.limit+t.limit/8
	}
	// A few huge entries would only come back.
	return t.overflows() && t.dirtyBytes-alwaysHot*int64(t.largest) > t.limit/2
}

// Save writes what changed since the last checkpoint that succeeded, as it is now. If w is a Pacer, the table
// may be used while that goes on: an entry that is about to change is written first. Call Saved before the next Save.
func (t *Table) Save(w Writer) {
	t.sweep(w)
	for _, key := range t.orphans {
		w.Delete([]byte(key))
	}
	t.save = save{writer: w, lend: Lender(w), slots: slices.Grow(t.save.slots, len(t.dirty)), indexed: t.crowded()}
	for _, s := range t.dirty {
		t.save.slots = append(t.save.slots, savedSlot{s, s.indexedDue, s.inStore})
		s.dirtyAt, s.saving, s.unwritten = 0, true, true
	}
	clear(t.dirty)
	t.dirty, t.orphans, t.dirtyBytes, t.largest, t.changes = t.dirty[:0], nil, 0, 0, 0
	Gradually(w, t.writeNext)
}

func (t *Table) writeNext() (more bool) {
	const few = 8
	end := min(t.save.written+few, len(t.save.slots))
	for _, saved := range t.save.slots[t.save.written:end] {
		if s := saved.slot; s.unwritten {
			if s.value != nil && s.size > smallValue && t.crowded() { // there is no room for a copy beside it
				t.packNow(s)
			}
			t.write(s)
			t.measure(s)
		}
	}
	t.save.written = end
	return end < len(t.save.slots)
}

// settle gives the checkpoint under way an entry that it is still owed. It must come before any change to one.
func (t *Table) settle(s *Slot) {
	if s.unwritten {
		t.write(s)
	}
}

func (t *Table) write(s *Slot) {
	w, head := t.save.writer, header{due: s.due, unindexed: !t.save.indexed && s.due != unset}
	t.writeTimers(s, head.indexedDue())
	s.unwritten, s.inStore = false, !s.deleted
	t.key = append(appendPrefix(t.key[:0], entryRecord, s.space.ID), s.name...)
	if s.deleted {
		w.Delete(t.key)
		return
	}
	var c wire.Codec
	c.Write(t.buf[:0])
	head.code(&c)
	if t.buf = c.Bytes(); s.value == nil {
		s.lent = true
		t.save.lend(t.key, s.packed.record(t.buf))
		return
	}
	t.buf = s.space.packer.Pack(t.buf, s.value)
	w.Put(t.key, t.buf)
}

// leaveLent must come before an entry's packed form goes stale, since its memory would be used again.
func (t *Table) leaveLent(s *Slot) {
	if s.lent {
		t.save.kept += int64(cap(s.packed))
		s.packed, s.lent = nil, false
	}
}

func (t *Table) writeTimers(s *Slot, due Dues) {
	for clock := range clocks {
		was, is := s.indexedDue[clock], due[clock]
		if was != is && was != Never {
			t.key = s.space.appendTimerKey(t.key[:0], clock, timer{was, s.name})
			t.save.writer.Delete(t.key)
		}
		if was != is && is != Never {
			t.key = s.space.appendTimerKey(t.key[:0], clock, timer{is, s.name})
			t.save.writer.Put(t.key, []byte{})
		}
	}
	s.indexedDue = due
}

// sweep deletes records of dropped spaces, and takes a space off the list once the store has none.
func (t *Table) sweep(w Writer) {
	sweeper := NewSweeper(t.stored, w)
	t.Dropped = slices.DeleteFunc(t.Dropped, func(id uint32) bool {
		entriesGone, timersGone := sweeper.Sweep(appendPrefix(nil, entryRecord, id)), sweeper.Sweep(appendPrefix(nil, timerRecord, id))
		return entriesGone && timersGone
	})
	t.fail(sweeper.Err())
}

// Saved says whether the last Save was committed. Only then may its entries leave memory.
func (t *Table) Saved(ok bool) {
	for _, saved := range t.save.slots {
		s := saved.slot
		s.saving, s.unwritten, s.lent = false, false, false
		switch {
		case s.space == nil:
		case !ok:
			s.indexedDue, s.inStore = saved.indexedDue, saved.inStore
			t.markDirty(s)
		case s.dirtyAt != 0:
		case s.deleted:
			s.space.release(s)
		default:
			t.markClean(s)
		}
	}
	clear(t.save.slots)
	t.save = save{slots: t.save.slots[:0]} // allocating them in Save would draw the collector's work into the pause
	if cap(t.buf) > 64<<10 {
		t.buf = nil
	}
	t.Trim()
}
