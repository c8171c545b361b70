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

func (s *sample) code(c *wire.Codec) {
	c.Time(&s.time)
	wire.Byte(c, &s.verdict)
	codeValues(c, &s.values)
}

func codeValues(c *wire.Codec, values *[]stream.Value) {
	for i := range wire.List(c, values) {
		c.Value(&(*values)[i])
	}
}

// queue holds samples in order of time while they wait for stragglers. Those of one time stay in order of arrival.
type queue struct {
	// The samples are ring[head:head+count], wrapping around. Every slot keeps its memory for values.
	ring        []sample
	head, count int
}

func (q *queue) at(i int) *sample { return &q.ring[(q.head+i)&(len(q.ring)-1)] }

// push adds a slot at the end, with whatever it last held.
func (q *queue) push() *sample {
	if q.count == len(q.ring) {
		q.ring, q.head = slices.Concat(q.ring[q.head:], q.ring[:q.head], make([]sample, max(len(q.ring), 2))), 0
	}
	q.count++
	return q.at(q.count - 1)
}

func (q *queue) insert(s *sample) {
	added := sample{s.time, s.verdict, append(q.push().values[:0], s.values...)}
	i := q.count - 1
	for ; i > 0 && q.at(i-1).time > s.time; i-- {
		*q.at(i) = *q.at(i - 1)
	}
	*q.at(i) = added
}

// pop removes the earliest sample, which is valid until the next is added.
func (q *queue) pop() *sample {
	s := q.at(0)
	q.head, q.count = (q.head+1)&(len(q.ring)-1), q.count-1
	return s
}

func (q *queue) size() int {
	if len(q.ring) == 0 {
		return 0
	}
	return len(q.ring) * int(unsafe.Sizeof(sample{})+uintptr(len(q.at(0).values))*unsafe.Sizeof(stream.Value{}))
}

func (q *queue) code(c *wire.Codec) {
	n := c.Len(q.count)
	if c.Reading() {
		q.head, q.count = 0, 0
		for range n {
			q.push()
		}
	}
	for i := range n {
		q.at(i).code(c)
	}
}
