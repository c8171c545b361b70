package state

// Space is one set of named entries in a Table, such as a pipeline's keys.
type Space struct {
	ID      uint32
	table   *Table
	packer  Packer
	slots   map[string]*Slot
	timers  [clocks]timers
	partial bool // some entries may be in the store alone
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
	}
	if t.stored != nil {
		sp.survey()
	}
	return sp
}

// survey loads the entries that no timer record would wake, and finds when the first of the others is due.
func (sp *Space) survey() {
	prefix := appendPrefix(nil, entryRecord, sp.ID)
	sp.table.fail(sp.table.stored.Scan(prefix, after(prefix), func(key, record []byte) bool {
		head, _ := splitRecord(record)
		if head.unindexed {
			sp.table.markClean(sp.restore(key[len(prefix):], record))
			return true
		}
		sp.partial = true
		for clock, due := range head.due {
			sp.timers[clock].cold.due = min(sp.timers[clock].cold.due, due)
		}
		return true
	}))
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

// Find returns the entry of that name, unpacked, or nils.
func (sp *Space) Find(name []byte) (*Slot, Value) {
	s := sp.slots[string(name)]
	if s == nil {
		if s = sp.load(name); s == nil {
			return nil, nil
		}
		sp.table.markClean(s)
	}
	return sp.unpack(s)
}

func (sp *Space) unpack(s *Slot) (*Slot, Value) {
	sp.table.settle(s)
	if s.value != nil {
		s.usedLately, s.usedAt = true, sp.table.now
		return s, s.value
	}
	if s.deleted {
		return nil, nil
	}
	value, err := sp.packer.Unpack(s.name, s.packed.value())
	if err != nil {
		sp.table.onDamage(s.packed.value())
		sp.Delete(s)
		return nil, nil
	}
	sp.table.leaveLent(s)
	s.value, s.frequent, s.usedAt = value, sp.table.usedOften(s), sp.table.now
	sp.table.markHot(s)
	return s, value
}

func (sp *Space) load(name []byte) (s *Slot) {
	if !sp.partial {
		return nil
	}
	t := sp.table
	t.key = append(appendPrefix(t.key[:0], entryRecord, sp.ID), name...)
	t.fail(t.stored.Get(t.key, func(record []byte) { s = sp.restore(name, record) }))
	return s
}

// restore makes a stored entry resident. It stays so until it is marked clean.
func (sp *Space) restore(name, record []byte) *Slot {
	head, _ := splitRecord(record)
	s := &Slot{name: string(name), space: sp, packed: packedOf(record), due: unset, indexedDue: head.indexedDue(), inStore: true}
	sp.admit(s)
	sp.schedule(s, head.due)
	sp.table.measure(s)
	return s
}

// Create adds an entry that Find did not find.
func (sp *Space) Create(name string, value Value) *Slot {
	s := sp.slots[name]
	if s == nil {
		s = &Slot{name: name, space: sp, due: unset, indexedDue: unset}
		sp.admit(s)
	}
	sp.table.settle(s)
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
	t.uses++
	if s.changes++; s.changes%64 == 1 {
		t.measure(s)
	}
	if dues != s.due {
		sp.schedule(s, dues)
	}
}

// Delete forgets an entry. Its value is not recycled.
func (sp *Space) Delete(s *Slot) {
	sp.schedule(s, unset)
	sp.table.leaveLent(s)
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
	sp.partial = true
	for clock := range clocks {
		if at := (timer{s.due[clock], s.name}); at.before(sp.timers[clock].cold) {
			sp.timers[clock].cold = at
		}
	}
	sp.release(s)
}

// release takes a slot out of memory. It keeps its contents, as Each may be about to visit it.
func (sp *Space) release(s *Slot) {
	sp.schedule(s, unset)
	sp.table.unmarkDirty(s)
	sp.table.resize(s, 0)
	delete(sp.slots, s.name)
	sp.table.entries--
	s.space = nil
}

// Drop forgets every entry. The next Save deletes the records; the ID must not be used again.
func (sp *Space) Drop() {
	for _, s := range sp.slots {
		sp.table.settle(s)
		sp.release(s)
	}
	delete(sp.table.spaces, sp.ID)
	sp.table.Dropped = append(sp.table.Dropped, sp.ID)
}
