package state

import (
	"bytes"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"weir/state/wire"
)

// The first byte of a record's key.
const (
	entryRecord = 'k'
	timerRecord = 't'
)

// Space is one set of named entries in a Table, such as a pipeline's keys.
type Space struct {
	ID     uint32
	table  *Table
	packer Packer
	slots  map[string]*Slot
	timers [clocks]timers
}

// Space opens the entries stored under id. If they are open already, they keep their packer.
func (t *Table) Space(id uint32, packer Packer) *Space {
	if sp := t.spaces[id]; sp != nil {
		return sp
	}
	sp := &Space{ID: id, table: t, packer: packer, slots: map[string]*Slot{}}
	t.spaces[id] = sp
	for clock := range clocks {
		sp.timers[clock] = timers{clock: clock, cold: timer{due: Never}}
		if t.stored != nil {
			sp.timers[clock].cold.due = -Never
			sp.loadDue(&sp.timers[clock], -Never) // finds the first stored timer
		}
	}
	return sp
}

// SetPacker replaces the packer with one that reads the same records.
// It packs every entry first, so that the new one meets no value of the old one's making.
func (sp *Space) SetPacker(packer Packer) {
	if packer == sp.packer {
		return
	}
	for _, s := range sp.slots {
		if s.value != nil {
			sp.table.packNow(s)
			sp.table.measure(s)
		}
	}
	sp.packer = packer
}

func appendPrefix(b []byte, kind byte, id uint32) []byte {
	return binary.BigEndian.AppendUint32(append(b, kind), id)
}

// after gives the first key beyond all that start with prefix.
func after(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}

// Find returns the entry of that name, unpacked, or nils.
func (sp *Space) Find(name []byte) (*Slot, Value) {
	s := sp.slots[string(name)]
	if s == nil {
		if s = sp.load(name); s == nil {
			return nil, nil
		}
	}
	return sp.unpack(s)
}

func (sp *Space) unpack(s *Slot) (*Slot, Value) {
	if s.value != nil {
		s.usedLately = true
		return s, s.value
	}
	if s.deleted {
		return nil, nil
	}
	value, err := sp.packer.Unpack(s.name, s.packed)
	if err != nil {
		sp.table.onDamage(s.packed)
		sp.Delete(s)
		return nil, nil
	}
	s.value = value
	sp.table.markHot(s)
	return s, value
}

func (sp *Space) load(name []byte) *Slot {
	t := sp.table
	if t.stored == nil {
		return nil
	}
	var s *Slot
	t.key = append(appendPrefix(t.key[:0], entryRecord, sp.ID), name...)
	if err := t.stored.Get(t.key, func(record []byte) {
		dues, packed := splitRecord(record)
		s = &Slot{name: string(name), space: sp, packed: bytes.Clone(packed), storedDue: dues, due: Dues{Never, Never}, inStore: true}
	}); err != nil {
		t.fail(err)
		return nil
	}
	if s != nil {
		sp.admit(s)
		sp.schedule(s, s.storedDue)
		t.measure(s)
		t.markClean(s)
	}
	return s
}

func (d *Dues) code(c *wire.Codec) {
	for clock := range d {
		set := d[clock] != Never
		if c.Flags(&set); set {
			c.Since(&d[clock], 0)
		} else {
			d[clock] = Never
		}
	}
}

func splitRecord(record []byte) (dues Dues, packed []byte) {
	var c wire.Codec
	c.Read(record)
	dues.code(&c)
	return dues, c.Bytes()
}

// Create adds an entry that Find did not find.
func (sp *Space) Create(name string, value Value) *Slot {
	s := sp.slots[name]
	if s == nil {
		s = &Slot{name: name, space: sp, due: Dues{Never, Never}, storedDue: Dues{Never, Never}}
		sp.admit(s)
	}
	s.value, s.deleted = value, false
	sp.table.markHot(s)
	sp.table.markDirty(s)
	return s
}

// Changed marks an entry for the next Save, and sets its timers.
func (sp *Space) Changed(s *Slot, dues Dues) {
	t := sp.table
	t.markDirty(s)
	t.changes++
	if s.changes++; s.changes%64 == 1 {
		t.measure(s)
	}
	if dues != s.due {
		sp.schedule(s, dues)
	}
}

// Delete forgets an entry. Its value is not recycled.
func (sp *Space) Delete(s *Slot) {
	sp.schedule(s, Dues{Never, Never})
	s.value, s.packed, s.deleted = nil, nil, true
	if !s.inStore && !s.saving {
		sp.release(s)
		return
	}
	sp.table.measure(s)
	sp.table.markDirty(s)
}

func (sp *Space) admit(s *Slot) {
	sp.slots[s.name] = s
	sp.table.entries++
}

func (sp *Space) evict(s *Slot) {
	for clock := range clocks {
		if at := (timer{s.due[clock], s.name}); at.before(sp.timers[clock].cold) {
			sp.timers[clock].cold = at
		}
	}
	sp.release(s)
}

// release takes a slot out of memory. It keeps its contents, as Each may be about to visit it.
func (sp *Space) release(s *Slot) {
	sp.schedule(s, Dues{Never, Never})
	sp.table.unmarkDirty(s)
	sp.table.resize(s, 0)
	delete(sp.slots, s.name)
	sp.table.entries--
	s.space = nil
}

// Drop forgets every entry. Later Saves delete the records, some at a time; the ID must not be used again.
func (sp *Space) Drop() {
	for _, s := range sp.slots {
		sp.release(s)
	}
	delete(sp.table.spaces, sp.ID)
	sp.table.Dropped = append(sp.table.Dropped, sp.ID)
}

// Peek shows visit an entry without making it resident.
func (sp *Space) Peek(name string, visit func(Value)) {
	show := func(_ string, v Value) bool { visit(v); return true }
	t := sp.table
	if s := sp.slots[name]; s != nil {
		sp.show(s, show)
	} else if t.stored != nil {
		s = &Slot{name: name, deleted: true}
		t.fail(t.stored.Get(append(appendPrefix(nil, entryRecord, sp.ID), name...), func(record []byte) {
			_, packed := splitRecord(record)
			s.packed, s.deleted = bytes.Clone(packed), false
		}))
		sp.show(s, show)
	}
}

func (sp *Space) show(s *Slot, visit func(string, Value) bool) bool {
	switch {
	case s.deleted:
		return true
	case s.value != nil:
		return visit(s.name, s.value)
	}
	value, err := sp.packer.Unpack(s.name, s.packed)
	if err != nil {
		return true
	}
	defer sp.packer.Recycle(value)
	return visit(s.name, value)
}

// Each visits the entries in order of name, without making them resident, until visit returns false.
// Changes to a value are not kept. visit may use other spaces, and call Trim as its last act.
func (sp *Space) Each(visit func(name string, v Value) bool) bool {
	resident := slices.SortedFunc(maps.Values(sp.slots), func(a, b *Slot) int { return strings.Compare(a.name, b.name) })
	for from := ""; ; {
		page := sp.page(from)
		for i := range page {
			s := &page[i]
			for len(resident) > 0 && resident[0].name <= s.name {
				if resident[0].name == s.name {
					s.deleted = true
				}
				if !sp.show(resident[0], visit) {
					return false
				}
				resident = resident[1:]
			}
			if !sp.show(s, visit) {
				return false
			}
		}
		if len(page) == 0 {
			break
		}
		from = page[len(page)-1].name + "\x00"
	}
	return !slices.ContainsFunc(resident, func(s *Slot) bool { return !sp.show(s, visit) })
}

// page copies some stored entries, as the Reader cannot be used from within a scan.
func (sp *Space) page(from string) (page []Slot) {
	t := sp.table
	if t.stored == nil {
		return nil
	}
	prefix, size := appendPrefix(nil, entryRecord, sp.ID), 0
	t.fail(t.stored.Scan(append(bytes.Clone(prefix), from...), after(prefix), func(key, record []byte) bool {
		_, packed := splitRecord(record)
		page = append(page, Slot{name: string(key[len(prefix):]), packed: bytes.Clone(packed)})
		size += slotOverhead + len(record)
		return size < 128<<10
	}))
	return page
}
