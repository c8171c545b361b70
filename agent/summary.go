package agent

import "weir/pipeline"

// Summary is the account of messages, with each pipeline's counts.
type Summary struct {
	pipeline.Ledger
	Unreadable uint64 // lines of a recording that were not messages
	Pipelines  []pipeline.Stats
}

func summarize(g *pipeline.Graph) Summary { return Summary{Ledger: *g.Ledger(), Pipelines: g.Stats()} }
