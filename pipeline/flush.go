package pipeline

import (
	"weir/operator"
	"weir/state"
)

// Flush has a pipeline revise each result that lacks readings which have come since.
func (g *Graph) Flush(index int) {
	p := g.pipelines[index]
	for _, b := range p.operators {
		if flusher, revises := b.Operator.(operator.Flusher); revises {
			p.flush(b, flusher)
		}
	}
}

func (p *pipeline) flush(b *binding, flusher operator.Flusher) {
	var outdated []string // a change that is made during Each is not kept
	b.home.space.Each(func(name string, v state.Value) bool {
		if k := v.(*record).keys[b.index]; k != nil && flusher.Outdated(k) {
			outdated = append(outdated, name)
		}
		return true
	})
	for _, name := range outdated {
		h, _ := b.home.find([]byte(name))
		if h.record == nil { // the store has failed, which Err reports
			return
		}
		flusher.Flush(h.keys[b.index], p.now())
		b.home.release(h)
		p.graph.table.Trim()
	}
}
