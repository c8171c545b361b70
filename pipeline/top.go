package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"weir/stream"
)

type ranked struct {
	*member
	value float64
}

// emitRanking emits the top members of a pane, and retracts those that have dropped out.
func (p *pipeline) emitRanking(k *key, w *pane, kind stream.Pane) {
	ranking, bounds := p.ranking[:0], [2]int64{w.start, w.end}
	for _, m := range w.extras().members {
		if value, ok := p.rankBy.value(k.layout, &m.total); ok && !p.blank(&m.total) && p.having.holds(k.layout, &m.total) {
			if !p.Top.Ascending {
				value = -value
			}
			ranking = append(ranking, ranked{m, value})
		} else {
			p.retract(k, m.name, bounds, &m.point)
		}
	}
	slices.SortFunc(ranking, func(a, b ranked) int {
		if a.value != b.value {
			return cmp.Compare(a.value, b.value)
		}
		return strings.Compare(a.name, b.name)
	})
	for i, m := range ranking {
		if i < p.Top.N {
			p.publish(k, w, &m.share, &m.total, m.name, kind, i+1)
		} else {
			p.retract(k, m.name, bounds, &m.point)
		}
	}
	clear(ranking)
	p.ranking = ranking
}
