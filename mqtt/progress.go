package mqtt

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"weir/source"
)

// Progress is a sequence of entries, each a tag and its data. The tags are part of the disk format.
const (
	receiptsTag     = 'r' // a run of packet ids: the first in 2 bytes, how many in 1, and a 4-byte hash for each
	lateTag         = 'l' // a receipt behind the newest: its id and its hash
	clearTag        = 'c' // forget every receipt
	habitsTag       = 'h' // the broker's habits: 2 bytes
	doubtTag        = 'd' // why the backlog may hold repeats: a source.Resend
	awaitedTag      = 'w' // an unconfirmed message: its id and its hash
	batchEndTag     = 'e' // the id of the last acknowledgement of a write
	confirmedTag    = 'k' // the id up to which the broker has read the acknowledgements
	subscriptionTag = 's' // a uvarint length, then a subscription as JSON
	reusesTag       = 'u' // only in format 1: how often ids went back, in 1 byte

	idBytes, hashBytes = 2, 4
	runHeaderBytes     = idBytes + 1
	quickReuses        = 3 // the count at which format 1 stopped trusting ids
)

var errProgress = errors.New("the saved MQTT session cannot be read")

// saved is all that a session keeps through a restart. Each method that changes it adds an entry to changes.
type saved struct {
	held        subscription
	habits      habits
	doubt       source.Resend // that a message of the backlog may be a resend, whatever its id
	receipts    receipts
	unconfirmed unconfirmed // empty unless the broker may omit DUP

	changes entries // since the last commit
	due     bool    // they are worth a commit of their own
}

func (s *saved) hold(next subscription) {
	if !next.equal(s.held) {
		s.held, s.due = next, true
		s.changes.addSubscription(next)
	}
}

func (s *saved) learn(h habits) {
	if h != s.habits {
		s.setHabits(h)
		s.changes.addWord(habitsTag, uint16(h))
		s.due = true
	}
}

func (s *saved) setHabits(h habits) {
	s.habits = h
	if !h.mayOmitDup() {
		s.unconfirmed = unconfirmed{}
	}
}

func (s *saved) setDoubt(doubt source.Resend) {
	if doubt != s.doubt {
		s.doubt = doubt
		s.changes.bytes = append(s.changes.bytes, doubtTag, byte(doubt))
	}
}

func (s *saved) addReceipt(r receipt) {
	s.receipts.add(r)
	s.await(r)
	s.changes.addToRun(r)
}

func (s *saved) addLateReceipt(r receipt) {
	s.receipts.addLate(r)
	s.await(r)
	s.changes.addReceipt(lateTag, r)
}

func (s *saved) await(r receipt) {
	if s.habits.mayOmitDup() {
		s.unconfirmed.add(r)
	}
}

func (s *saved) forgetReceipts() {
	if !s.receipts.empty() {
		s.receipts.clear()
		s.unconfirmed = unconfirmed{}
		s.changes.bytes, s.due = append(s.changes.bytes, clearTag), true
	}
}

func (s *saved) endBatch(id uint16) {
	if len(s.unconfirmed.list) > 0 {
		s.unconfirmed.endBatch(id)
		s.changes.addWord(batchEndTag, id)
	}
}

func (s *saved) confirm(id uint16) {
	if len(s.unconfirmed.list) > 0 {
		s.unconfirmed.confirm(id)
		s.changes.addWord(confirmedTag, id)
	}
}

func (s *saved) committed() { s.changes, s.due = entries{bytes: s.changes.bytes[:0]}, false }

// appendWhole appends entries that give the same state from nothing.
func (s *saved) appendWhole(b []byte) []byte {
	const spare = 1 << 10 // for all but the hashes
	all := entries{bytes: slices.Grow(b, s.receipts.span*hashBytes+spare)}
	all.addSubscription(s.held)
	for r := range s.receipts.all() {
		all.addToRun(r)
	}
	all.addWord(habitsTag, uint16(s.habits)) // after the receipts, so that none of them is awaited
	all.bytes = append(all.bytes, doubtTag, byte(s.doubt))
	for _, a := range s.unconfirmed.list {
		all.addReceipt(awaitedTag, a.receipt)
		if a.endsBatch {
			all.addWord(batchEndTag, a.id)
		}
	}
	return all.bytes
}

func (s *saved) restore(progress []byte) error {
	defer s.committed()
	for len(progress) > 0 {
		tag, data := progress[0], progress[1:]
		size := entrySize(tag, data)
		if size < 0 || size > len(data) {
			return errProgress
		}
		if err := s.restoreEntry(tag, data[:size]); err != nil {
			return errProgress
		}
		progress = data[size:]
	}
	return nil
}

// entrySize returns how many bytes follow the tag, or a negative number if that cannot be told.
func entrySize(tag byte, data []byte) int {
	switch tag {
	case clearTag:
		return 0
	case doubtTag, reusesTag:
		return 1
	case habitsTag, batchEndTag, confirmedTag:
		return 2
	case lateTag, awaitedTag:
		return idBytes + hashBytes
	case subscriptionTag:
		_, size := protowire.ConsumeBytes(data)
		return size
	case receiptsTag:
		if len(data) >= runHeaderBytes {
			return runHeaderBytes + int(data[idBytes])*hashBytes
		}
	}
	return -1
}

func (s *saved) restoreEntry(tag byte, data []byte) error {
	word, hash := binary.LittleEndian.Uint16, binary.LittleEndian.Uint32
	switch tag {
	case receiptsTag:
		for i := range int(data[idBytes]) {
			s.addReceipt(receipt{word(data) + uint16(i), hash(data[runHeaderBytes+i*hashBytes:])})
		}
	case lateTag:
		s.addLateReceipt(receipt{word(data), hash(data[idBytes:])})
	case awaitedTag:
		s.await(receipt{word(data), hash(data[idBytes:])})
	case clearTag:
		s.forgetReceipts()
	case habitsTag:
		s.setHabits(habits(word(data)))
	case reusesTag:
		s.setHabits(s.habits.with(reusesIDs, data[0] >= quickReuses))
	case doubtTag:
		s.doubt = source.Resend(data[0])
	case batchEndTag:
		s.endBatch(word(data))
	case confirmedTag:
		s.confirm(word(data))
	case subscriptionTag:
		text, _ := protowire.ConsumeBytes(data)
		s.held = subscription{}
		return json.Unmarshal(text, &s.held)
	}
	return nil
}

// entries is progress that is being written.
type entries struct {
	bytes    []byte
	runCount int    // where the count of the latest run is
	runEnd   int    // where that run ends
	nextID   uint16 // the id that would extend it
}

func (e *entries) addWord(tag byte, word uint16) {
	e.bytes = binary.LittleEndian.AppendUint16(append(e.bytes, tag), word)
}

func (e *entries) addReceipt(tag byte, r receipt) {
	e.addWord(tag, r.id)
	e.bytes = binary.LittleEndian.AppendUint32(e.bytes, r.hash)
}

func (e *entries) addToRun(r receipt) {
	endsInRun := e.runEnd > 0 && e.runEnd == len(e.bytes)
	extendsRun := endsInRun && r.id == e.nextID && e.bytes[e.runCount] < math.MaxUint8
	if !extendsRun {
		e.addWord(receiptsTag, r.id)
		e.bytes = append(e.bytes, 0)
		e.runCount = len(e.bytes) - 1
	}
	e.bytes[e.runCount]++
	e.bytes = binary.LittleEndian.AppendUint32(e.bytes, r.hash)
	e.runEnd, e.nextID = len(e.bytes), r.id+1
}

func (e *entries) addSubscription(s subscription) {
	text, _ := json.Marshal(s) // strings always encode
	e.bytes = protowire.AppendBytes(append(e.bytes, subscriptionTag), text)
}
