package state

import (
	"container/heap"
	"encoding/binary"
	"time"
)

// timer orders entries: by due time, then by name, so that the order owes nothing to residency.
type timer struct {
	due  int64
	name string
}

func (a timer) before(b timer) bool { return a.due < b.due || a.due == b.due && a.name < b.name }

// timers is a heap of the resident entries. The others are in the store's timer records, at cold or later.
type timers struct {
	clock Clock
	slots []*Slot
	cold  timer
	uses  int64 // the table's, at the last look in the store
}

func (h *timers) at(i int) timer     { return timer{h.slots[i].due[h.clock], h.slots[i].name} }
func (h *timers) Len() int           { return len(h.slots) }
func (h *timers) Less(i, j int) bool { return h.at(i).before(h.at(j)) }

func (h *timers) Swap(i, j int) {
	h.slots[i], h.slots[j] = h.slots[j], h.slots[i]
	h.slots[i].heapAt[h.clock], h.slots[j].heapAt[h.clock] = int32(i+1), int32(j+1)
}

func (h *timers) Push(x any) {
	s := x.(*Slot)
	h.slots = append(h.slots, s)
	s.heapAt[h.clock] = int32(len(h.slots))
}

func (h *timers) Pop() any {
	end := len(h.slots) - 1
	s := h.slots[end]
	h.slots[end], h.slots, s.heapAt[h.clock] = nil, h.slots[:end], 0
	return s
}

func (sp *Space) schedule(s *Slot, dues Dues) {
	for clock, due := range dues {
		if due == s.due[clock] {
			continue
		}
		s.due[clock] = due
		switch h, at := &sp.timers[clock], int(s.heapAt[clock])-1; {
		case at < 0:
			heap.Push(h, s)
		case due == Never:
			heap.Remove(h, at)
		default:
			heap.Fix(h, at)
		}
	}
}

// NextDue is a time before which no entry is due.
func (sp *Space) NextDue(clock Clock) int64 {
	h := &sp.timers[clock]
	if len(h.slots) == 0 {
		return h.cold.due
	}
	return min(h.cold.due, h.slots[0].due[clock])
}

// Due returns the first entry due at or before now, or nils. The caller must move its timer or delete it.
func (sp *Space) Due(clock Clock, now int64) (*Slot, Value) {
	h := &sp.timers[clock]
	for sp.NextDue(clock) <= now && sp.table.err == nil {
		if len(h.slots) == 0 || !h.at(0).before(h.cold) {
			sp.loadDue(h, now)
		} else if s, value := sp.unpack(h.slots[0]); s != nil {
			return s, value
		}
	}
	return nil, nil
}

func (sp *Space) appendTimerKey(b []byte, clock Clock, at timer) []byte {
	b = append(appendPrefix(b, timerRecord, sp.ID), byte(clock))
	return append(binary.BigEndian.AppendUint64(b, uint64(at.due)^1<<63), at.name...)
}

// loadDue makes the next few entries that are due resident, and moves h.cold past them.
func (sp *Space) loadDue(h *timers, now int64) {
	const prefixSize, maxLoaded, maxSkipped = 6, 64, 4096
	const lookAhead = int64(time.Second)
	t := sp.table
	var found []timer
	from, skipped := sp.appendTimerKey(nil, h.clock, h.cold), 0
	to := after(from[:prefixSize])
	h.cold = timer{due: Never}
	// Passing over timers that have been moved takes time, and a busy table has many. So it looks only a little ahead.
	if h.uses != t.uses && now < Never-lookAhead {
		h.cold.due = now + lookAhead
		to = sp.appendTimerKey(nil, h.clock, h.cold)
	}
	h.uses = t.uses
	t.fail(t.stored.Scan(from, to, func(key, _ []byte) bool {
		if len(key) < prefixSize+8 {
			return true
		}
		due, name := int64(binary.BigEndian.Uint64(key[prefixSize:])^1<<63), key[prefixSize+8:]
		switch resident := sp.slots[string(name)] != nil; {
		case resident && skipped < maxSkipped:
			skipped++
		case !resident && due <= now && len(found) < maxLoaded:
			found = append(found, timer{due, string(name)})
		default:
			h.cold = timer{due, string(name)}
			return false
		}
		return true
	}))
	for _, at := range found {
		s := sp.slots[at.name]
		if s == nil {
			s = sp.load([]byte(at.name))
		}
		if t.err == nil && (s == nil || s.due[h.clock] != at.due) {
			t.orphans = append(t.orphans, string(sp.appendTimerKey(nil, h.clock, at)))
		}
	}
}
