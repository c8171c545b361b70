package pipeline

import (
	"time"

	"weir/census"
	"weir/payload"
	"weir/stream"
)

// Stats is one pipeline's figures. The counters run from Open or ResetCounts.
// Where the input is accumulators, Counted and Duplicates count their readings.
type Stats struct {
	Name   string
	Intake Intake
	Skips  []payload.Skip
	// Valueless names each field or expression that has had no value since the start or the last reload.
	Valueless []string
	// Unlisted says which readings its lookup has had no row for since then, if any.
	Unlisted string

	Counted, Duplicates, TooLate, Refused uint64
	Firings                               [stream.Panes]uint64
	Episodes                              uint64 // of alarms, counted as they are raised
	Keys, OpenWindows                     int
	WatermarkLag                          time.Duration // wall time less the mark, for the key that last had input
}

// Intake accounts for what a pipeline's decoder gave it: each reading is Filtered, or is among Stats.Offered.
type Intake struct {
	Matched       uint64 // messages on its topics
	Readings      uint64
	Filtered      uint64
	TimeFallbacks uint64 // readings stamped on arrival for want of a usable time
	Skipped       uint64 // values that were not numbers
}

// Offered is all the readings that passed the pipeline's filter.
func (s *Stats) Offered() uint64 { return s.Counted + s.Duplicates + s.TooLate + s.Refused }

// Stats is by pipeline.
func (g *Graph) Stats() []Stats {
	stats := make([]Stats, len(g.pipelines))
	for i, p := range g.pipelines {
		s := &stats[i]
		*s = p.progress.stats
		s.Name, s.Valueless = p.Name, append(p.valueless(), p.valuelessOnResults()...)
		s.Unlisted = p.Lookup.Unlisted()
		for _, o := range p.progress.operators {
			s.Keys, s.OpenWindows = max(s.Keys, int(o.keys)), s.OpenWindows+int(max(o.gauges.OpenWindows, 0))
		}
		if len(p.operators) > 0 {
			s.WatermarkLag = p.operators[0].progress.gauges.MarkLag
		}
	}
	for _, in := range g.inputs {
		for _, c := range in.Consumers {
			if in.decoder != nil {
				stats[c.Pipeline].Skips = in.decoder.Skips()
			}
		}
	}
	return stats
}

func (p *pipeline) valueless() []string {
	intake := &p.progress.stats.Intake
	hasOnlyEmptyMessages := intake.Matched > 0 && intake.Readings == 0
	for _, stage := range p.Stages {
		if c, ok := stage.(*census.Census); ok && (c.Begun() || hasOnlyEmptyMessages) {
			return c.Valueless()
		}
	}
	return nil
}

// ResetCounts starts the ledger and the counters again.
func (g *Graph) ResetCounts() {
	g.ledger = Ledger{}
	for _, p := range g.pipelines {
		p.progress.stats = Stats{}
	}
}
