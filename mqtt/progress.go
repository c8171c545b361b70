package mqtt

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Progress is a sequence of entries, each a tag and its data. The tags are part of the disk format.
const (
	receiptsTag     = 'r' // a run of packet ids: the first in 2 bytes, how many in 1, and a 4-byte hash for each
	clearTag        = 'c' // forget every receipt
	reusesTag       = 'u' // the count of quick id reuses: 1 byte
	subscriptionTag = 's' // a uvarint length, then a subscription as JSON
	runHeaderBytes  = 3
	hashBytes       = 4
)

var errProgress = errors.New("the saved MQTT session cannot be read")

// subscription is what the broker may hold for weir.
type subscription struct {
	Session string   `json:"session"` // the broker and the client id; empty before the first connection
	Filters []string `json:"filters"` // a filter stays here until the broker confirms its removal
}

// entries is progress that is being written.
type entries struct {
	bytes    []byte
	runCount int    // where the count of the latest run is
	runEnd   int    // where that run ends
	nextID   uint16 // the id that would extend it
}

func (e *entries) addReceipt(r receipt) {
	endsInRun := e.runEnd > 0 && e.runEnd == len(e.bytes)
	extendsRun := endsInRun && r.id == e.nextID && e.bytes[e.runCount] < math.MaxUint8
	if !extendsRun {
		e.bytes = append(binary.LittleEndian.AppendUint16(append(e.bytes, receiptsTag), r.id), 0)
		e.runCount = len(e.bytes) - 1
	}
	e.bytes[e.runCount]++
	e.bytes = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(e.bytes, r.hash[0]), r.hash[1])
	e.runEnd, e.nextID = len(e.bytes), r.id+1
}

func appendSubscription(b []byte, s subscription) []byte {
	text, _ := json.Marshal(s) // strings always encode
	return protowire.AppendBytes(append(b, subscriptionTag), text)
}

// AppendProgress implements source.Source.
func (s *Session) AppendProgress(b []byte, whole bool) []byte {
	if !whole {
		return append(b, s.progress.bytes...)
	}
	const spare = 1 << 10 // for the headers of the runs
	all := entries{bytes: slices.Grow(append(appendSubscription(b, s.held), clearTag), s.receipts.count*hashBytes+spare)}
	for i := range s.receipts.count {
		all.addReceipt(s.receipts.at(i))
	}
	return append(all.bytes, reusesTag, byte(s.receipts.reuses))
}

// Restore implements source.Source.
func (s *Session) Restore(progress []byte) error {
	for len(progress) > 0 {
		tag, data := progress[0], progress[1:]
		used := s.restoreEntry(tag, data)
		if used < 0 {
			return errProgress
		}
		progress = data[used:]
	}
	return nil
}

// restoreEntry returns how many bytes of data were the entry's, or a negative number if it is malformed.
func (s *Session) restoreEntry(tag byte, data []byte) (used int) {
	switch {
	case tag == receiptsTag && len(data) >= runHeaderBytes:
		return s.restoreRun(data)
	case tag == clearTag:
		s.receipts.clear()
		return 0
	case tag == reusesTag && len(data) >= 1:
		s.receipts.reuses = int(data[0])
		return 1
	case tag == subscriptionTag:
		text, used := protowire.ConsumeBytes(data)
		s.held = subscription{}
		if json.Unmarshal(text, &s.held) == nil {
			return used
		}
	}
	return -1
}

func (s *Session) restoreRun(data []byte) (used int) {
	word := binary.LittleEndian.Uint16
	id, count := word(data), int(data[2])
	used = runHeaderBytes + count*hashBytes
	if len(data) < used {
		return -1
	}
	for hash := range slices.Chunk(data[runHeaderBytes:used], hashBytes) {
		s.receipts.add(receipt{id: id, hash: [2]uint16{word(hash), word(hash[2:])}})
		id++
	}
	return used
}
