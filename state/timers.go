package state

import (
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
// It is not container/heap's, because most readings move a timer from the top to the bottom.
type timers struct {
	clock Clock
	heap  []waiting
	cold  timer
	uses  int64 // the table's, at the last look in the store
}

type waiting struct {
	due  int64 // the slot's, which saves a cache miss in each comparison
	slot *Slot
}

func (a waiting) before(b waiting) bool {
	return a.due < b.due || a.due == b.due && a.slot.name < b.slot.name
}

func (h *timers) first() timer { return timer{h.heap[0].due, h.heap[0].slot.name} }

func (h *timers) put(at int, w waiting) { h.heap[at], w.slot.heapAt[h.clock] = w, int32(at+1) }

// place fills a gap in the heap, moving others until w is where it belongs.
func (h *timers) place(gap int, w waiting) {
	const fanOut = 4
	for gap > 0 && w.before(h.heap[(gap-1)/fanOut]) {
		h.put(gap, h.heap[(gap-1)/fanOut])
		gap = (gap - 1) / fanOut
	}
	for first := gap*fanOut + 1; first < len(h.heap); first = gap*fanOut + 1 {
		least := first
		for i := first + 1; i < min(first+fanOut, len(h.heap)); i++ {
			if h.heap[i].before(h.heap[least]) {
				least = i
			}
		}
		if !h.heap[least].before(w) {
			break
		}
		h.put(gap, h.heap[least])
		gap = least
	}
	h.put(gap, w)
}

func (h *timers) set(s *Slot, due int64) {
	at := int(s.heapAt[h.clock]) - 1
	if at < 0 {
		at, h.heap = len(h.heap), append(h.heap, waiting{})
	}
	if due != Never {
		h.place(at, waiting{due, s})
		return
	}
	end := len(h.heap) - 1
	last := h.heap[end]
	h.heap[end], h.heap, s.heapAt[h.clock] = waiting{}, h.heap[:end], 0
	if at < end {
		h.place(at, last)
	}
}

func (sp *Space) schedule(s *Slot, dues Dues) {
	for clock, due := range dues {
		if due != s.due[clock] {
			s.due[clock] = due
			sp.timers[clock].set(s, due)
		}
	}
}

// NextDue is a time before which no entry is due.
func (sp *Space) NextDue(clock Clock) int64 {
	h := &sp.timers[clock]
	if len(h.heap) == 0 {
		return h.cold.due
	}
	return min(h.cold.due, h.heap[0].due)
}

// Due returns the first entry due at or before now, or nils. The caller must move its timer or delete it.
func (sp *Space) Due(clock Clock, now int64) (*Slot, Value) {
	h := &sp.timers[clock]
	for sp.NextDue(clock) <= now && sp.table.err == nil {
		if len(h.heap) == 0 || !h.first().before(h.cold) {
			sp.loadDue(h, now)
		} else if s, value := sp.unpack(h.heap[0].slot); s != nil {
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
		// One that is due must stay until it has woken. In a full table it would be the first to leave, and be read again.
		if s != nil && s.due[h.clock] > now {
			t.markClean(s)
		}
		if t.err == nil && (s == nil || s.due[h.clock] != at.due) {
			t.orphans = append(t.orphans, string(sp.appendTimerKey(nil, h.clock, at)))
		}
	}
}
