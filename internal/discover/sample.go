package discover

import (
	"bytes"
	"slices"
	"unicode"

	"github.com/cespare/xxhash/v2"

	"weir/internal/recording"
)

const (
	runLength    = 100 // neighbours are kept together, since they show which devices share a time
	maxRuns      = 40
	keptPerKind  = 2
	maxKinds     = 10_000
	maxKeptBytes = 16 << 20 // of the runs, and again of the kinds
	maxPayload   = 1 << 20
)

type message struct {
	topic   string // empty for a row of a table or a plain JSON line
	payload []byte
	arrival int64 // 0 if unknown
	number  int   // its place among all that were heard
}

// sample keeps what stands for any number of messages, in bounded memory: runs of them
// at even distances, and the first few of each kind, however rare.
type sample struct {
	runs     []message
	runBytes int
	thinned  int // of every 2^thinned runs, one is kept

	kinds     map[uint64]int
	firsts    []message
	kindBytes int
}

func (s *sample) add(heard *recording.Message, number int) {
	if len(heard.Payload) == 0 || len(heard.Payload) > maxPayload {
		return
	}
	isInRun, isNovel := s.keepsRun(number), s.isNovel(heard.Topic, heard.Payload)
	if !isInRun && !isNovel {
		return
	}
	m := message{string(heard.Topic), heard.AsSent(), heard.Arrival, number}
	if isNovel {
		s.firsts, s.kindBytes = append(s.firsts, m), s.kindBytes+m.size()
	}
	if isInRun && (s.runBytes < maxKeptBytes || s.thin()) {
		s.runs, s.runBytes = append(s.runs, m), s.runBytes+m.size()
	}
	if len(s.runs) > maxRuns*runLength {
		s.thin()
	}
}

func (m message) size() int { return len(m.topic) + len(m.payload) }

func (s *sample) keepsRun(number int) bool { return number/runLength%(1<<s.thinned) == 0 }

// thin drops every other run, and reports whether that left room.
func (s *sample) thin() bool {
	if s.runs[len(s.runs)-1].number < runLength {
		return false
	}
	s.thinned++
	s.runs, s.runBytes = slices.DeleteFunc(s.runs, func(m message) bool { return !s.keepsRun(m.number) }), 0
	for _, m := range s.runs {
		s.runBytes += m.size()
	}
	return s.runBytes < maxKeptBytes
}

func (s *sample) isNovel(topic, payload []byte) bool {
	if len(s.kinds) == maxKinds || s.kindBytes > maxKeptBytes {
		return false
	}
	if s.kinds == nil {
		s.kinds = map[uint64]int{}
	}
	kind := kindOf(topic, payload)
	s.kinds[kind]++
	return s.kinds[kind] <= keptPerKind
}

// kindOf is the same for messages that differ only in their numbers and times.
func kindOf(topic, payload []byte) uint64 {
	kind := xxhash.Sum64(topic)
	isGap := func(r rune) bool { return r < '-' || r == '=' || r == ';' || r == '|' }
	for word := range bytes.FieldsFuncSeq(payload, isGap) {
		if unicode.IsLetter(rune(word[0])) {
			kind = 31*kind + xxhash.Sum64(word)
		}
	}
	return kind
}

// messages returns those that are kept, in their order.
func (s *sample) messages() []message {
	all := slices.Concat(s.runs, s.firsts)
	slices.SortFunc(all, func(a, b message) int { return a.number - b.number })
	return slices.CompactFunc(all, func(a, b message) bool { return a.number == b.number })
}
