package mqtt

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"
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
	if e.runEnd == 0 || e.runEnd != len(e.bytes) || r.id != e.nextID || e.bytes[e.runCount] == math.MaxUint8 {
		e.bytes = append(binary.LittleEndian.AppendUint16(append(e.bytes, receiptsTag), r.id), 0)
		e.runCount = len(e.bytes) - 1
	}
	e.bytes[e.runCount]++
	e.bytes = binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(e.bytes, r.hash[0]), r.hash[1])
	e.runEnd, e.nextID = len(e.bytes), r.id+1
}

func appendSubscription(b []byte, s subscription) []byte {
	text, _ := json.Marshal(s) // strings always encode
	return append(binary.AppendUvarint(append(b, subscriptionTag), uint64(len(text))), text...)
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
		switch {
		case tag == receiptsTag && len(data) >= runHeaderBytes && len(data) >= runHeaderBytes+int(data[2])*hashBytes:
			word := binary.LittleEndian.Uint16
			progress = data[runHeaderBytes:]
			for i := range uint16(data[2]) {
				s.receipts.add(receipt{id: word(data) + i, hash: [2]uint16{word(progress), word(progress[2:])}})
				progress = progress[hashBytes:]
			}
		case tag == clearTag:
			s.receipts.clear()
			progress = data
		case tag == reusesTag && len(data) >= 1:
			s.receipts.reuses = int(data[0])
			progress = data[1:]
		case tag == subscriptionTag:
			size, used := binary.Uvarint(data)
			if used <= 0 || size > uint64(len(data)-used) {
				return errProgress
			}
			s.held = subscription{}
			if json.Unmarshal(data[used:used+int(size)], &s.held) != nil {
				return errProgress
			}
			progress = data[used+int(size):]
		default:
			return errProgress
		}
	}
	return nil
}
