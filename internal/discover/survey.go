// Package discover works out pipelines from sample messages, for weir init.
//
// It looks for the device families that have presets, then groups the other topics and guesses
// their device level, format, time and records. Every guess is tried on the samples with the
// real config loader and decoder, and one that gives no reading is never offered. What the
// samples leave open, such as two values at one time that no label tells apart, becomes a comment.
package discover

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"weir/internal/recording"
	"weir/mqtt/topics"
	"weir/payload"
	"weir/payload/document"
	"weir/payload/jsonformat"
)

// Survey collects messages. The zero value is ready.
type Survey struct {
	Only []topics.Pattern // if set, other topics are passed over

	heard  int
	sample sample
}

// Add notes a message.
func (s *Survey) Add(m *recording.Message) {
	isWanted := func(p topics.Pattern) bool { _, ok := p.Match(m.Topic, nil); return ok }
	if s.Only == nil || slices.ContainsFunc(s.Only, isWanted) {
		s.sample.add(m, s.heard)
		s.heard++
	}
}

// Heard returns the number of messages added.
func (s *Survey) Heard() int { return s.heard }

// Findings are the pipelines that the messages call for.
type Findings struct {
	Pipelines []Pipeline
	LeftOut   []string // topics that gave no readings, and are no known family's status or commands
	Fault     error    // what is wrong with the first of their messages that is meant as JSON, if any
}

// Find works out the pipelines.
func (s *Survey) Find() Findings {
	var found Findings
	rest := slices.DeleteFunc(s.sample.messages(), func(m message) bool { return isHousekeeping(m.topic) })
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
			if outer, ok := g.beside(&p); ok {
				found.add(outer)
			}
		} else {
			found.LeftOut = append(found.LeftOut, g.topics()...)
			found.Fault = cmp.Or(found.Fault, faultOf(g.messages[0]))
		}
	}
	found.LeftOut = slices.DeleteFunc(found.LeftOut, func(topic string) bool {
		return slices.ContainsFunc(found.Pipelines, func(p Pipeline) bool { return p.decoder.Matches([]byte(topic)) })
	})
	slices.Sort(found.LeftOut)
	found.LeftOut = slices.Compact(found.LeftOut)
	return found
}

func faultOf(m message) error {
	text := payload.TrimText(m.payload)
	if !bytes.HasPrefix(text, []byte("{")) {
		return nil
	}
	_, err := new(jsonformat.Parser).Parse(text, document.MaxNesting)
	return err
}

// isHousekeeping reports whether a topic, by the usual conventions, carries commands or descriptions.
func isHousekeeping(topic string) bool {
	last := topic[strings.LastIndexByte(topic, '/')+1:]
	return strings.HasPrefix(topic, "$SYS/") || strings.Contains(topic, "/") &&
		slices.Contains([]string{"set", "get", "cmd", "command", "config", "LWT", "availability"}, last)
}
