package state

import (
	"slices"

	"weir/state/wire"
)

const (
	maxDirty      = 12_000   // entries that Save can hand over without holding up intake
	maxDirtyBytes = 48 << 20 // likewise
)

// savedSlot is what a failed checkpoint must put back.
type savedSlot struct {
	slot      *Slot
	storedDue Dues
	inStore   bool
}

// Dirty reports whether Save has anything to write.
func (t *Table) Dirty() bool { return len(t.dirty) > 0 || len(t.orphans) > 0 || len(t.Dropped) > 0 }

// Pressed reports that changed entries fill the memory limit, or would make Save slow.
func (t *Table) Pressed() bool {
	room := int64(maxDirtyBytes)
	if t.limit > 0 && t.resident > t.limit/8*7 {
		room = min(room, t.limit/2)
	}
	// One large entry must not be written out again for each small change to it.
	return len(t.dirty) >= maxDirty || t.dirtyBytes > room && t.changes >= t.dirtyBytes/4096
}

// Save writes what changed since the last checkpoint that succeeded. Call Saved before the next Save.
func (t *Table) Save(w Writer) {
	t.sweep(w)
	for _, key := range t.orphans {
		w.Delete([]byte(key))
	}
	t.saving = slices.Grow(t.saving, len(t.dirty))
	for _, s := range t.dirty {
		t.saving = append(t.saving, savedSlot{s, s.storedDue, s.inStore})
		t.write(w, s)
		s.dirtyAt, s.saving, s.storedDue, s.inStore = 0, true, s.due, !s.deleted
		t.measure(s)
	}
	clear(t.dirty)
	t.dirty, t.orphans, t.dirtyBytes, t.changes = t.dirty[:0], nil, 0, 0
	if cap(t.buf) > 64<<10 {
		t.buf = nil
	}
}

func (t *Table) write(w Writer, s *Slot) {
	sp := s.space
	for clock := range clocks {
		was, is := s.storedDue[clock], s.due[clock]
		if was != is && was != Never {
			t.key = sp.appendTimerKey(t.key[:0], clock, timer{was, s.name})
			w.Delete(t.key)
		}
		if was != is && is != Never {
			t.key = sp.appendTimerKey(t.key[:0], clock, timer{is, s.name})
			w.Put(t.key, []byte{})
		}
	}
	t.key = append(appendPrefix(t.key[:0], entryRecord, sp.ID), s.name...)
	if s.deleted {
		w.Delete(t.key)
		return
	}
	var c wire.Codec
	c.Write(t.buf[:0])
	if s.due.code(&c); s.value != nil {
		t.buf = sp.packer.Pack(c.Bytes(), s.value)
	} else {
		t.buf = append(c.Bytes(), s.packed...)
	}
	w.Put(t.key, t.buf)
}

// sweep deletes records of dropped spaces, and takes a space off the list once the store has none.
func (t *Table) sweep(w Writer) {
	sweeper := NewSweeper(t.stored, w, 0)
	t.Dropped = slices.DeleteFunc(t.Dropped, func(id uint32) bool {
		entriesGone, timersGone := sweeper.Sweep(appendPrefix(nil, entryRecord, id)), sweeper.Sweep(appendPrefix(nil, timerRecord, id))
		return entriesGone && timersGone
	})
	t.fail(sweeper.Err())
}

// Saved says whether the last Save was committed. Only then may its entries leave memory.
func (t *Table) Saved(ok bool) {
	for _, saved := range t.saving {
		s := saved.slot
		switch s.saving = false; {
		case s.space == nil:
		case !ok:
			s.storedDue, s.inStore = saved.storedDue, saved.inStore
			t.markDirty(s)
		case s.dirtyAt != 0:
		case s.deleted:
			s.space.release(s)
		default:
			t.markClean(s)
		}
	}
	clear(t.saving)
	t.saving = t.saving[:0] // allocating it in Save would draw the collector's work into the pause
	t.Trim()
}
