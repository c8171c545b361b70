package source

import (
	"encoding/binary"
	"slices"
	"time"
)

// StampsKept is how many stamped messages back a repeat is known.
const StampsKept = 1 << placeBits

const (
	placeBits  = 17
	stampBytes = 6   // 46 bits of the message's digest, and a bit for a stamp that is a sequence number
	pageStamps = 512 // a checkpoint writes only the pages that have changed
	pageCount  = StampsKept / pageStamps

	// More equal messages than this come from a clock that has stopped, not from pulses within one of its ticks.
	mostPulses = 64
	// A device that publishes twice does so within this many messages. Further apart, its sequence number has come round.
	retryReach = 1024
	// The copies for two filters are this close together.
	twinReach = 16
	// Equal messages that carry one time are sent within this long.
	pulseSpan = time.Second
	// No broker has more in flight.
	markedKept = 1024
	// The index is freed once this many messages in a row have had no use for it.
	indexIdle = 4096
)

// Stamp is what sets a message apart from its device's others.
type Stamp uint8

// The kinds of stamp, from the weakest.
const (
	Unstamped Stamp = iota
	Sequence        // the sequence number that dedup names
	OwnTime
)

// Stamps remembers the latest stamped messages that were counted, to know them when a broker sends them again.
//
// Being equal to an earlier message is not enough: three equal pulses in one second are three. The source
// must have evidence of a resend, and each message of an earlier connection accounts for only one repeat.
//
// Adding costs one write to a ring. The ring is searched only after a reconnection, through an index made then.
type Stamps struct {
	pages         [pageCount]*[pageStamps * stampBytes]byte
	lent          [pageCount]bool // to the checkpoint under way
	count         uint64          // ever added; a stamp's place is its number modulo StampsKept
	saved, saving uint64          // the count at the last checkpoint, and at the one under way
	settled       span            // the last messages before a clean stop, whose acknowledgements the broker confirmed

	known     uint64 // repeats
	connected uint64 // the count when this connection began
	recent    [2]moment
	earlier   *stampIndex // nil until needed
	marked    []sighting  // the marked messages that have come on this connection before any like them
}

type span struct{ from, to uint64 }

type sighting struct {
	digest uint64
	at     time.Duration
}

// moment is the count at some time.
type moment struct {
	count uint64
	at    time.Duration
}

// keyOf is a digest as it is stored, but for the lowest bit. It is never 0, which stands for a page that was lost.
func keyOf(digest uint64) uint64 { return max(digest>>(placeBits+1), 1) << 1 }

func (s *Stamps) at(number uint64) uint64 {
	page := s.pages[number/pageStamps%pageCount]
	if page == nil {
		return 0
	}
	b := page[number%pageStamps*stampBytes:]
	return uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint16(b[4:]))<<32
}

func (s *Stamps) page(i uint64) []byte {
	if s.pages[i] == nil {
		s.pages[i] = new([pageStamps * stampBytes]byte)
	}
	return s.pages[i][:]
}

// ownPage returns a page to write in.
func (s *Stamps) ownPage(i uint64) []byte {
	if s.lent[i] {
		s.pages[i], s.lent[i] = new(*s.pages[i]), false
	}
	return s.page(i)
}

func (s *Stamps) oldest() uint64 { return s.count - min(s.count, StampsKept) }

// Add remembers a message that has been counted, if it has a stamp and a digest.
func (s *Stamps) Add(m *Message, stamp Stamp, now time.Duration) {
	if stamp == Unstamped || m.Digest == 0 {
		return
	}
	if now-s.recent[1].at >= pulseSpan {
		s.recent = [2]moment{s.recent[1], {s.count, now}}
	}
	key := keyOf(m.Digest)
	if stamp == Sequence {
		key |= 1
	}
	b := s.ownPage(s.count / pageStamps % pageCount)[s.count%pageStamps*stampBytes:]
	binary.LittleEndian.PutUint32(b, uint32(key))
	binary.LittleEndian.PutUint16(b[4:], uint16(key>>32))
	s.count++
}

// Repeats reports whether m has been counted already. It must see every message, in order.
func (s *Stamps) Repeats(m *Message, now time.Duration) bool {
	repeats := s.search(m, now)
	if repeats {
		s.known++
	}
	return repeats
}

// Known returns how many repeats there have been.
func (s *Stamps) Known() uint64 { return s.known }

func (s *Stamps) search(m *Message, now time.Duration) bool {
	if m.Reconnected {
		s.connected, s.earlier, s.marked = s.count, nil, nil
	}
	if m.Overlapped && s.holds(m.Digest, s.count-min(s.count, twinReach)) {
		return true
	}
	switch m.Resend {
	case NotResent:
		if s.earlier != nil && s.count-s.earlier.used > indexIdle {
			s.earlier = nil
		}
		return false
	case Copy:
		return s.holds(m.Digest, s.oldest())
	}
	if s.earlier == nil {
		s.earlier = s.index()
	}
	s.earlier.used = s.count
	if m.Resend == Marked {
		return s.searchMarked(m, now)
	}
	return s.earlier.claim(m)
}

// searchMarked also knows a message that the broker sends again on a live link, which it does after some
// seconds. Marked messages that are equal and come together are pulses, which were sent and never read.
func (s *Stamps) searchMarked(m *Message, now time.Duration) bool {
	i := slices.IndexFunc(s.marked, func(seen sighting) bool { return seen.digest == m.Digest })
	switch {
	case i >= 0 && now-s.marked[i].at >= pulseSpan:
		return s.holds(m.Digest, s.oldest())
	case i >= 0:
		return s.earlier.claim(m)
	case s.holds(m.Digest, max(s.connected, s.oldest())):
		return true
	}
	s.marked = append(s.marked[max(len(s.marked)-markedKept, 0):], sighting{m.Digest, now})
	return s.earlier.claim(m)
}

// holds reports whether a stamp from that number on has the digest.
func (s *Stamps) holds(digest, from uint64) bool {
	key := keyOf(digest)
	for number := s.count; number > from; number-- {
		if s.at(number-1)&^1 == key {
			return true
		}
	}
	return false
}

// Settle notes that the broker has confirmed every acknowledgement of this connection. A message
// that equals one of the last is then a further pulse, unless others show that the broker has rolled back.
func (s *Stamps) Settle(now time.Duration) {
	for _, m := range s.recent {
		if now-m.at < 3*pulseSpan {
			s.settled = span{max(m.count, s.connected), s.count}
			return
		}
	}
}

// stampIndex is the stamps of earlier connections, sorted.
type stampIndex struct {
	entries   []uint64 // a stamp, and then its number less the oldest's
	claimed   []bool   // by that number: a repeat of it has come
	settled   span     // in those numbers
	comeRound bool     // some sequence number has, so none of them identifies a message
	used      uint64   // the count at the latest search
}

func (s *Stamps) index() *stampIndex {
	from := s.oldest()
	size := max(s.connected, from) - from
	x := &stampIndex{entries: make([]uint64, size), claimed: make([]bool, size)}
	x.settled = span{max(s.settled.from, from) - from, max(s.settled.to, from) - from}
	for i := range size {
		x.entries[i] = s.at(from+i)<<placeBits | i
	}
	slices.Sort(x.entries)
	for i := 1; i < len(x.entries) && !x.comeRound; i++ {
		before, entry := x.entries[i-1], x.entries[i]
		isSequence, equal := entry>>placeBits&1 == 1, entry>>placeBits == before>>placeBits
		x.comeRound = isSequence && equal && entry-before > min(retryReach, size/4)
	}
	return x
}

// claim reports whether m repeats a message of which no repeat has come yet.
func (x *stampIndex) claim(m *Message) bool {
	key := keyOf(m.Digest)
	from, _ := slices.BinarySearch(x.entries, key<<placeBits)
	to, _ := slices.BinarySearch(x.entries, (key|1)<<placeBits|(StampsKept-1))
	if to-from > mostPulses && m.Resend != Marked {
		return false
	}
	for _, entry := range x.entries[from:to] {
		number, isSequence := entry%StampsKept, entry>>placeBits&1 == 1
		isSettled := number >= x.settled.from && number < x.settled.to && m.Resend != RolledBack
		if !x.claimed[number] && !isSettled && (!isSequence || !x.comeRound) {
			x.claimed[number], x.settled = true, span{}
			return true
		}
	}
	return false
}
