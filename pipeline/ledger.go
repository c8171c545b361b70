package pipeline

import (
	"bytes"
	"slices"
	"strings"

	"weir/payload"
	"weir/stream"
)

const (
	refusalsKept  = 20
	unmatchedKept = 20
	excerptSize   = 256 // bytes kept of a topic and of a payload
)

// Ledger accounts for every message since the process started: Received = Decoded + Ignored + Refused.
type Ledger struct {
	Received, Decoded, Ignored, Refused uint64
	Unmatched, Retained                 uint64    // among Ignored
	Refusals                            []Refusal // the latest, oldest first
	UnmatchedTopics                     [][]byte  // the last few distinct ones, newest first
}

// Refusal is a message, or a part of one, that could not be used.
type Refusal struct {
	At       stream.Time // by the gateway's clock
	Pipeline string
	Topic    string
	Payload  string // its start
	Reason   error
}

// verdictSet is what the pipelines made of one message.
type verdictSet uint8

func (s *verdictSet) add(v payload.Verdict)     { *s |= 1 << v }
func (s verdictSet) has(v payload.Verdict) bool { return s&(1<<v) != 0 }

func (l *Ledger) count(verdicts verdictSet, topic []byte) {
	switch {
	case verdicts.has(payload.Decoded):
		l.Decoded++
	case verdicts.has(payload.Refused):
		l.Refused++
	case verdicts != 0:
		l.Ignored++
	default:
		l.Ignored++
		l.Unmatched++
		l.keepUnmatched(topic)
	}
}

// keep holds one refusal for each topic, so that one broken sensor does not push out the others.
func (l *Ledger) keep(r Refusal) {
	l.Refusals = slices.DeleteFunc(l.Refusals, func(old Refusal) bool { return old.Topic == r.Topic && old.Pipeline == r.Pipeline && r.Topic != "" })
	if len(l.Refusals) == refusalsKept {
		l.Refusals = slices.Delete(l.Refusals, 0, 1)
	}
	l.Refusals = append(l.Refusals, r)
}

// keepUnmatched reuses its buffers, as a flood may pass through it.
func (l *Ledger) keepUnmatched(topic []byte) {
	topic = topic[:min(len(topic), excerptSize)]
	i := slices.IndexFunc(l.UnmatchedTopics, func(kept []byte) bool { return bytes.Equal(kept, topic) })
	if i < 0 {
		if len(l.UnmatchedTopics) < unmatchedKept {
			l.UnmatchedTopics = append(l.UnmatchedTopics, nil)
		}
		i = len(l.UnmatchedTopics) - 1
	}
	newest := append(l.UnmatchedTopics[i][:0], topic...)
	copy(l.UnmatchedTopics[1:], l.UnmatchedTopics[:i])
	l.UnmatchedTopics[0] = newest
}

// Excerpt is the start of a topic or a payload, as valid text.
func Excerpt(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), excerptSize)]), "\uFFFD")
}
