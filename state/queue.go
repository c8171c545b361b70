package state

// queue is first in, first out.
type queue struct {
	slots []*Slot
	head  int
}

func (q *queue) len() int { return len(q.slots) - q.head }

func (q *queue) push(s *Slot) {
	if len(q.slots) == cap(q.slots) {
		q.compact()
	}
	q.slots = append(q.slots, s)
}

// compact drops what was popped, and slots that have left their space.
func (q *queue) compact() {
	kept := q.slots[:0]
	for _, s := range q.slots[q.head:] {
		if s.space != nil {
			kept = append(kept, s)
		}
	}
	clear(q.slots[len(kept):])
	if len(kept) > cap(kept)/2 {
		kept = append(make([]*Slot, 0, 2*len(kept)), kept...)
	}
	q.slots, q.head = kept, 0
}

func (q *queue) pop() *Slot {
	s := q.slots[q.head]
	q.slots[q.head] = nil
	q.head++
	return s
}
