package alarms

import (
	"slices"
	"unsafe"

	"weir/state/wire"
	"weir/stream"
)

// sample is a reading, or a result, as an alarm keeps it.
type sample struct {
	time    stream.Time
	verdict verdict
	values  []stream.Value // by Rule.Shown
}

func (s *sample) code(c *wire.Codec, width int) {
	c.Time(&s.time)
	wire.Byte(c, &s.verdict)
	codeValues(c, resized(&s.values, width))
}

// codeValues reads as many as there is room for, and leaves null any that were not written.
func codeValues(c *wire.Codec, values []stream.Value) {
	n := c.Len(len(values))
	for i := range n {
		if i < len(values) {
			c.Value(&values[i])
		} else {
			c.Value(new(stream.Value))
		}
	}
	clear(values[min(n, len(values)):])
}

func resized(values *[]stream.Value, width int) []stream.Value {
	*values = slices.Grow((*values)[:0], width)[:width]
	return *values
}

// queue holds samples in order of time while they wait for stragglers. Those of one time stay in order of arrival.
// Their values lie apart, so that putting one in its place touches little memory.
type queue struct {
	ring        []entry // those that wait are ring[head:head+count], wrapping around. Its length is a power of two
	head, count int
	few         [2]entry       // the ring's first memory
	values      []stream.Value // width of them for each slot; nil until a sample is more than one number
	width       int
}

// entry is a sample. Its values are in its slot, which is its own, unless they are one plain number, as is usual.
type entry struct {
	time     stream.Time
	number   float64
	slot     int32
	isNumber bool
	verdict  verdict
}

func (q *queue) at(i int) *entry { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

func (q *queue) slotOf(e *entry) []stream.Value { return q.values[int(e.slot)*q.width:][:q.width] }

func (q *queue) appendValues(to []stream.Value, e *entry) []stream.Value {
	if e.isNumber {
		return append(to, stream.Float(e.number))
	}
	return append(to, q.slotOf(e)...)
}

// setValues must be given as many as those that wait have.
func (q *queue) setValues(e *entry, values []stream.Value) {
	e.number = values[0].Float()
	e.isNumber = len(values) == 1 && values[0] == stream.Float(e.number)
	if e.isNumber {
		return
	}
	if short := len(q.ring)*len(values) - len(q.values); short > 0 {
		q.values = append(q.values, make([]stream.Value, short)...)
	}
	q.width = len(values)
	copy(q.slotOf(e), values)
}

// push adds an entry at the end, with whatever it last held.
func (q *queue) push() *entry {
	if q.count == len(q.ring) {
		q.grow()
	}
	q.count++
	return q.at(q.count - 1)
}

func (q *queue) grow() {
	if q.ring == nil {
		q.ring = q.few[:]
	} else {
		q.ring, q.head = slices.Concat(q.ring[q.head:], q.ring[:q.head], make([]entry, q.count)), 0
	}
	for i := q.count; i < len(q.ring); i++ {
		q.ring[i].slot = int32(i)
	}
}

func (q *queue) insert(s *sample) {
	added := entry{time: s.time, slot: q.push().slot, verdict: s.verdict}
	q.setValues(&added, s.values)
	i := q.count - 1
	for ; i > 0 && q.at(i-1).time > s.time; i-- {
		*q.at(i) = *q.at(i - 1)
	}
	*q.at(i) = added
}

// pop removes the earliest entry, which is valid until the next is added.
func (q *queue) pop() *entry {
	e := q.at(0)
	q.head, q.count = (q.head+1)&(len(q.ring)-1), q.count-1
	return e
}

func (q *queue) size() int {
	return len(q.ring)*int(unsafe.Sizeof(entry{})) + len(q.values)*int(unsafe.Sizeof(stream.Value{}))
}

// code reads width values for each sample, however many were written: an edit of an alarm's message may change that.
func (q *queue) code(c *wire.Codec, width int) {
	n := c.Len(q.count)
	if c.Reading() {
		q.head, q.count = 0, 0
		for range n {
			q.push()
		}
	}
	values := make([]stream.Value, 0, 8)
	for i := range n {
		e := q.at(i)
		c.Time(&e.time)
		wire.Byte(c, &e.verdict)
		if !c.Reading() {
			codeValues(c, q.appendValues(values[:0], e))
			continue
		}
		values = slices.Grow(values[:0], width)[:width]
		codeValues(c, values)
		q.setValues(e, values)
	}
}
