// Package discover works out pipelines from sample messages, for weir init.
//
// It looks for the device families that have presets, then groups the other topics and guesses
// their device level, format, time and records. Every guess is tried on the samples with the
// real config loader and decoder, and one that gives no reading is never offered.
package discover

import (
	"bytes"
	"slices"
	"strings"

	"weir/mqtt/topics"
)

// A survey keeps the first messages, and after them only a few of each topic, so a long recording takes bounded memory.
const (
	keptFirst    = 2000
	keptPerTopic = 2
	maxKept      = 20_000
	maxKeptBytes = 32 << 20
	maxPayload   = 1 << 20
)

type message struct {
	topic   string // empty for a row of a table or a plain JSON line
	payload []byte
}

// Survey collects messages. The zero value is ready.
type Survey struct {
	Only []topics.Pattern // if set, other topics are passed over

	heard    int
	messages []message
	perTopic map[string]int
	bytes    int
}

// Add notes a message, whose topic is nil if it has none. It reports whether there is room for more.
func (s *Survey) Add(topic, payload []byte) (more bool) {
	if s.Only != nil && !slices.ContainsFunc(s.Only, func(p topics.Pattern) bool { _, ok := p.Match(topic, nil); return ok }) {
		return true
	}
	s.heard++
	if len(payload) > 0 && len(payload) <= maxPayload && (len(s.messages) < keptFirst || s.perTopic[string(topic)] < keptPerTopic) {
		if s.perTopic == nil {
			s.perTopic = map[string]int{}
		}
		s.perTopic[string(topic)]++
		s.bytes += len(topic) + len(payload)
		s.messages = append(s.messages, message{string(topic), bytes.Clone(payload)})
	}
	return len(s.messages) < maxKept && s.bytes < maxKeptBytes
}

// Heard returns the number of messages added.
func (s *Survey) Heard() int { return s.heard }

// Findings are the pipelines that the messages call for.
type Findings struct {
	Pipelines []Pipeline
	LeftOut   []string // topics that gave no readings, and are no known family's status or commands
}

// Find works out the pipelines.
func (s *Survey) Find() Findings {
	var found Findings
	rest := slices.DeleteFunc(slices.Clone(s.messages), func(m message) bool { return isHousekeeping(m.topic) })
	for _, f := range families {
		var p Pipeline
		var ok bool
		if p, rest, ok = f.claim(rest); ok {
			found.add(p)
		}
	}
	for _, g := range groupTopics(rest) {
		if p, ok := g.pipeline(); ok && len(found.Pipelines) < maxPipelines {
			found.add(p)
		} else {
			found.LeftOut = append(found.LeftOut, g.topics()...)
		}
	}
	found.LeftOut = slices.DeleteFunc(found.LeftOut, func(topic string) bool {
		return slices.ContainsFunc(found.Pipelines, func(p Pipeline) bool { return p.decoder.Matches([]byte(topic)) })
	})
	slices.Sort(found.LeftOut)
	found.LeftOut = slices.Compact(found.LeftOut)
	return found
}

// isHousekeeping reports whether a topic, by the usual conventions, carries commands or descriptions.
func isHousekeeping(topic string) bool {
	last := topic[strings.LastIndexByte(topic, '/')+1:]
	return strings.HasPrefix(topic, "$SYS/") || strings.Contains(topic, "/") &&
		slices.Contains([]string{"set", "get", "cmd", "command", "config", "LWT", "availability"}, last)
}
