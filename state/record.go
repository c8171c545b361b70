package state

import (
	"bytes"
	"encoding/binary"

	"weir/state/wire"
)

// header starts an entry's record.
//
// Timer records let an entry wake without being in memory, but they triple the records that a change writes. So
// they are written only while memory is short. An entry that has none stays resident, and is loaded at the start.
type header struct {
	due       Dues
	unindexed bool // it lacks its timer records
}

func (h *header) code(c *wire.Codec) {
	for clock := range h.due {
		set := h.due[clock] != Never
		if clock == 0 {
			c.Flags(&set, &h.unindexed)
		} else {
			c.Flags(&set)
		}
		if set {
			c.Since(&h.due[clock], 0)
		} else {
			h.due[clock] = Never
		}
	}
}

// indexedDue is what the entry's timer records say.
func (h header) indexedDue() Dues {
	if h.unindexed {
		return unset
	}
	return h.due
}

func splitRecord(record []byte) (h header, value []byte) {
	var c wire.Codec
	c.Read(record)
	h.code(&c)
	return h, c.Bytes()
}

// packedOf copies the value of a record.
func packedOf(record []byte) packed {
	_, value := splitRecord(record)
	return packed(nil).holding(value)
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
