package state

import (
	"bytes"
	"container/heap"
)

// Peek shows visit an entry without making it resident.
func (sp *Space) Peek(name string, visit func(Value)) {
	show := func(_ string, v Value) bool { visit(v); return true }
	t := sp.table
	if s := sp.slots[name]; s != nil {
		sp.show(s, show)
	} else if sp.partial {
		s = &Slot{name: name, deleted: true}
		t.fail(t.stored.Get(append(appendPrefix(nil, entryRecord, sp.ID), name...), func(record []byte) {
			s.packed, s.deleted = packedOf(record), false
		}))
		sp.show(s, show)
	}
}

func (sp *Space) show(s *Slot, visit func(string, Value) bool) bool {
	sp.table.settle(s) // visit may change the value
	switch {
	case s.deleted:
		return true
	case s.value != nil:
		return visit(s.name, s.value)
	}
	value, err := sp.packer.Unpack(s.name, s.packed.value())
	if err != nil {
		return true
	}
	defer sp.packer.Recycle(value)
	return visit(s.name, value)
}

// Each visits the entries in order of name, without making them resident, until visit returns false.
// Changes to a value are not kept. visit may use other spaces, and call Trim as its last act.
func (sp *Space) Each(visit func(name string, v Value) bool) bool {
	resident, partial := sp.residentByName(), sp.partial
	for from := ""; partial; {
		page := sp.page(from)
		for i := range page {
			s := &page[i]
			for len(resident) > 0 && resident[0].name <= s.name {
				s.deleted = s.deleted || resident[0].name == s.name
				if !sp.show(resident.pop(), visit) {
					return false
				}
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
	for len(resident) > 0 {
		if !sp.show(resident.pop(), visit) {
			return false
		}
	}
	return true
}

// byName is a heap. Unlike sorting, it leaves most of the work to each pop, so that visits can come between.
type byName []namedSlot

type namedSlot struct {
	name string // saves a cache miss in each comparison
	slot *Slot
}

func (sp *Space) residentByName() byName {
	h := make(byName, 0, len(sp.slots))
	for name, s := range sp.slots {
		h = append(h, namedSlot{name, s})
	}
	heap.Init(&h)
	return h
}

func (h byName) Len() int           { return len(h) }
func (h byName) Less(i, j int) bool { return h[i].name < h[j].name }
func (h byName) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *byName) Push(x any)        { *h = append(*h, x.(namedSlot)) }

func (h *byName) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last.slot
}

func (h *byName) pop() *Slot { return heap.Pop(h).(*Slot) }

// page copies some stored entries, as the Reader cannot be used from within a scan.
func (sp *Space) page(from string) (page []Slot) {
	t := sp.table
	prefix, size := appendPrefix(nil, entryRecord, sp.ID), 0
	t.fail(t.stored.Scan(append(bytes.Clone(prefix), from...), after(prefix), func(key, record []byte) bool {
		page = append(page, Slot{name: string(key[len(prefix):]), packed: packedOf(record)})
		size += slotOverhead + len(record)
		return size < 128<<10
	}))
	return page
}
