package agent

import (
	"slices"
	"strings"

	"weir/payload"
	"weir/pipeline"
)

const (
	refusalsKept   = 20
	refusalExcerpt = 256 // bytes kept of a topic and of a payload
)

// Ledger accounts for every message since the process started: Received = Decoded + Ignored + Refused.
type Ledger struct {
	Received, Decoded, Ignored, Refused uint64
	Unmatched, Retained                 uint64    // among Ignored
	Refusals                            []Refusal // the latest, oldest first
}

// Intake accounts for one pipeline's readings before the core: each is Filtered or
// goes on to be counted, a duplicate, too late or refused in pipeline.Stats.
type Intake struct {
	Matched       uint64 // messages on its topics
	Readings      uint64
	Filtered      uint64
	TimeFallbacks uint64 // readings stamped on arrival for want of a usable time
	Skipped       uint64 // values that were not numbers
}

// Refusal is a message, or a part of one, that could not be used.
type Refusal struct {
	At       int64 // the gateway's clock, in nanoseconds
	Pipeline string
	Topic    string
	Payload  string // its start
	Reason   error
}

// keep holds one refusal for each topic, so that one broken sensor does not push out the others.
func (l *Ledger) keep(r Refusal) {
	l.Refusals = slices.DeleteFunc(l.Refusals, func(old Refusal) bool { return old.Topic == r.Topic && old.Pipeline == r.Pipeline && r.Topic != "" })
	if len(l.Refusals) == refusalsKept {
		l.Refusals = l.Refusals[:copy(l.Refusals, l.Refusals[1:])]
	}
	l.Refusals = append(l.Refusals, r)
}

func excerpt(text []byte) string {
	return strings.ToValidUTF8(string(text[:min(len(text), refusalExcerpt)]), "\uFFFD")
}

// Summary is the ledger, with each pipeline's counts.
type Summary struct {
	Ledger
	Unreadable uint64 // lines of a recording that were not messages
	Pipelines  []PipelineSummary
}

// PipelineSummary is one pipeline's part of a Summary.
type PipelineSummary struct {
	pipeline.Stats
	Intake Intake
	Skips  []payload.Skip
}

func (e *engine) summary() Summary {
	s := Summary{Ledger: e.ledger}
	for _, stats := range e.core.Stats() {
		p := PipelineSummary{Stats: stats}
		if in := e.input(stats.Name); in != nil {
			p.Intake = in.Intake
			if in.decoder != nil {
				p.Skips = in.decoder.Skips()
			}
		}
		s.Pipelines = append(s.Pipelines, p)
	}
	return s
}
