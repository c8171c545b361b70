package payload

import (
	"bytes"

	"github.com/cespare/xxhash/v2"
)

// maxKeptCells is the largest stage whose memory is kept for the next message.
const maxKeptCells = 16384

// A reading's first cells are found by walking its list, and any others through an index.
const walkedCells = 16

// stage holds a message's readings until its end. Records of one device and time become one
// reading, as id/value/time rows need, unless they have a name in common.
type stage struct {
	readings []staged
	cells    []cell
	bytes    []byte
	latest   map[uint64]int32 // the newest reading for each hash of device and time
	index    map[cellKey]int32
}

type cellKey struct {
	first int32 // the reading's first cell
	name  string
}

type span struct{ start, end int32 }

type staged struct {
	key, device   span
	at            stamp
	first, last   int32 // a list of cells
	size, numbers int32
}

type cell struct {
	name   string
	number float64
	text   span
	isText bool
	next   int32
}

func (s *stage) keep(b []byte) span {
	start := len(s.bytes)
	s.bytes = append(s.bytes, b...)
	return span{int32(start), int32(len(s.bytes))}
}

func (s *stage) get(sp span) []byte { return s.bytes[sp.start:sp.end:sp.end] }

// hold stages the record.
func (d *Decoder) hold(key []byte) {
	s, r := &d.stage, &d.record
	if s.latest == nil {
		s.latest, s.index = map[uint64]int32{}, map[cellKey]int32{}
	}
	hash := xxhash.Sum64(r.device) + uint64(r.at.time)
	i, found := s.latest[hash]
	// With no name in common to tell, only a record that is one named value is part of a reading.
	isPart := len(d.labels[d.fieldSlot]) > 0 || d.shape.format == "senml"
	if !found || !s.joins(&s.readings[i], r) || !isPart && (r.empty() || s.readings[i].size == 0) {
		fresh := staged{at: r.at}
		if last := len(s.readings) - 1; last >= 0 && bytes.Equal(s.get(s.readings[last].device), r.device) {
			fresh.key, fresh.device = s.readings[last].key, s.readings[last].device
		} else {
			fresh.key, fresh.device = s.keep(key), s.keep(r.device)
		}
		i = int32(len(s.readings))
		s.readings, s.latest[hash] = append(s.readings, fresh), i
	}
	into := &s.readings[i]
	for _, t := range r.texts {
		if s.find(into, t.Name) == nil {
			s.link(into, cell{name: t.Name, text: s.keep(t.Value), isText: true})
		}
	}
	for _, v := range r.values {
		s.link(into, cell{name: v.Name, number: v.Number})
	}
	into.numbers += int32(len(r.values))
	switch {
	case d.limits.Fields > 0 && int(into.numbers) > d.limits.Fields:
		d.refuseFields()
	case max(len(s.cells), len(s.readings)) > 2*maxValues || len(s.bytes) > 64*maxValues:
		d.refuse(errTooManyValues)
	}
}

// joins reports whether the record can be part of a staged reading.
func (s *stage) joins(to *staged, r *record) bool {
	if to.at.time != r.at.time || to.at.onArrival != r.at.onArrival || !bytes.Equal(s.get(to.device), r.device) {
		return false
	}
	for _, v := range r.values {
		if s.find(to, v.Name) != nil {
			return false
		}
	}
	for _, t := range r.texts {
		if c := s.find(to, t.Name); c != nil && !bytes.Equal(s.get(c.text), t.Value) {
			return false
		}
	}
	return true
}

func (s *stage) find(in *staged, name string) *cell {
	i := in.first
	for range min(in.size, walkedCells) {
		if s.cells[i].name == name {
			return &s.cells[i]
		}
		i = s.cells[i].next
	}
	if in.size > walkedCells {
		if i, found := s.index[cellKey{in.first, name}]; found {
			return &s.cells[i]
		}
	}
	return nil
}

func (s *stage) link(to *staged, c cell) {
	i := int32(len(s.cells))
	s.cells = append(s.cells, c)
	if to.size == 0 {
		to.first = i
	} else {
		s.cells[to.last].next = i
	}
	to.last = i
	if to.size++; to.size > walkedCells {
		s.index[cellKey{to.first, c.name}] = i
	}
}

// flush emits what is staged, unless the message was refused.
func (d *Decoder) flush() {
	s, r := &d.stage, &d.record
	if len(s.readings) == 0 {
		return
	}
	for i := 0; i < len(s.readings) && d.fatal == nil; i++ {
		reading := &s.readings[i]
		r.values, r.texts = r.values[:0], r.texts[:0]
		next := reading.first
		for range reading.size {
			c := &s.cells[next]
			if c.isText {
				r.texts = append(r.texts, namedText{c.name, s.get(c.text)})
			} else {
				r.values = append(r.values, namedNumber{c.name, c.number})
			}
			next = c.next
		}
		d.send(s.get(reading.key), s.get(reading.device), reading.at)
	}
	if max(len(s.cells), len(s.readings)) > maxKeptCells || len(s.bytes) > 16*maxKeptCells {
		*s = stage{}
		return
	}
	s.readings, s.cells, s.bytes = s.readings[:0], s.cells[:0], s.bytes[:0]
	clear(s.latest)
	clear(s.index)
}
