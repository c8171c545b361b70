package mqtt

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
)

// Progress is a sequence of entries, each a tag and its data. The tags are part of the disk format.
const (
	receiptTag      = 'r' // packet id and hash: 6 bytes
	clearTag        = 'c' // forget every receipt
	reusesTag       = 'u' // the count of quick id reuses: 1 byte
	subscriptionTag = 's' // a uvarint length, then a subscription as JSON
	receiptBytes    = 6
)

var errProgress = errors.New("the saved MQTT session cannot be read")

// subscription is what the broker may hold for weir.
type subscription struct {
	Session string   `json:"session"` // the broker and the client id; empty before the first connection
	Filters []string `json:"filters"` // a filter stays here until the broker confirms its removal
}

func appendReceipt(b []byte, r receipt) []byte {
	b = binary.LittleEndian.AppendUint16(append(b, receiptTag), r.id)
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(b, r.hash[0]), r.hash[1])
}

func appendSubscription(b []byte, s subscription) []byte {
	text, _ := json.Marshal(s) // strings always encode
	return append(binary.AppendUvarint(append(b, subscriptionTag), uint64(len(text))), text...)
}

// AppendProgress implements source.Source.
func (s *Session) AppendProgress(b []byte, whole bool) []byte {
	if !whole {
		return append(b, s.progress...)
	}
	b = slices.Grow(append(appendSubscription(b, s.held), clearTag), s.receipts.count*(1+receiptBytes)+2)
	for i := range s.receipts.count {
		b = appendReceipt(b, s.receipts.at(i))
	}
	return append(b, reusesTag, byte(s.receipts.reuses))
}

// Restore implements source.Source.
func (s *Session) Restore(progress []byte) error {
	for len(progress) > 0 {
		tag, data := progress[0], progress[1:]
		switch {
		case tag == receiptTag && len(data) >= receiptBytes:
			word := binary.LittleEndian.Uint16
			s.receipts.add(receipt{id: word(data), hash: [2]uint16{word(data[2:]), word(data[4:])}})
			progress = data[receiptBytes:]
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
